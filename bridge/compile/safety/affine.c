/* In round k an integer is first + k * step, wrapping round as its type does. That much survives
 * sums, products and truncation. A comparison or an extension also needs the integer not to wrap,
 * which is tested, and an ordering that holds in the first and last rounds then holds between.
 *
 * The code that is built has no flag such as nsw, and freezes what it takes from outside. */
#include "compile/safety/affine.h"

#include <stdlib.h>

typedef struct {
    ir_value first; /* NULL if it has no such form */
    ir_value step;
    ir_value provided; /* an i1 */
} affine;

static affine affine_of(ferry_affine_loop *loop, ir_value value);

static ir_type integer(const ferry_affine_loop *loop, unsigned bits)
{
    ir_value function = llvm.GetBasicBlockParent(loop->flow->blocks[loop->header]);
    return llvm.IntTypeInContext(llvm.GetTypeContext(llvm.TypeOf(function)), bits);
}

static ir_value build(const ferry_affine_loop *loop, unsigned opcode, ir_value left, ir_value right)
{
    return left && right ? llvm.BuildBinOp(loop->builder, opcode, left, right, "") : NULL;
}

static ir_value compare(const ferry_affine_loop *loop, unsigned predicate, ir_value left,
                        ir_value right)
{
    return llvm.BuildICmp(loop->builder, predicate, left, right, "");
}

static ir_value resize(const ferry_affine_loop *loop, ir_value value, ir_type type, bool is_signed)
{
    return llvm.BuildIntCast2(loop->builder, value, type, is_signed, "");
}

/* Whether an i64 is the extension of its low `bits`. */
static ir_value fits(const ferry_affine_loop *loop, ir_value wide, unsigned bits, bool is_signed)
{
    ir_value low = resize(loop, wide, integer(loop, bits), false);
    return compare(loop, IR_EQ, resize(loop, low, llvm.TypeOf(wide), is_signed), wide);
}

static unsigned bits_of(ir_value value)
{
    ir_type type = llvm.TypeOf(value);
    return llvm.GetTypeKind(type) == IR_INTEGER_TYPE ? llvm.GetIntTypeWidth(type) : 0;
}

bool ferry_affine_read_shape(ferry_affine_loop *loop)
{
    const ferry_llvm_flow *flow = loop->flow;
    const ferry_edges *entries = &flow->previous[loop->header];
    if (entries->count != 2 || loop->inside[entries->items[0]] == loop->inside[entries->items[1]]) {
        return false;
    }
    loop->latch = entries->items[!loop->inside[entries->items[0]]];
    loop->before = entries->items[loop->inside[entries->items[0]]];
    bool plain = flow->next[loop->before].count == 1 && flow->next[loop->latch].count == 2 &&
                 ir_opcode(llvm.GetBasicBlockTerminator(flow->blocks[loop->latch])) != IR_SWITCH;
    bool *passed = ferry_alloc(flow->count + 1, sizeof *passed);
    for (size_t i = 0; i < flow->reached && plain; i++) {
        size_t block = flow->order[i];
        passed[block] = true;
        for (size_t k = 0; loop->inside[block] && k < flow->next[block].count; k++) {
            size_t next = flow->next[block].items[k];
            plain &= block == loop->latch ? next == loop->header || !loop->inside[next]
                                          : loop->inside[next] && !passed[next];
        }
    }
    free(passed);
    return plain;
}

bool ferry_affine_is_inside(const ferry_affine_loop *loop, ir_value value)
{
    return ir_opcode(value) && loop->inside[ferry_llvm_flow_block_of(loop->flow, value)];
}

ir_value ferry_affine_incoming(const ferry_affine_loop *loop, ir_value phi, size_t block)
{
    return llvm.GetOperand(phi, llvm.GetIncomingBlock(phi, 0) != loop->flow->blocks[block]);
}

static bool is_fixed(affine value)
{
    return value.first && llvm.IsNull(value.step);
}

static ir_value at_last(const ferry_affine_loop *loop, affine value)
{
    ir_value rounds = resize(loop, loop->last, llvm.TypeOf(value.first), false);
    return build(loop, IR_ADD, value.first, build(loop, IR_MUL, value.step, rounds));
}

/* Adds the condition that it does not wrap. A step below 2^31 keeps the distance below 2^62. */
static affine without_wrapping(const ferry_affine_loop *loop, affine value, bool is_signed)
{
    if (!value.first || is_fixed(value)) {
        return value;
    }
    if (!loop->last) {
        return (affine){0};
    }
    ir_type wide = integer(loop, 64);
    ir_value first = resize(loop, value.first, wide, is_signed);
    ir_value step = resize(loop, value.step, wide, true);
    ir_value distance = build(loop, IR_MUL, step, loop->last);
    ir_value end = build(loop, IR_ADD, first, distance);
    ir_value stays =
        bits_of(value.first) < 64
            ? fits(loop, end, bits_of(value.first), is_signed)
            : compare(loop, IR_EQ, compare(loop, IR_SLT, distance, llvm.ConstNull(wide)),
                      compare(loop, is_signed ? IR_SLT : IR_ULT, end, first));
    value.provided =
        build(loop, IR_AND, value.provided, build(loop, IR_AND, stays, fits(loop, step, 32, true)));
    return value;
}

static affine fixed(const ferry_affine_loop *loop, ir_value value)
{
    return (affine){llvm.IsAConstantInt(value) ? value : llvm.BuildFreeze(loop->builder, value, ""),
                    llvm.ConstNull(llvm.TypeOf(value)), llvm.ConstAllOnes(integer(loop, 1))};
}

static affine of_counter(const ferry_affine_loop *loop, ir_value phi)
{
    ir_value next = ferry_llvm_flow_block_of(loop->flow, phi) == loop->header
                        ? ferry_affine_incoming(loop, phi, loop->latch)
                        : phi;
    for (unsigned side = 0; side < 2 && ir_opcode(next) == IR_ADD; side++) {
        ir_value step = llvm.GetOperand(next, !side);
        if (llvm.GetOperand(next, side) == phi && !ferry_affine_is_inside(loop, step)) {
            affine counter = fixed(loop, ferry_affine_incoming(loop, phi, loop->before));
            counter.step = fixed(loop, step).first;
            return counter;
        }
    }
    return (affine){0};
}

/* A loop over a strided range holds the next value too, and its counter follows one round behind.
 */
static affine of_phi(const ferry_affine_loop *loop, ir_value phi)
{
    bool is_header = ferry_llvm_flow_block_of(loop->flow, phi) == loop->header;
    ir_value next = is_header ? ferry_affine_incoming(loop, phi, loop->latch) : phi;
    if (next == phi || ir_opcode(next) != IR_PHI || !ferry_affine_is_inside(loop, next)) {
        return of_counter(loop, phi);
    }
    affine ahead = of_counter(loop, next);
    if (!ahead.first) {
        return ahead;
    }
    ir_value first = fixed(loop, ferry_affine_incoming(loop, phi, loop->before)).first;
    return (affine){first, ahead.step,
                    compare(loop, IR_EQ, build(loop, IR_ADD, first, ahead.step), ahead.first)};
}

static affine of_operation(ferry_affine_loop *loop, ir_value value)
{
    unsigned opcode = ir_opcode(value);
    opcode = opcode == IR_OR && llvm.GetIsDisjoint(value) ? IR_ADD : opcode;
    bool is_cast = opcode >= IR_TRUNC && opcode <= IR_SEXT;
    bool is_sum = opcode == IR_ADD || opcode == IR_SUB;
    bool is_shift = opcode == IR_SHL && llvm.IsAConstantInt(llvm.GetOperand(value, 1)) &&
                    llvm.ConstIntGetZExtValue(llvm.GetOperand(value, 1)) < bits_of(value);
    if (!is_cast && !is_sum && !is_shift && opcode != IR_MUL) {
        return (affine){0};
    }
    affine left = affine_of(loop, llvm.GetOperand(value, 0));
    if (is_cast) {
        left = opcode == IR_TRUNC ? left : without_wrapping(loop, left, opcode == IR_SEXT);
        return !left.first
                   ? left
                   : (affine){resize(loop, left.first, llvm.TypeOf(value), opcode == IR_SEXT),
                              resize(loop, left.step, llvm.TypeOf(value), true), left.provided};
    }
    affine right = affine_of(loop, llvm.GetOperand(value, 1));
    if (!left.first || !right.first) {
        return (affine){0};
    }
    ir_value step = is_sum            ? build(loop, opcode, left.step, right.step)
                    : is_fixed(right) ? build(loop, opcode, left.step, right.first)
                    : is_fixed(left)  ? build(loop, opcode, left.first, right.step)
                                      : NULL;
    return (affine){step ? build(loop, opcode, left.first, right.first) : NULL, step,
                    build(loop, IR_AND, left.provided, right.provided)};
}

static affine affine_of(ferry_affine_loop *loop, ir_value value)
{
    const affine *known = ferry_hashmap_find(&loop->known, &value, sizeof value);
    if (known) {
        return *known;
    }
    affine found = !bits_of(value) || bits_of(value) > 64 ? (affine){0}
                   : !ferry_affine_is_inside(loop, value) ? fixed(loop, value)
                   : ir_opcode(value) == IR_PHI           ? of_phi(loop, value)
                                                          : of_operation(loop, value);
    *(affine *)ferry_hashmap_enter(&loop->known, &value, sizeof value, sizeof found) = found;
    return found;
}

/* A comparison with the side that changes on the left. */
typedef struct {
    unsigned predicate;
    ir_value left;
    affine right;
} comparison;

static bool is_signed(unsigned predicate)
{
    return predicate >= IR_SGT;
}

static bool is_upper_bound(unsigned predicate)
{
    return predicate > IR_NE && (predicate - IR_UGT) % 4 >= 2;
}

/* The orderings come in fours: >, >=, < and <=. False unless one side is fixed. */
static bool read_comparison(ferry_affine_loop *loop, ir_value condition, bool wanted,
                            comparison *read)
{
    if (ir_opcode(condition) != IR_ICMP) {
        return false;
    }
    unsigned side = !is_fixed(affine_of(loop, llvm.GetOperand(condition, 1)));
    unsigned predicate = llvm.GetICmpPredicate(condition);
    *read = (comparison){
        predicate <= IR_NE ? predicate ^ !wanted
                           : IR_UGT + ((predicate - IR_UGT) ^ (wanted ? 0 : 3) ^ (side ? 2 : 0)),
        llvm.GetOperand(condition, side), affine_of(loop, llvm.GetOperand(condition, !side))};
    return is_fixed(read->right);
}

static ir_value always_compares(ferry_affine_loop *loop, comparison test)
{
    /* LLVM writes two tests against one bound as one test of the larger index. */
    if (ferry_starts_with(ir_callee(test.left), "llvm.umax.") &&
        ferry_affine_is_inside(loop, test.left) && is_upper_bound(test.predicate) &&
        !is_signed(test.predicate)) {
        comparison other = {test.predicate, llvm.GetOperand(test.left, 1), test.right};
        test.left = llvm.GetOperand(test.left, 0);
        ir_value first = always_compares(loop, test);
        return build(loop, IR_AND, first, always_compares(loop, other));
    }
    affine left = affine_of(loop, test.left);
    if (test.predicate > IR_NE) {
        left = without_wrapping(loop, left, is_signed(test.predicate));
    } else if (left.first) {
        ir_value stays = compare(loop, IR_EQ, left.step, llvm.ConstNull(llvm.TypeOf(left.step)));
        left.provided = build(loop, IR_AND, left.provided, stays);
    }
    if (!left.first || llvm.IsNull(left.provided)) {
        return NULL;
    }
    ir_value first = compare(loop, test.predicate, left.first, test.right.first);
    ir_value last = compare(loop, test.predicate, at_last(loop, left), test.right.first);
    ir_value provided = build(loop, IR_AND, left.provided, test.right.provided);
    return build(loop, IR_AND, provided, build(loop, IR_AND, first, last));
}

/* Whether `condition` is an `and` or an `or` of `parts`, in either of LLVM's forms. */
static bool read_junction(ir_value condition, bool *is_and, ir_value parts[2])
{
    unsigned opcode = ir_opcode(condition);
    if (opcode != IR_AND && opcode != IR_OR && opcode != IR_SELECT) {
        return false;
    }
    *is_and = opcode == IR_SELECT ? llvm.IsNull(llvm.GetOperand(condition, 2)) : opcode == IR_AND;
    parts[0] = llvm.GetOperand(condition, 0);
    parts[1] = llvm.GetOperand(condition, opcode == IR_SELECT && !*is_and ? 2 : 1);
    return opcode != IR_SELECT || *is_and ||
           llvm.GetOperand(condition, 1) == llvm.ConstAllOnes(llvm.TypeOf(condition));
}

static bool is_negation(ir_value condition)
{
    return ir_opcode(condition) == IR_XOR &&
           llvm.GetOperand(condition, 1) == llvm.ConstAllOnes(llvm.TypeOf(condition));
}

ir_value ferry_affine_always(ferry_affine_loop *loop, ir_value condition, bool wanted)
{
    bool is_and;
    ir_value parts[2];
    comparison test;
    if (!ferry_affine_is_inside(loop, condition)) {
        ir_value value = fixed(loop, condition).first;
        return wanted ? value : llvm.BuildNot(loop->builder, value, "");
    }
    if (is_negation(condition)) {
        return ferry_affine_always(loop, llvm.GetOperand(condition, 0), !wanted);
    }
    if (read_junction(condition, &is_and, parts)) {
        ir_value first = ferry_affine_always(loop, parts[0], wanted);
        ir_value second = ferry_affine_always(loop, parts[1], wanted);
        /* Where one part would do, the other may be what holds, so it must have a test too. */
        return build(loop, is_and == wanted ? IR_AND : IR_OR, first, second);
    }
    return read_comparison(loop, condition, wanted, &test) ? always_compares(loop, test) : NULL;
}

/* Works out the round in which a counter reaches its bound, and tests that it has done so there. */
static ir_value count_to(ferry_affine_loop *loop, comparison goes_on)
{
    affine counter = affine_of(loop, goes_on.left);
    if (!counter.first || !llvm.IsAConstantInt(counter.step) || is_fixed(counter) ||
        goes_on.predicate == IR_EQ) {
        return NULL;
    }
    ir_type type = llvm.TypeOf(counter.first);
    ir_value zero = llvm.ConstNull(type);
    ir_value bound = goes_on.right.first;
    bool rises = llvm.IsNull(compare(loop, IR_SLT, counter.step, zero));
    if (goes_on.predicate != IR_NE && rises != is_upper_bound(goes_on.predicate)) {
        return NULL;
    }
    ir_value distance =
        build(loop, IR_SUB, rises ? bound : counter.first, rises ? counter.first : bound);
    ir_value stride = rises ? counter.step : build(loop, IR_SUB, zero, counter.step);
    ir_value one = llvm.ConstInt(type, 1, false);
    bool includes_bound = goes_on.predicate != IR_NE && (goes_on.predicate - IR_UGT) % 2;
    distance = includes_bound ? distance : build(loop, IR_SUB, distance, one);
    ir_value rounds = build(loop, IR_ADD, build(loop, IR_UDIV, distance, stride), one);
    rounds = llvm.BuildSelect(loop->builder, compare(loop, goes_on.predicate, counter.first, bound),
                              rounds, zero, "");
    loop->last = resize(loop, rounds, integer(loop, 64), false);
    ir_value further = compare(loop, goes_on.predicate, at_last(loop, counter), bound);
    ir_value ends =
        build(loop, IR_AND, llvm.BuildNot(loop->builder, further, ""), counter.provided);
    return build(loop, IR_AND, ends, fits(loop, loop->last, 31, false));
}

/* The loop goes on only while `condition` is `wanted`. */
static ir_value count_while(ferry_affine_loop *loop, ir_value condition, bool wanted)
{
    bool is_and;
    ir_value parts[2];
    comparison test;
    if (is_negation(condition)) {
        return count_while(loop, llvm.GetOperand(condition, 0), !wanted);
    }
    if (read_junction(condition, &is_and, parts) && is_and == wanted) {
        /* A bound that is no constant is the loop's own, and the other one guards its counter. */
        bool swapped =
            ir_opcode(parts[0]) == IR_ICMP && llvm.IsAConstantInt(llvm.GetOperand(parts[0], 1));
        ir_value ends = count_while(loop, parts[swapped], wanted);
        return ends ? ends : count_while(loop, parts[!swapped], wanted);
    }
    return read_comparison(loop, condition, wanted, &test) ? count_to(loop, test) : NULL;
}

ir_value ferry_affine_count(ferry_affine_loop *loop)
{
    ir_value branch = llvm.GetBasicBlockTerminator(loop->flow->blocks[loop->latch]);
    ir_value ends = count_while(loop, llvm.GetCondition(branch),
                                llvm.GetSuccessor(branch, 0) == loop->flow->blocks[loop->header]);
    /* More has a form now that the rounds are known. */
    ferry_hashmap_free(&loop->known);
    loop->known = (ferry_hashmap){0};
    return ends;
}
