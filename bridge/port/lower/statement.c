/* Statements, blocks and declarations. */
#include "port/lower/library.h"
#include "port/lower/rules.h"

#include <string.h>

void ferry_port_emit_comment(ferry_port_function *function, const char *comment)
{
    if (comment) {
        ferry_rs *alone = ferry_rs_node(FERRY_RS_VERBATIM, NULL);
        alone->comment = comment;
        ferry_port_emit(function, alone);
    }
}

/* A reference to what cannot change is as good as a copy, which can keep the name. */
static bool can_be_copied(const ferry_port_function *function, const ferry_cxx_decl *reference,
                          const ferry_cxx_node *target)
{
    const ferry_cxx_node *whole = ferry_port_whole_object(target);
    if (whole->kind == FERRY_CXX_TEMPORARY || !target->is_lvalue) {
        return true;
    }
    if (!reference->type->target->is_const || function->locals->inlined_body ||
        reference->type->target->kind == FERRY_CXX_TYPE_ARRAY) {
        return false;
    }
    if (whole->kind == FERRY_CXX_NAME && ferry_port_is_local(whole->decl)) {
        return !ferry_port_changes(function->body, whole->decl);
    }
    return whole->type->is_const && whole->kind != FERRY_CXX_NAME &&
           (whole->kind != FERRY_CXX_CALL || (whole->decl && !whole->decl->body));
}

/* The binding of a variable of the same name and value, as when a lambda is passed its namesake. */
static const ferry_port_binding *namesake(const ferry_port_function *function,
                                          const ferry_cxx_decl *variable,
                                          const ferry_cxx_node *initialiser)
{
    const ferry_cxx_node *source = ferry_cxx_skip_loads(initialiser);
    bool is_same = source && source->kind == FERRY_CXX_NAME && ferry_port_is_local(source->decl) &&
                   source->decl != variable && source->decl->type->is_const &&
                   !function->locals->inlined_body && ferry_port_is_arithmetic(variable->type) &&
                   ferry_same_text(source->decl->name, variable->name) &&
                   !ferry_port_changes(function->body, variable);
    return is_same ? ferry_port_binding_of(function, source->decl) : NULL;
}

static const ferry_cxx_type *row_type(const ferry_cxx_type *array, size_t depth)
{
    return depth ? row_type(array->target, depth - 1) : array;
}

static void declare(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_decl *variable = node->decl;
    ferry_cxx_node *initialiser = node->count ? node->children[0] : NULL;
    const ferry_cxx_type *type = variable->type;
    if (variable->space == FERRY_CXX_SPACE_GLOBAL ||
        (initialiser && ferry_port_define_lambda(function, variable, initialiser))) {
        return;
    }
    if (variable->space > FERRY_CXX_SPACE_PARAMETER) {
        ferry_port_refuse(function, node, "the variable `%s`, which threads share", variable->name);
        return;
    }
    if (namesake(function, variable, initialiser)) {
        ferry_port_binding same = *namesake(function, variable, initialiser);
        same.variable = variable;
        *ferry_port_binding_new(function, variable) = same;
        return;
    }
    if (type->kind == FERRY_CXX_TYPE_REFERENCE) {
        if (!can_be_copied(function, variable, initialiser)) {
            ferry_port_substitute(function, variable, ferry_port_pin(function, initialiser));
            return;
        }
        type = type->target;
    }
    ferry_rs *value =
        initialiser ? ferry_port_value(function, initialiser) : ferry_port_zero(function, type);
    ferry_rs *row = value;
    for (size_t depth = 0; type == variable->type && row->kind == FERRY_RS_REPEAT;
         depth++, row = row->parts[0]) {
        row->parts[1] = ferry_port_length(function, variable, row_type(type, depth), depth);
    }
    ferry_rs *let = ferry_rs_let(ferry_port_declare(function, variable),
                                 ferry_port_variable_type(function, variable, false), value);
    let->unset = initialiser ? NULL : variable;
    ferry_port_emit(function, let);
    if (initialiser && ferry_port_is_arithmetic(type) && !function->locals->inlined_body &&
        (type->is_const || !ferry_port_changes(function->body, variable))) {
        ferry_port_binding_of(function, variable)->initialiser = initialiser;
    }
}

void ferry_port_define(ferry_port_function *function, ferry_cxx_decl *variable,
                       ferry_cxx_node *initialiser)
{
    ferry_cxx_node *node = ferry_cxx_node_new(function->tree, FERRY_CXX_DECLARE, NULL, 1);
    node->decl = variable;
    node->children[0] = initialiser;
    node->place = initialiser ? initialiser->place : variable->place;
    ferry_port_statement(function, node);
}

static bool fails_assertion(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_CALL && node->decl &&
           ferry_rs_is_among(node->decl->name, "__assert_fail __assertfail");
}

/* IF, and `c ? a : b` for its effects. */
static void branch(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *otherwise = node->count > 2 ? node->children[2] : NULL;
    if (node->is_constexpr && node->children[0]->value.kind) {
        ferry_cxx_node *taken = node->children[0]->value.integer ? node->children[1] : otherwise;
        if (taken) {
            ferry_port_emit(function, ferry_port_block(function, taken));
        }
        return;
    }
    ferry_rs *condition = ferry_port_value(function, node->children[0]);
    if (otherwise && fails_assertion(otherwise)) {
        ferry_port_emit(function, ferry_rs_call("assert!", condition));
        return;
    }
    /* A branch that a template's instance never takes may hold what only others can do. */
    bool is_settled = ferry_rs_is_among(condition->text, "true false");
    bool skips_then = is_settled && condition->text[0] == 'f';
    ferry_rs *then = skips_then ? ferry_rs_block() : ferry_port_block(function, node->children[1]);
    bool has_else = otherwise && (!is_settled || skips_then);
    ferry_port_emit(function, ferry_rs_if(condition, then,
                                          has_else ? ferry_port_block(function, otherwise) : NULL));
}

static void discard(ferry_port_function *function, ferry_cxx_node *node)
{
    if (node->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(node)) {
        ferry_port_assign(function, node, false);
    } else if (node->kind == FERRY_CXX_CONDITIONAL) {
        branch(function, node);
    } else if (node->kind == FERRY_CXX_BINARY &&
               (node->op == FERRY_CXX_OP_AND || node->op == FERRY_CXX_OP_OR)) {
        ferry_rs *condition = ferry_port_value(function, node->children[0]);
        condition = node->op == FERRY_CXX_OP_OR ? ferry_rs_unary("!", condition) : condition;
        ferry_port_emit(
            function, ferry_rs_if(condition, ferry_port_block(function, node->children[1]), NULL));
    } else if (node->kind == FERRY_CXX_BLOCK_VALUE) {
        ferry_port_emit(function, ferry_port_block(function, node->children[0]));
    } else if (node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_CONSTRUCT) {
        bool is_library = node->decl && !node->decl->body && !node->is_lvalue;
        ferry_rs *value =
            is_library ? ferry_port_value(function, node) : ferry_port_call(function, node);
        if (value && (!ferry_rs_is_pure(value) || node->type->kind == FERRY_CXX_TYPE_VOID) &&
            value->kind != FERRY_RS_TUPLE) {
            ferry_port_emit(function, value);
        }
    } else if (node->kind == FERRY_CXX_UNSUPPORTED) {
        ferry_port_general_value(function, node);
    } else {
        for (size_t i = 0; i < node->count; i++) {
            if (node->children[i] && ferry_port_has_effects(node->children[i])) {
                ferry_port_statement(function, node->children[i]);
            }
        }
    }
}

/* A constructor's `: field(value)`. */
static void initialise(ferry_port_function *function, ferry_cxx_node *node)
{
    if (node->decl && !ferry_port_is_stored(node->decl)) {
        return;
    }
    if (node->decl && node->decl->parent->is_union &&
        node->decl != node->decl->parent->members[0]) {
        ferry_port_refuse(function, node, "a union that starts with a field of another size set");
        return;
    }
    if (node->decl && node->decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        ferry_port_refuse(function, node, "a struct that holds a reference");
        return;
    }
    ferry_rs *value = ferry_port_value(function, node->children[0]);
    ferry_rs *place = ferry_rs_copy(ferry_port_binding_of(function, NULL)->place.load);
    if (node->decl) {
        place = ferry_rs_field(place, ferry_port_field_name(function, node->decl));
        value = ferry_port_stored(value, node->decl->type);
    }
    ferry_port_emit(function, ferry_rs_assign(place, value));
}

static void general_statement(ferry_port_function *function, ferry_cxx_node *node)
{
    switch (node->kind) {
    case FERRY_CXX_BLOCK:
        ferry_port_emit(function, ferry_port_block(function, node));
        break;
    case FERRY_CXX_DECLARE:
        declare(function, node);
        break;
    case FERRY_CXX_IF:
        branch(function, node);
        break;
    case FERRY_CXX_FOR:
    case FERRY_CXX_FOR_EACH:
    case FERRY_CXX_WHILE:
    case FERRY_CXX_DO:
        ferry_port_loop(function, node);
        break;
    case FERRY_CXX_SWITCH:
        ferry_port_switch(function, node);
        break;
    case FERRY_CXX_CASE:
    case FERRY_CXX_DEFAULT:
        ferry_port_refuse(function, node, "a `case` inside another statement");
        break;
    case FERRY_CXX_BREAK:
    case FERRY_CXX_CONTINUE:
    case FERRY_CXX_RETURN:
    case FERRY_CXX_GOTO:
        ferry_port_jump(function, node);
        break;
    case FERRY_CXX_LABEL:
    case FERRY_CXX_EMPTY:
        break;
    case FERRY_CXX_INITIALISE:
        initialise(function, node);
        break;
    case FERRY_CXX_ASM:
        ferry_port_assembly(function, node);
        break;
    default:
        discard(function, node);
    }
}

static void attach_comments(ferry_port_function *function, const ferry_cxx_node *node, size_t first)
{
    const char *after = node->kind == FERRY_CXX_BLOCK ? NULL : node->comments.after;
    ferry_rs *block = function->block;
    if (first >= block->count) {
        ferry_port_emit_comment(function, ferry_rs_join(node->comments.before, after));
    } else {
        ferry_rs *last = block->parts[block->count - 1];
        block->parts[first]->comment =
            ferry_rs_join(node->comments.before, block->parts[first]->comment);
        last->trailing = ferry_rs_join(last->trailing, after);
    }
    if (first < block->count) {
        block->parts[first]->spaced |= node->comments.blank_line;
    }
}

void ferry_port_statement(ferry_port_function *function, ferry_cxx_node *node)
{
    if (ferry_port_has_failed(function)) {
        return;
    }
    ferry_port_locals *locals = function->locals, outer = *locals;
    bool is_simple = node->type || node->kind == FERRY_CXX_DECLARE;
    locals->full_expression = is_simple ? node : NULL;
    locals->full_block = function->block;
    locals->postponed = ferry_rs_block();

    size_t first = function->block->count;
    bool is_taken = false;
    for (size_t i = 0; !is_taken && i < FERRY_PORT_PART_COUNT; i++) {
        is_taken = ferry_port_parts[i]->statement && ferry_port_parts[i]->statement(function, node);
    }
    if (!is_taken) {
        general_statement(function, node);
    }
    for (size_t i = 0; i < locals->postponed->count; i++) {
        ferry_port_emit(function, locals->postponed->parts[i]);
    }
    attach_comments(function, node, first);
    locals->full_expression = outer.full_expression;
    locals->full_block = outer.full_block;
    locals->postponed = outer.postponed;
}

static bool goes_to(const ferry_cxx_node *node, const char *label)
{
    bool found = node && node->kind == FERRY_CXX_GOTO && strcmp(node->text, label) == 0;
    for (size_t i = 0; node && !found && i < node->count; i++) {
        found = goes_to(node->children[i], label);
    }
    return found;
}

/* A `goto` forwards is a `break` from a block that ends at its label. Gives where the outermost
 * such block that begins at `first` ends, or `first`. */
static size_t goto_end(const ferry_cxx_node *block, size_t first, size_t end)
{
    size_t reach = first;
    for (size_t from = first; from == first || from < reach; from++) {
        for (size_t i = reach + 1; i < end; i++) {
            const ferry_cxx_node *label = block->children[i];
            if (label->kind == FERRY_CXX_LABEL && goes_to(block->children[from], label->text)) {
                reach = i;
            }
        }
    }
    return reach;
}

void ferry_port_statements(ferry_port_function *function, ferry_cxx_node *block, size_t first,
                           size_t end)
{
    for (size_t i = first; i < end;) {
        size_t label = goto_end(block, i, end);
        if (label == i) {
            ferry_port_statement(function, block->children[i++]);
            continue;
        }
        ferry_port_scope scope = ferry_port_open(function);
        ferry_port_target target = {block->children[label], function->block,
                                    block->children[label]->text, .is_labelled = true,
                                    .outer = function->locals->target};
        function->locals->target = &target;
        ferry_port_statements(function, block, i, label);
        function->locals->target = target.outer;
        ferry_port_emit(function, ferry_port_close(function, scope));
        i = label;
    }
}

ferry_rs *ferry_port_block(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_port_scope scope = ferry_port_open(function);
    if (node->kind == FERRY_CXX_BLOCK) {
        ferry_port_emit_comment(function, node->comments.after);
        ferry_port_statements(function, node, 0, node->count);
        ferry_port_emit_comment(function, node->comments.closing);
    } else {
        ferry_port_statement(function, node);
    }
    return ferry_port_close(function, scope);
}
