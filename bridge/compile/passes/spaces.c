/* Tells tensor operations which state space their addresses are in, where that is known.
 *
 *     ferry.space(shared + i)             =>      3
 *     ferry.space(buffer + i)             =>      1
 *     ferry.misalignment(shared + i)      =>      i % 32
 *     ferry.misalignment(buffer + i)      =>      (buffer + i) % 32
 *
 * They are inline PTX, in which LLVM infers no spaces. device.ll tests any other address at run
 * time. Shared memory that they reach is aligned to 32 bytes, as a fragment needs. LLVM would lose
 * sight of that in the cast to a generic address, and so keep each check of an alignment.
 *
 * This runs while a tile is still a call. */
#include "compile/unit.h"

#include <string.h>

enum {
    GLOBAL_SPACE = 1,
    UNKNOWN = 1 << 8,
    FRAGMENT_ALIGNMENT = 32
};

#define DYNAMIC_SHARED "dynamic_shared" /* as in device.ll */

/* The declaration in device.ll yields to one that the module has. */
static ir_value dynamic_shared(const ferry_unit *unit)
{
    IR_EACH_GLOBAL (variable, unit->module) {
        if (strcmp(ir_name(variable), DYNAMIC_SHARED) == 0) {
            return variable;
        }
    }
    ir_type type = llvm.ArrayType2(llvm.IntTypeInContext(unit->context, 8), 0);
    return llvm.AddGlobalInAddressSpace(unit->module, type, DYNAMIC_SHARED, IR_SHARED_SPACE);
}

/* If `value` is the start of some shared memory, aligns that and returns true. */
static bool align_shared(const ferry_unit *unit, ir_value value)
{
    if (strcmp(ir_callee(value), "ferry.tile") == 0) {
        ir_value align = llvm.GetOperand(value, 1);
        if (llvm.IsAConstantInt(align) && llvm.ConstIntGetZExtValue(align) < FRAGMENT_ALIGNMENT) {
            llvm.SetOperand(value, 1, llvm.ConstInt(llvm.TypeOf(align), FRAGMENT_ALIGNMENT, false));
        }
        return true;
    }
    value = strcmp(ir_callee(value), "ferry.dynamic_shared") == 0 ? dynamic_shared(unit) : value;
    bool is_shared = llvm.IsAGlobalVariable(value) &&
                     llvm.GetPointerAddressSpace(llvm.TypeOf(value)) == IR_SHARED_SPACE;
    if (is_shared && llvm.GetAlignment(value) < FRAGMENT_ALIGNMENT) {
        llvm.SetAlignment(value, FRAGMENT_ALIGNMENT);
    }
    return is_shared;
}

/* One bit for each space that the pointer may be in. */
static unsigned spaces_of(const ferry_unit *unit, ir_value function, ir_value pointer, ir_map *seen)
{
    pointer = ir_base(pointer);
    while (llvm.IsAConstantExpr(pointer)) {
        pointer = llvm.GetOperand(pointer, 0);
    }
    unsigned opcode = ir_opcode(pointer), spaces = 0;
    if (opcode == IR_PHI || opcode == IR_SELECT) {
        bool is_new = !ir_map_get(seen, pointer);
        ir_map_set(seen, pointer, true);
        for (int i = opcode == IR_SELECT; is_new && i < llvm.GetNumOperands(pointer); i++) {
            spaces |= spaces_of(unit, function, llvm.GetOperand(pointer, (unsigned)i), seen);
        }
        return spaces;
    }
    if (align_shared(unit, pointer)) {
        return 1 << IR_SHARED_SPACE;
    }
    const ferry_kernel *kernel = ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)
                                     ? ferry_unit_kernel_of(unit, function)
                                     : NULL;
    bool is_given = kernel && ((llvm.IsAArgument(pointer) && !ir_is_byval(pointer)) ||
                               ferry_is_buffer(kernel, function, pointer));
    return is_given ? 1 << GLOBAL_SPACE : UNKNOWN;
}

/* The low 32 bits of an address, with an aligned start of shared memory counted as 0. */
static ir_value low_bits(const ferry_unit *unit, ir_builder builder, ir_value pointer)
{
    ir_type word = llvm.IntTypeInContext(unit->context, 32);
    bool is_offset = ir_opcode(pointer) == IR_GEP || llvm.IsAConstantExpr(pointer);
    int operands = is_offset ? llvm.GetNumOperands(pointer) : 0;
    if (operands == 2) {
        uint64_t size = llvm.ABISizeOfType(llvm.GetModuleDataLayout(unit->module),
                                           llvm.GetGEPSourceElementType(pointer));
        ir_value index = llvm.BuildIntCast2(builder, llvm.GetOperand(pointer, 1), word, true, "");
        ir_value bytes =
            llvm.BuildBinOp(builder, IR_MUL, index, llvm.ConstInt(word, (uint32_t)size, false), "");
        return llvm.BuildBinOp(builder, IR_ADD,
                               low_bits(unit, builder, llvm.GetOperand(pointer, 0)), bytes, "");
    }
    if (align_shared(unit, operands == 1 ? llvm.GetOperand(pointer, 0) : pointer)) {
        return llvm.ConstInt(word, 0, false);
    }
    return llvm.BuildCast(builder, IR_PTRTOINT, pointer, word, "");
}

static void find_misalignments(const ferry_unit *unit)
{
    ir_value marker = llvm.GetNamedFunction(unit->module, FERRY_MISALIGNMENT);
    IR_EACH (use, marker ? llvm.GetFirstUse(marker) : NULL, llvm.GetNextUse) {
        ir_value call = llvm.GetUser(use);
        ir_builder builder = ir_builder_before(call);
        ir_value bits = low_bits(unit, builder, llvm.GetOperand(call, 0));
        ir_value mask = llvm.ConstInt(llvm.TypeOf(call), FRAGMENT_ALIGNMENT - 1, false);
        ir_replace(call, llvm.BuildBinOp(builder, IR_AND, bits, mask, ""));
        llvm.DisposeBuilder(builder);
    }
}

ferry_status ferry_spaces_resolve(ferry_unit *unit)
{
    find_misalignments(unit);
    ir_value marker = llvm.GetNamedFunction(unit->module, FERRY_SPACE);
    IR_EACH (use, marker ? llvm.GetFirstUse(marker) : NULL, llvm.GetNextUse) {
        ir_value call = llvm.GetUser(use);
        ir_map seen = {0};
        unsigned spaces = spaces_of(unit, ir_function_of(call), llvm.GetOperand(call, 0), &seen);
        ferry_hashmap_free(&seen);
        if (spaces == 1 << GLOBAL_SPACE || spaces == 1 << IR_SHARED_SPACE) {
            ir_replace(call,
                       llvm.ConstInt(llvm.TypeOf(call), (unsigned)__builtin_ctz(spaces), false));
        }
    }
    return FERRY_OK;
}
