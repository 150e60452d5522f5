#include "prove/solve/blast.h"

#include <math.h>
#include <string.h>

enum {
    MOST_DEPTH = 24,
    MOST_STEPS = 1 << 15 /* of work on one word; if it needs more, it stays whole */
};

typedef struct {
    ferry_expr less, equal;
} relation;

static bool is_named(const ferry_expr_graph *graph, ferry_expr expr, const char *name)
{
    const ferry_expr_rule *rule = ferry_expr_rule_of(graph, expr);
    return rule && strcmp(rule->name, name) == 0;
}

static bool is_bitwise(const ferry_expr_graph *graph, ferry_expr expr)
{
    return is_named(graph, expr, "ferry_and") || is_named(graph, expr, "ferry_or") ||
           is_named(graph, expr, "ferry_xor");
}

/* Arithmetic on two unknown words makes diagrams that are too large. */
static bool can_blast(const ferry_expr_graph *graph, ferry_expr expr)
{
    ferry_expr_node node = ferry_expr_at(graph, expr);
    if (ferry_expr_is_leaf(node)) {
        return node.kind == FERRY_EXPR_CONSTANT;
    }
    bool with_constant = ferry_expr_is(graph, node.in[1], FERRY_EXPR_CONSTANT);
    if (node.kind == FERRY_EXPR_COMPARE) {
        return with_constant || node.detail & FERRY_EXPR_AS_FLOAT;
    }
    return node.kind != FERRY_EXPR_APPLY || is_bitwise(graph, expr) ||
           (with_constant && is_named(graph, expr, "ferry_add")) ||
           (is_named(graph, expr, "multiply") &&
            ferry_expr_equals(graph, node.in[1], ferry_expr_mask(node.bits)));
}

static ferry_expr exclusive(ferry_expr_graph *graph, ferry_expr a, ferry_expr b)
{
    return ferry_expr_select(graph, a, ferry_expr_not(graph, b), b);
}

/* Of the low `count` bits of a word, as an unsigned number, to those of a constant. */
static relation relate(ferry_expr_graph *graph, const ferry_expr *word, uint64_t constant,
                       unsigned count)
{
    relation so_far = {FERRY_EXPR_FALSE, FERRY_EXPR_TRUE};
    for (unsigned i = 0; i < count; i++) {
        bool set = constant >> i & 1;
        so_far.less = set ? ferry_expr_select(graph, word[i], so_far.less, FERRY_EXPR_TRUE)
                          : ferry_expr_select(graph, word[i], FERRY_EXPR_FALSE, so_far.less);
        so_far.equal = set ? ferry_expr_select(graph, word[i], so_far.equal, FERRY_EXPR_FALSE)
                           : ferry_expr_select(graph, word[i], FERRY_EXPR_FALSE, so_far.equal);
    }
    return so_far;
}

static ferry_expr is_number(ferry_prove_blaster *self, ferry_expr a)
{
    unsigned bits = ferry_expr_bits(self->graph, a);
    return relate(self->graph, ferry_prove_blast(self, a),
                  ferry_expr_float_bits(INFINITY, bits) + 1, bits - 1)
        .less;
}

/* It holds where `a` is a number. */
static relation relate_float(ferry_prove_blaster *self, ferry_expr a, uint64_t constant)
{
    ferry_expr_graph *graph = self->graph;
    unsigned top = ferry_expr_bits(graph, a) - 1;
    const ferry_expr *word = ferry_prove_blast(self, a);
    relation size = relate(graph, word, constant, top);
    ferry_expr larger = ferry_expr_not(graph, ferry_expr_or(graph, size.less, size.equal));
    ferry_expr negative = word[top], positive = ferry_expr_not(graph, negative);
    if (!(constant & ferry_expr_mask(top))) {
        return (relation){ferry_expr_and(graph, negative, larger), size.equal};
    }
    if (constant >> top) {
        return (relation){ferry_expr_and(graph, negative, larger),
                          ferry_expr_and(graph, negative, size.equal)};
    }
    return (relation){ferry_expr_or(graph, negative, size.less),
                      ferry_expr_and(graph, positive, size.equal)};
}

static relation relate_integer(ferry_prove_blaster *self, ferry_expr a, uint64_t constant,
                               bool is_signed)
{
    unsigned bits = ferry_expr_bits(self->graph, a);
    ferry_expr word[64];
    memcpy(word, ferry_prove_blast(self, a), bits * sizeof *word);
    if (is_signed) {
        word[bits - 1] = ferry_expr_not(self->graph, word[bits - 1]);
        constant ^= ferry_expr_mask(bits - 1) + 1;
    }
    return relate(self->graph, word, constant, bits);
}

/* No comparison in the graph accepts the outcome of NaN. */
static ferry_expr comparison(ferry_prove_blaster *self, ferry_expr_node node)
{
    ferry_expr_graph *graph = self->graph;
    ferry_expr a = node.in[0], b = node.in[1], ordered = FERRY_EXPR_TRUE;
    uint64_t constant = ferry_expr_value(graph, b);
    relation found;
    if (!(node.detail & FERRY_EXPR_AS_FLOAT)) {
        found = relate_integer(self, a, constant, node.detail & FERRY_EXPR_AS_SIGNED);
    } else {
        ordered = is_number(self, a);
        ordered = ferry_expr_and(graph, ordered, is_number(self, b));
        if (ferry_expr_is(graph, b, FERRY_EXPR_CONSTANT)) {
            found = relate_float(self, a, constant);
        } else {
            found.less = ferry_expr_compare(graph, FERRY_EXPR_AS_FLOAT, FERRY_EXPR_LESS, a, b);
            found.equal = ferry_expr_compare(graph, FERRY_EXPR_AS_FLOAT, FERRY_EXPR_EQUAL, a, b);
        }
    }
    ferry_expr accepts[3];
    for (unsigned i = 0; i < 3; i++) {
        accepts[i] = node.detail >> i & 1 ? FERRY_EXPR_TRUE : FERRY_EXPR_FALSE;
    }
    ferry_expr not_less = ferry_expr_select(graph, found.equal, accepts[1], accepts[2]);
    return ferry_expr_and(graph, ordered,
                          ferry_expr_select(graph, found.less, accepts[0], not_less));
}

/* An APPLY. A product is with -1, and so is the complement plus one. */
static void operate(ferry_prove_blaster *self, ferry_expr expr, ferry_expr *out)
{
    ferry_expr_graph *graph = self->graph;
    ferry_expr_node node = ferry_expr_at(graph, expr);
    const ferry_expr *a = ferry_prove_blast(self, node.in[0]);
    const ferry_expr *b = ferry_prove_blast(self, node.in[1]);
    bool bitwise = is_bitwise(graph, expr), negates = is_named(graph, expr, "multiply");
    ferry_expr carry = negates ? FERRY_EXPR_TRUE : FERRY_EXPR_FALSE;
    for (unsigned i = 0; i < node.bits; i++) {
        if (bitwise) {
            out[i] = ferry_expr_apply(graph, (ferry_expr_use){node.detail, 1, {a[i], b[i]}});
            continue;
        }
        ferry_expr left = negates ? ferry_expr_not(graph, a[i]) : a[i];
        ferry_expr right = negates ? FERRY_EXPR_FALSE : b[i];
        ferry_expr odd = exclusive(graph, left, right);
        out[i] = exclusive(graph, odd, carry);
        carry = ferry_expr_select(graph, odd, carry, right);
    }
}

/* Its operands have been blasted. */
static void take_apart(ferry_prove_blaster *self, ferry_expr expr, ferry_expr *out)
{
    ferry_expr_graph *graph = self->graph;
    ferry_expr_node node = ferry_expr_at(graph, expr);
    if (node.kind == FERRY_EXPR_APPLY) {
        operate(self, expr, out);
        return;
    }
    if (node.kind == FERRY_EXPR_COMPARE) {
        out[0] = comparison(self, node);
        return;
    }
    const ferry_expr *in[3] = {0};
    for (size_t i = 0; i < 3 && node.in[i]; i++) {
        in[i] = ferry_prove_blast(self, node.in[i]);
    }
    unsigned seam = ferry_expr_bits(graph, node.in[0]);
    for (unsigned i = 0; i < node.bits; i++) {
        bool top = i + 1U == node.bits;
        switch (node.kind) {
        case FERRY_EXPR_SELECT:
            out[i] = ferry_expr_select(graph, in[0][0], in[1][i], in[2][i]);
            break;
        case FERRY_EXPR_SLICE:
            out[i] = in[0][node.detail + i];
            break;
        case FERRY_EXPR_JOIN:
            out[i] = i < seam ? in[0][i] : in[1][i - seam];
            break;
        case FERRY_EXPR_NEGATE:
            out[i] = top ? ferry_expr_not(graph, in[0][i]) : in[0][i];
            break;
        default:
            out[i] = top ? FERRY_EXPR_FALSE : in[0][i];
        }
    }
}

const ferry_expr *ferry_prove_blast(ferry_prove_blaster *self, ferry_expr expr)
{
    ferry_expr_graph *graph = self->graph;
    ferry_expr_node node = ferry_expr_at(graph, expr);
    ferry_expr *word =
        ferry_hashmap_enter(&self->words, &expr, sizeof expr, node.bits * sizeof *word);
    if (word[node.bits - 1]) {
        return word;
    }
    bool apart = false;
    ferry_expr_spend(graph, 2 * node.bits * sizeof *word);
    if (!ferry_expr_is_leaf(node) && self->depth < MOST_DEPTH && can_blast(graph, expr)) {
        self->depth++;
        for (size_t i = 0; i < FERRY_EXPR_OPERANDS && node.in[i]; i++) {
            ferry_prove_blast(self, node.in[i]);
        }
        ferry_expr_attempt_begin(graph, MOST_STEPS);
        take_apart(self, expr, word);
        apart = ferry_expr_attempt_end(graph);
        self->depth--;
    }
    for (unsigned i = 0; !apart && i < node.bits; i++) {
        word[i] = ferry_expr_slice(graph, expr, i, 1);
    }
    return word;
}

ferry_expr ferry_prove_blast_assume(ferry_prove_blaster *self, ferry_expr known, ferry_expr atom,
                                    bool holds)
{
    ferry_expr_graph *graph = self->graph;
    ferry_expr bit = *ferry_prove_blast(self, atom);
    ferry_expr_attempt_begin(graph, MOST_STEPS);
    ferry_expr both = ferry_expr_and(graph, known, holds ? bit : ferry_expr_not(graph, bit));
    return ferry_expr_attempt_end(graph) ? both : known;
}

void ferry_prove_blast_where(ferry_prove_blaster *self, ferry_expr expr, ferry_expr known,
                             ferry_expr *bits)
{
    ferry_expr_graph *graph = self->graph;
    const ferry_expr *word = ferry_prove_blast(self, expr);
    unsigned count = ferry_expr_bits(graph, expr);
    ferry_expr_attempt_begin(graph, MOST_STEPS);
    for (unsigned i = 0; i < count; i++) {
        bits[i] = ferry_expr_restrict(graph, word[i], known);
    }
    if (!ferry_expr_attempt_end(graph)) {
        memcpy(bits, word, count * sizeof *bits);
    }
}
