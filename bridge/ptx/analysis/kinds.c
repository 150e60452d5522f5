#include "ptx/analysis/kinds.h"

static uint8_t kind_of_result(const ferry_ptx_opcode *opcode)
{
    bool converts = FERRY_PTX_IS(opcode, "cvt");
    ferry_ptx_type type = converts ? opcode->first_type : opcode->type;
    if (type.kind == 'f' && type.bits >= 32) {
        return type.bits == 32 ? FERRY_STORES_F32 : FERRY_STORES_F64;
    }
    if (type.kind == 'h' || (type.kind == 'x' && FERRY_PTX_HAS(opcode, ".bf16x2"))) {
        return FERRY_STORES_BF16;
    }
    if (type.kind == 'f' || (type.kind == 'x' && type.bits == 32)) {
        return FERRY_STORES_F16;
    }
    bool counts =
        (converts && opcode->is_float) ||
        (opcode->atomic && FERRY_PTX_HAS(opcode, ".add", ".inc", ".dec")) ||
        FERRY_PTX_IS(opcode, "add", "sub", "mul", "mad", "div", "rem", "min", "max", "popc");
    return counts && (type.kind == 's' || type.kind == 'u') && type.bits >= 32 ? FERRY_STORES_COUNTS
                                                                               : 0;
}

static uint8_t kind_of_operand(const uint8_t *kinds, const ferry_ptx_operand *operand)
{
    if (operand->kind == FERRY_PTX_LIST) {
        uint8_t halves = FERRY_STORES_F16 | FERRY_STORES_BF16;
        for (uint32_t i = 0; i < operand->index; i++) {
            halves &= kind_of_operand(kinds, &operand->items[i]);
        }
        return halves;
    }
    bool is_special = operand->kind == FERRY_PTX_UNRESOLVED && operand->name[0] == '%';
    return operand->kind == FERRY_PTX_REGISTER ? kinds[operand->index]
           : is_special                        ? FERRY_STORES_COUNTS
                                               : 0;
}

uint8_t ferry_ptx_kind_of_access(const uint8_t *kinds, const ferry_ptx_opcode *opcode,
                                 const ferry_ptx_operand *value)
{
    uint8_t made = kind_of_operand(kinds, value), stated = ferry_ptx_store_kind(opcode);
    uint8_t floats = FERRY_STORES_F32 | FERRY_STORES_F64;
    made = opcode->atomic && kind_of_result(opcode) ? kind_of_result(opcode) : made;
    if (made == FERRY_STORES_COUNTS && (stated & floats || opcode->type.bits < 32)) {
        return stated;
    }
    return made & floats ? made : made | stated;
}

uint8_t *ferry_ptx_kinds_find(const ferry_ptx_function *function)
{
    uint8_t *kinds = ferry_alloc(function->register_count + 1, 1);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        const ferry_ptx_operand *operands = instruction->operands;
        const ferry_ptx_opcode *opcode = instruction->opcode;
        if (instruction->operand_count < 2 || operands[0].kind != FERRY_PTX_REGISTER ||
            operands[0].address) {
            continue;
        }
        uint8_t *kind = &kinds[operands[0].index], made = kind_of_result(opcode);
        if (!made && FERRY_PTX_IS(opcode, "mov")) {
            made = kind_of_operand(kinds, &operands[1]);
        }
        if (made || FERRY_PTX_IS(opcode, "cvt")) {
            *kind = made;
        }
    }
    return kinds;
}
