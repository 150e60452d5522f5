/* Makes one instruction of the unordered stores of a vector's fields, as nvcc does of plain ones.
 *
 *     store atomic float x, p, unordered, align 8           st.relaxed.gpu.global.v2.b32 [p], {x,
 * y} store atomic float y, p + 4, unordered         =>
 *
 * Each element is still one relaxed access. LLVM joins no atomic stores, and ptxas joins them only
 * in shared memory. Apart, each would write a part of every sector that its warp reaches. */
#include "compile/unit.h"

enum {
    WIDEST = 16,
    MOST_FIELDS = 4
};

typedef struct {
    ir_value base;
    uint64_t offset;
} place;

static place place_of(ir_layout layout, ir_value pointer)
{
    place found = {pointer, 0};
    while (ir_opcode(found.base) == IR_GEP && llvm.GetNumOperands(found.base) == 2 &&
           llvm.IsAConstantInt(llvm.GetOperand(found.base, 1)) &&
           llvm.GetIntTypeWidth(llvm.TypeOf(llvm.GetOperand(found.base, 1))) == 64) {
        found.offset += llvm.ConstIntGetZExtValue(llvm.GetOperand(found.base, 1)) *
                        llvm.ABISizeOfType(layout, llvm.GetGEPSourceElementType(found.base));
        found.base = llvm.GetOperand(found.base, 0);
    }
    return found;
}

/* 0 for any other instruction. */
static unsigned stored_bytes(ir_layout layout, ir_value store)
{
    if (!store || !ir_is_unordered_store(store) || ir_is_plain_store(store)) {
        return 0;
    }
    ir_value value = llvm.GetOperand(store, 0);
    unsigned bytes = (unsigned)llvm.ABISizeOfType(layout, llvm.TypeOf(value));
    return !ir_is_pointer(value) && (bytes == 4 || bytes == 8) ? bytes : 0;
}

/* The stores from `first` on that go to one field after another, with only arithmetic between. */
static unsigned find_fields(ir_layout layout, ir_value first, ir_value *stores)
{
    unsigned bytes = stored_bytes(layout, first), count = 0;
    unsigned room = llvm.GetAlignment(first) < WIDEST ? llvm.GetAlignment(first) : WIDEST;
    place start = place_of(layout, llvm.GetOperand(first, 1));
    for (ir_value at = first; count < room / bytes; at = llvm.GetNextInstruction(at)) {
        if (ir_is_arithmetic(at)) {
            continue;
        }
        place own = stored_bytes(layout, at) == bytes ? place_of(layout, llvm.GetOperand(at, 1))
                                                      : (place){0};
        if (own.base != start.base || own.offset != start.offset + (uint64_t)count * bytes) {
            break;
        }
        stores[count++] = at;
    }
    return count == 3 ? 2 : count;
}

/* Gives the call that takes the place of the last. device.ll defines its function. */
static ir_value join(const ferry_unit *unit, const ir_value *stores, unsigned count, unsigned bytes)
{
    ir_builder builder = ir_builder_before(stores[count - 1]);
    ir_value arguments[1 + MOST_FIELDS] = {llvm.GetOperand(stores[0], 1)};
    for (unsigned i = 0; i < count; i++) {
        arguments[1 + i] = llvm.BuildCast(builder, IR_BITCAST, llvm.GetOperand(stores[i], 0),
                                          llvm.IntTypeInContext(unit->context, 8 * bytes), "");
    }
    const char *name = bytes == 8   ? "ferry.store_v2_b64"
                       : count == 2 ? "ferry.store_v2_b32"
                                    : "ferry.store_v4_b32";
    ir_value call =
        ir_build_call(builder, name, llvm.VoidTypeInContext(unit->context), arguments, 1 + count);
    llvm.DisposeBuilder(builder);
    for (unsigned i = 0; i < count; i++) {
        llvm.InstructionEraseFromParent(stores[i]);
    }
    return call;
}

ferry_status ferry_unordered_join(ferry_unit *unit)
{
    ir_layout layout = llvm.GetModuleDataLayout(unit->module);
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        ir_value entry = ferry_unit_entry(unit, i), stores[MOST_FIELDS];
        for (ir_value at = ir_first(entry); at; at = ir_next(at)) {
            unsigned bytes = stored_bytes(layout, at);
            unsigned count = bytes ? find_fields(layout, at, stores) : 0;
            if (count > 1 && ferry_is_buffer(&unit->manifest.kernels[i], entry,
                                             ir_base(llvm.GetOperand(at, 1)))) {
                at = join(unit, stores, count, bytes);
            }
        }
    }
    return FERRY_OK;
}
