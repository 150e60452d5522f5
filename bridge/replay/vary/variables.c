#include "replay/vary/variables.h"

#include "ptx/analysis/effects.h"

#include <stdlib.h>
#include <string.h>

static unsigned float_size(uint8_t kinds)
{
    return kinds == FERRY_STORES_F32   ? sizeof(float)
           : kinds == FERRY_STORES_F64 ? sizeof(double)
                                       : 0;
}

static bool has_field(const ferry_vary_fields *fields, size_t part, const uint64_t *offset)
{
    bool has = false;
    for (size_t i = 0; i < fields->count; i++) {
        has |= fields->items[i].part == part && (!offset || fields->items[i].offset == *offset);
    }
    return has;
}

static bool is_as_initialised(const ferry_ptx_variable *variable, const char *bytes, uint64_t size)
{
    const ferry_text *initial = &variable->initial;
    return initial->length && initial->length <= size &&
           memcmp(initial->data, bytes, initial->length) == 0;
}

/* The members of a struct are loaded from fixed offsets. */
static void add_members(const ferry_ptx_function *function, uint32_t variable, size_t part,
                        uint64_t size, ferry_vary_fields *fields)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_opcode *opcode = function->instructions[i].opcode;
        const ferry_ptx_operand *address = ferry_ptx_address(&function->instructions[i]);
        unsigned each = float_size(ferry_ptx_store_kind(opcode));
        bool loads = each && FERRY_PTX_IS(opcode, "ld", "ldu") && address &&
                     address->kind == FERRY_PTX_VARIABLE && address->index == variable;
        for (unsigned k = 0; loads && k < opcode->vector; k++) {
            uint64_t offset = address->value + (uint64_t)k * each;
            if (offset < size && each <= size - offset && !has_field(fields, part, &offset)) {
                *FERRY_APPEND(fields->items, fields->count) =
                    (ferry_vary_field){part, offset, each, 1, each, false};
            }
        }
    }
}

static void add_variable(const ferry_ptx_survey *original, const ferry_ptx_effects *effects,
                         uint32_t variable, size_t part, uint64_t size, ferry_vary_fields *fields)
{
    unsigned each = 0;
    for (size_t i = 0; i < effects->root_count; i++) {
        if (ferry_same_text(effects->roots[i].variable,
                            original->module->variables[variable].name)) {
            each = float_size(effects->roots[i].loads);
        }
    }
    for (size_t i = 0; i < original->function_count; i++) {
        add_members(&original->module->functions[original->functions[i]], variable, part, size,
                    fields);
    }
    if (each && size >= each && !has_field(fields, part, NULL)) {
        *FERRY_APPEND(fields->items, fields->count) =
            (ferry_vary_field){part, 0, each, size / each, each, false};
    }
}

void ferry_vary_variables_add(const ferry_ptx_survey *original, const ferry_image *captured,
                              ferry_vary_fields *fields)
{
    const ferry_capture *capture = captured->capture;
    ferry_ptx_effects effects;
    if (!original->kernel ||
        !ferry_ptx_effects_find(original->module, original->kernel->name, &effects)) {
        return;
    }
    for (size_t part = 0; part < capture->region_count; part++) {
        const ferry_capture_region *region = &capture->regions[part];
        for (size_t i = 0; i < original->variable_count; i++) {
            const ferry_ptx_variable *variable =
                &original->module->variables[original->variables[i]];
            if (ferry_same_text(variable->name, region->variable) &&
                !has_field(fields, part, NULL) &&
                !is_as_initialised(variable, captured->parts[part], region->size)) {
                add_variable(original, &effects, original->variables[i], part, region->size,
                             fields);
            }
        }
    }
    free(effects.roots);
}
