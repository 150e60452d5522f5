/* Reads a by-value struct in place where LLVM would keep a copy on the stack. It does that for a
 * struct with both a table and a bool, since each bool is made 0 or 1 on entry.
 *
 *     copy = p
 *     copy.flag = p.flag != 0        =>
 *     x = load copy.table[k]                  x = load p.table[k], with the byte of `flag` mended
 *
 * The mending makes this right for any load. LLVM removes it where it knows that k is in range. */
#include "compile/unit.h"

#include <stdlib.h>

enum {
    MOST_BOOLS = 16
};

#define UNKNOWN_OFFSET UINT64_MAX

typedef struct {
    ir_value copy;
    ir_value parameter;
    ir_list dropped; /* what writes the copy, or marks its life */
    ir_list bools;   /* the stores among those */
    ir_list loads;
} mirror;

/* From `base`, in bytes. */
static uint64_t offset_from(ir_value base, ir_value pointer)
{
    if (pointer == base) {
        return 0;
    }
    if (ir_opcode(pointer) != IR_GEP || llvm.GetNumOperands(pointer) != 2 ||
        llvm.GetOperand(pointer, 0) != base || !llvm.IsAConstantInt(llvm.GetOperand(pointer, 1))) {
        return UNKNOWN_OFFSET;
    }
    ir_layout layout = llvm.GetModuleDataLayout(llvm.GetGlobalParent(ir_function_of(pointer)));
    return llvm.ConstIntGetZExtValue(llvm.GetOperand(pointer, 1)) *
           llvm.ABISizeOfType(layout, llvm.GetGEPSourceElementType(pointer));
}

static bool is_same_place(const mirror *self, ir_value to, ir_value from)
{
    uint64_t offset = offset_from(self->copy, to);
    return offset != UNKNOWN_OFFSET && offset == offset_from(self->parameter, from);
}

static bool is_load_for(const mirror *self, ir_value value, ir_value to)
{
    return ir_is_plain_load(value) && is_same_place(self, to, llvm.GetOperand(value, 0));
}

/* Whether it stores `byte != 0` for the parameter's byte at that place. */
static bool settles_bool(const mirror *self, ir_value store)
{
    ir_value value = llvm.GetOperand(store, 0);
    ir_value test = ir_opcode(value) == IR_ZEXT ? llvm.GetOperand(value, 0) : value;
    return ir_opcode(test) == IR_ICMP && llvm.GetICmpPredicate(test) == IR_NE &&
           llvm.IsNull(llvm.GetOperand(test, 1)) &&
           llvm.TypeOf(value) == llvm.TypeOf(llvm.GetOperand(test, 0)) &&
           is_load_for(self, llvm.GetOperand(test, 0), llvm.GetOperand(store, 1)) &&
           llvm.GetIntTypeWidth(llvm.TypeOf(value)) == 8;
}

static bool is_number(ir_value value)
{
    ir_type type = llvm.TypeOf(value);
    return ir_is_real(value) ||
           (llvm.GetTypeKind(type) == IR_INTEGER_TYPE && llvm.GetIntTypeWidth(type) % 8 == 0 &&
            llvm.GetIntTypeWidth(type) <= 64);
}

/* False if `pointer` is used in any other way than to fill the copy, or to load a number. */
static bool read_uses(mirror *self, ir_value pointer)
{
    bool plain = true;
    IR_EACH_USE (use, pointer) {
        ir_value user = llvm.GetUser(use);
        bool stores = ir_is_plain_store(user) && llvm.GetOperand(user, 1) == pointer;
        if (ir_opcode(user) == IR_GEP) {
            plain &= read_uses(self, user);
        } else if (ir_is_plain_load(user) && is_number(user)) {
            ir_list_add(&self->loads, user);
        } else if (stores && settles_bool(self, user)) {
            ir_list_add(&self->bools, user);
            ir_list_add(&self->dropped, user);
        } else if ((stores && is_load_for(self, llvm.GetOperand(user, 0), pointer)) ||
                   ferry_starts_with(ir_callee(user), "llvm.lifetime.") ||
                   (ferry_starts_with(ir_callee(user), "llvm.memcpy.") &&
                    is_same_place(self, pointer, llvm.GetOperand(user, 1)))) {
            ir_list_add(&self->dropped, user);
        } else {
            plain = false;
        }
    }
    return plain;
}

/* Whether a write of the copy covers that byte. */
static bool covers(const mirror *self, ir_value write, uint64_t offset)
{
    bool is_store = ir_opcode(write) == IR_STORE;
    ir_layout layout = llvm.GetModuleDataLayout(llvm.GetGlobalParent(ir_function_of(write)));
    uint64_t start = offset_from(self->copy, llvm.GetOperand(write, is_store));
    if (is_store) {
        return offset - start < llvm.ABISizeOfType(layout, llvm.TypeOf(llvm.GetOperand(write, 0)));
    }
    ir_value size = llvm.GetOperand(write, 2);
    return !llvm.IsAConstantInt(size) || offset - start < llvm.ConstIntGetZExtValue(size);
}

/* Whether the entry block fills the copy before it is read, and nothing then undoes a bool. */
static bool is_filled_first(const mirror *self, ir_value entry)
{
    ir_map writes = {0};
    for (size_t i = 0; i < self->dropped.count; i++) {
        ir_value write = self->dropped.items[i];
        if (!ferry_starts_with(ir_callee(write), "llvm.lifetime.")) {
            ir_map_set(&writes, write, true);
        }
    }
    size_t left = writes.count;
    bool in_order = true;
    ir_list settled = {0};
    IR_EACH_IN_BLOCK (instruction, llvm.GetFirstBasicBlock(entry)) {
        in_order &= !left || ir_opcode(instruction) != IR_LOAD ||
                    ir_base(llvm.GetOperand(instruction, 0)) != self->copy;
        if (!ir_map_get(&writes, instruction)) {
            continue;
        }
        left--;
        for (size_t i = 0; i < settled.count; i++) {
            in_order &= !covers(self, instruction, offset_from(self->copy, settled.items[i]));
        }
        if (ir_opcode(instruction) == IR_STORE && settles_bool(self, instruction)) {
            ir_list_add(&settled, llvm.GetOperand(instruction, 1));
        }
    }
    free(settled.items);
    ferry_hashmap_free(&writes);
    return in_order && !left;
}

static void mend(const ferry_unit *unit, const mirror *self, ir_value load)
{
    uint64_t size = llvm.ABISizeOfType(llvm.GetModuleDataLayout(unit->module), llvm.TypeOf(load));
    ir_type wide = llvm.IntTypeInContext(unit->context, 64);
    ir_type bits = llvm.IntTypeInContext(unit->context, 8 * (unsigned)size);
    ir_builder builder = ir_builder_before(load);
    ir_value raw = llvm.InstructionClone(load);
    llvm.InsertIntoBuilder(builder, raw);
    static const char *const untrue[] = {"range", "alias.scope", "noalias"};
    for (size_t i = 0; i < FERRY_COUNT_OF(untrue); i++) {
        ir_set_metadata(raw, untrue[i], NULL);
    }
    ir_value offset = llvm.BuildBinOp(
        builder, IR_SUB, llvm.BuildCast(builder, IR_PTRTOINT, llvm.GetOperand(load, 0), wide, ""),
        llvm.BuildCast(builder, IR_PTRTOINT, self->copy, wide, ""), "");
    ir_value value = llvm.BuildCast(builder, IR_BITCAST, raw, bits, "");
    for (size_t i = 0; i < self->bools.count; i++) {
        ir_value store = self->bools.items[i];
        ir_value settled = llvm.GetOperand(store, 0);
        ir_value byte = llvm.GetOperand(llvm.GetOperand(settled, 0), 0);
        ir_value place = llvm.BuildBinOp(
            builder, IR_SUB,
            llvm.ConstInt(wide, offset_from(self->copy, llvm.GetOperand(store, 1)), false), offset,
            "");
        ir_value change = llvm.BuildBinOp(
            builder, IR_SHL,
            llvm.BuildIntCast2(builder, llvm.BuildBinOp(builder, IR_XOR, byte, settled, ""), wide,
                               false, ""),
            llvm.BuildBinOp(builder, IR_MUL, place, llvm.ConstInt(wide, 8, false), ""), "");
        ir_value inside =
            llvm.BuildICmp(builder, IR_ULT, place, llvm.ConstInt(wide, size, false), "");
        change = llvm.BuildSelect(builder, inside, change, llvm.ConstNull(wide), "");
        value = llvm.BuildBinOp(builder, IR_XOR, value,
                                llvm.BuildIntCast2(builder, change, bits, false, ""), "");
    }
    ir_replace(load, llvm.BuildCast(builder, IR_BITCAST, value, llvm.TypeOf(load), ""));
    llvm.DisposeBuilder(builder);
}

/* Returns whether the copy is gone. */
static bool replace_copy(const ferry_unit *unit, ir_value entry, mirror self)
{
    bool possible = read_uses(&self, self.copy) && self.bools.count <= MOST_BOOLS &&
                    is_filled_first(&self, entry);
    for (size_t i = 0; possible && i < self.loads.count; i++) {
        mend(unit, &self, self.loads.items[i]);
    }
    for (size_t i = 0; possible && i < self.dropped.count; i++) {
        llvm.InstructionEraseFromParent(self.dropped.items[i]);
    }
    if (possible) {
        ir_replace(self.copy, self.parameter);
    }
    free(self.dropped.items);
    free(self.bools.items);
    free(self.loads.items);
    return possible;
}

static void read_in_place(const ferry_unit *unit, ir_value entry, ir_value parameter,
                          const ferry_type *type)
{
    ir_layout layout = llvm.GetModuleDataLayout(unit->module);
    IR_EACH_IN_BLOCK (copy, llvm.GetFirstBasicBlock(entry)) {
        if (ir_opcode(copy) == IR_ALLOCA && llvm.GetAlignment(copy) <= type->align &&
            llvm.ABISizeOfType(layout, llvm.GetAllocatedType(copy)) == type->size &&
            replace_copy(unit, entry, (mirror){.copy = copy, .parameter = parameter})) {
            return;
        }
    }
}

ferry_status ferry_parameters_read_in_place(ferry_unit *unit)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        const ferry_kernel *kernel = &unit->manifest.kernels[i];
        ir_value entry = ferry_unit_entry(unit, i);
        for (unsigned k = 0; k < kernel->parameter_count; k++) {
            if (kernel->parameters[k].passing == FERRY_PASS_VALUE &&
                ir_is_byval(llvm.GetParam(entry, k))) {
                read_in_place(unit, entry, llvm.GetParam(entry, k), kernel->parameters[k].type);
            }
        }
    }
    return FERRY_OK;
}
