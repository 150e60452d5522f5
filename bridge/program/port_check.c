#include "program/port_check.h"

#include "program/binary/code_hash.h"
#include "program/field_check.h"
#include "program/inspection.h"

#include <stdlib.h>
#include <string.h>

static void refuse_unknown(const ferry_program *program, ferry_pairing *pairing)
{
    char *nearest = ferry_program_nearest(program, pairing->port->target);
    ferry_text_printf(&pairing->fit.mismatch, "the program has no kernel %s",
                      pairing->port->target);
    if (nearest) {
        ferry_text_printf(&pairing->fit.mismatch, "\n  The nearest that it has is %s.", nearest);
    }
    free(nearest);
}

static void refuse_ambiguous(const ferry_program *program, ferry_program_kernel **kernels,
                             size_t count, ferry_pairing *pairing)
{
    ferry_text *why = &pairing->fit.mismatch;
    ferry_text_printf(why, "the name %s is ambiguous. It could mean:", pairing->port->target);
    ferry_program_list_targets(program, kernels, count, why);
    ferry_text_add(why, "\n  Pick one, with #[kernel(replaces = \"...\")].");
}

/* Adds a pairing for each kernel of the port, or one that says why there is none. */
static void pair(const ferry_program *program, const ferry_kernel_port *port,
                 ferry_pairings *pairings, ferry_program_kernel ***kernels)
{
    ferry_program_kernel **found = NULL;
    size_t count = 0;
    bool alone = ferry_program_match(program, port->target, &found, &count) && count > 0;
    for (size_t i = 0; i < (alone ? count : 1); i++) {
        ferry_pairing *pairing = FERRY_APPEND(pairings->items, pairings->count);
        pairing->port = port;
        if (alone) {
            *FERRY_APPEND(*kernels, pairings->declaration_count) = found[i];
        } else if (count) {
            refuse_ambiguous(program, found, count, pairing);
        } else {
            refuse_unknown(program, pairing);
        }
    }
    free(found);
}

static ferry_layout layout_of(const ferry_ptx_module *module, const ferry_kernel_port *port,
                              size_t base)
{
    for (size_t i = 0; i < module->function_count; i++) {
        if (module->functions[i].kernel && strcmp(module->functions[i].name, port->entry) == 0) {
            return ferry_program_ptx_layout(&module->functions[i], base);
        }
    }
    return (ferry_layout){0};
}

static bool has_variables(const ferry_program *program, const ferry_kernel *port, ferry_text *why)
{
    for (const ferry_parameter *rust = port->variables;
         rust < port->variables + port->variable_count; rust++) {
        const ferry_program_variable *found = NULL;
        for (size_t i = 0; i < program->variable_count; i++) {
            const ferry_program_variable *variable = &program->variables[i];
            if ((strcmp(variable->name.name, rust->variable) == 0 ||
                 strcmp(variable->name.symbol, rust->variable) == 0) &&
                (!found || variable->size == rust->type->size)) {
                found = variable;
            }
        }
        if (!found) {
            ferry_text_printf(why, "the program has no variable %s", rust->variable);
        } else if (rust->whole && !rust->rest && found->size != rust->type->size) {
            ferry_text_printf(why, "the variable %s has %s bytes, and %s: %s needs %s",
                              rust->variable, ferry_grouped(found->size).digits, rust->name,
                              rust->spelling, ferry_grouped(rust->type->size).digits);
        }
        if (why->length) {
            ferry_text_printf(why, "\n  Rust  %s   %s:%u", port->name, port->file, port->line);
            return false;
        }
    }
    return true;
}

static void check_pairing(const ferry_program *program, const ferry_ptx_module *module,
                          ferry_pairing *pairing)
{
    const ferry_program_kernel *kernel = pairing->original->kernel;
    const ferry_kernel *manifest = pairing->port->kernel;
    ferry_layout layout = layout_of(module, pairing->port, kernel->parameter_base);
    ferry_layout original = kernel->layout;
    /* Where the body is gone there are only types, and the port's offsets follow from its own. */
    if (!kernel->compilation_count) {
        original.count = kernel->signature.parameters.count;
        original.slots = ferry_alloc(original.count, sizeof *original.slots);
        for (size_t i = 0; i < original.count && i < layout.count; i++) {
            original.slots[i] = layout.slots[i];
        }
    }
    if (kernel->nested) {
        ferry_text_add(&pairing->fit.mismatch, FERRY_NESTED_LAUNCH);
    } else if (ferry_type_check(&kernel->signature, &original, pairing->port, &layout,
                                &pairing->fit) &&
               manifest && has_variables(program, manifest, &pairing->fit.mismatch)) {
        pairing->fields_checked = true;
        ferry_program_field_check(pairing->original, manifest, &pairing->fit);
    }
    free(kernel->compilation_count ? NULL : original.slots);
    free(layout.slots);
}

static void refuse_rivals(ferry_pairings *pairings, ferry_pairing *pairing)
{
    for (const ferry_pairing *other = pairings->items; other < pairing; other++) {
        if (other->original && other->original->kernel == pairing->original->kernel &&
            !pairing->fit.mismatch.length) {
            ferry_text_printf(&pairing->fit.mismatch,
                              "%s stands in for the same kernel\n"
                              "  Narrow one with `replaces`, or leave one out with --except.",
                              other->port->name);
        }
    }
}

ferry_status ferry_program_check_ports(const ferry_program *program, const ferry_kernel_file *file,
                                       const ferry_strings *sources, ferry_pairings *pairings)
{
    *pairings = (ferry_pairings){0};
    ferry_program_kernel **kernels = NULL;
    for (size_t i = 0; i < file->port_count; i++) {
        pair(program, &file->ports[i], pairings, &kernels);
    }
    ferry_ptx_module module = {0};
    ferry_status status = ferry_declarations_read(program, kernels, pairings->declaration_count,
                                                  sources, &pairings->declarations);
    if (status == FERRY_OK) {
        status = ferry_ptx_module_parse(file->text.data, file->text.length, &module);
    }
    for (size_t i = 0, next = 0; i < pairings->count && status == FERRY_OK; i++) {
        ferry_pairing *pairing = &pairings->items[i];
        if (!pairing->fit.mismatch.length) {
            pairing->original = &pairings->declarations[next++];
            check_pairing(program, &module, pairing);
            refuse_rivals(pairings, pairing);
        }
    }
    ferry_ptx_module_free(&module);
    free(kernels);
    return status;
}

void ferry_pairings_refuse_twins(ferry_pairings *pairings)
{
    for (ferry_pairing *at = pairings->items; at < pairings->items + pairings->count; at++) {
        if (at->original && !at->fit.mismatch.length &&
            ferry_program_has_twins(at->original->kernel)) {
            ferry_text_printf(&at->fit.mismatch, FERRY_TWIN_KERNELS, at->port->target);
        }
    }
}

void ferry_pairings_free(ferry_pairings *pairings)
{
    for (size_t i = 0; i < pairings->count; i++) {
        free(pairings->items[i].fit.mismatch.data);
        free(pairings->items[i].fit.unchecked.data);
    }
    free(pairings->items);
    ferry_declarations_free(pairings->declarations, pairings->declaration_count);
    *pairings = (ferry_pairings){0};
}
