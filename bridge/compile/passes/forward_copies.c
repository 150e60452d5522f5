/* Reads a table where it lies, and not from a copy on the stack, if nothing writes either. Such a
 * copy comes from `let t = s.t`, from `s.t.into_iter()`, and from passing an array by value.
 *
 *     memcpy(copy, p + 8, 512)         =>
 *     x = load copy[k]                         x = load (p + 8)[k]
 *
 * The table must be in a by-value parameter, or in a read-only buffer or variable. An iterator
 * keeps a few fields beside its table. Those go to a small variable of their own, and each load
 * chooses by its offset. LLVM removes the choice where it knows that k is in range. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>

#define UNKNOWN_OFFSET UINT64_MAX

enum {
    MOST_BYTES_BESIDE = 64
};

typedef struct {
    const ferry_unit *unit;
    ir_layout layout;
    ir_value local;
    ir_value copy; /* the memcpy, which fills `length` bytes from `start` on */
    uint64_t start;
    uint64_t length;
    ir_map offsets;   /* each pointer into `local` to 1, and later to its offset */
    ir_list pointers; /* each after those that it comes from, but for a phi */
    ir_list loads;
    ir_list stores;
    ir_list comparisons;
    ir_list markers; /* of its life */
} table;

static uint64_t stride_of(const table *self, ir_value step)
{
    return llvm.ABISizeOfType(self->layout, llvm.GetGEPSourceElementType(step));
}

static uint64_t size_beside(const table *self)
{
    return llvm.ABISizeOfType(self->layout, llvm.GetAllocatedType(self->local)) - self->length;
}

static uint64_t fixed_offset(const table *self, ir_value pointer)
{
    uint64_t offset = 0;
    for (; pointer != self->local; pointer = llvm.GetOperand(pointer, 0)) {
        if (ir_opcode(pointer) != IR_GEP || !llvm.IsAConstantInt(llvm.GetOperand(pointer, 1))) {
            return UNKNOWN_OFFSET;
        }
        offset += llvm.ConstIntGetZExtValue(llvm.GetOperand(pointer, 1)) * stride_of(self, pointer);
    }
    return offset;
}

static bool is_wide_step(ir_value value)
{
    return ir_opcode(value) == IR_GEP && llvm.GetNumOperands(value) == 2 && ir_is_pointer(value) &&
           llvm.GetIntTypeWidth(llvm.TypeOf(llvm.GetOperand(value, 1))) == 64;
}

/* False if some pointer into the variable is used in a way that this pass does not know. */
static bool read_uses(table *self, ir_value pointer)
{
    ir_map_set(&self->offsets, pointer, 1);
    ir_list_add(&self->pointers, pointer);
    bool known = true;
    IR_EACH_USE (use, pointer) {
        ir_value user = llvm.GetUser(use);
        unsigned opcode = ir_opcode(user);
        if (is_wide_step(user) || opcode == IR_PHI || opcode == IR_SELECT) {
            known = known && (ir_map_get(&self->offsets, user) || read_uses(self, user));
        } else if (ir_is_plain_load(user)) {
            ir_list_add(&self->loads, user);
        } else if (ir_is_plain_store(user) && llvm.GetOperand(user, 0) != pointer) {
            ir_list_add(&self->stores, user);
        } else if (opcode == IR_ICMP && llvm.GetICmpPredicate(user) <= IR_NE) {
            ir_list_add(&self->comparisons, user);
        } else if (ferry_starts_with(ir_callee(user), "llvm.lifetime.")) {
            ir_list_add(&self->markers, user);
        } else if (ferry_starts_with(ir_callee(user), "llvm.memcpy.") && !self->copy &&
                   llvm.GetOperand(user, 0) == pointer) {
            self->copy = user;
        } else {
            known = false;
        }
    }
    return known;
}

/* Whether all the pointers that each of `users` takes are into the variable. */
static bool take_no_other_pointer(const table *self, const ir_list *users)
{
    for (size_t i = 0; i < users->count; i++) {
        for (int k = 0; k < llvm.GetNumOperands(users->items[i]); k++) {
            ir_value operand = llvm.GetOperand(users->items[i], (unsigned)k);
            if (ir_is_pointer(operand) && !ir_map_get(&self->offsets, operand)) {
                return false;
            }
        }
    }
    return true;
}

static bool never_changes(const ferry_kernel *kernel, ir_value entry, ir_value pointer)
{
    ir_value base = ir_base(pointer);
    unsigned first = llvm.CountParams(entry) - (unsigned)kernel->variable_count;
    for (unsigned i = 0; i < kernel->variable_count; i++) {
        if (llvm.GetParam(entry, first + i) == base) {
            return !kernel->variables[i].written;
        }
    }
    return ir_is_byval(base) || ferry_is_read_only(kernel, entry, pointer);
}

static bool comes_first(const ferry_llvm_flow *flow, ir_value first, ir_value second)
{
    if (llvm.GetInstructionParent(first) != llvm.GetInstructionParent(second)) {
        return ferry_llvm_flow_dominates(flow, ferry_llvm_flow_block_of(flow, first),
                                         ferry_llvm_flow_block_of(flow, second));
    }
    while (first && first != second) {
        first = llvm.GetNextInstruction(first);
    }
    return first;
}

/* Each load must follow the copy, and lie either within the table or outside it. */
static bool are_accesses_simple(const table *self, const ferry_llvm_flow *flow)
{
    bool simple = !self->stores.count || size_beside(self) <= MOST_BYTES_BESIDE;
    for (size_t i = 0; i < self->loads.count; i++) {
        ir_value load = self->loads.items[i];
        unsigned alignment = llvm.GetAlignment(load);
        simple = simple && comes_first(flow, self->copy, load) &&
                 llvm.ABISizeOfType(self->layout, llvm.TypeOf(load)) <= alignment &&
                 alignment <= llvm.GetAlignment(self->local) &&
                 (self->start | self->length) % alignment == 0;
    }
    for (size_t i = 0; i < self->stores.count; i++) {
        ir_value store = self->stores.items[i];
        uint64_t offset = fixed_offset(self, llvm.GetOperand(store, 1));
        uint64_t size = llvm.ABISizeOfType(self->layout, llvm.TypeOf(llvm.GetOperand(store, 0)));
        simple &= offset != UNKNOWN_OFFSET &&
                  (offset + size <= self->start || offset >= self->start + self->length);
    }
    return simple;
}

static ir_value wide(const table *self, uint64_t value)
{
    return llvm.ConstInt(llvm.IntTypeInContext(self->unit->context, 64), value, false);
}

static ir_value offset_of(table *self, ir_value pointer)
{
    if (ir_map_get(&self->offsets, pointer) != 1) {
        return (ir_value)(uintptr_t)ir_map_get(&self->offsets, pointer);
    }
    unsigned opcode = ir_opcode(pointer);
    ir_builder builder = ir_builder_before(pointer);
    ir_value offset = wide(self, 0);
    if (opcode == IR_PHI) {
        offset = llvm.BuildPhi(builder, llvm.TypeOf(offset), "");
    } else if (opcode == IR_SELECT) {
        offset = llvm.BuildSelect(builder, llvm.GetOperand(pointer, 0),
                                  offset_of(self, llvm.GetOperand(pointer, 1)),
                                  offset_of(self, llvm.GetOperand(pointer, 2)), "");
    } else if (opcode == IR_GEP) {
        ir_value step = llvm.BuildBinOp(builder, IR_MUL, llvm.GetOperand(pointer, 1),
                                        wide(self, stride_of(self, pointer)), "");
        offset = llvm.BuildBinOp(builder, IR_ADD, offset_of(self, llvm.GetOperand(pointer, 0)),
                                 step, "");
    }
    llvm.DisposeBuilder(builder);
    ir_map_set(&self->offsets, pointer, (uintptr_t)offset);
    for (unsigned i = 0; opcode == IR_PHI && i < (unsigned)llvm.GetNumOperands(pointer); i++) {
        ir_value incoming = offset_of(self, llvm.GetOperand(pointer, i));
        llvm.AddIncoming(offset, &incoming, &(ir_block){llvm.GetIncomingBlock(pointer, i)}, 1);
    }
    return offset;
}

static ir_value advance(const table *self, ir_builder builder, ir_value base, ir_value offset)
{
    ir_type byte = llvm.IntTypeInContext(self->unit->context, 8);
    return llvm.BuildGEP2(builder, byte, base, &offset, 1, "");
}

static ir_value load_like(ir_builder builder, ir_value load, ir_value address, unsigned alignment)
{
    ir_value made = llvm.BuildLoad2(builder, llvm.TypeOf(load), address, "");
    llvm.SetAlignment(made,
                      alignment < llvm.GetAlignment(load) ? alignment : llvm.GetAlignment(load));
    return made;
}

/* `fields` has all of the variable but the table, or is NULL if none of that is ever set. */
static void forward_load(table *self, ir_value load, ir_value fields)
{
    ir_value offset = offset_of(self, llvm.GetOperand(load, 0));
    ir_builder builder = ir_builder_before(load);
    ir_value place = llvm.BuildBinOp(builder, IR_SUB, offset, wide(self, self->start), "");
    ir_value inside = llvm.BuildICmp(builder, IR_ULT, place, wide(self, self->length), "");
    /* What is never set may be loaded all the same, and must not be looked for beside the source.
     */
    if (size_beside(self)) {
        place = llvm.BuildSelect(builder, inside, place, wide(self, 0), "");
    }
    ir_value value =
        load_like(builder, load, advance(self, builder, llvm.GetOperand(self->copy, 1), place),
                  ir_argument_alignment(self->copy, 2));
    /* At fixed places only, so that the fields can be held in registers. */
    for (uint64_t at = 0; fields && at < size_beside(self); at += llvm.GetAlignment(load)) {
        ir_value field = load_like(builder, load, advance(self, builder, fields, wide(self, at)),
                                   llvm.GetAlignment(fields));
        ir_value own = wide(self, at < self->start ? at : at + self->length);
        value = llvm.BuildSelect(builder, llvm.BuildICmp(builder, IR_EQ, offset, own, ""), field,
                                 value, "");
    }
    llvm.DisposeBuilder(builder);
    ir_replace(load, value);
}

/* The new variable has room for a load at its last byte. */
static ir_value move_fields(table *self)
{
    unsigned alignment = llvm.GetAlignment(self->local);
    ir_builder builder = ir_builder_before(self->local);
    ir_type byte = llvm.IntTypeInContext(self->unit->context, 8);
    ir_value fields =
        llvm.BuildAlloca(builder, llvm.ArrayType2(byte, size_beside(self) + alignment), "");
    llvm.SetAlignment(fields, alignment);
    for (size_t i = 0; i < self->stores.count; i++) {
        ir_value store = self->stores.items[i];
        uint64_t offset = fixed_offset(self, llvm.GetOperand(store, 1));
        offset -= offset < self->start ? 0 : self->length;
        llvm.PositionBuilderBefore(builder, store);
        llvm.SetOperand(store, 1, advance(self, builder, fields, wide(self, offset)));
        llvm.SetAlignment(store, (unsigned)((offset | alignment) & -(offset | alignment)));
    }
    llvm.DisposeBuilder(builder);
    return fields;
}

/* The pointers are left for LLVM to remove. */
static void forward(table *self)
{
    for (size_t i = 0; i < self->pointers.count; i++) {
        offset_of(self, self->pointers.items[i]);
    }
    ir_value fields = self->stores.count ? move_fields(self) : NULL;
    for (size_t i = 0; i < self->loads.count; i++) {
        forward_load(self, self->loads.items[i], fields);
    }
    for (size_t i = 0; i < self->comparisons.count; i++) {
        ir_value comparison = self->comparisons.items[i];
        ir_builder builder = ir_builder_before(comparison);
        llvm.ReplaceAllUsesWith(
            comparison, llvm.BuildICmp(builder, llvm.GetICmpPredicate(comparison),
                                       offset_of(self, llvm.GetOperand(comparison, 0)),
                                       offset_of(self, llvm.GetOperand(comparison, 1)), ""));
        llvm.DisposeBuilder(builder);
    }
    for (size_t i = 0; i < self->markers.count; i++) {
        llvm.InstructionEraseFromParent(self->markers.items[i]);
    }
    llvm.InstructionEraseFromParent(self->copy);
}

static bool is_possible(table *self, const ferry_kernel *kernel, ir_value entry)
{
    if (!read_uses(self, self->local) || !self->copy ||
        !llvm.IsAConstantInt(llvm.GetOperand(self->copy, 2)) ||
        !never_changes(kernel, entry, llvm.GetOperand(self->copy, 1))) {
        return false;
    }
    self->start = fixed_offset(self, llvm.GetOperand(self->copy, 0));
    self->length = llvm.ConstIntGetZExtValue(llvm.GetOperand(self->copy, 2));
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(entry, &flow);
    bool possible = self->start != UNKNOWN_OFFSET && self->length &&
                    take_no_other_pointer(self, &self->pointers) &&
                    take_no_other_pointer(self, &self->comparisons) &&
                    are_accesses_simple(self, &flow);
    ferry_llvm_flow_free(&flow);
    return possible;
}

static bool try_local(const ferry_unit *unit, const ferry_kernel *kernel, ir_value local)
{
    table self = {unit, llvm.GetModuleDataLayout(unit->module), .local = local};
    bool possible = is_possible(&self, kernel, ir_function_of(local));
    if (possible) {
        forward(&self);
    }
    ferry_hashmap_free(&self.offsets);
    free(self.pointers.items);
    free(self.loads.items);
    free(self.stores.items);
    free(self.comparisons.items);
    free(self.markers.items);
    return possible;
}

static bool forward_in(const ferry_unit *unit, const ferry_kernel *kernel, ir_value entry)
{
    bool changed = false;
    for (ir_value at = ir_first(entry); at; at = ir_next(at)) {
        changed |= ir_opcode(at) == IR_ALLOCA && try_local(unit, kernel, at);
    }
    return changed;
}

ferry_status ferry_copies_forward(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < unit->manifest.kernel_count && status == FERRY_OK; i++) {
        ir_value entry = ferry_unit_entry(unit, i);
        if (forward_in(unit, &unit->manifest.kernels[i], entry)) {
            status = ferry_unit_run_on(unit, entry, "adce,sroa,instcombine<no-verify-fixpoint>");
        }
    }
    return status;
}
