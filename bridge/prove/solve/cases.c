/* Proof by cases. A case assumes that an atom holds, or that it does not, and builds both
 * expressions again. Selections fall away, until the two are one node or no atom is left. */
#include "prove/solve/equal.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_ASSUMPTIONS = 256,
    MOST_DEPTH = 2 * MOST_ASSUMPTIONS,
    COST_OF_BITS = 64, /* of a node, against looking at it */
    ORDERED = FERRY_EXPR_LESS | FERRY_EXPR_EQUAL | FERRY_EXPR_GREATER
};

typedef struct {
    ferry_expr atom;
    bool holds;
    ferry_expr known; /* with a blaster: it and all earlier ones, as a condition on bits */
} assumption;

typedef struct {
    ferry_expr_graph *graph;
    ferry_prove_blaster *blaster; /* may be NULL */
    assumption assumptions[MOST_ASSUMPTIONS];
    size_t count;
    unsigned depth;
    uint64_t effort;
    bool floats;
} prover;

static bool is_constant(const ferry_expr_graph *graph, ferry_expr a)
{
    return ferry_expr_is(graph, a, FERRY_EXPR_CONSTANT);
}

/* The outcomes of comparing x with d, given those with c, and the outcome of c with d. */
static unsigned transfer(unsigned with_c, unsigned c_with_d)
{
    unsigned beyond = ferry_expr_mirror(c_with_d);
    if (c_with_d == FERRY_EXPR_EQUAL) {
        return with_c;
    }
    return (with_c & FERRY_EXPR_UNORDERED) |
           (with_c & (c_with_d | FERRY_EXPR_EQUAL) ? c_with_d : 0) |
           (with_c & beyond ? ORDERED : 0);
}

/* The outcomes that a comparison of `a` with `b` can still have. */
static unsigned possible_outcomes(const prover *self, ferry_expr_order order, ferry_expr a,
                                  ferry_expr b)
{
    const ferry_expr_graph *graph = self->graph;
    unsigned all = order == FERRY_EXPR_AS_FLOAT ? FERRY_EXPR_OUTCOMES : ORDERED, possible = all;
    for (const assumption *at = self->assumptions; at < self->assumptions + self->count; at++) {
        ferry_expr_node known = ferry_expr_at(graph, at->atom);
        if (known.kind != FERRY_EXPR_COMPARE) {
            continue;
        }
        ferry_expr_order its_order = known.detail & ~FERRY_EXPR_OUTCOMES;
        unsigned accepted = known.detail & FERRY_EXPR_OUTCOMES;
        /* Integers are equal whatever their sign. */
        if (its_order != order && (its_order == FERRY_EXPR_AS_FLOAT ||
                                   order == FERRY_EXPR_AS_FLOAT || accepted != FERRY_EXPR_EQUAL)) {
            continue;
        }
        unsigned outcomes = at->holds ? accepted : all & ~accepted;
        if (known.in[0] == a && known.in[1] == b) {
            possible &= outcomes;
        } else if (known.in[0] == b && known.in[1] == a) {
            possible &= ferry_expr_mirror(outcomes);
        } else if (known.in[0] == a && is_constant(graph, known.in[1]) && is_constant(graph, b)) {
            unsigned between = ferry_expr_outcome(order, ferry_expr_bits(graph, a),
                                                  ferry_expr_value(graph, known.in[1]),
                                                  ferry_expr_value(graph, b));
            possible &= between == FERRY_EXPR_UNORDERED ? all : transfer(outcomes, between);
        }
    }
    return possible;
}

static ferry_expr known_bits(const prover *self)
{
    return self->count ? self->assumptions[self->count - 1].known : FERRY_EXPR_TRUE;
}

static void assume(prover *self, ferry_expr atom, bool holds)
{
    ferry_expr known = known_bits(self);
    if (self->blaster) {
        known = ferry_prove_blast_assume(self->blaster, known, atom, holds);
    }
    self->assumptions[self->count++] = (assumption){atom, holds, known};
}

static ferry_expr decide_atom(const prover *self, ferry_expr atom)
{
    for (size_t i = 0; i < self->count; i++) {
        if (self->assumptions[i].atom == atom) {
            return self->assumptions[i].holds ? FERRY_EXPR_TRUE : FERRY_EXPR_FALSE;
        }
    }
    ferry_expr by_bits = atom;
    if (self->blaster && atom > FERRY_EXPR_TRUE) {
        ferry_prove_blast_where(self->blaster, atom, known_bits(self), &by_bits);
    }
    if (by_bits <= FERRY_EXPR_TRUE) {
        return by_bits;
    }
    ferry_expr_node node = ferry_expr_at(self->graph, atom);
    if (node.kind != FERRY_EXPR_COMPARE) {
        return atom;
    }
    unsigned possible =
        possible_outcomes(self, node.detail & ~FERRY_EXPR_OUTCOMES, node.in[0], node.in[1]);
    return !(possible & node.detail)    ? FERRY_EXPR_FALSE
           : !(possible & ~node.detail) ? FERRY_EXPR_TRUE
                                        : atom;
}

static bool is_extreme(const ferry_expr_graph *graph, ferry_expr expr)
{
    const ferry_expr_rule *rule = ferry_expr_rule_of(graph, expr);
    return rule && rule->flags & (FERRY_RULE_LEAST | FERRY_RULE_GREATEST);
}

static ferry_expr_order order_of(const ferry_expr_graph *graph, ferry_expr extreme)
{
    const ferry_expr_operation *operation = &graph->operations[graph->nodes[extreme].detail];
    return operation->rule->flags & FERRY_RULE_FLOAT ? FERRY_EXPR_AS_FLOAT
           : operation->op.width.sign                ? FERRY_EXPR_AS_SIGNED
                                                     : FERRY_EXPR_AS_UNSIGNED;
}

/* Which operand a minimum or a maximum is, if the assumptions tell. A constant is the second. */
static ferry_expr decide_extreme(const prover *self, ferry_expr extreme)
{
    const ferry_expr_graph *graph = self->graph;
    ferry_expr_node node = ferry_expr_at(graph, extreme);
    const ferry_expr_operation *operation = &graph->operations[node.detail];
    bool least = operation->rule->flags & FERRY_RULE_LEAST;
    ferry_expr_order order = order_of(graph, extreme);
    unsigned first = least ? FERRY_EXPR_LESS : FERRY_EXPR_GREATER,
             second = ferry_expr_mirror(first);
    if (order != FERRY_EXPR_AS_FLOAT) {
        first |= FERRY_EXPR_EQUAL;
        second |= FERRY_EXPR_EQUAL;
    } else if (is_constant(graph, node.in[1])) {
        /* Equal numbers have the same bits, but for zeros, of which -0 is the less. */
        double bound = ferry_expr_float(ferry_expr_value(graph, node.in[1]), node.bits);
        bool wins_ties = (bool)signbit(bound) == least;
        first |= bound != 0 || !wins_ties ? FERRY_EXPR_EQUAL : 0;
        second |= bound != 0 || wins_ties ? FERRY_EXPR_EQUAL : 0;
        second |= isnan(bound) || operation->op.mode ? 0 : FERRY_EXPR_UNORDERED;
    }
    unsigned possible = possible_outcomes(self, order, node.in[0], node.in[1]);
    return !(possible & ~first) ? node.in[0] : !(possible & ~second) ? node.in[1] : extreme;
}

static ferry_expr decide(const prover *self, ferry_expr expr)
{
    ferry_expr_node node = ferry_expr_at(self->graph, expr);
    if (node.bits > 1) {
        return is_extreme(self->graph, expr) ? decide_extreme(self, expr) : expr;
    }
    if (node.kind != FERRY_EXPR_SELECT) {
        return decide_atom(self, expr);
    }
    ferry_expr top = decide_atom(self, node.in[0]);
    return top > FERRY_EXPR_TRUE ? expr : decide(self, node.in[top == FERRY_EXPR_TRUE ? 1 : 2]);
}

/* The first expression in `seen` that has the same bits under the assumptions; or a constant. */
static ferry_expr with_same_bits(const prover *self, ferry_expr expr, ferry_hashmap *seen)
{
    ferry_expr_graph *graph = self->graph;
    unsigned bits = ferry_expr_bits(graph, expr);
    ferry_expr key[64];
    ferry_prove_blast_where(self->blaster, expr, known_bits(self), key);
    uint64_t value = 0;
    bool constant = true;
    for (unsigned i = 0; i < bits; i++) {
        value |= (uint64_t)(key[i] == FERRY_EXPR_TRUE) << i;
        constant &= key[i] <= FERRY_EXPR_TRUE;
    }
    ferry_expr *first = ferry_hashmap_enter(seen, key, bits * sizeof *key, sizeof *first);
    *first = constant ? ferry_expr_constant(graph, value, bits) : *first ? *first : expr;
    return *first;
}

/* With `by_bits`, parts that have the same bits become one. */
static ferry_prove_goal under_assumptions(const prover *self, const ferry_expr_walk *walk,
                                          bool by_bits)
{
    ferry_hashmap seen = {0};
    ferry_expr *built = ferry_alloc(walk->count, sizeof *built);
    for (uint32_t at = 1; at < walk->count; at++) {
        const ferry_expr_step *step = &walk->steps[at];
        ferry_expr in[FERRY_EXPR_OPERANDS];
        bool changed = false;
        for (size_t i = 0; i < FERRY_EXPR_OPERANDS; i++) {
            in[i] = built[step->in[i]];
            changed |= in[i] != walk->steps[step->in[i]].expr;
        }
        ferry_expr_node node = ferry_expr_at(self->graph, step->expr);
        built[at] = decide(self, changed ? ferry_expr_rebuild(self->graph, node, in) : step->expr);
        built[at] = by_bits ? with_same_bits(self, built[at], &seen) : built[at];
    }
    ferry_hashmap_free(&seen);
    ferry_prove_goal goal = {built[walk->roots[0]], built[walk->roots[1]], self->floats};
    free(built);
    return goal;
}

static ferry_expr first_atom(const ferry_expr_graph *graph, ferry_expr condition)
{
    ferry_expr_node node = ferry_expr_at(graph, condition);
    return node.kind == FERRY_EXPR_SELECT ? node.in[0] : condition;
}

/* An atom that is not yet decided, and that helps to decide a minimum or a maximum; or 0. */
static ferry_expr atom_of_extreme(const prover *self, ferry_expr extreme)
{
    ferry_expr_graph *graph = self->graph;
    ferry_expr_node node = ferry_expr_at(graph, extreme);
    for (unsigned outcome = FERRY_EXPR_LESS; outcome <= FERRY_EXPR_GREATER; outcome *= 2) {
        ferry_expr atom = first_atom(graph, ferry_expr_compare(graph, order_of(graph, extreme),
                                                               outcome, node.in[0], node.in[1]));
        if (atom > FERRY_EXPR_TRUE && decide_atom(self, atom) == atom) {
            return atom;
        }
    }
    return 0;
}

enum {
    IN_A = 1,
    IN_B = 2,
    UNSETTLED = 4 /* it is, or it uses, a selection that only one expression has */
};

static uint8_t *mark_steps(const ferry_expr_graph *graph, const ferry_expr_walk *walk)
{
    uint8_t *marks = ferry_alloc(walk->count, sizeof *marks);
    marks[walk->roots[0]] |= IN_A;
    marks[walk->roots[1]] |= IN_B;
    for (uint32_t at = walk->count; at-- > 1;) {
        for (size_t i = 0; i < FERRY_EXPR_OPERANDS; i++) {
            marks[walk->steps[at].in[i]] |= marks[at];
        }
    }
    for (uint32_t at = 1; at < walk->count; at++) {
        if (marks[at] != (IN_A | IN_B) &&
            ferry_expr_is(graph, walk->steps[at].expr, FERRY_EXPR_SELECT)) {
            marks[at] |= UNSETTLED;
        }
        for (size_t i = 0; i < FERRY_EXPR_OPERANDS; i++) {
            marks[at] |= marks[walk->steps[at].in[i]] & UNSETTLED;
        }
    }
    return marks;
}

/* The atom of the last selection that only one expression has. Its own operands must have no such
 * selection, or the other expression might have it in another form. 0 if there is none. */
static ferry_expr choose_atom(const prover *self, const ferry_expr_walk *walk)
{
    const ferry_expr_graph *graph = self->graph;
    uint8_t *marks = mark_steps(graph, walk);
    ferry_expr atom = 0;
    for (uint32_t at = walk->count; at-- > 1 && !atom;) {
        if ((marks[at] & (IN_A | IN_B)) == (IN_A | IN_B) ||
            !ferry_expr_is(graph, walk->steps[at].expr, FERRY_EXPR_SELECT)) {
            continue;
        }
        uint32_t condition = walk->steps[at].in[0];
        if (ferry_expr_is(graph, walk->steps[condition].expr, FERRY_EXPR_SELECT)) {
            condition = walk->steps[condition].in[0];
        }
        atom = marks[condition] & UNSETTLED ? 0 : walk->steps[condition].expr;
    }
    for (uint32_t at = 1; at < walk->count && !atom; at++) {
        ferry_expr expr = walk->steps[at].expr;
        if ((marks[at] & (IN_A | IN_B)) != (IN_A | IN_B) && is_extreme(graph, expr)) {
            atom = atom_of_extreme(self, expr);
        }
    }
    free(marks);
    return atom;
}

static bool prove(prover *self, ferry_prove_goal goal);

static bool prove_both_ways(prover *self, const ferry_expr_walk *walk, ferry_expr atom)
{
    bool equal = true;
    for (int holds = 0; holds < 2 && equal; holds++) {
        assume(self, atom, holds);
        equal = known_bits(self) == FERRY_EXPR_FALSE ||
                prove(self, under_assumptions(self, walk, false));
        self->count--;
    }
    return equal;
}

/* For a case in which no atom is left. */
static bool prove_by_bits(prover *self, const ferry_expr_walk *walk)
{
    uint64_t cost = (uint64_t)COST_OF_BITS * walk->count;
    if (!self->blaster || self->effort < cost) {
        return false;
    }
    self->effort -= cost;
    ferry_prove_goal goal = under_assumptions(self, walk, true);
    bool changed =
        goal.a != walk->steps[walk->roots[0]].expr || goal.b != walk->steps[walk->roots[1]].expr;
    return changed && prove(self, goal);
}

static bool prove(prover *self, ferry_prove_goal goal)
{
    ferry_expr_graph *graph = self->graph;
    if (goal.a == goal.b || (is_constant(graph, goal.a) && is_constant(graph, goal.b))) {
        return goal.a == goal.b ||
               ferry_prove_values_agree(graph, goal, ferry_expr_value(graph, goal.a),
                                        ferry_expr_value(graph, goal.b));
    }
    ferry_expr_walk walk = {0};
    ferry_expr_walk_both(graph, goal.a, goal.b, &walk);
    uint64_t bytes = walk.capacity * sizeof *walk.steps;
    bool equal = self->effort >= walk.count && self->count < MOST_ASSUMPTIONS &&
                 self->depth < MOST_DEPTH && ferry_expr_in_time(graph) &&
                 ferry_expr_spend(graph, bytes);
    if (equal) {
        self->effort -= walk.count;
        ferry_expr atom = choose_atom(self, &walk);
        self->depth++;
        equal = atom ? prove_both_ways(self, &walk, atom) : prove_by_bits(self, &walk);
        self->depth--;
        graph->bytes_left += bytes;
    }
    free(walk.steps);
    return equal;
}

bool ferry_prove_by_cases(ferry_expr_graph *graph, ferry_prove_blaster *blaster,
                          ferry_prove_goal goal, uint64_t effort)
{
    prover self = {.graph = graph, .blaster = blaster, .effort = effort, .floats = goal.floats};
    return prove(&self, goal) && !graph->exhausted;
}
