/* Lets an unrolled gather fetch all its indices first, then check them at once, and then use them.
 *
 *     j = load index[0]                j = load index[0]
 *     check(j >= n)                    check(n == 0)
 *     x = load a[j]            =>      k = load index[1]
 *     k = load index[1]                check(j >= n || k >= n)
 *     check(k >= n)                    x = load a[j]
 *     y = load a[k]                    y = load a[k]
 *
 * The load of index[1] overtakes the check of j. That is sound because a safe kernel stays inside
 * its buffers whatever they hold. Had j been 0, its check would have passed, and the kernel would
 * have loaded index[1] from the same address. So that address is valid whatever j is. The argument
 * needs all of this:
 *
 * - The kernel is safe.
 * - The check compares an element of a read-only buffer, as it was loaded, with a bound.
 * - The bound is not 0. A check of that goes first. It fails only where the other would.
 * - No check of another form has looked at a loaded value since that element was loaded. Such a
 *   check might fail for 0.
 * - Neither the bound nor the address that overtakes depends on a load of the stretch. */
#include "toolchain/overtake.h"

#include "toolchain/unit.h"

#include <stdlib.h>

typedef struct {
    ir_map loaded;   /* what is computed from the stretch's own loads */
    ir_map elements; /* loads from read-only buffers, to the `round` in which each was made */
    ir_map nonzero;  /* bounds that have been checked */
    size_t round;    /* from 1; a new one begins at each check of another form on a loaded value */
} analysis;

static bool is_invariant(ir_value instruction)
{
    return ir_opcode(instruction) == IR_LOAD && ir_has_metadata(instruction, "invariant.load");
}

/* Sets the loads that may overtake, and returns the place of the last. */
static size_t find_loads(analysis *self, const ir_list *stretch, ir_map *overtaking)
{
    size_t last = 0;
    for (size_t i = 0; i < stretch->count; i++) {
        ir_value item = stretch->items[i];
        bool depends = ir_map_has_operand(&self->loaded, item);
        ir_map_set(&self->loaded, item, depends || ir_opcode(item) == IR_LOAD);
        if (!depends && is_invariant(item)) {
            ir_map_set(overtaking, item, true);
            last = i;
        }
    }
    return last;
}

/* The bound, if `failed` is `element >= bound` or `element > bound` without sign; else NULL. */
static ir_value bound_of(const analysis *self, ir_value failed, bool *inclusive)
{
    unsigned predicate = ir_opcode(failed) == IR_ICMP ? llvm.GetICmpPredicate(failed) : 0;
    bool reversed = predicate == IR_ULE || predicate == IR_ULT;
    if (!reversed && predicate != IR_UGE && predicate != IR_UGT) {
        return NULL;
    }
    ir_value element = llvm.GetOperand(failed, reversed);
    ir_value bound = llvm.GetOperand(failed, !reversed);
    while (ir_opcode(element) == IR_ZEXT || ir_opcode(element) == IR_SEXT) {
        element = llvm.GetOperand(element, 0);
    }
    *inclusive = predicate == IR_UGT || predicate == IR_ULT;
    return ir_map_get(&self->elements, element) == self->round && !ir_map_get(&self->loaded, bound)
               ? bound
               : NULL;
}

/* Puts a check that `bound` is not 0 before `check`, with the same report. */
static void check_nonzero(ir_value check, ir_value bound, ir_list *stretch)
{
    ir_builder builder = ir_builder_before(check);
    ir_value failed = llvm.BuildICmp(builder, IR_EQ, bound, llvm.ConstNull(llvm.TypeOf(bound)), "");
    ir_value copy = llvm.InstructionClone(check);
    llvm.SetOperand(copy, 0, failed);
    llvm.InsertIntoBuilder(builder, copy);
    llvm.DisposeBuilder(builder);
    if (ir_opcode(failed)) {
        ir_list_add(stretch, failed);
    }
    ir_list_add(stretch, copy);
}

/* Whether `check` can be overtaken. Adds to `stretch` what has to precede it. */
static bool admit(analysis *self, ir_value check, ir_list *stretch)
{
    bool inclusive;
    ir_value failed = llvm.GetOperand(check, 0);
    ir_value bound = bound_of(self, failed, &inclusive);
    if (!bound) {
        self->round += ir_map_get(&self->loaded, failed);
        return false;
    }
    if (!inclusive && !ir_map_get(&self->nonzero, bound)) {
        ir_map_set(&self->nonzero, bound, true);
        check_nonzero(check, bound, stretch);
    }
    return true;
}

void ferry_overtaking_find(ir_list *stretch, ir_map *overtaking)
{
    if (!stretch->count || !ferry_is_safe_kernel(ir_function_of(stretch->items[0]))) {
        return;
    }
    analysis self = {.round = 1};
    size_t last_load = find_loads(&self, stretch, overtaking);
    ir_list result = {0};
    for (size_t i = 0; i < stretch->count; i++) {
        ir_value item = stretch->items[i];
        if (is_invariant(item)) {
            ir_map_set(&self.elements, item, self.round);
        } else if (i < last_load && ferry_is_check(item)) {
            ir_map_set(overtaking, item, admit(&self, item, &result));
        }
        ir_list_add(&result, item);
    }
    free(stretch->items);
    *stretch = result;
    free(self.loaded.slots);
    free(self.elements.slots);
    free(self.nonzero.slots);
}
