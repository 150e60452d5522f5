#include "ptx/bounds/conditions.h"

enum {
    MOST_DEPTH = 400 /* of a formula, so that the stack of any thread holds the search */
};

typedef ferry_ptx_linear linear;
typedef ferry_ptx_condition condition;

static const ferry_ptx_formula always = {.kind = FERRY_PTX_FORMULA_TRUE};

condition ferry_ptx_condition_constant(bool truth)
{
    return (condition){&always, !truth};
}

condition ferry_ptx_condition_not(condition a)
{
    return (condition){a.formula, !a.negated};
}

static condition keep(ferry_ptx_solver *solver, ferry_ptx_formula formula)
{
    ferry_ptx_formula *kept = ferry_ptx_solver_alloc(solver, sizeof *kept);
    *kept = formula;
    return (condition){kept, false};
}

condition ferry_ptx_condition_and(ferry_ptx_solver *solver, condition a, condition b)
{
    if (a.formula == &always) {
        return a.negated ? a : b;
    }
    if (b.formula == &always) {
        return b.negated ? b : a;
    }
    return keep(solver, (ferry_ptx_formula){FERRY_PTX_FORMULA_BOTH, .parts = {a, b}});
}

condition ferry_ptx_condition_or(ferry_ptx_solver *solver, condition a, condition b)
{
    return ferry_ptx_condition_not(
        ferry_ptx_condition_and(solver, ferry_ptx_condition_not(a), ferry_ptx_condition_not(b)));
}

condition ferry_ptx_condition_compare(ferry_ptx_solver *solver, ferry_ptx_formula_kind kind,
                                      const linear *left, const linear *right,
                                      ferry_ptx_word_type type)
{
    if (left->count || right->count) {
        return keep(solver, (ferry_ptx_formula){kind, type, left, .right = right});
    }
    ferry_ptx_wide a = ferry_ptx_word_exact_number(solver, NULL, left, type)->constant;
    ferry_ptx_wide b = ferry_ptx_word_exact_number(solver, NULL, right, type)->constant;
    return ferry_ptx_condition_constant(kind == FERRY_PTX_FORMULA_LESS ? a < b : a == b);
}

/* sign * a + offset <= 0 */
static condition not_positive(ferry_ptx_solver *solver, const linear *a, int sign, int offset)
{
    const linear *value = ferry_ptx_linear_scale(solver, a, sign, offset);
    if (!value) {
        return (condition){0};
    }
    return value->count
               ? keep(solver, (ferry_ptx_formula){FERRY_PTX_FORMULA_NOT_POSITIVE, .left = value})
               : ferry_ptx_condition_constant(value->constant <= 0);
}

static condition expand_equal(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                              const ferry_ptx_formula *formula)
{
    const linear *word = ferry_ptx_linear_add(solver, formula->left, -1, formula->right);
    const linear *difference = ferry_ptx_word_reduce(solver, word, formula->type.bits);
    ferry_ptx_wide most = FERRY_PTX_POWER(formula->type.bits) - 1;
    if (!ferry_ptx_linear_at_most(solver, facts, 1, difference, most) ||
        !ferry_ptx_linear_at_most(solver, facts, -1, difference, most)) {
        return (condition){0};
    }
    return ferry_ptx_condition_and(solver, not_positive(solver, difference, 1, 0),
                                   not_positive(solver, difference, -1, 0));
}

/* Compilers test 0 <= i < n with one unsigned comparison, where i may well be negative. A negative
 * word is then above all others. */
static condition expand_less(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                             const ferry_ptx_formula *formula, ferry_ptx_word_type type)
{
    const linear *left = ferry_ptx_word_exact_number(solver, facts, formula->left, type);
    const linear *right = ferry_ptx_word_exact_number(solver, facts, formula->right, type);
    if (!left || !right) {
        return type.is_signed
                   ? (condition){0}
                   : expand_less(solver, facts, formula, (ferry_ptx_word_type){type.bits, true});
    }
    condition less = not_positive(solver, ferry_ptx_linear_add(solver, left, -1, right), 1, 1);
    if (type.is_signed == formula->type.is_signed) {
        return less;
    }
    condition left_is_low = not_positive(solver, left, -1, 0);
    condition right_is_high = not_positive(solver, right, 1, 1);
    return ferry_ptx_condition_or(
        solver, ferry_ptx_condition_and(solver, left_is_low, right_is_high),
        ferry_ptx_condition_and(solver, ferry_ptx_condition_or(solver, left_is_low, right_is_high),
                                less));
}

static bool assume_not_positive(ferry_ptx_solver *solver, const linear *value,
                                const ferry_ptx_fact **facts)
{
    if (ferry_ptx_linear_at_most(solver, *facts, -1, value, -1)) {
        return false;
    }
    if (value && ferry_ptx_linear_rough_range(solver, *facts, value).high > 0) {
        *facts = ferry_ptx_fact_add(solver, *facts, value);
    }
    return true;
}

static bool assume(ferry_ptx_solver *solver, condition given, const ferry_ptx_fact **facts,
                   size_t depth);

/* Nothing is learnt unless one of the two is sure to hold. */
static bool assume_not_both(ferry_ptx_solver *solver, const condition parts[2],
                            const ferry_ptx_fact **facts, size_t depth)
{
    const ferry_ptx_fact *ways[2] = {*facts, *facts};
    bool first = assume(solver, ferry_ptx_condition_not(parts[0]), &ways[0], depth);
    bool second = assume(solver, ferry_ptx_condition_not(parts[1]), &ways[1], depth);
    if (first != second) {
        *facts = ways[second];
    }
    return first || second;
}

static bool assume(ferry_ptx_solver *solver, condition given, const ferry_ptx_fact **facts,
                   size_t depth)
{
    const ferry_ptx_formula *formula = given.formula;
    solver->work++;
    if (!formula || ++depth > MOST_DEPTH || ferry_ptx_solver_is_spent(solver)) {
        return true;
    }
    if (formula->kind == FERRY_PTX_FORMULA_TRUE) {
        return !given.negated;
    }
    if (formula->kind == FERRY_PTX_FORMULA_BOTH) {
        return given.negated ? assume_not_both(solver, formula->parts, facts, depth)
                             : assume(solver, formula->parts[0], facts, depth) &&
                                   assume(solver, formula->parts[1], facts, depth);
    }
    if (formula->kind == FERRY_PTX_FORMULA_NOT_POSITIVE) {
        const linear *value = formula->left;
        return assume_not_positive(
            solver, given.negated ? ferry_ptx_linear_scale(solver, value, -1, 1) : value, facts);
    }
    condition expanded = formula->kind == FERRY_PTX_FORMULA_EQUAL
                             ? expand_equal(solver, *facts, formula)
                             : expand_less(solver, *facts, formula, formula->type);
    expanded.negated ^= given.negated;
    return assume(solver, expanded, facts, depth);
}

bool ferry_ptx_condition_assume(ferry_ptx_solver *solver, condition given,
                                const ferry_ptx_fact **facts)
{
    return assume(solver, given, facts, 0);
}
