#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

uint8_t ferry_ptx_store_kind(const ferry_ptx_opcode *opcode)
{
    ferry_ptx_type type = opcode->type;
    if (type.kind == 'f' && type.bits >= 32) {
        return type.bits == 32 ? FERRY_STORES_F32 : FERRY_STORES_F64;
    }
    return type.kind == 'u' || type.kind == 's' ? FERRY_STORES_INTEGERS : FERRY_STORES_BITS;
}

const ferry_ptx_operand *ferry_ptx_items(const ferry_ptx_operand *operand, uint32_t *count)
{
    bool many = operand->kind == FERRY_PTX_LIST || operand->kind == FERRY_PTX_PAIR;
    *count = many ? operand->index : 1;
    return many ? operand->items : operand;
}

const ferry_ptx_operand *ferry_ptx_address(const ferry_ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].address) {
            return &instruction->operands[i];
        }
    }
    return NULL;
}

const ferry_ptx_operand *ferry_ptx_stride(const ferry_ptx_instruction *instruction)
{
    bool has = instruction->operand_count == 3 && instruction->opcode->waits &&
               FERRY_PTX_IS(instruction->opcode, "wmma.load", "wmma.store");
    return has ? &instruction->operands[2] : NULL;
}

const ferry_ptx_operand *ferry_ptx_result(const ferry_ptx_instruction *instruction)
{
    bool none = !instruction->operand_count || instruction->operands[0].address ||
                instruction->opcode->no_result;
    return none ? NULL : instruction->operands;
}

static void count_write(const ferry_ptx_operand *to, uint8_t *writes)
{
    if (to->kind == FERRY_PTX_REGISTER && !to->address) {
        writes[to->index] += writes[to->index] < 2;
    }
    for (uint32_t i = 0;
         (to->kind == FERRY_PTX_LIST || to->kind == FERRY_PTX_PAIR) && i < to->index; i++) {
        count_write(&to->items[i], writes);
    }
}

uint8_t *ferry_ptx_count_writes(const ferry_ptx_function *function)
{
    uint8_t *writes = ferry_alloc(function->register_count + 1, 1);
    for (size_t i = 0; i < function->instruction_count; i++) {
        if (function->instructions[i].operand_count) {
            count_write(function->instructions[i].operands, writes);
        }
    }
    return writes;
}

uint64_t ferry_ptx_parameter_place(const ferry_ptx_function *kernel, const uint8_t *writes,
                                   const ferry_ptx_operand *address)
{
    if (address->kind == FERRY_PTX_PARAMETER) {
        return address->value;
    }
    bool is_fixed = address->kind == FERRY_PTX_REGISTER && writes[address->index] == 1;
    for (size_t i = 0; is_fixed && i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (FERRY_PTX_IS(at->opcode, "mov") && !at->guard && at->operand_count == 2 &&
            at->operands[0].kind == FERRY_PTX_REGISTER && at->operands[0].index == address->index &&
            at->operands[1].kind == FERRY_PTX_PARAMETER) {
            return at->operands[1].value + address->value;
        }
    }
    return UINT64_MAX;
}

const ferry_ptx_operand *ferry_ptx_callee(const ferry_ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind != FERRY_PTX_LIST) {
            return FERRY_PTX_IS(instruction->opcode, "call") ? &instruction->operands[i] : NULL;
        }
    }
    return NULL;
}

ferry_ptx_matrix ferry_ptx_stored_matrix(const ferry_ptx_instruction *instruction)
{
    static const struct {
        const char *name;
        uint32_t rows, columns;
    } shapes[] = {{".m16n16k16", 16, 16}, {".m16n16k8", 16, 16}, {".m32n8k16", 32, 8},
                  {".m8n32k16", 8, 32},   {".m8n8k4", 8, 8},     {".m8n8k32", 8, 8},
                  {".m8n8k128", 8, 8}};
    const ferry_ptx_opcode *opcode = instruction->opcode;
    bool is_store = FERRY_PTX_IS(opcode, "wmma.store") && opcode->type.bits >= 8 &&
                    FERRY_PTX_HAS(opcode, ".row", ".col");
    for (size_t i = 0; is_store && i < FERRY_COUNT_OF(shapes); i++) {
        if (FERRY_PTX_HAS(opcode, shapes[i].name)) {
            bool by_rows = FERRY_PTX_HAS(opcode, ".row");
            return (ferry_ptx_matrix){by_rows ? shapes[i].columns : shapes[i].rows,
                                      by_rows ? shapes[i].rows : shapes[i].columns};
        }
    }
    return (ferry_ptx_matrix){0};
}

ferry_ptx_writing ferry_ptx_writes(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    if (!address || opcode->leaves_global || (opcode->stores && address->kind == FERRY_PTX_FRAME)) {
        return FERRY_PTX_WRITES_NOTHING;
    }
    bool plain = address->kind == FERRY_PTX_REGISTER
                     ? address->bits == 64
                     : address->kind == FERRY_PTX_VARIABLE || address->kind == FERRY_PTX_INTEGER;
    if (plain && ferry_ptx_stored_matrix(instruction).count) {
        return FERRY_PTX_WRITES_MATRIX;
    }
    return opcode->stores && plain && opcode->type.bits >= 8 ? FERRY_PTX_WRITES_ADDRESS
                                                             : FERRY_PTX_WRITES_UNKNOWN;
}

const ferry_ptx_operand *ferry_ptx_member_mask(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    bool has = FERRY_PTX_IS(opcode, "shfl", "vote", "match", "redux", "bar.warp") &&
               FERRY_PTX_HAS(opcode, ".sync") && instruction->operand_count;
    return has ? &instruction->operands[instruction->operand_count - 1] : NULL;
}

bool ferry_ptx_begins_panic(const ferry_ptx_module *module,
                            const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    const ferry_ptx_operand *callee = ferry_ptx_callee(instruction);
    if (callee && callee->kind == FERRY_PTX_FUNCTION) {
        return strcmp(module->functions[callee->index].name, "__assertfail") == 0;
    }
    return address && address->kind == FERRY_PTX_VARIABLE && !address->value &&
           FERRY_PTX_IS(instruction->opcode, "ld") &&
           strcmp(module->variables[address->index].name, FERRY_PANIC_SYMBOL) == 0;
}
