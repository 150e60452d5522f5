/* Gives neighbouring checks one branch, ahead of the loads that they guard, so that those loads are
 * in flight together.
 *
 *     check(i >= n)                    check(i >= n || j >= n)
 *     x = load a[i]            =>      x = load a[i]
 *     check(j >= n)                    y = load a[j]
 *     y = load a[j]
 *
 * A check guards all that follows it, and not only the access that it was written for: LLVM has
 * used it to remove later checks, and to put flags such as nuw on later arithmetic. So:
 *
 * - Checks keep their order, and the first that fails is reported. A later condition may be poison
 *   once an earlier check has failed, so the two are joined by a select and not by an `or`.
 * - A check may move above a store, since a panic voids the results. No store moves.
 * - Arithmetic moves above a check only once it is defined for all operands.
 * - No load moves above a check, but for the one case that overtake.c proves.
 * - A load moves above a store only if it is invariant.
 * - Nothing moves across any other instruction, such as a barrier or an atomic operation. */
#include "compile/safety/overtake.h"
#include "compile/unit.h"

#include <stdlib.h>

enum {
    /* In a stretch. The index of each holds a register or two until its load. */
    MOST_CHECKS = 12,
    MOST_CHECKS_IN_LOOP = 64 /* an unrolled loop is only as fast as it has loads in flight */
};

/* What comes before one branch. */
typedef struct {
    ir_list loads;
    ir_list checks;
} stage;

/* Stages count from 1. */
typedef struct {
    stage *stages;
    size_t count;
    ir_map earliest; /* the first stage in which an instruction can be; 0 once it has moved */
    ir_map behind;   /* the stage of the last check before an instruction, or 0 */
    size_t last;     /* the stage of the last check so far, or 0 */
    size_t guard;    /* the same, leaving out checks that a load may overtake */
} schedule;

/* The stage after the last holds the loads that stay where they are. */
static stage *stage_at(schedule *self, size_t number)
{
    while (self->count < number) {
        FERRY_APPEND(self->stages, self->count);
    }
    return &self->stages[number - 1];
}

static void place(schedule *self, ir_value instruction, bool overtaking)
{
    bool is_load = ir_opcode(instruction) == IR_LOAD;
    bool is_check = ferry_is_check(instruction);
    size_t number = 1;
    if (is_load) {
        number += overtaking ? self->guard : self->last;
    } else if (is_check && self->last) {
        number = self->last + (overtaking && self->guard == self->last);
    }
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        size_t other = ir_map_get(&self->earliest, llvm.GetOperand(instruction, (unsigned)i));
        number = other > number ? other : number;
    }
    ir_map_set(&self->earliest, instruction, number);
    ir_map_set(&self->behind, instruction, self->last);
    if (is_load) {
        ir_list_add(&stage_at(self, number)->loads, instruction);
    } else if (is_check) {
        ir_list_add(&stage_at(self, number)->checks, instruction);
        self->last = number;
        self->guard = overtaking ? self->guard : number;
    }
}

/* Moves `value` to the builder, which is in stage `number`, after all that it needs. */
static void hoist(schedule *self, ir_value value, size_t number, ir_builder builder)
{
    if (!ir_map_get(&self->earliest, value)) {
        return;
    }
    ir_map_set(&self->earliest, value, 0);
    for (int i = 0; i < llvm.GetNumOperands(value); i++) {
        hoist(self, llvm.GetOperand(value, (unsigned)i), number, builder);
    }
    ir_move(value, builder);
    if (ir_map_get(&self->behind, value) >= number && ir_is_arithmetic(value)) {
        ir_make_speculatable(value);
    }
}

/* Makes `check` stand for `earlier` too, which wins if both fail. */
static void absorb(ir_value check, ir_value earlier)
{
    ir_builder builder = ir_builder_before(check);
    ir_value failed = llvm.GetOperand(earlier, 0);
    for (unsigned i = 0; i < FERRY_CHECK_OPERANDS; i++) {
        ir_value first = i ? llvm.GetOperand(earlier, i) : llvm.ConstAllOnes(llvm.TypeOf(failed));
        ir_value second = llvm.GetOperand(check, i);
        if (first != second) {
            llvm.SetOperand(check, i, llvm.BuildSelect(builder, failed, first, second, ""));
        }
    }
    llvm.DisposeBuilder(builder);
    llvm.InstructionEraseFromParent(earlier);
}

/* Moves each stage's loads and then its checks before `first`. The rest follows, in its order. */
static void arrange(schedule *self, ir_value first)
{
    ir_builder builder = ir_builder_before(first);
    ir_value front = llvm.BuildUnreachable(builder);
    llvm.PositionBuilderBefore(builder, front);
    for (size_t number = 1; number <= self->last; number++) {
        const stage *each = stage_at(self, number);
        for (size_t i = 0; i < each->loads.count; i++) {
            hoist(self, each->loads.items[i], number, builder);
        }
        for (size_t i = 0; i < each->checks.count; i++) {
            hoist(self, each->checks.items[i], number, builder);
            if (i) {
                absorb(each->checks.items[i], each->checks.items[i - 1]);
            }
        }
    }
    llvm.InstructionEraseFromParent(front);
    llvm.DisposeBuilder(builder);
}

/* Empties `stretch`: the loads, checks and arithmetic between two things that nothing crosses. */
static void merge(ir_list *stretch)
{
    schedule self = {0};
    ir_map overtaking = {0};
    ferry_overtaking_find(stretch, &overtaking);
    for (size_t i = 0; i < stretch->count; i++) {
        place(&self, stretch->items[i], ir_map_get(&overtaking, stretch->items[i]));
    }
    if (self.last) {
        arrange(&self, stretch->items[0]);
    }
    for (size_t i = 0; i < self.count; i++) {
        free(self.stages[i].loads.items);
        free(self.stages[i].checks.items);
    }
    free(self.stages);
    ferry_hashmap_free(&self.earliest);
    ferry_hashmap_free(&self.behind);
    ferry_hashmap_free(&overtaking);
    free(stretch->items);
    *stretch = (ir_list){0};
}

static bool is_loop(ir_block block)
{
    ir_value last = llvm.GetBasicBlockTerminator(block);
    bool found = false;
    for (unsigned i = 0; i < llvm.GetNumSuccessors(last); i++) {
        found |= llvm.GetSuccessor(last, i) == block;
    }
    return found;
}

static void merge_in_block(ir_block block)
{
    ir_list stretch = {0};
    bool has_store = false;
    size_t checks = 0;
    size_t most = is_loop(block) ? MOST_CHECKS_IN_LOOP : MOST_CHECKS;
    IR_EACH_IN_BLOCK (instruction, block) {
        bool is_load = ir_is_unordered_load(instruction);
        bool is_store = ir_is_unordered_store(instruction);
        bool is_check = ferry_is_check(instruction);
        bool moves = is_load || is_check || ir_is_arithmetic(instruction);
        bool ends = is_load    ? has_store && !ir_has_metadata(instruction, "invariant.load")
                    : is_check ? checks == most
                               : !moves && !is_store && !ir_is_hint(instruction);
        if (ends) {
            merge(&stretch);
            has_store = false;
            checks = 0;
        }
        if (moves) {
            ir_list_add(&stretch, instruction);
        }
        has_store |= is_store;
        checks += is_check;
    }
}

ferry_status ferry_checks_merge(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_BLOCK (block, function) {
            merge_in_block(block);
        }
    }
    return FERRY_OK;
}
