/* Makes a function of a macro that is a formula of its arguments. Any other is left expanded.
 *
 *   #define SQR(x) ((x) * (x))      pub fn sqr(x: f64) -> f64 { x * x } */
#include "port/lower/library.h"
#include "port/lower/rules.h"

static bool is_use(const ferry_cxx_macro_argument *argument, const ferry_cxx_node *node)
{
    for (size_t i = 0; i < argument->use_count; i++) {
        if (argument->uses[i] == node) {
            return true;
        }
    }
    return false;
}

static bool is_formula(const ferry_cxx_expansion *expansion, const ferry_cxx_node *node)
{
    if (!ferry_port_is_arithmetic(node->type)) {
        return false;
    }
    for (size_t i = 0; i < expansion->argument_count; i++) {
        if (is_use(&expansion->arguments[i], node)) {
            return true;
        }
    }
    if (node->kind == FERRY_CXX_NAME) {
        return node->decl->kind == FERRY_CXX_DECL_ENUMERATOR ||
               node->decl->space == FERRY_CXX_SPACE_GLOBAL;
    }
    bool fits = node->kind == FERRY_CXX_LITERAL || node->kind == FERRY_CXX_BINARY ||
                node->kind == FERRY_CXX_CONDITIONAL || node->kind == FERRY_CXX_CAST ||
                (node->kind == FERRY_CXX_UNARY && node->op <= FERRY_CXX_OP_NOT) ||
                (node->kind == FERRY_CXX_CALL && node->decl && !node->decl->body &&
                 ferry_port_library_is_pure(node->decl));
    for (size_t i = 0; fits && i < node->count; i++) {
        fits = is_formula(expansion, node->children[i]);
    }
    return fits && !node->template_parameter;
}

static bool is_always_evaluated(const ferry_cxx_macro_argument *argument,
                                const ferry_cxx_node *node)
{
    bool is_lazy = node->kind == FERRY_CXX_CONDITIONAL ||
                   (node->kind == FERRY_CXX_BINARY &&
                    (node->op == FERRY_CXX_OP_AND || node->op == FERRY_CXX_OP_OR));
    bool found = is_use(argument, node);
    for (size_t i = 0; !found && i < (is_lazy ? 1 : node->count); i++) {
        found = node->children[i] && is_always_evaluated(argument, node->children[i]);
    }
    return found;
}

static bool can_be_passed(const ferry_cxx_macro_argument *argument, const ferry_cxx_node *whole)
{
    if (!argument->is_whole || !argument->use_count) {
        return false;
    }
    const ferry_cxx_node *first = argument->uses[0];
    bool is_harmless = first->kind == FERRY_CXX_NAME || first->value.kind != FERRY_CXX_VALUE_NONE;
    return first != whole && ferry_port_is_arithmetic(first->type) &&
           (is_harmless || is_always_evaluated(argument, whole));
}

static bool can_be_function(const ferry_cxx_node *node)
{
    const ferry_cxx_expansion *expansion = node->expansion;
    if (!expansion || !expansion->argument_count || expansion->macro->is_system ||
        expansion->argument_count != expansion->macro->member_count ||
        node->kind == FERRY_CXX_CALL || ferry_port_has_effects(node)) {
        return false;
    }
    for (size_t i = 0; i < expansion->argument_count; i++) {
        if (!can_be_passed(&expansion->arguments[i], node)) {
            return false;
        }
    }
    return is_formula(expansion, node);
}

ferry_rs *ferry_port_macro_call(ferry_port_function *function, ferry_cxx_node *node)
{
    if (function->locals->is_constant || function->unit->attempt.generic_float ||
        !can_be_function(node)) {
        return NULL;
    }
    const ferry_cxx_expansion *expansion = node->expansion;
    ferry_cxx_decl *macro = expansion->macro;
    ferry_port_function *inner = ferry_port_function_new(function, macro);
    inner->locals->is_plain = true;
    inner->lowered_call = ferry_rs_call(NULL);
    for (size_t i = 0; i < expansion->argument_count; i++) {
        const ferry_cxx_macro_argument *argument = &expansion->arguments[i];
        const char *name = ferry_port_fresh(inner, macro->members[i]->name);
        const char *type = ferry_port_type(function, argument->uses[0]->type);
        ferry_port_pass(inner, ferry_rs_parameter(NULL, name, type),
                        ferry_port_value(function, argument->uses[0]));
        for (size_t k = 0; k < argument->use_count; k++) {
            *FERRY_RS_APPEND(inner->locals->stand_ins, inner->locals->stand_in_count) =
                (ferry_port_stand_in){argument->uses[k], name};
        }
    }
    ferry_cxx_node body = *node;
    body.expansion = NULL;
    ferry_rs *item = inner->item;
    item->type = ferry_port_type(function, node->type);
    item->comment = ferry_port_documentation(macro);
    ferry_rs_yield(inner->block, ferry_port_value(inner, &body));
    ferry_rs_tidy(item);

    ferry_port_item model = {.kind = FERRY_PORT_ITEM_FUNCTION,
                             .name = ferry_port_spell(macro->name, FERRY_CASE_SNAKE),
                             .text = ferry_rs_print(item),
                             .owner = NULL,
                             .place = macro->place.file ? macro->place : node->place};
    const char *typed = ferry_port_spell(ferry_rs_text("%s_%s", macro->name, item->parts[1]->type),
                                         FERRY_CASE_SNAKE);
    const char *key = ferry_rs_text("macro %s %s", macro->name, model.text);
    ferry_rs *call = inner->lowered_call;
    call->text =
        ferry_port_item_path(function, ferry_port_item_add(function->unit, key, model, typed));
    call->is_pure = true;
    return ferry_rs_typed(call, item->type);
}
