/* Local rewrites that a reviewer, or Clippy, would ask for. None touches a formula of floats.
 *
 *   x = x + 1 * y;                   x += y;
 *   if a { if b { f(); } }           if a && b { f(); }
 *   if c { return 1; } return 2;     if c { return 1; } 2 */
#include "port/rust/passes.h"

#include <string.h>

#define SHORT_ELEMENT 16
#define MANY_REPEATS 4

void ferry_rs_replace(ferry_rs *node, const ferry_rs *with)
{
    ferry_rs old = *node;
    *node = *with;
    node->comment = ferry_rs_join(old.comment, node->comment);
    node->trailing = ferry_rs_join(old.trailing, node->trailing);
    node->spaced |= old.spaced;
}

void ferry_rs_drop_statement(ferry_rs *block, size_t index)
{
    ferry_rs *old = block->parts[index];
    ferry_rs_remove(block, index);
    const char *comment = ferry_rs_join(old->comment, old->trailing);
    if (index < block->count) {
        block->parts[index]->comment = ferry_rs_join(comment, block->parts[index]->comment);
        block->parts[index]->spaced |= old->spaced;
    } else if (comment) {
        ferry_rs_add(block, ferry_rs_node(FERRY_RS_VERBATIM, NULL));
        block->parts[index]->comment = comment;
    }
}

static bool is_comment(const ferry_rs *node)
{
    return node->kind == FERRY_RS_VERBATIM && !node->text;
}

/* The number of statements, but for comments at the end. */
static size_t length_of(const ferry_rs *block)
{
    size_t count = block->count;
    while (count && is_comment(block->parts[count - 1])) {
        count--;
    }
    return count;
}

static bool breaks_out(const ferry_rs *node, const char *label, bool is_innermost)
{
    if (ferry_rs_is(node, FERRY_RS_JUMP, "break")) {
        return node->label ? ferry_same_text(node->label, label) : is_innermost;
    }
    is_innermost &= node->kind < FERRY_RS_FOR || node->kind > FERRY_RS_LOOP;
    for (size_t i = 0; i < node->count; i++) {
        if (breaks_out(node->parts[i], label, is_innermost)) {
            return true;
        }
    }
    return false;
}

bool ferry_rs_diverges(const ferry_rs *statement)
{
    size_t diverging = 0;
    switch (statement->kind) {
    case FERRY_RS_JUMP:
        return true;
    case FERRY_RS_CALL:
        return ferry_rs_is_among(statement->text, "panic! unreachable!");
    case FERRY_RS_LOOP:
        return !breaks_out(statement->parts[0], statement->label, true);
    case FERRY_RS_BLOCK:
    case FERRY_RS_ARM:
        for (size_t i = 0; i < statement->count; i++) {
            diverging += ferry_rs_diverges(statement->parts[i]);
        }
        return diverging && !(statement->label && breaks_out(statement, statement->label, false));
    case FERRY_RS_IF:
    case FERRY_RS_MATCH:
        for (size_t i = 1; i < statement->count; i++) {
            diverging += ferry_rs_diverges(statement->parts[i]);
        }
        return diverging + 1 == statement->count &&
               (statement->kind == FERRY_RS_MATCH || statement->count == 3);
    default:
        return false;
    }
}

static bool is_number(const ferry_rs *node, int64_t wanted)
{
    int64_t value;
    return ferry_rs_is_integer(node, &value) && value == wanted;
}

static bool is_truth(const ferry_rs *node, bool wanted)
{
    return ferry_rs_is(node, FERRY_RS_LITERAL, wanted ? "true" : "false");
}

static void simplify_binary(ferry_rs *node)
{
    ferry_rs *left = node->parts[0], *right = node->parts[1];
    const char *symbol = node->text;
    if (node->type && !ferry_rs_is_integer_type(node->type) && strcmp(node->type, "bool") != 0) {
        return;
    }
    bool conjunction = strcmp(symbol, "&&") == 0;
    bool logical = conjunction || strcmp(symbol, "||") == 0;
    bool erases = ferry_rs_is_among(symbol, "* &") && ferry_rs_is_pure(node);
    bool is_left = (is_number(right, 0) && ferry_rs_is_among(symbol, "+ - | ^ << >>")) ||
                   (is_number(right, 1) && ferry_rs_is_among(symbol, "* /")) ||
                   (is_number(left, 0) && erases) ||
                   (logical && (is_truth(right, conjunction) || is_truth(left, !conjunction)));
    bool is_right = (is_number(left, 0) && ferry_rs_is_among(symbol, "+ | ^")) ||
                    (is_number(left, 1) && strcmp(symbol, "*") == 0) ||
                    (is_number(right, 0) && erases) || (logical && is_truth(left, conjunction));
    if (is_left || is_right) {
        ferry_rs_replace(node, is_left ? left : right);
    } else if (ferry_rs_is_among(symbol, "== !=") &&
               (is_truth(right, true) || is_truth(right, false))) {
        bool keeps = is_truth(right, symbol[0] == '=');
        ferry_rs_replace(node, keeps ? left : ferry_rs_unary("!", left));
    }
}

static void simplify_assignment(ferry_rs *node)
{
    ferry_rs *place = node->parts[0], *value = node->parts[1];
    if (strcmp(node->text, "=") == 0 && ferry_rs_same(place, value) && ferry_rs_root(place) &&
        ferry_rs_is_pure(place)) {
        ferry_rs_replace(node, ferry_rs_block());
        return;
    }
    if (strcmp(node->text, "=") != 0 || value->kind != FERRY_RS_BINARY ||
        !ferry_rs_is_among(value->text, "+ - * / % & | ^ << >>") || !ferry_rs_is_pure(place) ||
        !ferry_rs_is_pure(value) || !value->type ||
        !(ferry_rs_is_integer_type(value->type) || ferry_rs_is_float_type(value->type) ||
          ferry_rs_is_among(value->type, "Half Half2 BFloat16 BFloat162 Complex32 Complex64"))) {
        return;
    }
    bool commutes =
        ferry_rs_is_integer_type(value->type) && ferry_rs_is_among(value->text, "+ * & | ^");
    for (size_t side = 0; side < (commutes ? 2U : 1U); side++) {
        if (ferry_rs_same(place, value->parts[side])) {
            node->text = ferry_rs_text("%s=", value->text);
            node->parts[1] = value->parts[1 - side];
            return;
        }
    }
}

/* `a[i].set(a[i].get() + x)` is `a[i].update(|old| old + x)`, unless the element is short. */
static void simplify_set(ferry_rs *node)
{
    ferry_rs *first = node->parts[1];
    while (first->kind == FERRY_RS_BINARY) {
        first = first->parts[0];
    }
    if (first != node->parts[1] && ferry_rs_is(first, FERRY_RS_METHOD, "get") &&
        ferry_rs_same(first->parts[0], node->parts[0]) && ferry_rs_is_pure(node->parts[1]) &&
        !ferry_rs_mentions(node, "old") && strlen(ferry_rs_print(node->parts[0])) > SHORT_ELEMENT) {
        *first = *ferry_rs_typed(ferry_rs_name("old"), first->type);
        node->text = "update";
        node->parts[1] = ferry_rs_node(FERRY_RS_CLOSURE, "old", node->parts[1]);
    }
}

static const ferry_rs *only_value(const ferry_rs *block)
{
    return block->yields && block->count == 1 && !block->label ? block->parts[0] : NULL;
}

/* `if a < b { a } else { b }` is `a.min(b)`, for integers. */
static void simplify_extreme(ferry_rs *node, const ferry_rs *then, const ferry_rs *otherwise)
{
    const ferry_rs *test = node->parts[0];
    if (node->is_constant || test->kind != FERRY_RS_BINARY ||
        !ferry_rs_is_among(test->text, "< <= > >=") ||
        !ferry_rs_is_integer_type(test->parts[0]->type) || !ferry_rs_is_pure(test) ||
        !ferry_same_text(test->parts[0]->type, node->type) || then->comment || otherwise->comment) {
        return;
    }
    for (size_t taken = 0; taken < 2; taken++) {
        if (ferry_rs_same(then, test->parts[taken]) &&
            ferry_rs_same(otherwise, test->parts[!taken])) {
            const char *method = (test->text[0] == '<') == (taken == 0) ? "min" : "max";
            ferry_rs_replace(node,
                             ferry_rs_typed(ferry_rs_method(test->parts[0], method, test->parts[1]),
                                            node->type));
            return;
        }
    }
}

/* GNU's macros for those copy their operands: `{ let x = a; let y = b; x.min(y) }`. */
static void simplify_extreme_block(ferry_rs *block)
{
    ferry_rs *last = block->yields && block->count == 3 ? block->parts[2] : NULL;
    bool is = last && last->kind == FERRY_RS_METHOD && ferry_rs_is_among(last->text, "min max") &&
              !last->callee && ferry_rs_is_integer_type(last->type) && !block->label;
    for (size_t i = 0; is && i < 2; i++) {
        const ferry_rs *let = block->parts[i];
        is = let->kind == FERRY_RS_LET && let->count && !let->comment && !let->trailing &&
             ferry_rs_is(last->parts[i], FERRY_RS_NAME, let->text) && ferry_rs_is_pure(let) &&
             !ferry_rs_mentions(let, block->parts[0]->text);
    }
    if (is) {
        last->parts[0] = block->parts[0]->parts[0];
        last->parts[1] = block->parts[1]->parts[0];
        block->parts[0] = last;
        block->count = 1;
    }
}

static void simplify_if(ferry_rs *node)
{
    if (node->count == 3 && !node->parts[2]->count && node->parts[2]->kind == FERRY_RS_BLOCK) {
        node->count = 2;
    }
    if (node->text) {
        return;
    }
    ferry_rs *condition = node->parts[0], *then = node->parts[1];
    ferry_rs *otherwise = node->count == 3 ? node->parts[2] : NULL;
    ferry_rs *inner = then->count == 1 ? then->parts[0] : NULL;
    if (is_truth(condition, true) || is_truth(condition, false)) {
        ferry_rs *taken = is_truth(condition, true) ? then
                          : otherwise               ? otherwise
                                                    : ferry_rs_block();
        ferry_rs_replace(node, only_value(taken) ? only_value(taken) : taken);
    } else if (otherwise && !then->count) {
        node->parts[0] = ferry_rs_unary("!", condition);
        ferry_rs_remove(node, 1);
        simplify_if(node);
    } else if (!otherwise && !then->count && ferry_rs_is_pure(condition)) {
        ferry_rs_replace(node, then);
    } else if (otherwise && only_value(then) && only_value(otherwise)) {
        for (int truth = 0; truth < 2; truth++) {
            if (is_truth(only_value(then), truth) && is_truth(only_value(otherwise), !truth)) {
                ferry_rs_replace(node, truth ? condition : ferry_rs_unary("!", condition));
                return;
            }
        }
        simplify_extreme(node, only_value(then), only_value(otherwise));
    } else if (!otherwise && inner && ferry_rs_is(inner, FERRY_RS_IF, NULL) && inner->count == 2 &&
               !inner->comment && !inner->trailing && !then->label) {
        node->parts[0] = ferry_rs_binary(condition, "&&", inner->parts[0]);
        node->parts[1] = inner->parts[1];
    }
}

static bool declares(const ferry_rs *block)
{
    for (size_t i = 0; i < block->count; i++) {
        const ferry_rs *part = block->parts[i];
        if (part->kind == FERRY_RS_LET || (part->kind == FERRY_RS_VERBATIM && part->text)) {
            return true;
        }
    }
    return false;
}

/* Opens inner blocks that are no scopes, and drops what cannot be reached. */
static void simplify_block(ferry_rs *block)
{
    for (size_t i = 0; i < block->count; i++) {
        ferry_rs *part = block->parts[i];
        bool is_last = i + 1 == block->count;
        if (is_comment(part) && (!is_last || !(part->comment || part->trailing))) {
            ferry_rs_drop_statement(block, i--);
            continue;
        }
        if (part->kind == FERRY_RS_BLOCK && !part->label && !part->unsafe_reason &&
            (part->yields ? is_last && block->yields : !(is_last && block->yields)) &&
            (is_last || !declares(part))) {
            for (size_t k = 0; k < part->count; k++) {
                ferry_rs_insert(block, i + 1 + k, part->parts[k]);
            }
            ferry_rs_drop_statement(block, i--);
        } else if (i + 1 < length_of(block) && ferry_rs_diverges(part)) {
            block->count = i + 1;
            block->yields = false;
        }
    }
}

/* A macro such as REPEAT_64(x = x * a + b) gives a run of equal assignments. */
static void roll_up(ferry_rs *block)
{
    for (size_t i = 0; i < block->count; i++) {
        ferry_rs *first = block->parts[i];
        size_t run = 1;
        while (first->kind == FERRY_RS_ASSIGN && i + run < block->count &&
               !block->parts[i + run]->comment && !block->parts[i + run]->trailing &&
               ferry_rs_same(first, block->parts[i + run])) {
            run++;
        }
        if (run >= MANY_REPEATS) {
            ferry_rs *body =
                ferry_rs_node(FERRY_RS_BLOCK, NULL, ferry_rs_call("unroll!"), block->parts[i + 1]);
            ferry_rs *range = ferry_rs_binary(ferry_rs_integer(0, "i32"), "..",
                                              ferry_rs_integer((int64_t)run, "i32"));
            ferry_rs_replace(first, ferry_rs_node(FERRY_RS_FOR, "_", range, body));
            memmove(block->parts + i + 1, block->parts + i + run,
                    (block->count - i - run) * sizeof *block->parts);
            block->count -= run - 1;
        }
    }
}

/* Removes a jump to where control would go anyway. */
static void drop_last_jump(ferry_rs *block, const char *keyword, const char *label)
{
    size_t length = length_of(block);
    ferry_rs *last = length && !block->yields ? block->parts[length - 1] : NULL;
    if (!last) {
        return;
    }
    if (ferry_rs_is(last, FERRY_RS_JUMP, keyword) && !last->count &&
        ferry_same_text(last->label, label)) {
        ferry_rs_drop_statement(block, length - 1);
    } else if (last->kind == FERRY_RS_BLOCK) {
        drop_last_jump(last, keyword, label);
    } else if (last->kind == FERRY_RS_IF || last->kind == FERRY_RS_MATCH) {
        for (size_t i = 1; i < last->count; i++) {
            drop_last_jump(last->parts[i], keyword, label);
        }
    } else if (last->kind == FERRY_RS_ARM) {
        drop_last_jump(last->parts[0], keyword, label);
    }
}

void ferry_rs_simplify(ferry_rs *node)
{
    if (node->kind == FERRY_RS_BLOCK && node->label) {
        drop_last_jump(node, "break", node->label);
        node->label = breaks_out(node, node->label, false) ? node->label : NULL;
    } else if (node->kind >= FERRY_RS_FOR && node->kind <= FERRY_RS_LOOP) {
        drop_last_jump(node->parts[node->count - 1], "continue", NULL);
    }
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *part = node->parts[i];
        ferry_rs_simplify(part);
        bool is_operand = node->kind < FERRY_RS_CLOSURE || node->kind == FERRY_RS_LET;
        if (is_operand && part->kind == FERRY_RS_BLOCK && only_value(part) &&
            !part->unsafe_reason && !part->parts[0]->comment && !part->parts[0]->trailing) {
            ferry_rs_replace(part, part->parts[0]);
        }
    }
    if (node->unsafe_reason && node->kind != FERRY_RS_FUNCTION) {
        return;
    }
    /* A reference to an integer has a `min` and a `max` of its own. */
    bool follows = node->kind == FERRY_RS_FIELD || node->kind == FERRY_RS_INDEX ||
                   (node->kind == FERRY_RS_METHOD && !(ferry_rs_is_among(node->text, "min max") &&
                                                       !ferry_rs_is_float_type(node->type)));
    if (node->kind == FERRY_RS_BINARY) {
        simplify_binary(node);
    } else if (node->kind == FERRY_RS_ASSIGN) {
        simplify_assignment(node);
    } else if (ferry_rs_is(node, FERRY_RS_METHOD, "set") && node->count == 2 &&
               !node->has_effects && !node->is_pure && node->parts[0]->kind == FERRY_RS_INDEX) {
        simplify_set(node);
    } else if (node->kind == FERRY_RS_IF) {
        simplify_if(node);
    } else if (node->kind == FERRY_RS_CAST) {
        ferry_rs_fold_index(node);
    } else if (node->kind == FERRY_RS_BLOCK) {
        simplify_block(node);
        simplify_extreme_block(node);
        roll_up(node);
    } else if (follows && ferry_rs_is(node->parts[0], FERRY_RS_UNARY, "*") &&
               node->parts[0]->is_pure) {
        node->parts[0] = node->parts[0]->parts[0];
    }
}

/* Whether each way through the statement ends in a `return` of a value, or does not end. */
static bool returns_value(const ferry_rs *statement)
{
    bool branches = statement->kind == FERRY_RS_IF || statement->kind == FERRY_RS_MATCH;
    return ferry_rs_is(statement, FERRY_RS_JUMP, "return")
               ? statement->count > 0
               : branches && ferry_rs_diverges(statement);
}

static void make_tail(ferry_rs *block)
{
    if (block->kind != FERRY_RS_BLOCK) {
        for (size_t i = block->kind != FERRY_RS_ARM; i < block->count; i++) {
            make_tail(block->parts[i]);
        }
        return;
    }
    size_t length = length_of(block);
    if (!length || block->yields || !returns_value(block->parts[length - 1])) {
        return;
    }
    ferry_rs *last = block->parts[length - 1];
    for (; block->count > length; block->count--) {
        last->trailing = ferry_rs_join(last->trailing, block->parts[block->count - 1]->comment);
    }
    block->yields = true;
    if (last->kind == FERRY_RS_JUMP) {
        ferry_rs_replace(last, last->parts[0]);
    } else {
        make_tail(last);
    }
}

/* `let x = e; x` is `e`. */
static void inline_last_let(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        inline_last_let(node->parts[i]);
    }
    if (node->kind != FERRY_RS_BLOCK || !node->yields || node->count < 2) {
        return;
    }
    ferry_rs *let = node->parts[node->count - 2], *last = node->parts[node->count - 1];
    if (let->kind == FERRY_RS_LET && let->count && !let->unset &&
        ferry_rs_is(last, FERRY_RS_NAME, let->text)) {
        ferry_rs_replace(last, let->parts[0]);
        ferry_rs_drop_statement(node, node->count - 2);
    }
}

void ferry_rs_make_tails(ferry_rs *function)
{
    ferry_rs *body = function->parts[0];
    if (!function->type) {
        drop_last_jump(body, "return", NULL);
        return;
    }
    /* In C++ it is undefined to run off the end. */
    if (!body->yields && !ferry_rs_diverges(body)) {
        ferry_rs_yield(body, ferry_rs_call("unreachable!"));
    }
    make_tail(body);
    inline_last_let(body);
}

static bool has_own_type(const ferry_rs *node)
{
    if (node->kind == FERRY_RS_BINARY && !ferry_rs_is_comparison(node)) {
        return has_own_type(node->parts[0]) ||
               (!ferry_rs_is_among(node->text, "<< >>") && has_own_type(node->parts[1]));
    }
    return node->kind != FERRY_RS_LITERAL && node->kind != FERRY_RS_UNARY &&
           node->kind <= FERRY_RS_INDEX;
}

ferry_rs *ferry_rs_closure(ferry_rs *function)
{
    ferry_rs_simplify(function);
    ferry_rs_make_tails(function);
    ferry_rs_drop_unused(function);
    ferry_rs_mark_mutable(function);
    ferry_text parameters = {0};
    for (size_t i = 1; i < function->count; i++) {
        ferry_text_printf(&parameters, "%s%s", i > 1 ? ", " : "",
                          ferry_rs_print(function->parts[i]));
    }
    ferry_rs *body = function->parts[0];
    /* The result's type is written only if a literal may be all that gives it. */
    bool is_formula = only_value(body) && !body->parts[0]->comment && !body->parts[0]->trailing &&
                      has_own_type(body->parts[0]);
    return ferry_rs_typed(ferry_rs_node(FERRY_RS_CLOSURE, ferry_rs_keep(&parameters),
                                        is_formula ? body->parts[0] : body),
                          function->type);
}

void ferry_rs_tidy(ferry_rs *function)
{
    ferry_rs_simplify(function);
    ferry_rs_narrow_casts(function);
    ferry_rs_drop_unused(function);
    ferry_rs_sink_declarations(function);
    ferry_rs_make_tails(function);
    ferry_rs_simplify(function);
    ferry_rs_drop_unused(function);
    ferry_rs_mark_mutable(function);
    ferry_rs_name_pairs(function);
    ferry_rs_name_coordinates(function);
    ferry_rs_type_indices(function);
    ferry_rs_type_literals(function);
    ferry_rs_give_elements(function);
    ferry_rs_make_offsets(function);
    ferry_rs_join_coordinates(function);
    ferry_rs_drop_stars(function);
    ferry_rs_wrap_unsafe(function);
}
