#include "kernel/foreign/usage.h"

#include "ptx/analysis/effects.h"

#include <stdlib.h>
#include <string.h>

/* What a register's value is based on: no address, one word of the parameters (from 1), or more. */
#define NO_ADDRESS 0
#define MIXED UINT32_MAX

typedef struct {
    const ferry_ptx_function *entry;
    ferry_foreign_usage found;
    uint32_t *places; /* for each register, 1 + the offset among the parameters that it points at */
    uint32_t *origins; /* likewise, what it is based on */
} analysis;

size_t ferry_foreign_slot_at(const ferry_ptx_function *entry, uint64_t offset)
{
    size_t slot = 0;
    while (slot + 1 < entry->slot_count && entry->slots[slot + 1].offset <= offset) {
        slot++;
    }
    return slot;
}

static uint32_t place_of(const analysis *self, const ferry_ptx_operand *operand)
{
    uint32_t base = operand->kind == FERRY_PTX_PARAMETER  ? 1
                    : operand->kind == FERRY_PTX_REGISTER ? self->places[operand->index]
                                                          : 0;
    return base ? base + (uint32_t)operand->value : 0;
}

/* 1 + the offset that an instruction leaves in its result, by a move or by adding a constant. */
static uint32_t place_made(const analysis *self, const ferry_ptx_instruction *at,
                           const uint8_t *writes)
{
    const ferry_ptx_operand *operands = at->operands;
    bool moves = FERRY_PTX_IS(at->opcode, "mov") && at->operand_count == 2;
    bool adds = FERRY_PTX_IS(at->opcode, "add") && at->operand_count == 3 &&
                operands[2].kind == FERRY_PTX_INTEGER;
    if ((!moves && !adds) || at->guard || operands->kind != FERRY_PTX_REGISTER ||
        writes[operands->index] != 1) {
        return 0;
    }
    uint32_t place = place_of(self, &operands[1]);
    return place && adds ? place + (uint32_t)operands[2].value : place;
}

/* LLVM and NVVM reach the fields of a struct through a register that holds its address. */
static void find_loads(analysis *self)
{
    const ferry_ptx_function *entry = self->entry;
    uint8_t *writes = ferry_ptx_count_writes(entry);
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < entry->instruction_count; i++) {
            const ferry_ptx_instruction *at = &entry->instructions[i];
            uint32_t place = place_made(self, at, writes);
            if (place && !self->places[at->operands->index]) {
                self->places[at->operands->index] = place;
                grown = true;
            }
        }
    }
    for (size_t i = 0; i < entry->instruction_count; i++) {
        const ferry_ptx_instruction *at = &entry->instructions[i];
        bool loads = FERRY_PTX_IS(at->opcode, "ld") && at->opcode->space == FERRY_PTX_PARAM &&
                     at->operand_count == 2 && at->opcode->type.bits <= 64;
        self->found.loads[i] = (loads ? place_of(self, &at->operands[1]) : 0) - 1;
        for (size_t k = 0; !loads && !place_made(self, at, writes) && k < at->operand_count; k++) {
            uint32_t count;
            const ferry_ptx_operand *items = ferry_ptx_items(&at->operands[k], &count);
            for (uint32_t item = 0; item < count; item++) {
                uint32_t place = place_of(self, &items[item]);
                if (place) {
                    self->found.escapes[ferry_foreign_slot_at(entry, place - 1)] = true;
                }
            }
        }
    }
    free(writes);
}

static uint32_t origin_of(const analysis *self, const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_REGISTER  ? self->origins[operand->index]
           : operand->kind == FERRY_PTX_INTEGER ? NO_ADDRESS
                                                : MIXED;
}

static uint32_t join(uint32_t a, uint32_t b)
{
    return a == NO_ADDRESS || a == b ? b : b == NO_ADDRESS ? a : MIXED;
}

/* The origin of result `item` of instruction `index`, which has 64 bits. */
static uint32_t origin_made(const analysis *self, size_t index, uint32_t item)
{
    const ferry_ptx_instruction *at = &self->entry->instructions[index];
    if (self->found.loads[index] != FERRY_FOREIGN_NO_LOAD) {
        uint64_t offset = self->found.loads[index] + UINT64_C(8) * item;
        return at->opcode->type.bits < 64                                 ? NO_ADDRESS
               : offset % 8 == 0 && offset < self->entry->parameter_bytes ? 1 + (uint32_t)offset / 8
                                                                          : MIXED;
    }
    if (!at->opcode->keeps_address) {
        bool is_number = FERRY_PTX_IS(at->opcode, "cvt", "mul", "shl", "shr", "div", "rem") ||
                         at->opcode->type.bits < 64;
        return is_number ? NO_ADDRESS : MIXED;
    }
    uint32_t origin = NO_ADDRESS;
    for (uint32_t i = FERRY_PTX_IS(at->opcode, "mad") ? 3 : 1; i < at->operand_count; i++) {
        uint32_t next = origin_of(self, &at->operands[i]);
        bool is_difference = FERRY_PTX_IS(at->opcode, "sub") && i == 2 && next != NO_ADDRESS;
        origin = is_difference ? MIXED : join(origin, next);
    }
    return origin;
}

static void find_origins(analysis *self)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < self->entry->instruction_count; i++) {
            const ferry_ptx_operand *result = ferry_ptx_result(&self->entry->instructions[i]);
            uint32_t count = 0;
            const ferry_ptx_operand *items = result ? ferry_ptx_items(result, &count) : NULL;
            for (uint32_t k = 0; k < count; k++) {
                if (items[k].kind == FERRY_PTX_REGISTER && items[k].bits == 64) {
                    uint32_t *origin = &self->origins[items[k].index];
                    uint32_t joined = join(*origin, origin_made(self, i, k));
                    grown |= joined != *origin;
                    *origin = joined;
                }
            }
        }
    }
}

static ferry_foreign_word *word_of(const analysis *self, const ferry_ptx_operand *operand)
{
    uint32_t origin = origin_of(self, operand);
    return origin != NO_ADDRESS && origin != MIXED ? &self->found.words[origin - 1] : NULL;
}

static void note_uses(const analysis *self, const ferry_ptx_instruction *at)
{
    const ferry_ptx_opcode *opcode = at->opcode;
    const ferry_ptx_operand *address = ferry_ptx_address(at);
    bool is_global = opcode->space == FERRY_PTX_GENERIC || opcode->space == FERRY_PTX_GLOBAL;
    ferry_foreign_word *word = address && is_global ? word_of(self, address) : NULL;
    if (word) {
        word->addressed = true;
        word->written |= ferry_ptx_writes(at) == FERRY_PTX_WRITES_ADDRESS;
        word->widths |= opcode->vector == 1 ? opcode->type.bits / 8u : 16;
    }
    bool counts = FERRY_PTX_IS(opcode, "mul", "mad", "shl", "div", "rem", "min", "max") ||
                  (FERRY_PTX_IS(opcode, "setp") && !FERRY_PTX_HAS(opcode, ".eq", ".ne"));
    for (uint32_t i = 1; counts && i < at->operand_count && i < 3; i++) {
        if ((word = word_of(self, &at->operands[i]))) {
            word->counted = true;
        }
    }
}

static void spare_possible_addresses(const ferry_ptx_module *module, const analysis *self)
{
    ferry_ptx_effects effects = {0};
    ferry_ptx_effects_find(module, self->entry->name, &effects);
    for (uint32_t offset = 0; offset < self->entry->parameter_bytes; offset += 8) {
        bool possible = effects.lost;
        for (size_t i = 0; i < effects.root_count; i++) {
            possible |= !effects.roots[i].variable && effects.roots[i].offset == offset;
        }
        self->found.words[offset / 8].counted &= !possible;
    }
    free(effects.roots);
}

ferry_foreign_usage ferry_foreign_usage_of(const ferry_ptx_module *module,
                                           const ferry_ptx_function *entry, ferry_arena *arena)
{
    analysis self = {
        entry,
        {ferry_arena_alloc(arena, entry->instruction_count + 1, sizeof(uint32_t)),
         ferry_arena_alloc(arena, entry->slot_count + 1, sizeof(bool)),
         ferry_arena_alloc(arena, entry->parameter_bytes / 8 + 1, sizeof(ferry_foreign_word))},
        ferry_alloc(entry->register_count + 1, sizeof(uint32_t)),
        ferry_alloc(entry->register_count + 1, sizeof(uint32_t))};
    find_loads(&self);
    find_origins(&self);
    for (size_t i = 0; i < entry->instruction_count; i++) {
        note_uses(&self, &entry->instructions[i]);
    }
    spare_possible_addresses(module, &self);
    free(self.places);
    free(self.origins);
    return self.found;
}
