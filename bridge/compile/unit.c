#include "compile/unit.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

static void on_diagnostic(ir_diagnostic diagnostic, void *context)
{
    if (llvm.GetDiagInfoSeverity(diagnostic) == IR_SEVERITY_ERROR) {
        char *description = llvm.GetDiagInfoDescription(diagnostic);
        ferry_log(FERRY_LLVM_FAILED "%s", description);
        llvm.DisposeMessage(description);
        ((ferry_unit *)context)->failed = true;
    }
}

/* PTX 8.1 is the first to take more than 4 KiB of parameters. */
void ferry_unit_target(ferry_unit *unit, const char *architecture)
{
    if (unit->machine) {
        char *present = llvm.GetTargetMachineCPU(unit->machine);
        bool is_newer = strverscmp(architecture, present) > 0;
        llvm.DisposeMessage(present);
        if (!is_newer) {
            return;
        }
        llvm.DisposeTargetMachine(unit->machine);
    }
    unit->machine = llvm.CreateTargetMachine(llvm.GetTargetFromName("nvptx64"), FERRY_RUST_TARGET,
                                             architecture, "+ptx81", IR_AGGRESSIVE, 0, 0);
}

ferry_status ferry_unit_open(const ferry_compile_rust *rust, const ferry_crates *crates,
                             ferry_unit *unit)
{
    *unit = (ferry_unit){.rust = rust, .crates = crates};
    ferry_status status = ferry_llvm_load(rust->libllvm);
    if (status != FERRY_OK) {
        return status;
    }
    unit->context = llvm.ContextCreate();
    llvm.ContextSetDiagnosticHandler(unit->context, on_diagnostic, unit);
    ferry_unit_target(unit, "sm_70");
    return FERRY_OK;
}

void ferry_unit_free(ferry_unit *unit)
{
    if (unit->context) {
        llvm.DisposeTargetMachine(unit->machine);
        llvm.ContextDispose(unit->context);
    }
    free(unit->records.data);
    free(unit->kept_lines);
    free(unit->probed.data);
    free(unit->cxx_definitions.data);
    free(unit->cxx_sources.data);
    ferry_manifest_free(&unit->manifest);
    ferry_strings_free(&unit->panics);
    *unit = (ferry_unit){0};
}

/* On `function`, or if that is NULL on `module`. */
static ferry_status run(ferry_unit *unit, ir_module module, ir_value function, const char *passes)
{
    ir_options options = llvm.CreatePassBuilderOptions();
    ir_error error = function ? llvm.RunPassesOnFunction(function, passes, unit->machine, options)
                              : llvm.RunPasses(module, passes, unit->machine, options);
    llvm.DisposePassBuilderOptions(options);
    if (error) {
        char *message = llvm.GetErrorMessage(error);
        ferry_log("this rustc's LLVM does not suit ferry: %s", message);
        llvm.DisposeErrorMessage(message);
        return FERRY_UNSUPPORTED;
    }
    return unit->failed ? FERRY_INVALID : FERRY_OK;
}

ferry_status ferry_unit_run(ferry_unit *unit, ir_module module, const char *passes)
{
    return run(unit, module, NULL, passes);
}

ferry_status ferry_unit_run_on(ferry_unit *unit, ir_value function, const char *passes)
{
    return run(unit, NULL, function, passes);
}

ir_value ferry_unit_entry(const ferry_unit *unit, size_t index)
{
    char *name = ferry_format(FERRY_ENTRY_PREFIX "%s", unit->manifest.kernels[index].name);
    ir_value entry = llvm.GetNamedFunction(unit->module, name);
    free(name);
    return entry ? entry : llvm.GetNamedFunction(unit->module, unit->manifest.kernels[index].name);
}

const ferry_kernel *ferry_unit_kernel_of(const ferry_unit *unit, ir_value value)
{
    ir_map users = {0};
    ir_find_users(value, &users);
    size_t i = 0;
    while (i < unit->manifest.kernel_count && !ir_map_get(&users, ferry_unit_entry(unit, i))) {
        i++;
    }
    ferry_hashmap_free(&users);
    return i < unit->manifest.kernel_count ? &unit->manifest.kernels[i] : NULL;
}

static ir_metadata file_of(ir_metadata place)
{
    return llvm.DIScopeGetFile(llvm.DILocationGetScope(place));
}

char *ferry_place_file(ir_metadata place)
{
    unsigned length = 0;
    const char *name = place ? llvm.DIFileGetFilename(file_of(place), &length) : NULL;
    return length ? ferry_strndup(name, length) : ferry_strdup("?");
}

char *ferry_place_path(ir_metadata place)
{
    unsigned length;
    const char *folder = llvm.DIFileGetDirectory(file_of(place), &length);
    char *name = ferry_place_file(place);
    char *path = *name == '/' ? ferry_strdup(name)
                              : ferry_format("%.*s/%s", (int)length, length ? folder : "", name);
    free(name);
    return path;
}

static bool is_in_library(const ferry_unit *unit, ir_metadata place)
{
    char *path = ferry_place_path(place);
    const char *device = unit->crates->device_source;
    bool found = ferry_starts_with(path, FERRY_RUST_LIBRARY "/") ||
                 (ferry_starts_with(path, device) && path[strlen(device)] == '/');
    free(path);
    return found;
}

ir_metadata ferry_unit_place(const ferry_unit *unit, ir_value instruction)
{
    ir_metadata place = llvm.InstructionGetDebugLoc(instruction);
    for (ir_metadata caller;
         place && (caller = llvm.DILocationGetInlinedAt(place)) && is_in_library(unit, place);) {
        place = caller;
    }
    return place;
}

bool ferry_unit_is_users(const ferry_unit *unit, ir_value instruction)
{
    ir_metadata place = llvm.InstructionGetDebugLoc(instruction);
    return place && llvm.DILocationGetLine(place) && !is_in_library(unit, place);
}

void ferry_unit_locate(const ferry_unit *unit, ir_value instruction, ferry_text *text)
{
    ir_metadata place = ferry_unit_place(unit, instruction);
    char *file = ferry_place_file(place);
    ferry_text_add(text, file);
    if (place && llvm.DILocationGetLine(place)) {
        ferry_text_printf(text, ":%u:%u", llvm.DILocationGetLine(place),
                          llvm.DILocationGetColumn(place));
    }
    free(file);
}

/* Consumes `message`, which has the place so far. */
FERRY_PRINTF(4, 0)
static void refuse(ferry_unit *unit, ferry_text *message, const ferry_kernel *kernel,
                   const char *format, va_list arguments)
{
    ferry_text_add(message, ": ");
    if (kernel) {
        ferry_text_printf(message, "kernel %s: ", kernel->name);
    }
    ferry_text_vprintf(message, format, arguments);
    ferry_log("%s", message->data);
    free(message->data);
    unit->failed = true;
}

void ferry_unit_refuse(ferry_unit *unit, ir_value instruction, const char *format, ...)
{
    ferry_text message = {0};
    ferry_unit_locate(unit, instruction, &message);
    va_list arguments;
    va_start(arguments, format);
    refuse(unit, &message, ferry_unit_kernel_of(unit, ir_function_of(instruction)), format,
           arguments);
    va_end(arguments);
}

void ferry_unit_refuse_kernel(ferry_unit *unit, const ferry_kernel *kernel, const char *format, ...)
{
    ferry_text message = {0};
    ferry_text_printf(&message, "%s:%u", kernel->file, kernel->line);
    va_list arguments;
    va_start(arguments, format);
    refuse(unit, &message, kernel, format, arguments);
    va_end(arguments);
}
