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
 * its buffers, whatever each load from them gives. Suppose that j had been some value that passes
 * its check: a witness. The kernel would have gone on to load index[1] from the same address. So
 * that address is valid whatever j is. The argument needs all of this:
 *
 * - The kernel is safe, and j is an element of a read-only buffer.
 * - j has one witness for all the checks that are overtaken. That is 0, if they compare j itself
 *   with bounds that are not 0. A check of each bound goes first, and fails only where the other
 *   would. Or it is an earlier element, which has already passed checks of the same form.
 * - No other check has looked at a loaded value since j was loaded. The witness might fail it.
 * - Neither a bound nor the address that overtakes depends on a load of the stretch. */
#include "compile/safety/overtake.h"

#include "compile/unit.h"

#include <stdlib.h>

enum {
    DEEPEST_CONDITION = 8
};

typedef struct {
    ir_map loaded;      /* what is computed from the stretch's own loads */
    ir_map elements;    /* loads from read-only buffers, to the `round` in which each was made */
    ir_map witnesses;   /* of those loads: the address of a value */
    ir_map nonzero;     /* bounds that have been checked */
    ir_list conditions; /* of the checks so far that look at a loaded value */
    size_t passed;      /* how many of those come before the round, and so are not overtaken */
    size_t round;       /* from 1; each such check that cannot be overtaken begins a new one */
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

/* Whether `witness` can stand for `element`. If so, nothing else can from now on. */
static bool take_witness(analysis *self, ir_value element, ir_value witness)
{
    size_t taken = ir_map_get(&self->witnesses, element);
    if (ir_map_get(&self->elements, element) != self->round ||
        (taken && taken != (size_t)witness)) {
        return false;
    }
    ir_map_set(&self->witnesses, element, (size_t)witness);
    return true;
}

/* Whether the opcode, the type and the operands say all that an instruction computes. */
static bool is_transparent(ir_value value)
{
    unsigned opcode = ir_opcode(value);
    return (opcode >= IR_ADD && opcode <= IR_XOR) || (opcode >= IR_TRUNC && opcode <= IR_SEXT) ||
           opcode == IR_SELECT || opcode == IR_CALL;
}

/* Whether `value` is computed as `model` is, but for the elements. Adds each of those to `pairs`,
 * and after it the load that `model` has in its place. */
static bool has_form(const analysis *self, ir_value value, ir_value model, unsigned depth,
                     ir_list *pairs)
{
    unsigned opcode = ir_opcode(value);
    if (!ir_map_get(&self->loaded, value)) {
        return value == model;
    }
    if (opcode != ir_opcode(model) || llvm.TypeOf(value) != llvm.TypeOf(model) ||
        llvm.GetNumOperands(value) != llvm.GetNumOperands(model) || depth == DEEPEST_CONDITION) {
        return false;
    }
    if (opcode == IR_LOAD) {
        ir_list_add(pairs, value);
        ir_list_add(pairs, model);
        return true;
    }
    bool same = opcode == IR_ICMP ? llvm.GetICmpPredicate(value) == llvm.GetICmpPredicate(model)
                                  : is_transparent(value);
    for (unsigned i = 0; i < (unsigned)llvm.GetNumOperands(value) && same; i++) {
        same =
            has_form(self, llvm.GetOperand(value, i), llvm.GetOperand(model, i), depth + 1, pairs);
    }
    return same;
}

/* Whether earlier elements are witnesses for those in `failed`. */
static bool repeats_passed_check(analysis *self, ir_value failed)
{
    bool found = false;
    for (size_t i = 0; i < self->passed && !found; i++) {
        ir_list pairs = {0};
        found = has_form(self, failed, self->conditions.items[i], 0, &pairs);
        for (size_t k = 0; k < pairs.count && found; k += 2) {
            found = take_witness(self, pairs.items[k], pairs.items[k + 1]);
        }
        free(pairs.items);
    }
    return found;
}

/* The bound, if `failed` is `element >= bound` or `element > bound` without sign, and 0 is the
 * element's witness; else NULL. */
static ir_value bound_of(analysis *self, ir_value failed, bool *inclusive)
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
    bool fits = !ir_map_get(&self->loaded, bound) &&
                take_witness(self, element, llvm.ConstNull(llvm.TypeOf(element)));
    return fits ? bound : NULL;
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
    ir_value failed = llvm.GetOperand(check, 0);
    if (!ir_map_get(&self->loaded, failed)) {
        return false;
    }
    ir_list_add(&self->conditions, failed);
    if (repeats_passed_check(self, failed)) {
        return true;
    }
    bool inclusive;
    ir_value bound = bound_of(self, failed, &inclusive);
    if (!bound) {
        self->passed = self->conditions.count;
        self->round++;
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
    ferry_hashmap_free(&self.loaded);
    ferry_hashmap_free(&self.elements);
    ferry_hashmap_free(&self.witnesses);
    ferry_hashmap_free(&self.nonzero);
    free(self.conditions.items);
}
