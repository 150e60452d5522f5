/* From an image to PTX, and from PTX to a module in one context. */
#include "cpu/driver/driver.h"

#include "base/file.h"
#include "base/log.h"
#include "program/binary/fatbin.h"
#include "ptx/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPER_LINKED 2

static void add_text(ferry_cpu_code *code, char *text)
{
    code->lengths = ferry_grow(code->lengths, code->count, sizeof *code->lengths);
    code->lengths[code->count] = strlen(text);
    *FERRY_APPEND(code->texts, code->count) = text;
}

static void add_fatbin(ferry_cpu_code *code, const void *fatbin)
{
    ferry_text ptx;
    ferry_status status = ferry_fatbin_read_ptx(code->origin, fatbin, ferry_fatbin_length(fatbin),
                                                ferry_device_architecture(), &ptx);
    if (status == FERRY_OK) {
        add_text(code, ptx.data);
    } else if (status != FERRY_NOT_FOUND) {
        ferry_cpu_stop("the CPU device cannot run %s", code->origin);
    }
}

CUresult ferry_cpu_code_read(const void *image, ferry_cpu_code *code)
{
    const ferry_fatbin_wrapper *wrapper = ferry_fatbin_wrapper_of(image);
    ferry_cpu_code read = {.origin = ferry_cpu_object_name(image)};
    if (wrapper && wrapper->version == WRAPPER_LINKED) {
        for (const void *const *unit = wrapper->units; *unit; unit++) {
            add_fatbin(&read, *unit);
        }
    } else if (wrapper) {
        add_fatbin(&read, wrapper->fatbin);
    } else if (ferry_fatbin_length(image)) {
        add_fatbin(&read, image);
    } else if (!*(const char *)image) {
        return CUDA_ERROR_INVALID_IMAGE;
    } else if (!ferry_starts_with(image, "\177ELF")) {
        read.origin = NULL;
        add_text(&read, ferry_strdup(image));
    } else {
        ferry_cpu_stop("%s loads a cubin, and the CPU device cannot run machine code\n"
                       "  Let it load PTX, as from nvcc -ptx or nvrtcGetPTX.",
                       read.origin);
    }
    if (read.count == 0) {
        ferry_cpu_stop("%s has kernels without PTX, and the CPU device cannot run machine code\n"
                       "  Add PTX with nvcc -gencode arch=compute_80,code=compute_80 (in CMake, "
                       "add 80-virtual to\n  CMAKE_CUDA_ARCHITECTURES).",
                       read.origin);
    }
    *code = read;
    return CUDA_SUCCESS;
}

void ferry_cpu_code_free(ferry_cpu_code *code)
{
    for (size_t i = 0; i < code->count; i++) {
        free(code->texts[i]);
    }
    free(code->texts);
    free(code->lengths);
}

static void keep_message(void *log, const char *message)
{
    ferry_text_printf(log, "%s\n", message);
}

/* Returns false if the caller did not ask for this log. */
static bool give_log(ferry_jit_options options, CUjit_option buffer_option,
                     CUjit_option size_option, const char *log)
{
    char *buffer = NULL;
    void **size = NULL;
    for (unsigned i = 0; i < options.count; i++) {
        buffer = options.names[i] == buffer_option ? options.values[i] : buffer;
        size = options.names[i] == size_option ? &options.values[i] : size;
    }
    if (!buffer || !size || !(unsigned)(uintptr_t)*size) {
        return false;
    }
    snprintf(buffer, (unsigned)(uintptr_t)*size, "%s", log);
    *size = (void *)strlen(buffer);
    return true;
}

/* Plain PTX has not been through ptxas, so this finds a malformed instruction at load time, as a
 * driver does. One that the machine merely lacks is left for the launch that needs it. */
static ferry_status find_malformed_kernel(const ferry_machine_module *code, ferry_text *log)
{
    for (size_t i = 0; i < ferry_machine_kernel_count(code); i++) {
        if (ferry_machine_kernel_prepare(ferry_machine_kernel_at(code, i)) == FERRY_INVALID) {
            return FERRY_INVALID;
        }
        free(ferry_text_take(log));
    }
    return FERRY_OK;
}

static CUresult compile(const ferry_cpu_code *code, int slot, ferry_jit_options options,
                        ferry_machine_module **compiled)
{
    /* As itself the device tries any PTX. An older GPU takes none that is newer than it is. */
    unsigned architecture = ferry_device_architecture();
    for (size_t i = 0; i < code->count && architecture < FERRY_DEVICE_ARCHITECTURE; i++) {
        TRY(ferry_ptx_target_read(code->texts[i]) > architecture ? CUDA_ERROR_INVALID_PTX
                                                                 : CUDA_SUCCESS);
    }
    ferry_text log = {0};
    ferry_log_redirect(keep_message, &log);
    ferry_status status = ferry_machine_module_link((const char *const *)code->texts, code->lengths,
                                                    code->count, slot, compiled);
    if (status == FERRY_OK && !code->origin) {
        status = find_malformed_kernel(*compiled, &log);
        if (status != FERRY_OK) {
            ferry_machine_module_unload(*compiled);
        }
    }
    ferry_log_redirect(NULL, NULL);
    if (log.length) {
        log.data[--log.length] = '\0';
    }
    if (status != FERRY_OK && (code->origin || status != FERRY_INVALID)) {
        ferry_cpu_stop("the CPU device cannot load the kernels of %s: %s",
                       code->origin ? code->origin : "a PTX text", ferry_text_view(&log));
    }
    give_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    if (!give_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                  ferry_text_view(&log)) &&
        log.length) {
        ferry_log("%s", log.data);
    }
    free(log.data);
    return status == FERRY_OK ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

CUresult ferry_module_load(const ferry_cpu_code *code, CUcontext context, ferry_jit_options options,
                           CUmodule *loaded)
{
    ferry_machine_module *compiled;
    TRY(compile(code, context->slot, options, &compiled));
    CUmodule module = ferry_cpu_handle_new(FERRY_HANDLE_MODULE, context, sizeof *module);
    module->code = compiled;
    for (size_t i = 0; i < ferry_machine_kernel_count(compiled); i++) {
        CUfunction function =
            ferry_cpu_handle_new(FERRY_HANDLE_FUNCTION, context, sizeof *function);
        function->module = module;
        function->code = ferry_machine_kernel_at(compiled, i);
        int spare = FERRY_DEVICE_DEFAULT_SHARED_BYTES - (int)function->code->shared_bytes;
        function->dynamic_shared_limit = spare > 0 ? spare : 0;
        memcpy(function->cluster, function->code->cluster, sizeof function->cluster);
        function->carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT;
        *FERRY_APPEND(module->functions, module->function_count) = function;
    }
    *loaded = module;
    return CUDA_SUCCESS;
}

void ferry_module_destroy(void *handle)
{
    CUmodule module = handle;
    for (unsigned i = 0; i < module->function_count; i++) {
        ferry_cpu_handle_free(module->functions[i]);
    }
    free(module->functions);
    ferry_machine_module_unload(module->code);
    ferry_cpu_handle_free(module);
}

CUresult ferry_module_find_variable(CUmodule module, const char *name, CUdeviceptr *address,
                                    size_t *size)
{
    const ferry_machine_variable *variable = ferry_machine_variable_find(module->code, name);
    if (!variable) {
        return CUDA_ERROR_NOT_FOUND;
    }
    GIVE(address, (uintptr_t)variable->address);
    GIVE(size, variable->size);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                                           CUjit_option *options, void **values)
{
    ENTER(NEEDS_CONTEXT, module && image && (!count || (options && values)));
    ferry_cpu_code code;
    TRY(ferry_cpu_code_read(image, &code));
    CUresult result = ferry_module_load(&code, ferry_context_current(),
                                        (ferry_jit_options){count, options, values}, module);
    ferry_cpu_code_free(&code);
    return result;
}

FERRY_CUDA_API CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}
FERRY_CUDA_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData);

CUresult ferry_cpu_code_read_file(const char *path, char **image)
{
    ferry_text file;
    if (ferry_file_read(path, "module", FERRY_FATBIN_LIMIT, &file) != FERRY_OK) {
        return CUDA_ERROR_FILE_NOT_FOUND;
    }
    /* The padding lets the header of a cut file be read. */
    size_t length = file.length;
    ferry_text_append(&file, (char[16]){0}, 16);
    if (ferry_fatbin_length(file.data) > length || ferry_fatbin_wrapper_of(file.data)) {
        free(file.data);
        return CUDA_ERROR_INVALID_IMAGE;
    }
    *image = file.data;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    ENTER(NEEDS_CONTEXT, module && path);
    char *image;
    TRY(ferry_cpu_code_read_file(path, &image));
    CUresult result = cuModuleLoadData(module, image);
    free(image);
    return result;
}

FERRY_CUDA_API CUresult cuModuleUnload(CUmodule module)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_cpu_handle_check(module, FERRY_HANDLE_MODULE));
    if (module->library) {
        return CUDA_ERROR_NOT_PERMITTED;
    }
    ferry_module_destroy(module);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_INIT, function && name);
    TRY(ferry_cpu_handle_check(module, FERRY_HANDLE_MODULE));
    for (unsigned i = 0; i < module->function_count; i++) {
        if (strcmp(module->functions[i]->code->name, name) == 0) {
            *function = module->functions[i];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

FERRY_CUDA_API CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
    ENTER(NEEDS_INIT, count);
    TRY(ferry_cpu_handle_check(module, FERRY_HANDLE_MODULE));
    *count = module->function_count;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count,
                                                   CUmodule module)
{
    ENTER(NEEDS_INIT, functions);
    TRY(ferry_cpu_handle_check(module, FERRY_HANDLE_MODULE));
    for (unsigned i = 0; i < count && i < module->function_count; i++) {
        functions[i] = module->functions[i];
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module,
                                             const char *name)
{
    ENTER(NEEDS_INIT, name);
    TRY(ferry_cpu_handle_check(module, FERRY_HANDLE_MODULE));
    return ferry_module_find_variable(module, name, address, size);
}

FERRY_CUDA_API CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    ENTER(NEEDS_INIT, mode);
    const char *asked = getenv("CUDA_MODULE_LOADING");
    *mode = asked && strcmp(asked, "EAGER") == 0 ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}
