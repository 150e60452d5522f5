/* Sizes in bytes as counts of elements.
 *
 *   n * sizeof(float)       is a multiple of 4, and a quarter of it is n */
#include "port/analysis/effects.h"
#include "port/lower/lower.h"
#include "port/rewrite/nodes.h"

typedef struct {
    const ferry_cxx_decl *variable;
    ferry_cxx_node *found;
} search;

static bool find_initialiser(ferry_cxx_node *node, void *context)
{
    search *self = context;
    if (node->kind == FERRY_CXX_DECLARE && node->decl == self->variable && node->count) {
        self->found = node->children[0];
    }
    return !self->found;
}

ferry_cxx_node *ferry_port_initialiser_of(const ferry_cxx_node *body, const ferry_cxx_node *node)
{
    node = ferry_cxx_skip_loads(node);
    search self = {.variable = node->decl};
    if (body && node->kind == FERRY_CXX_NAME && ferry_port_is_local(node->decl) &&
        !ferry_port_changes(body, node->decl)) {
        ferry_cxx_walk((ferry_cxx_node *)body, find_initialiser, &self);
    }
    return self.found;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* A cast that may drop bits can leave a remainder. */
static bool is_whole_cast(const ferry_cxx_node *node)
{
    return ferry_port_is_cast(node, FERRY_CXX_CAST_INTEGER) && node->type->size >= sizeof(int32_t);
}

uint64_t ferry_port_divisor(const ferry_cxx_node *body, const ferry_cxx_node *integer)
{
    if (integer->value.kind == FERRY_CXX_VALUE_INTEGER) {
        int64_t value = integer->value.integer;
        return value < 0 ? -(uint64_t)value : (uint64_t)value;
    }
    ferry_cxx_node *const *parts = integer->children;
    if (is_whole_cast(integer)) {
        return ferry_port_divisor(body, parts[0]);
    }
    bool is_binary = integer->kind == FERRY_CXX_BINARY;
    if (is_binary && integer->op == FERRY_CXX_OP_MUL) {
        uint64_t product;
        return __builtin_mul_overflow(ferry_port_divisor(body, parts[0]),
                                      ferry_port_divisor(body, parts[1]), &product)
                   ? 1
                   : product;
    }
    if (integer->kind == FERRY_CXX_CONDITIONAL || (is_binary && integer->op <= FERRY_CXX_OP_SUB)) {
        return common_divisor(ferry_port_divisor(body, parts[integer->count - 2]),
                              ferry_port_divisor(body, parts[integer->count - 1]));
    }
    /* An initialiser can name its own variable. */
    const ferry_cxx_node *first = ferry_port_initialiser_of(body, integer);
    return first && !ferry_port_count(first, FERRY_CXX_NAME, ferry_cxx_skip_loads(integer)->decl)
               ? ferry_port_divisor(body, first)
               : 1;
}

ferry_cxx_node *ferry_port_divide(ferry_cxx_tree *tree, ferry_cxx_node *integer, uint64_t by)
{
    if (by == 1) {
        return integer;
    }
    if (integer->value.kind == FERRY_CXX_VALUE_INTEGER) {
        return literal(tree, integer->type, integer->value.integer / (int64_t)by);
    }
    bool is_product = integer->kind == FERRY_CXX_BINARY && integer->op == FERRY_CXX_OP_MUL;
    for (size_t i = 0; is_product && i < 2; i++) {
        ferry_cxx_node *factor = integer->children[i], *other = integer->children[!i];
        if (factor->value.kind && (uint64_t)factor->value.integer == by) {
            return other;
        }
        if (ferry_port_divisor(NULL, factor) % by == 0) {
            return operation(tree, integer->type, ferry_port_divide(tree, factor, by),
                             FERRY_CXX_OP_MUL, other);
        }
    }
    if (is_whole_cast(integer) && integer->children[0]->type->is_signed) {
        return cast(tree, FERRY_CXX_CAST_INTEGER, integer->type,
                    ferry_port_divide(tree, integer->children[0], by));
    }
    return operation(tree, integer->type, integer, FERRY_CXX_OP_DIV,
                     literal(tree, integer->type, (int64_t)by));
}
