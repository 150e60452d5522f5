/* Conditions, as reduced ordered binary decision diagrams. An atom is any condition that is no
 * SELECT, such as a comparison. The newest atom is on top, so a branch adds one node. */
#include "prove/expr/expr.h"

enum {
    MEMOS = 1 << 16,
    MOST_DEPTH = 1 << 14,
    RESTRICTS = 0 /* in a memo, in the place of a third operand */
};

typedef struct ferry_expr_memo {
    ferry_expr in[3];
    ferry_expr result;
} memo;

static memo *memo_for(ferry_expr_graph *graph, ferry_expr a, ferry_expr b, ferry_expr c)
{
    if (!graph->memos) {
        graph->memos = ferry_alloc(MEMOS, sizeof *graph->memos);
    }
    return &graph->memos[(a * 0x9e3779b1U + b * 0x85ebca6bU + c * 0xc2b2ae35U) >> 16 & (MEMOS - 1)];
}

static bool remembers(const memo *kept, ferry_expr a, ferry_expr b, ferry_expr c)
{
    return kept->in[0] == a && kept->in[1] == b && kept->in[2] == c;
}

static bool is_cut_short(const ferry_expr_graph *graph)
{
    return graph->last_descent && graph->descents >= graph->last_descent;
}

void ferry_expr_attempt_begin(ferry_expr_graph *graph, uint64_t steps)
{
    graph->last_descent = graph->descents + steps;
}

bool ferry_expr_attempt_end(ferry_expr_graph *graph)
{
    bool whole = !is_cut_short(graph);
    graph->last_descent = 0;
    return whole;
}

/* What an attempt gives once it is cut short is wrong, and must not outlast it. */
static ferry_expr remember(const ferry_expr_graph *graph, memo *kept, memo made)
{
    if (!is_cut_short(graph)) {
        *kept = made;
    }
    return made.result;
}

/* Counts a level of recursion, unless the graph or an attempt is past a limit. */
static bool descend(ferry_expr_graph *graph)
{
    if (graph->depth >= MOST_DEPTH && !graph->exhausted) {
        graph->exhausted = FERRY_EXPR_TOO_DEEP;
    }
    if (graph->exhausted || is_cut_short(graph) ||
        (++graph->descents % MEMOS == 0 && !ferry_expr_in_time(graph))) {
        return false;
    }
    graph->depth++;
    return true;
}

/* 0 for a constant. */
static ferry_expr top_atom(const ferry_expr_graph *graph, ferry_expr a)
{
    return a <= FERRY_EXPR_TRUE                         ? 0
           : ferry_expr_is(graph, a, FERRY_EXPR_SELECT) ? graph->nodes[a].in[0]
                                                        : a;
}

static ferry_expr cofactor(const ferry_expr_graph *graph, ferry_expr a, ferry_expr atom, bool holds)
{
    if (a == atom) {
        return holds ? FERRY_EXPR_TRUE : FERRY_EXPR_FALSE;
    }
    return top_atom(graph, a) == atom ? graph->nodes[a].in[holds ? 1 : 2] : a;
}

static ferry_expr decision(ferry_expr_graph *graph, ferry_expr atom, ferry_expr yes, ferry_expr no)
{
    if (yes == no) {
        return yes;
    }
    return yes == FERRY_EXPR_TRUE && no == FERRY_EXPR_FALSE
               ? atom
               : ferry_expr_intern(graph,
                                   (ferry_expr_node){FERRY_EXPR_SELECT, 1, .in = {atom, yes, no}});
}

static ferry_expr newer(ferry_expr a, ferry_expr b)
{
    return a > b ? a : b;
}

static ferry_expr if_then_else(ferry_expr_graph *graph, ferry_expr a, ferry_expr b, ferry_expr c)
{
    b = b == a ? FERRY_EXPR_TRUE : b;
    c = c == a ? FERRY_EXPR_FALSE : c;
    if (a <= FERRY_EXPR_TRUE || b == c) {
        return a == FERRY_EXPR_TRUE ? b : c;
    }
    if (b == FERRY_EXPR_TRUE && c == FERRY_EXPR_FALSE) {
        return a;
    }
    memo *kept = memo_for(graph, a, b, c);
    if (remembers(kept, a, b, c)) {
        return kept->result;
    }
    if (!descend(graph)) {
        return FERRY_EXPR_FALSE;
    }
    ferry_expr atom = newer(top_atom(graph, a), newer(top_atom(graph, b), top_atom(graph, c)));
    ferry_expr sides[2];
    for (int holds = 0; holds < 2; holds++) {
        sides[holds] =
            if_then_else(graph, cofactor(graph, a, atom, holds), cofactor(graph, b, atom, holds),
                         cofactor(graph, c, atom, holds));
    }
    graph->depth--;
    ferry_expr result = decision(graph, atom, sides[true], sides[false]);
    return remember(graph, kept, (memo){{a, b, c}, result});
}

ferry_expr ferry_expr_not(ferry_expr_graph *graph, ferry_expr a)
{
    return if_then_else(graph, a, FERRY_EXPR_FALSE, FERRY_EXPR_TRUE);
}

ferry_expr ferry_expr_and(ferry_expr_graph *graph, ferry_expr a, ferry_expr b)
{
    return if_then_else(graph, a, b, FERRY_EXPR_FALSE);
}

ferry_expr ferry_expr_or(ferry_expr_graph *graph, ferry_expr a, ferry_expr b)
{
    return if_then_else(graph, a, FERRY_EXPR_TRUE, b);
}

/* Coudert and Madre's restrict. */
static ferry_expr restrict_condition(ferry_expr_graph *graph, ferry_expr a, ferry_expr care)
{
    if (care <= FERRY_EXPR_TRUE || a <= FERRY_EXPR_TRUE) {
        return a;
    }
    if (a == care) {
        return FERRY_EXPR_TRUE;
    }
    memo *kept = memo_for(graph, a, care, RESTRICTS);
    if (remembers(kept, a, care, RESTRICTS)) {
        return kept->result;
    }
    if (!descend(graph)) {
        return FERRY_EXPR_FALSE;
    }
    ferry_expr atom = newer(top_atom(graph, a), top_atom(graph, care));
    ferry_expr yes = cofactor(graph, a, atom, true), no = cofactor(graph, a, atom, false);
    ferry_expr care_yes = cofactor(graph, care, atom, true);
    ferry_expr care_no = cofactor(graph, care, atom, false);
    ferry_expr result;
    if (care_no == FERRY_EXPR_FALSE) {
        result = restrict_condition(graph, yes, care_yes);
    } else if (care_yes == FERRY_EXPR_FALSE) {
        result = restrict_condition(graph, no, care_no);
    } else if (yes == no) {
        result = restrict_condition(graph, a, ferry_expr_or(graph, care_yes, care_no));
    } else {
        yes = restrict_condition(graph, yes, care_yes);
        result = decision(graph, atom, yes, restrict_condition(graph, no, care_no));
    }
    graph->depth--;
    return remember(graph, kept, (memo){{a, care, RESTRICTS}, result});
}

ferry_expr ferry_expr_restrict(ferry_expr_graph *graph, ferry_expr expr, ferry_expr care)
{
    if (ferry_expr_bits(graph, expr) == 1) {
        return restrict_condition(graph, expr, care);
    }
    while (care != FERRY_EXPR_TRUE && ferry_expr_is(graph, expr, FERRY_EXPR_SELECT)) {
        ferry_expr_node node = ferry_expr_at(graph, expr);
        ferry_expr both = ferry_expr_and(graph, node.in[0], care);
        if (both != care && both != FERRY_EXPR_FALSE) {
            break;
        }
        expr = node.in[both == care ? 1 : 2];
    }
    return expr;
}

/* Of a condition and its opposite, exactly one holds where no atom does. */
static bool holds_by_default(const ferry_expr_graph *graph, ferry_expr condition)
{
    while (ferry_expr_is(graph, condition, FERRY_EXPR_SELECT)) {
        condition = graph->nodes[condition].in[2];
    }
    return condition == FERRY_EXPR_TRUE;
}

static ferry_expr arm_of(const ferry_expr_graph *graph, ferry_expr value, ferry_expr condition,
                         size_t arm)
{
    ferry_expr_node node = ferry_expr_at(graph, value);
    return node.kind == FERRY_EXPR_SELECT && node.in[0] == condition ? node.in[arm] : value;
}

ferry_expr ferry_expr_select(ferry_expr_graph *graph, ferry_expr condition, ferry_expr yes,
                             ferry_expr no)
{
    unsigned bits = ferry_expr_bits(graph, yes);
    if (bits == 1) {
        return if_then_else(graph, condition, yes, no);
    }
    if (holds_by_default(graph, condition)) {
        ferry_expr other = yes;
        yes = no;
        no = other;
        condition = ferry_expr_not(graph, condition);
    }
    yes = arm_of(graph, yes, condition, 1);
    no = arm_of(graph, no, condition, 2);
    if (condition == FERRY_EXPR_FALSE || yes == no) {
        return no;
    }
    unsigned left = graph->nodes[yes].choices, right = graph->nodes[no].choices;
    unsigned choices = left && right && left + right <= FERRY_EXPR_MOST_CHOICES ? left + right : 0;
    return ferry_expr_intern(
        graph, (ferry_expr_node){FERRY_EXPR_SELECT, bits, choices, .in = {condition, yes, no}});
}
