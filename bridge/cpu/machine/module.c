#include "cpu/machine/module.h"

#include "base/hashmap.h"
#include "base/log.h"
#include "base/system/float_mode.h"
#include "cpu/machine/decode/program.h"
#include "cpu/machine/memory.h"

#include <stdlib.h>
#include <string.h>

uint32_t ferry_module_resolve(const ferry_machine_module *module, const ferry_module_unit *unit,
                              const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_FUNCTION
               ? module->functions[unit->first_function + operand->index].definition
               : module->variables[unit->first_variable + operand->index].definition;
}

static void number_symbols(ferry_machine_module *module, ferry_module_unit *unit)
{
    unit->first_function = module->function_count;
    unit->first_variable = module->variable_count;
    for (uint32_t i = 0; i < unit->ptx.function_count; i++) {
        const ferry_ptx_function *function = &unit->ptx.functions[i];
        uint32_t definition = unit->first_function + (function->alias ? function->alias - 1 : i);
        *FERRY_APPEND(module->functions, module->function_count) =
            (ferry_module_function){.unit = unit, .ptx = function, .definition = definition};
    }
    for (uint32_t i = 0; i < unit->ptx.variable_count; i++) {
        *FERRY_APPEND(module->variables, module->variable_count) = (ferry_module_variable){
            .unit = unit, .ptx = &unit->ptx.variables[i], .definition = unit->first_variable + i};
    }
}

/* Leads `definition` to the first one that was offered under `name`. */
static void link_symbol(ferry_hashmap *exports, const char *name, bool offered,
                        uint32_t *definition)
{
    const uint32_t *first = ferry_hashmap_find(exports, name, strlen(name));
    if (first) {
        *definition = *first;
    } else if (offered) {
        *(uint32_t *)ferry_hashmap_enter(exports, name, strlen(name), sizeof *first) = *definition;
    }
}

static void link_symbols(ferry_machine_module *module)
{
    ferry_hashmap functions = {0};
    ferry_hashmap variables = {0};
    for (int offered = 1; offered >= 0; offered--) {
        for (size_t i = 0; i < module->function_count; i++) {
            const ferry_ptx_function *function = module->functions[i].ptx;
            bool defined = function->defined || function->alias;
            if (offered ? defined && function->visible : !defined) {
                link_symbol(&functions, function->name, offered, &module->functions[i].definition);
            }
        }
        for (size_t i = 0; i < module->variable_count; i++) {
            const ferry_ptx_variable *variable = module->variables[i].ptx;
            if (offered ? !variable->external && variable->visible : variable->external) {
                link_symbol(&variables, variable->name, offered, &module->variables[i].definition);
            }
        }
    }
    ferry_hashmap_free(&functions);
    ferry_hashmap_free(&variables);
}

static ferry_status allocate_variables(ferry_machine_module *module, int device)
{
    for (size_t i = 0; i < module->variable_count; i++) {
        const ferry_ptx_variable *ptx = module->variables[i].ptx;
        if (ptx->space == FERRY_PTX_SHARED || ptx->external ||
            module->variables[i].definition != i) {
            continue;
        }
        void *address = ferry_cpu_memory_add_variable(ptx->name, ptx->size, ptx->alignment, device);
        if (!address) {
            return ferry_fail(FERRY_TOO_LARGE, "no memory for the %s bytes of the variable %s",
                              ferry_grouped(ptx->size).digits, ptx->name);
        }
        memcpy(address, ferry_text_view(&ptx->initial), ptx->initial.length);
        module->variables[i].public = (ferry_machine_variable){
            ptx->name, address, ptx->size, ptx->space == FERRY_PTX_CONST, ptx->managed};
    }
    return FERRY_OK;
}

static ferry_status relocate(ferry_machine_module *module, const ferry_module_variable *variable)
{
    for (size_t i = 0; variable->public.address && i < variable->ptx->relocation_count; i++) {
        const ferry_ptx_relocation *relocation = &variable->ptx->relocations[i];
        uint32_t target = ferry_module_resolve(module, variable->unit, &relocation->target);
        uint64_t address = FERRY_FUNCTION_ADDRESS(target);
        if (relocation->target.kind == FERRY_PTX_FUNCTION) {
            module->functions[target].address_taken = true;
        } else if (!(address = (uintptr_t)module->variables[target].public.address)) {
            return ferry_fail(FERRY_INVALID,
                              "the variable %s starts as the address of %s, which has none",
                              variable->ptx->name, module->variables[target].ptx->name);
        }
        address = (address + relocation->target.value) >> relocation->shift;
        memcpy((char *)variable->public.address + relocation->offset, &address, relocation->size);
    }
    return FERRY_OK;
}

static bool is_call(const ferry_ptx_instruction *instruction)
{
    return FERRY_PTX_IS(instruction->opcode, "call");
}

static void note_taken_addresses(ferry_machine_module *module, const ferry_module_function *in)
{
    for (size_t i = 0; i < in->ptx->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &in->ptx->instructions[i];
        for (size_t k = 0; k < instruction->operand_count; k++) {
            const ferry_ptx_operand *operand = &instruction->operands[k];
            if (operand->kind == FERRY_PTX_FUNCTION && !is_call(instruction)) {
                module->functions[ferry_module_resolve(module, in->unit, operand)].address_taken =
                    true;
            }
        }
    }
}

typedef struct {
    const ferry_machine_module *module;
    ferry_cpu_reach reach;
    bool *functions;
    bool *variables;
    bool indirect;
} walk;

static void reach_function(walk *seen, uint32_t index)
{
    const ferry_ptx_function *function = seen->module->functions[index].ptx;
    if (!seen->functions[index] && function->defined &&
        (!function->kernel || seen->reach.function_count == 0)) {
        seen->functions[index] = true;
        *FERRY_APPEND(seen->reach.functions, seen->reach.function_count) = index;
    }
}

static void reach_operands(walk *seen, const ferry_module_unit *unit,
                           const ferry_ptx_instruction *instruction)
{
    const ferry_machine_module *module = seen->module;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == FERRY_PTX_VARIABLE) {
            seen->variables[ferry_module_resolve(module, unit, operand)] = true;
        } else if (operand->kind == FERRY_PTX_FUNCTION && is_call(instruction)) {
            reach_function(seen, ferry_module_resolve(module, unit, operand));
        } else if (operand->kind == FERRY_PTX_REGISTER && !seen->indirect && is_call(instruction)) {
            seen->indirect = true;
            for (uint32_t k = 0; k < module->function_count; k++) {
                if (module->functions[k].address_taken) {
                    reach_function(seen, k);
                }
            }
        }
    }
}

static void place_shared(walk *seen, uint32_t gap)
{
    ferry_cpu_reach *reach = &seen->reach;
    uint64_t top = FERRY_SHARED_START;
    uint64_t dynamic_alignment = 16;
    for (uint32_t i = 0; i < seen->module->variable_count; i++) {
        const ferry_ptx_variable *variable = seen->module->variables[i].ptx;
        uint64_t alignment = variable->alignment;
        if (!seen->variables[i] || variable->space != FERRY_PTX_SHARED) {
            continue;
        }
        if (variable->external) {
            dynamic_alignment = alignment > dynamic_alignment ? alignment : dynamic_alignment;
            continue;
        }
        top = (top + alignment - 1) & -alignment;
        *FERRY_APPEND(reach->shared, reach->shared_count) = (ferry_shared_place){i, top};
        top += variable->size + gap;
    }
    reach->shared_bytes = top - FERRY_SHARED_START;
    reach->dynamic_address = (top + dynamic_alignment - 1) & -dynamic_alignment;
}

ferry_cpu_reach ferry_module_reach(const ferry_machine_module *module, uint32_t kernel,
                                   uint32_t gap)
{
    walk seen = {.module = module,
                 .functions = ferry_alloc(module->function_count, sizeof(bool)),
                 .variables = ferry_alloc(module->variable_count, sizeof(bool))};
    reach_function(&seen, kernel);
    for (size_t i = 0; i < seen.reach.function_count; i++) {
        const ferry_module_function *function = &module->functions[seen.reach.functions[i]];
        for (size_t k = 0; k < function->ptx->instruction_count; k++) {
            reach_operands(&seen, function->unit, &function->ptx->instructions[k]);
        }
    }
    place_shared(&seen, gap);
    free(seen.functions);
    free(seen.variables);
    return seen.reach;
}

void ferry_cpu_reach_free(ferry_cpu_reach *reach)
{
    free(reach->functions);
    free(reach->shared);
}

static uint32_t thread_limit(const ferry_ptx_function *kernel)
{
    const uint32_t *shape =
        kernel->required_threads[0] ? kernel->required_threads : kernel->max_threads;
    uint64_t count = (uint64_t)shape[0] * shape[1] * shape[2];
    return count > 0 && count < FERRY_MACHINE_BLOCK_THREADS ? count : FERRY_MACHINE_BLOCK_THREADS;
}

static ferry_status add_kernel(ferry_machine_module *module, uint32_t index)
{
    const ferry_ptx_function *ptx = module->functions[index].ptx;
    const ferry_ptx_module *text = &module->functions[index].unit->ptx;
    ferry_cpu_reach reach = ferry_module_reach(module, index, 0);
    ferry_cpu_reach_free(&reach);
    if (ptx->parameter_bytes > FERRY_MACHINE_PARAMETER_BYTES ||
        reach.shared_bytes > FERRY_MACHINE_SHARED_BYTES) {
        return ferry_fail(FERRY_TOO_LARGE,
                          "the kernel %s is past the limit of %s bytes of parameters or %s of "
                          "shared memory",
                          ptx->name, ferry_grouped(FERRY_MACHINE_PARAMETER_BYTES).digits,
                          ferry_grouped(FERRY_MACHINE_SHARED_BYTES).digits);
    }
    ferry_machine_parameter *parameters =
        ferry_arena_alloc(&module->arena, ptx->slot_count, sizeof *parameters);
    for (size_t i = 0; i < ptx->slot_count; i++) {
        parameters[i] = (ferry_machine_parameter){ptx->slots[i].offset, ptx->slots[i].size};
    }
    ferry_module_kernel *kernel = FERRY_APPEND(module->kernels, module->kernel_count);
    kernel->function = index;
    kernel->public = (ferry_machine_kernel){.name = ptx->name,
                                            .module = module,
                                            .parameters = parameters,
                                            .parameter_count = ptx->slot_count,
                                            .parameter_bytes = ptx->parameter_bytes,
                                            .shared_bytes = reach.shared_bytes,
                                            .local_bytes = ptx->frame_bytes,
                                            .max_threads = thread_limit(ptx),
                                            .grid_of_clusters = ptx->grid_of_clusters,
                                            .ptx_version = text->version,
                                            .target = text->target};
    memcpy(kernel->public.required_threads, ptx->required_threads, sizeof ptx->required_threads);
    memcpy(kernel->public.cluster, ptx->cluster, sizeof ptx->cluster);
    return FERRY_OK;
}

static ferry_status assemble(ferry_machine_module *module, int device)
{
    for (size_t i = 0; i < module->unit_count; i++) {
        number_symbols(module, &module->units[i]);
    }
    link_symbols(module);
    ferry_status status = allocate_variables(module, device);
    for (size_t i = 0; i < module->variable_count && status == FERRY_OK; i++) {
        status = relocate(module, &module->variables[i]);
    }
    for (size_t i = 0; i < module->function_count; i++) {
        note_taken_addresses(module, &module->functions[i]);
    }
    for (uint32_t i = 0; i < module->function_count && status == FERRY_OK; i++) {
        const ferry_module_function *function = &module->functions[i];
        if (function->ptx->kernel && function->ptx->defined && function->definition == i) {
            status = add_kernel(module, i);
        }
    }
    return status;
}

ferry_status ferry_machine_module_link(const char *const *texts, const size_t *lengths,
                                       size_t count, int device, ferry_machine_module **module)
{
    ferry_machine_module *made = ferry_alloc(1, sizeof *made);
    made->units = ferry_alloc(count, sizeof *made->units);
    made->unit_count = count;
    FERRY_DEFAULT_FLOAT_MODE;
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        status = ferry_ptx_module_parse(texts[i], lengths[i], &made->units[i].ptx);
    }
    if (status == FERRY_OK) {
        status = assemble(made, device);
    }
    if (status == FERRY_OK) {
        *module = made;
    } else {
        ferry_machine_module_unload(made);
    }
    return status;
}

ferry_status ferry_machine_module_load(const char *ptx, size_t length, int device,
                                       ferry_machine_module **module)
{
    return ferry_machine_module_link(&ptx, &length, 1, device, module);
}

void ferry_machine_module_unload(ferry_machine_module *module)
{
    ferry_machine_lock();
    for (size_t i = 0; i < module->variable_count; i++) {
        ferry_cpu_memory_remove_variable(module->variables[i].public.address);
    }
    ferry_machine_unlock();
    for (size_t i = 0; i < module->kernel_count; i++) {
        ferry_cpu_program_free(module->kernels[i].program);
    }
    for (size_t i = 0; i < module->unit_count; i++) {
        ferry_ptx_module_free(&module->units[i].ptx);
    }
    free(module->units);
    free(module->functions);
    free(module->variables);
    free(module->kernels);
    ferry_arena_free(&module->arena);
    free(module);
}

size_t ferry_machine_kernel_count(const ferry_machine_module *module)
{
    return module->kernel_count;
}

const ferry_machine_kernel *ferry_machine_kernel_at(const ferry_machine_module *module,
                                                    size_t index)
{
    return &module->kernels[index].public;
}

const ferry_machine_variable *ferry_machine_variable_find(const ferry_machine_module *module,
                                                          const char *name)
{
    for (size_t i = 0; i < module->variable_count; i++) {
        const ferry_machine_variable *variable = &module->variables[i].public;
        if (variable->address && strcmp(variable->name, name) == 0) {
            return variable;
        }
    }
    return NULL;
}
