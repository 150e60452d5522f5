#include "compile/resources.h"

#include "base/log.h"
#include "base/path.h"
#include "compile/ahead.h"
#include "compile/extern/import.h"
#include "program/binary/cubin.h"
#include "ptx/instruction.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_ENTRY_LIST = 100000 /* that fits in an argument */
};

static void ignore(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* Compiles those entries, which commas separate. Free `bytes` and `cubin`. */
static void assemble(const char *ptx, unsigned architecture, const char *entries, ferry_text *bytes,
                     ferry_cubin *cubin)
{
    ferry_strings options = {0};
    ferry_text errors = {0};
    ferry_strings_printf(&options, "--gpu-name=sm_%u", architecture);
    if (strlen(entries) < LONGEST_ENTRY_LIST) {
        ferry_strings_printf(&options, "--entry=%s", entries);
    }
    ferry_log_hook before = ferry_log_redirect(ignore, NULL);
    ferry_ahead_assemble(ptx, &options, "counting registers", bytes, &errors);
    ferry_log_redirect(before.sink, before.context);
    ferry_cubin_read(ferry_text_view(bytes), bytes->length, cubin);
    free(errors.data);
    ferry_strings_free(&options);
}

static void take(const ferry_cubin *cubin, const char *symbol, ferry_compilation *compilation)
{
    for (size_t i = 0; i < cubin->kernel_count; i++) {
        if (strcmp(cubin->kernels[i].symbol, symbol) == 0) {
            compilation->registers = cubin->kernels[i].registers;
            compilation->stack = cubin->kernels[i].stack;
        }
    }
}

/* Machine code if there is any, and otherwise what ptxas makes of the PTX. */
static ferry_compilation measure_original(const ferry_program_kernel *kernel)
{
    ferry_compilation best = {.is_ptx = true};
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        const ferry_compilation *one = &kernel->compilations[i];
        if (one->is_ptx == best.is_ptx ? one->architecture > best.architecture : best.is_ptx) {
            best = *one;
        }
    }
    bool relocatable = false;
    char *ptx = best.is_ptx && kernel->code ? ferry_program_ptx_text(kernel, &relocatable) : NULL;
    if (ptx && !relocatable) {
        ferry_text bytes = {0};
        ferry_cubin cubin = {0};
        assemble(ptx, best.architecture, kernel->signature.symbol, &bytes, &cubin);
        take(&cubin, kernel->signature.symbol, &best);
        ferry_cubin_free(&cubin);
        free(bytes.data);
    }
    free(ptx);
    return best;
}

/* An access at an index that is known only at run time is the cause, so one of those is preferred;
 * and a load, since the first store is often that of a loop which fills the array. What C++
 * indexes is in memory in the original too, be it on the stack or in a buffer. */
static char *find_stack_place(const char *ptx, const ferry_ptx_module *module,
                              const ferry_kernel *port)
{
    const ferry_ptx_function *kernel = ferry_ptx_kernel_find(module, port->name);
    const ferry_ptx_instruction *found = NULL;
    unsigned best = 0;
    bool has_cxx = strstr(ptx, FERRY_EXTERN_END) != NULL;
    bool *indexed = ferry_alloc(kernel ? kernel->register_count + 1 : 1, sizeof *indexed);
    for (size_t i = 0; kernel && i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        const ferry_ptx_operand *address = ferry_ptx_address(at);
        if (FERRY_PTX_IS(at->opcode, "add", "mad") && at->operands->kind == FERRY_PTX_REGISTER) {
            indexed[at->operands->index] =
                at->operands[at->operand_count - 1].kind == FERRY_PTX_REGISTER;
        }
        if (address && at->opcode->space == FERRY_PTX_LOCAL &&
            !(has_cxx && ferry_extern_holds(ptx, at->span.start))) {
            bool is_indexed = address->kind == FERRY_PTX_REGISTER && indexed[address->index];
            unsigned rank = 1 + is_indexed + (is_indexed && !at->opcode->stores);
            found = rank > best ? at : found;
            best = rank > best ? rank : best;
        }
    }
    free(indexed);
    const char *path = port->file;
    uint32_t line = port->line;
    if (found) {
        ferry_ptx_source_find(module, kernel, found, &path, &line);
    }
    return found ? ferry_format("%s:%u", ferry_path_shown(path), line) : NULL;
}

/* Compiles the ports of all that have the architecture of the first. */
static void measure_ports(const char *ptx, ferry_resources *all, size_t count)
{
    unsigned architecture = all->cpp.architecture;
    ferry_text entries = {0};
    for (size_t i = 0; i < count; i++) {
        if (all[i].cpp.architecture == architecture) {
            ferry_text_printf(&entries, "%s%s", entries.length ? "," : "", all[i].port->name);
        }
    }
    ferry_text bytes = {0};
    ferry_cubin cubin = {0};
    char *fitted = ferry_ptx_target_fit(ptx, architecture);
    assemble(fitted ? fitted : ptx, architecture, entries.data, &bytes, &cubin);
    free(fitted);
    for (size_t i = 0; i < count; i++) {
        if (all[i].cpp.architecture == architecture) {
            all[i].rust.architecture = architecture;
            take(&cubin, all[i].port->name, &all[i].rust);
        }
    }
    ferry_cubin_free(&cubin);
    free(bytes.data);
    free(entries.data);
}

void ferry_resources_measure(const ferry_text *ptx, bool only_stack, ferry_resources *all,
                             size_t count)
{
    if (only_stack && !strstr(ptx->data, ".local")) {
        return;
    }
    ferry_ptx_module module = {0};
    ferry_log_hook before = ferry_log_redirect(ignore, NULL);
    ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    ferry_log_redirect(before.sink, before.context);
    for (size_t i = 0; i < count; i++) {
        all[i].stack_place = all[i].port ? find_stack_place(ptx->data, &module, all[i].port) : NULL;
        if (all[i].port && (!only_stack || all[i].stack_place)) {
            all[i].cpp = measure_original(all[i].original);
        }
    }
    ferry_ptx_module_free(&module);
    for (size_t i = 0; i < count; i++) {
        if (all[i].cpp.architecture && !all[i].rust.architecture) {
            measure_ports(ptx->data, all + i, count - i);
        }
    }
}

static bool is_known(const ferry_resources *resources)
{
    return resources->cpp.registers && resources->rust.registers;
}

void ferry_resources_describe(const ferry_resources *resources, ferry_text *text)
{
    if (is_known(resources)) {
        ferry_text_printf(text, "%u registers and %u bytes of stack; the C++ has %u and %u (sm_%u)",
                          resources->rust.registers, resources->rust.stack,
                          resources->cpp.registers, resources->cpp.stack,
                          resources->cpp.architecture);
    }
}

void ferry_resources_warn(const ferry_resources *resources)
{
    const ferry_kernel *port = resources->port;
    unsigned own = resources->rust.stack;
    unsigned original = resources->cpp.stack;
    if (!is_known(resources) || own <= original) {
        return;
    }
    if (resources->stack_place) {
        ferry_warn("%s has %u bytes of stack and its original %u, so it may be much slower\n"
                   "  %s: this reaches a local variable that cannot be held in registers\n"
                   "  Index local arrays by constants, or by the counters of loops that unroll.",
                   port->name, own, original, resources->stack_place);
    } else if (!original) {
        ferry_warn("%s has %u bytes of stack and its original 0, so it may be much slower\n"
                   "  %s:%u: it calls a function that has a stack, or has too few registers\n"
                   "  Compare its calls and its launch bounds with the original's.",
                   port->name, own, port->file, port->line);
    }
}

void ferry_resources_free(ferry_resources *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(all[i].stack_place);
    }
    free(all);
}
