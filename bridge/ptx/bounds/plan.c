#include "ptx/bounds/plan.h"

#include "ptx/flow.h"
#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

#define NONE FERRY_PTX_BOUNDS_NONE

enum {
    MOST_BLOCKS = 4096
};

/* What is known of one of the kernel's registers. */
typedef struct {
    uint8_t bits; /* 0 unless a branch depends on it */
    bool per_path;
    uint32_t writes;
    uint32_t written_in; /* a block */
    uint32_t number;     /* in the plan */
} usage;

typedef struct {
    const ferry_ptx_module *module;
    const ferry_ptx_function *kernel;
    uint8_t *writes;
    ferry_ptx_bounds *plan;
    usage *usages;
} planner;

static ferry_ptx_input read_special(const char *name)
{
    static const char *const names[FERRY_PTX_SPECIAL_COUNT] = {"%tid.x",
                                                               "%tid.y",
                                                               "%tid.z",
                                                               "%ctaid.x",
                                                               "%ctaid.y",
                                                               "%ctaid.z",
                                                               "%ntid.x",
                                                               "%ntid.y",
                                                               "%ntid.z",
                                                               "%nctaid.x",
                                                               "%nctaid.y",
                                                               "%nctaid.z",
                                                               "%dynamic_smem_size",
                                                               "%laneid"};
    for (uint32_t i = 0; i < FERRY_PTX_SPECIAL_COUNT; i++) {
        if (strcmp(name, names[i]) == 0) {
            return (ferry_ptx_input){FERRY_PTX_INPUT_SPECIAL, .index = i};
        }
    }
    return (ferry_ptx_input){0};
}

static ferry_ptx_input read_operand(const planner *self, const ferry_ptx_operand *operand)
{
    if (operand->address || operand->negated > (operand->bits == 1)) {
        return (ferry_ptx_input){0};
    }
    if (operand->kind == FERRY_PTX_REGISTER && !operand->value && operand->bits <= 64) {
        return (ferry_ptx_input){FERRY_PTX_INPUT_REGISTER, operand->negated, operand->index,
                                 operand->bits};
    }
    if (operand->kind == FERRY_PTX_INTEGER) {
        return (ferry_ptx_input){FERRY_PTX_INPUT_CONSTANT, .value = operand->value};
    }
    if (operand->kind == FERRY_PTX_VARIABLE) {
        uint64_t all = self->module->variables[operand->index].alignment | operand->value |
                       FERRY_PTX_BOUNDS_ALIGNMENT;
        return (ferry_ptx_input){FERRY_PTX_INPUT_ADDRESS, .value = all & -all};
    }
    return operand->kind == FERRY_PTX_UNRESOLVED ? read_special(operand->name)
                                                 : (ferry_ptx_input){0};
}

static ferry_ptx_input read_parameter(const planner *self, const ferry_ptx_operand *address,
                                      uint64_t size, uint32_t item)
{
    uint64_t first = ferry_ptx_parameter_place(self->kernel, self->writes, address);
    uint64_t place = first + item * size;
    for (uint32_t i = 0; first < self->kernel->parameter_bytes && i < self->kernel->slot_count;
         i++) {
        const ferry_ptx_slot *slot = &self->kernel->slots[i];
        if (size <= slot->size && place >= slot->offset &&
            place - slot->offset <= slot->size - size) {
            return (ferry_ptx_input){FERRY_PTX_INPUT_PARAMETER, false, i, place - slot->offset};
        }
    }
    return (ferry_ptx_input){0};
}

/* The step for one result of an instruction: `item` of its first operand. */
static ferry_ptx_bounds_step read_step(const planner *self, const ferry_ptx_instruction *at,
                                       uint32_t item)
{
    const ferry_ptx_operand *results = at->operands;
    const ferry_ptx_operand *result =
        results->kind == FERRY_PTX_REGISTER ? results : &results->items[item];
    ferry_ptx_bounds_step step = {.result = result->index};
    size_t count = ferry_ptx_bounds_step_decode(at->opcode, &step);
    bool loads = FERRY_PTX_IS(at->opcode, "ld");
    bool fits = result->bits == step.result_type.bits ||
                (result->bits > step.result_type.bits && FERRY_PTX_IS(at->opcode, "ld", "cvt"));
    if (!count || at->guard || (result != results && !loads) || at->operand_count != count + 1 ||
        !fits) {
        return (ferry_ptx_bounds_step){.result = result->index};
    }
    for (size_t i = 0; i < count; i++) {
        step.inputs[i] = loads ? read_parameter(self, &at->operands[1], step.type.bits / 8U, item)
                               : read_operand(self, &at->operands[i + 1]);
    }
    return step;
}

static void read_steps(const planner *self, const ferry_ptx_instruction *at,
                       ferry_ptx_bounds_block *block)
{
    const ferry_ptx_operand *results = ferry_ptx_result(at);
    bool many = results && (results->kind == FERRY_PTX_LIST || results->kind == FERRY_PTX_PAIR);
    for (uint32_t i = 0; results && i < (many ? results->index : 1); i++) {
        const ferry_ptx_operand *result = many ? &results->items[i] : results;
        if (result->kind == FERRY_PTX_REGISTER) {
            *FERRY_APPEND(block->steps, block->step_count) = read_step(self, at, i);
        }
    }
}

/* A list in a list, as in tex's {a, b}|p, would hide what it writes. */
static bool has_plain_results(const ferry_ptx_instruction *at)
{
    const ferry_ptx_operand *results = ferry_ptx_result(at);
    bool many = results && (results->kind == FERRY_PTX_LIST || results->kind == FERRY_PTX_PAIR);
    for (uint32_t i = 0; many && i < results->index; i++) {
        if (results->items[i].kind == FERRY_PTX_LIST || results->items[i].kind == FERRY_PTX_PAIR) {
            return false;
        }
    }
    return true;
}

static void read_branch(const planner *self, const ferry_ptx_flow *flow, uint32_t index,
                        const uint32_t *block_at, ferry_ptx_bounds_block *block)
{
    const ferry_ptx_instruction *at = &self->kernel->instructions[index];
    const ferry_ptx_node *node = &flow->nodes[index];
    for (size_t i = 0; i < node->successor_count; i++) {
        *FERRY_APPEND(block->successors, block->successor_count) = block_at[node->successors[i]];
    }
    bool branches = FERRY_PTX_IS(at->opcode, "bra");
    if (at->guard && node->successor_count == 2 && (branches || at->opcode->ends)) {
        block->guard = read_operand(self, at->guard);
    } else if (at->guard && node->successor_count == 1 && branches) {
        block->guard = read_operand(self, at->guard);
        block->guard.negated ^= node->successors[0] == index + 1;
        block->check = index;
    }
}

static bool read_blocks(const planner *self)
{
    const ferry_ptx_function *kernel = self->kernel;
    ferry_ptx_bounds *plan = self->plan;
    ferry_ptx_flow flow = ferry_ptx_flow_without_panics(self->module, kernel);
    ferry_ptx_block *order = ferry_ptx_flow_blocks(kernel, &plan->block_count);
    uint32_t *block_at = ferry_alloc(flow.end + 1, sizeof *block_at);
    plan->blocks = ferry_alloc(plan->block_count, sizeof *plan->blocks);
    for (uint32_t i = 0; i < plan->block_count; i++) {
        block_at[order[i].first] = i;
    }
    bool plain = plan->block_count <= MOST_BLOCKS;
    for (size_t i = 0; i < plan->block_count && plain; i++) {
        ferry_ptx_bounds_block *block = &plan->blocks[i];
        block->check = NONE;
        for (uint32_t k = order[i].first; k < order[i].end && flow.nodes[k].successor_count; k++) {
            const ferry_ptx_instruction *at = &kernel->instructions[k];
            plain &= has_plain_results(at);
            read_steps(self, at, block);
            if (k + 1 == order[i].end) {
                read_branch(self, &flow, k, block_at, block);
            }
        }
    }
    free(block_at);
    free(order);
    ferry_ptx_flow_free(&flow);
    return plain;
}

/* Returns whether it was not needed before. So far, a register's `value` has its bits. */
static bool need(const planner *self, const ferry_ptx_input *input)
{
    bool is_new = input->kind == FERRY_PTX_INPUT_REGISTER && !self->usages[input->index].bits;
    if (is_new) {
        self->usages[input->index].bits = (uint8_t)input->value;
    }
    return is_new;
}

static void drop_unneeded_steps(const planner *self)
{
    ferry_ptx_bounds *plan = self->plan;
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = plan->block_count; i-- > 0;) {
            const ferry_ptx_bounds_block *block = &plan->blocks[i];
            grown |= need(self, &block->guard);
            for (size_t k = block->step_count; k-- > 0;) {
                const ferry_ptx_bounds_step *step = &block->steps[k];
                for (size_t n = 0; self->usages[step->result].bits && n < 3; n++) {
                    grown |= need(self, &step->inputs[n]);
                }
            }
        }
    }
    for (uint32_t i = 0; i < plan->block_count; i++) {
        ferry_ptx_bounds_block *block = &plan->blocks[i];
        size_t kept = 0;
        for (size_t k = 0; k < block->step_count && block->dominator != NONE; k++) {
            if (self->usages[block->steps[k].result].bits) {
                block->steps[kept++] = block->steps[k];
            }
        }
        block->step_count = kept;
    }
}

static void note_use(const planner *self, const ferry_ptx_input *input, uint32_t block)
{
    if (input->kind != FERRY_PTX_INPUT_REGISTER) {
        return;
    }
    usage *own = &self->usages[input->index];
    own->per_path |=
        !own->writes || !ferry_ptx_bounds_dominates(self->plan, own->written_in, block) ||
        !ferry_ptx_bounds_is_inside(self->plan, block, self->plan->blocks[own->written_in].loop);
}

static void find_path_registers(const planner *self)
{
    for (uint32_t i = 0; i < self->plan->block_count; i++) {
        const ferry_ptx_bounds_block *block = &self->plan->blocks[i];
        for (size_t k = 0; k < block->step_count; k++) {
            const ferry_ptx_bounds_step *step = &block->steps[k];
            for (size_t n = 0; n < FERRY_COUNT_OF(step->inputs); n++) {
                note_use(self, &step->inputs[n], i);
            }
            usage *own = &self->usages[step->result];
            own->per_path |= own->writes++ > 0;
            own->written_in = i;
        }
        if (block->dominator != NONE) {
            note_use(self, &block->guard, i);
        }
    }
}

static void number_registers(const planner *self)
{
    ferry_ptx_bounds *plan = self->plan;
    plan->register_bits = ferry_alloc(self->kernel->register_count + 1, 1);
    for (int per_path = 1; per_path >= 0; per_path--) {
        for (size_t i = 0; i < self->kernel->register_count; i++) {
            usage *own = &self->usages[i];
            if (own->bits && own->per_path == per_path) {
                own->number = (uint32_t)plan->register_count++;
                plan->register_bits[own->number] = own->bits;
                plan->path_registers += own->per_path;
            }
        }
    }
}

static void finish_input(const planner *self, ferry_ptx_input *input, size_t bytes)
{
    if (input->kind == FERRY_PTX_INPUT_REGISTER) {
        input->index = self->usages[input->index].number;
    } else if (input->kind == FERRY_PTX_INPUT_PARAMETER) {
        memset(self->plan->read + self->kernel->slots[input->index].offset + input->value, true,
               bytes);
    }
}

static void note_change(ferry_ptx_bounds_block *header, uint32_t changed)
{
    for (size_t i = 0; i < header->changed_count; i++) {
        if (header->changed[i] == changed) {
            return;
        }
    }
    *FERRY_APPEND(header->changed, header->changed_count) = changed;
}

static void finish_block(const planner *self, ferry_ptx_bounds_block *block)
{
    ferry_ptx_bounds *plan = self->plan;
    finish_input(self, &block->guard, 0);
    for (size_t i = 0; i < block->step_count; i++) {
        ferry_ptx_bounds_step *step = &block->steps[i];
        for (size_t k = 0; k < FERRY_COUNT_OF(step->inputs); k++) {
            finish_input(self, &step->inputs[k], step->type.bits / 8U);
        }
        step->result = self->usages[step->result].number;
        for (uint32_t loop = block->loop; loop != NONE && step->result < plan->path_registers;
             loop = plan->blocks[loop].outer_loop) {
            note_change(&plan->blocks[loop], step->result);
        }
    }
}

ferry_ptx_bounds *ferry_ptx_bounds_new(const ferry_ptx_module *module,
                                       const ferry_ptx_function *kernel)
{
    ferry_ptx_bounds *plan = ferry_alloc(1, sizeof *plan);
    plan->instruction_count = kernel->instruction_count;
    plan->parameter_bytes = kernel->parameter_bytes;
    plan->read = ferry_alloc(kernel->parameter_bytes + 1, sizeof *plan->read);
    planner self = {module, kernel, ferry_ptx_count_writes(kernel), plan,
                    ferry_alloc(kernel->register_count + 1, sizeof *self.usages)};
    if (!kernel->grid_of_clusters && read_blocks(&self) && ferry_ptx_bounds_find_loops(plan)) {
        drop_unneeded_steps(&self);
        find_path_registers(&self);
        number_registers(&self);
        for (size_t i = 0; i < plan->block_count; i++) {
            finish_block(&self, &plan->blocks[i]);
        }
    } else {
        ferry_ptx_bounds_free(plan);
        plan = NULL;
    }
    free(self.usages);
    free(self.writes);
    return plan;
}

void ferry_ptx_bounds_free(ferry_ptx_bounds *bounds)
{
    if (!bounds) {
        return;
    }
    for (size_t i = 0; i < bounds->block_count; i++) {
        free(bounds->blocks[i].steps);
        free(bounds->blocks[i].successors);
        free(bounds->blocks[i].changed);
    }
    free(bounds->blocks);
    free(bounds->register_bits);
    free(bounds->read);
    free(bounds);
}

void ferry_ptx_bounds_mark_read(const ferry_ptx_bounds *bounds, bool *read)
{
    for (size_t i = 0; i < bounds->parameter_bytes; i++) {
        read[i] |= bounds->read[i];
    }
}
