#include "port/items/runner.h"

#include "port/lower/rules.h"
#include "port/rewrite/rewrite.h"
#include "port/rust/passes.h"

#include <string.h>

/* Whether it computes only with the kernel's own numbers, so that it can move. */
static bool is_arithmetic(const ferry_cxx_node *node)
{
    const ferry_cxx_type *type = node->type;
    bool is_plain =
        !type || (type->kind >= FERRY_CXX_TYPE_BOOL && type->kind <= FERRY_CXX_TYPE_FLOAT);
    is_plain |= type && type->kind == FERRY_CXX_TYPE_RECORD && !type->decl->is_closure;
    is_plain &= node->kind != FERRY_CXX_CALL && node->kind != FERRY_CXX_CONSTRUCT &&
                !node->template_parameter && !(type && ferry_port_has_effects(node)) &&
                !(node->expansion && node->expansion->argument_count);
    if (node->kind == FERRY_CXX_NAME || node->kind == FERRY_CXX_DECLARE) {
        is_plain &= node->decl->space <= FERRY_CXX_SPACE_PARAMETER &&
                    node->decl->type->kind != FERRY_CXX_TYPE_REFERENCE &&
                    (node->kind == FERRY_CXX_NAME || (node->count && node->children[0]));
    }
    for (size_t i = 0; is_plain && i < node->count; i++) {
        is_plain = !node->children[i] || is_arithmetic(node->children[i]);
    }
    return is_plain;
}

static bool is_lone_if(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_IF && (node->count == 2 || !node->children[2]) &&
           is_arithmetic(node->children[0]);
}

static bool is_guard(const ferry_cxx_node *node)
{
    const ferry_cxx_node *then = is_lone_if(node) ? node->children[1] : NULL;
    return then && then->count == 1 && then->children[0]->kind == FERRY_CXX_RETURN &&
           is_arithmetic(then);
}

static bool is_body_of(const ferry_cxx_node *node, const ferry_cxx_decl *lambda)
{
    bool is = node->kind == FERRY_CXX_BLOCK && node->count >= lambda->member_count;
    for (size_t i = 0; is && i < lambda->member_count; i++) {
        is = node->children[i]->decl == lambda->members[i] && is_arithmetic(node->children[i]);
    }
    return is;
}

/* Where the lambda's body is in the lowered `block`, if only declarations and guards lead to it. */
static ferry_rs **find_body(const ferry_cxx_node *source, ferry_rs *block,
                            const ferry_cxx_decl *lambda, bool is_guarded)
{
    if (!source->count || source->count != block->count) {
        return NULL;
    }
    for (size_t i = 0; i + 1 < source->count; i++) {
        const ferry_cxx_node *statement = source->children[i];
        if (statement->kind == FERRY_CXX_DECLARE ? !is_arithmetic(statement)
                                                 : !is_guard(statement)) {
            return NULL;
        }
        is_guarded |= is_guard(statement);
    }
    const ferry_cxx_node *last = source->children[source->count - 1];
    ferry_rs **lowered = &block->parts[block->count - 1];
    if (is_lone_if(last) && (*lowered)->kind == FERRY_RS_IF) {
        return find_body(last->children[1], (*lowered)->parts[1], lambda, true);
    }
    bool fits = is_guarded && is_body_of(last, lambda) && (*lowered)->kind == FERRY_RS_BLOCK;
    return fits ? lowered : NULL;
}

/* The name of a lambda's parameter, if it is a plain variable; or NULL. */
static const char *name_of(const ferry_port_function *function, const ferry_cxx_decl *parameter)
{
    const ferry_port_binding *binding = ferry_port_binding_of(function, parameter);
    const ferry_rs *place = binding ? binding->place.load : NULL;
    return place && place->kind == FERRY_RS_NAME ? place->text : NULL;
}

static void return_none(ferry_rs *node)
{
    if (ferry_rs_is(node, FERRY_RS_JUMP, "return") && !node->count) {
        ferry_rs_add(node, ferry_rs_name("None"));
    }
    for (size_t i = 0; i < node->count; i++) {
        return_none(node->parts[i]);
    }
}

/* Makes the function of `body`, and gives its call. */
static ferry_rs *define(ferry_port_function *kernel, ferry_rs *body, const char *result)
{
    ferry_rs *item = ferry_rs_node(FERRY_RS_FUNCTION, FERRY_PORT_OWN_NAME, body);
    ferry_rs *call = ferry_rs_call(NULL);
    return_none(ferry_rs_add(body, ferry_rs_node(FERRY_RS_JUMP, "return")));
    for (size_t i = 1; i < kernel->item->count; i++) {
        const ferry_rs *parameter = kernel->item->parts[i];
        if (ferry_rs_uses(body, parameter->text)) {
            ferry_rs_add(item, ferry_rs_parameter(NULL, parameter->text, parameter->type));
            ferry_rs_add(call, ferry_rs_name(parameter->text));
        }
    }
    const char *name = kernel->source->name;
    item->type = ferry_rs_text("Option<%s>", result);
    item->comment =
        ferry_rs_text("What `%s` passes to its lambda, in a thread that runs it.", name);
    ferry_rs_tidy(item);
    int length = (int)(strlen(name) - (ferry_ends_with(name, "_kernel") ? strlen("_kernel") : 0));
    ferry_port_item model = {
        .kind = FERRY_PORT_ITEM_FUNCTION,
        .name = ferry_port_spell(ferry_rs_text("%.*s index", length, name), FERRY_CASE_SNAKE),
        .text = ferry_rs_print(item),
        .place = kernel->source->place};
    const char *key = ferry_rs_text("runner %s", model.text);
    call->text = ferry_port_item_path(kernel, ferry_port_item_add(kernel->unit, key, model, NULL));
    return call;
}

static ferry_rs *alone_or_whole(ferry_rs *tuple)
{
    return tuple->count == 1 ? tuple->parts[0] : tuple;
}

ferry_port_runner ferry_port_runner_split(ferry_port_function *function)
{
    const ferry_cxx_decl *closure =
        function->caller ? NULL : ferry_port_closure_of(function->source);
    const ferry_cxx_decl *lambda =
        closure ? ferry_port_call_operator(function->tree, closure) : NULL;
    ferry_rs *outer = function->item->parts[0];
    ferry_rs **place = lambda && lambda->member_count && !function->unit->attempt.generic_float
                           ? find_body(function->body, outer, lambda, false)
                           : NULL;
    for (size_t i = 0; place && i < lambda->member_count; i++) {
        place = name_of(function, lambda->members[i]) ? place : NULL;
    }
    if (!place) {
        return (ferry_port_runner){0};
    }
    ferry_port_runner runner = {0};
    ferry_rs *body = *place, *values = ferry_rs_node(FERRY_RS_TUPLE, NULL);
    ferry_rs *types = ferry_rs_node(FERRY_RS_TUPLE, NULL);
    for (size_t i = 0; i < lambda->member_count; i++) {
        /* One that only copies its namesake has no `let`. */
        const char *name = name_of(function, lambda->members[i]);
        if (ferry_rs_scope_end(body, 0, name) == body->count) {
            const char *type = ferry_port_type(function, lambda->members[i]->type);
            ferry_rs_insert(body, 0,
                            ferry_rs_let(name, type, ferry_rs_typed(ferry_rs_name(name), type)));
        }
        ferry_rs *let = body->parts[ferry_rs_scope_end(body, 0, name)];
        *FERRY_RS_APPEND(runner.names, runner.count) = let->text;
        ferry_rs_add(values, let->parts[0]);
        ferry_rs_add(types, ferry_rs_name(ferry_port_type(function, lambda->members[i]->type)));
        let->parts[0] = ferry_rs_typed(ferry_rs_name(let->text), types->parts[i]->text);
    }
    *place = ferry_rs_node(FERRY_RS_JUMP, "return", ferry_rs_call("Some", alone_or_whole(values)));
    (*place)->comment = body->comment;
    body->comment = NULL;
    ferry_rs *call = define(function, outer, ferry_rs_print(alone_or_whole(types)));
    runner.statement = ferry_rs_node(FERRY_RS_VERBATIM, ferry_rs_print(call));
    function->block = function->item->parts[0] = ferry_rs_insert(body, 0, runner.statement);
    return runner;
}

/* The pattern for one name. It takes the place of `let i = i`. */
static const char *pattern_for(ferry_rs *body, const char *name)
{
    size_t index = ferry_rs_scope_end(body, 0, name);
    const ferry_rs *let = index < body->count ? body->parts[index] : NULL;
    if (!let || !let->count || !ferry_rs_uses(let->parts[0], name)) {
        return "_";
    }
    if (let->parts[0]->kind != FERRY_RS_NAME) {
        return name;
    }
    ferry_rs_drop_statement(body, index);
    return ferry_rs_text("%s%s", let->is_mutable ? "mut " : "", name);
}

void ferry_port_runner_bind(ferry_port_function *function, const ferry_port_runner *runner)
{
    if (!runner->statement) {
        return;
    }
    ferry_rs *patterns = ferry_rs_node(FERRY_RS_TUPLE, NULL);
    for (size_t i = 0; i < runner->count; i++) {
        const char *pattern = pattern_for(function->item->parts[0], runner->names[i]);
        ferry_rs_add(patterns, ferry_rs_name(pattern));
    }
    runner->statement->text =
        ferry_rs_text("let Some(%s) = %s else { return };",
                      ferry_rs_print(alone_or_whole(patterns)), runner->statement->text);
}
