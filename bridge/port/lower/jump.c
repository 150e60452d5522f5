/* `switch`, and the statements that jump. */
#include "port/lower/rules.h"

#include <string.h>

static bool is_loop(const ferry_cxx_node *node)
{
    return node->kind >= FERRY_CXX_FOR && node->kind <= FERRY_CXX_DO;
}

static bool is_target_of(const ferry_cxx_node *target, const ferry_cxx_node *jump)
{
    switch (jump->kind) {
    case FERRY_CXX_GOTO:
        return target->kind == FERRY_CXX_LABEL && strcmp(target->text, jump->text) == 0;
    case FERRY_CXX_RETURN:
        return target->kind == FERRY_CXX_CALL;
    default:
        return is_loop(target) ||
               (jump->kind == FERRY_CXX_BREAK && target->kind == FERRY_CXX_SWITCH);
    }
}

static ferry_rs *leave(ferry_port_function *function, const char *keyword,
                       ferry_port_target *target)
{
    bool needs_label = target->is_labelled;
    for (const ferry_port_target *at = function->locals->target; at != target; at = at->outer) {
        needs_label |= at->is_labelled || is_loop(at->source);
    }
    if (needs_label && !target->lowered->label) {
        const char *name = ferry_port_spell(target->hint, FERRY_CASE_SNAKE);
        ferry_port_locals *locals = function->locals;
        size_t number = 1;
        for (size_t i = 0; i < locals->label_count; i++) {
            number += strcmp(locals->labels[i], name) == 0;
        }
        *FERRY_RS_APPEND(locals->labels, locals->label_count) = name;
        target->lowered->label = number > 1 ? ferry_rs_text("%s_%zu", name, number) : name;
    }
    ferry_rs *jump = ferry_rs_node(FERRY_RS_JUMP, keyword);
    jump->label = needs_label ? target->lowered->label : NULL;
    return jump;
}

static void break_unless(ferry_port_function *function, ferry_port_target *loop,
                         ferry_cxx_node *test)
{
    ferry_rs *condition = ferry_rs_unary("!", ferry_port_value(function, test));
    ferry_rs *then = ferry_rs_add(ferry_rs_block(), leave(function, "break", loop));
    ferry_port_emit(function, ferry_rs_if(condition, then, NULL));
}

void ferry_port_break_unless(ferry_port_function *function, ferry_cxx_node *test)
{
    break_unless(function, function->locals->target, test);
}

static void give_back(ferry_port_function *function, ferry_cxx_node *node,
                      ferry_port_target *inlined)
{
    ferry_cxx_node *result = node->count ? node->children[0] : NULL;
    ferry_rs *value = NULL;
    if (result && (result->type->kind == FERRY_CXX_TYPE_VOID || function->locals->drops_result)) {
        ferry_port_statement(function, result);
    } else if (result) {
        value = ferry_port_value(function, result);
    } else if (!inlined && function->source->role == FERRY_CXX_FUNCTION_CONSTRUCTOR) {
        value = ferry_rs_copy(ferry_port_binding_of(function, NULL)->place.load);
    }
    ferry_rs *jump =
        inlined ? leave(function, "break", inlined) : ferry_rs_node(FERRY_RS_JUMP, "return");
    ferry_port_emit(function, value ? ferry_rs_add(jump, value) : jump);
}

void ferry_port_jump(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_port_target *target = function->locals->target;
    while (target && !is_target_of(target->source, node)) {
        target = target->outer;
    }
    if (node->kind == FERRY_CXX_RETURN) {
        give_back(function, node, target);
        return;
    }
    if (!target) {
        ferry_port_refuse(function, node, "a `goto` backwards, or into a block");
        return;
    }
    /* Unless the switch has a label, each `break` is the end of its arm. */
    if (target->source->kind == FERRY_CXX_SWITCH && !target->is_labelled) {
        return;
    }
    bool continues = node->kind == FERRY_CXX_CONTINUE;
    if (continues && target->step) {
        ferry_port_statement(function, target->step);
    }
    if (continues && target->test) {
        break_unless(function, target, target->test);
    }
    ferry_port_emit(function, leave(function, continues ? "continue" : "break", target));
}

static bool is_label(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_CASE || node->kind == FERRY_CXX_DEFAULT;
}

/* Whether control cannot run on from the statement to the next. */
static bool ends_case(const ferry_cxx_node *node)
{
    if (node->kind == FERRY_CXX_BLOCK) {
        return node->count && ends_case(node->children[node->count - 1]);
    }
    return (node->kind >= FERRY_CXX_BREAK && node->kind <= FERRY_CXX_RETURN) ||
           node->kind == FERRY_CXX_GOTO;
}

/* Whether there is a `break` that is not the last thing in its case. */
static bool breaks_early(const ferry_cxx_node *node)
{
    if (node->kind != FERRY_CXX_BLOCK) {
        return node->kind != FERRY_CXX_BREAK && ferry_port_jumps(node, FERRY_CXX_BREAK);
    }
    bool found = false;
    for (size_t i = 0; !found && i < node->count; i++) {
        found = i + 1 < node->count ? ferry_port_jumps(node->children[i], FERRY_CXX_BREAK)
                                    : breaks_early(node->children[i]);
    }
    return found;
}

static const char *pattern_of(ferry_port_function *function, ferry_cxx_node *constant,
                              const char *type)
{
    ferry_rs *value = ferry_port_value(function, constant);
    bool is_item =
        value->kind == FERRY_RS_NAME && ferry_port_item_named(function->unit, NULL, value->text);
    if (!ferry_same_text(value->type, type) || !(is_item || ferry_rs_is_integer(value, NULL))) {
        value = ferry_rs_integer(constant->value.integer, type);
    }
    return ferry_rs_print(value);
}

static bool is_bare_declaration(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_DECLARE && !(node->count && node->children[0]);
}

/* A case that falls through gets a copy of what follows. `*first` moves past its labels. */
static ferry_rs *arm(ferry_port_function *function, ferry_cxx_node *body, size_t *first,
                     const char *type)
{
    ferry_rs *result = ferry_rs_node(FERRY_RS_ARM, NULL);
    bool is_default = false;
    for (; *first < body->count && is_label(body->children[*first]); ++*first) {
        ferry_cxx_node *label = body->children[*first];
        is_default |= label->kind == FERRY_CXX_DEFAULT;
        if (label->kind == FERRY_CXX_CASE) {
            const char *pattern = pattern_of(function, label->children[0], type);
            result->text = result->text ? ferry_rs_text("%s | %s", result->text, pattern) : pattern;
        }
        result->comment = ferry_rs_join(
            result->comment, ferry_rs_join(label->comments.before, label->comments.after));
    }
    result->text = is_default ? "_" : result->text;
    ferry_port_scope scope = ferry_port_open(function);
    for (size_t i = *first; i < body->count; i++) {
        if (!is_label(body->children[i]) && !is_bare_declaration(body->children[i])) {
            ferry_port_statement(function, body->children[i]);
        }
        if (ends_case(body->children[i])) {
            break;
        }
    }
    return ferry_rs_add(result, ferry_port_close(function, scope));
}

void ferry_port_switch(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *body = node->children[1];
    ferry_rs *value = ferry_port_value(function, node->children[0]);
    ferry_port_scope scope = ferry_port_open(function);
    ferry_port_target target = {node, function->block, "switch", .outer = function->locals->target};
    for (size_t i = 0; i < body->count; i++) {
        target.is_labelled |= breaks_early(body->children[i]);
        /* Any later case can use it. */
        if (is_bare_declaration(body->children[i])) {
            ferry_port_statement(function, body->children[i]);
        }
    }
    function->locals->target = &target;
    ferry_rs *match = ferry_rs_node(FERRY_RS_MATCH, NULL, value);
    ferry_rs *fallback = ferry_rs_node(FERRY_RS_ARM, "_", ferry_rs_block());
    for (size_t i = 0; i < body->count; i++) {
        ferry_rs *next = is_label(body->children[i]) ? arm(function, body, &i, value->type) : NULL;
        if (next && strcmp(next->text, "_") == 0) {
            fallback = next;
        } else if (next) {
            ferry_rs_add(match, next);
        }
    }
    function->locals->target = target.outer;
    ferry_port_emit(function, ferry_rs_add(match, fallback));
    ferry_port_emit(function, ferry_port_close(function, scope));
}
