/* Makes a function of a macro that is a formula of its arguments, or a closure if it also reads
 * variables that never change. Of one that is an element, the subscript becomes a closure. Any
 * other macro is left expanded.
 *
 *   #define SQR(x) ((x) * (x))        pub fn sqr(x: f64) -> f64 { x * x }
 *   #define U(i, j) u[i + nx * (j)]   let u_at = |i: i32, j: i32| (i + nx * j) as usize; */
#include "port/lower/library.h"
#include "port/lower/rules.h"

#include <string.h>

/* In a function with no more than this, a subscript that is used once stays in its place. */
#define FEW_ELEMENTS 4

typedef struct {
    const ferry_port_function *function;
    const ferry_cxx_expansion *expansion;
    const char **captured; /* the Rust variables that it reads */
    size_t captured_count;
} formula;

static bool is_use(const ferry_cxx_macro_argument *argument, const ferry_cxx_node *node)
{
    for (size_t i = 0; i < argument->use_count; i++) {
        if (argument->uses[i] == node) {
            return true;
        }
    }
    return false;
}

/* Whether it has one value wherever the function's own block can see it. */
static bool can_be_captured(const ferry_port_function *function, const ferry_cxx_decl *variable)
{
    const ferry_port_binding *binding = ferry_port_binding_of(function, variable);
    if (!binding || !binding->name || !binding->place.load ||
        binding->place.load->kind != FERRY_RS_NAME || !ferry_port_is_local(variable) ||
        ferry_port_changes(function->body, variable)) {
        return false;
    }
    bool found = false;
    for (size_t i = 0; i < function->source->member_count; i++) {
        found |= function->source->members[i] == variable;
    }
    for (size_t i = 0; binding->initialiser && i < function->body->count; i++) {
        found |= function->body->children[i]->decl == variable;
    }
    return found && !ferry_port_count(function->body, FERRY_CXX_GOTO, NULL);
}

static bool is_formula(formula *self, const ferry_cxx_node *node)
{
    if (!ferry_port_is_arithmetic(node->type)) {
        return false;
    }
    for (size_t i = 0; i < self->expansion->argument_count; i++) {
        if (is_use(&self->expansion->arguments[i], node)) {
            return true;
        }
    }
    const ferry_cxx_node *whole = node;
    while (whole->kind == FERRY_CXX_MEMBER || ferry_port_is_cast(whole, FERRY_CXX_CAST_NO_OP)) {
        whole = whole->children[0];
    }
    if (whole->kind == FERRY_CXX_NAME) {
        if (whole->decl->kind == FERRY_CXX_DECL_ENUMERATOR ||
            whole->decl->space == FERRY_CXX_SPACE_GLOBAL) {
            return true;
        }
        *FERRY_RS_APPEND(self->captured, self->captured_count) =
            ferry_port_name_of(self->function, whole->decl);
        return self->function->body && can_be_captured(self->function, whole->decl);
    }
    bool fits = node->kind == FERRY_CXX_LITERAL || node->kind == FERRY_CXX_BINARY ||
                node->kind == FERRY_CXX_CONDITIONAL || node->kind == FERRY_CXX_CAST ||
                (node->kind == FERRY_CXX_UNARY && node->op <= FERRY_CXX_OP_NOT) ||
                (node->kind == FERRY_CXX_CALL && node->decl && ferry_port_is_library_call(node) &&
                 ferry_port_library_is_pure(node->decl));
    for (size_t i = 0; fits && i < node->count; i++) {
        fits = is_formula(self, node->children[i]);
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

static size_t count_uses(const ferry_cxx_macro_argument *argument, const ferry_cxx_node *node)
{
    size_t count = is_use(argument, node);
    for (size_t i = 0; i < node->count; i++) {
        count += node->children[i] ? count_uses(argument, node->children[i]) : 0;
    }
    return count;
}

static bool can_be_passed(const ferry_cxx_macro_argument *argument, const ferry_cxx_node *whole)
{
    if (!argument->is_whole || !argument->use_count) {
        return false;
    }
    const ferry_cxx_node *first = argument->uses[0];
    bool is_harmless = first->kind == FERRY_CXX_NAME || first->value.kind != FERRY_CXX_VALUE_NONE;
    return first != whole && count_uses(argument, whole) == argument->use_count &&
           ferry_port_is_arithmetic(first->type) &&
           (is_harmless || is_always_evaluated(argument, whole));
}

/* `body` is the whole expansion, or its subscript. */
static bool read_formula(formula *self, const ferry_cxx_node *body)
{
    const ferry_cxx_expansion *expansion = self->expansion;
    if (!expansion || !expansion->argument_count || expansion->macro->is_system ||
        expansion->argument_count != expansion->macro->member_count ||
        self->function->locals->is_constant || ferry_port_has_effects(body)) {
        return false;
    }
    for (size_t i = 0; i < expansion->argument_count; i++) {
        if (!can_be_passed(&expansion->arguments[i], body)) {
            return false;
        }
    }
    return is_formula(self, body);
}

/* A context whose `item` has the macro's parameters, and whose `lowered_call` has the arguments. */
static ferry_port_function *pass_arguments(ferry_port_function *function, const formula *self)
{
    const ferry_cxx_expansion *expansion = self->expansion;
    ferry_port_function *inner = ferry_port_function_new(function, expansion->macro);
    inner->locals->is_plain = true;
    inner->lowered_call = ferry_rs_call(NULL);
    inner->lowered_call->is_pure = true;
    for (size_t i = 0; i < function->locals->template_value_count; i++) {
        *FERRY_RS_APPEND(inner->locals->names, inner->locals->name_count) =
            function->locals->template_values[i].key;
    }
    for (size_t i = 0; i < self->captured_count; i++) {
        *FERRY_RS_APPEND(inner->locals->names, inner->locals->name_count) = self->captured[i];
    }
    for (size_t i = 0; i < expansion->argument_count; i++) {
        const ferry_cxx_macro_argument *argument = &expansion->arguments[i];
        const char *name = expansion->macro->members[i]->name;
        name = ferry_port_fresh(inner, name ? name : "index");
        const char *type = ferry_port_type(function, argument->uses[0]->type);
        ferry_port_pass(inner, ferry_rs_parameter(NULL, name, type),
                        ferry_port_value(function, argument->uses[0]));
        for (size_t k = 0; k < argument->use_count; k++) {
            *FERRY_RS_APPEND(inner->locals->stand_ins, inner->locals->stand_in_count) =
                (ferry_port_stand_in){argument->uses[k], name};
        }
    }
    for (size_t i = 0; self->captured_count && i < function->locals->binding_count; i++) {
        *ferry_port_binding_new(inner, NULL) = function->locals->bindings[i];
    }
    return inner;
}

static ferry_rs *call_closure(ferry_port_function *function, ferry_port_function *inner,
                              const char *hint, ferry_rs *value)
{
    ferry_port_locals *locals = function->locals;
    ferry_rs_yield(inner->block, value);
    inner->item->type = value->type;
    ferry_rs *closure = ferry_rs_closure(inner->item), *call = inner->lowered_call;
    const char *key = ferry_rs_text("%s %s", hint, ferry_rs_print(closure));
    for (size_t i = 0; i < locals->formula_count; i++) {
        call->text =
            strcmp(locals->formulas[i].key, key) == 0 ? locals->formulas[i].let->text : call->text;
    }
    if (!call->text) {
        call->text = ferry_port_fresh_everywhere(function, hint);
        ferry_rs *let = ferry_rs_let(call->text, NULL, closure);
        let->is_temporary = true;
        *FERRY_RS_APPEND(locals->formulas, locals->formula_count) = (ferry_port_formula){key, let};
    }
    return ferry_rs_typed(call, value->type);
}

static ferry_rs *call_function(ferry_port_function *function, ferry_port_function *inner,
                               const char *name, const ferry_cxx_node *node, ferry_rs *value)
{
    const ferry_cxx_decl *macro = inner->source;
    ferry_rs *item = inner->item, *call = inner->lowered_call;
    item->type = value->type;
    item->comment = ferry_port_documentation(macro);
    ferry_rs_yield(inner->block, value);
    ferry_rs_tidy(item);

    ferry_port_item model = {.kind = FERRY_PORT_ITEM_FUNCTION,
                             .name = ferry_port_spell(name, FERRY_CASE_SNAKE),
                             .text = ferry_rs_print(item),
                             .place = macro->place.file ? macro->place : node->place};
    const char *typed = node->kind == FERRY_CXX_INDEX
                            ? NULL
                            : ferry_port_spell(ferry_rs_text("%s_%s", name, item->parts[1]->type),
                                               FERRY_CASE_SNAKE);
    const char *key = ferry_rs_text("macro %s %s", name, model.text);
    call->text =
        ferry_port_item_path(function, ferry_port_item_add(function->unit, key, model, typed));
    return ferry_rs_typed(call, item->type);
}

/* The uses of the macro of that name, or for NULL, of any that is an element. */
static size_t count_expansions(const ferry_cxx_node *node, const char *name)
{
    size_t count =
        node && node->expansion &&
        (name ? strcmp(node->expansion->macro->name, name) == 0 : node->kind == FERRY_CXX_INDEX);
    for (size_t i = 0; node && i < node->count; i++) {
        count += count_expansions(node->children[i], name);
    }
    return count;
}

static bool is_worth_a_closure(const formula *self)
{
    return !self->function->locals->is_plain &&
           (count_expansions(self->function->body, self->expansion->macro->name) > 1 ||
            count_expansions(self->function->body, NULL) > FEW_ELEMENTS);
}

ferry_rs *ferry_port_macro_call(ferry_port_function *function, ferry_cxx_node *node)
{
    formula self = {.function = function, .expansion = node->expansion};
    if (function->unit->attempt.generic_float || node->kind == FERRY_CXX_CALL ||
        !read_formula(&self, node) || (self.captured_count && !is_worth_a_closure(&self))) {
        return NULL;
    }
    ferry_port_function *inner = pass_arguments(function, &self);
    ferry_cxx_node body = *node;
    body.expansion = NULL;
    ferry_rs *value = ferry_port_value(inner, &body);
    return self.captured_count ? call_closure(function, inner, inner->source->name, value)
                               : call_function(function, inner, inner->source->name, node, value);
}

ferry_rs *ferry_port_subscript(ferry_port_function *function, ferry_cxx_node *element,
                               bool as_usize)
{
    formula self = {.function = function, .expansion = element->expansion};
    ferry_cxx_node *subscript = element->children[1];
    if (!self.expansion || self.expansion->argument_count < 2 || !read_formula(&self, subscript) ||
        (self.captured_count && !is_worth_a_closure(&self))) {
        return NULL;
    }
    ferry_port_function *inner = pass_arguments(function, &self);
    const char *name = ferry_port_spell(inner->source->name, FERRY_CASE_SNAKE);
    name = strcmp(name, "at") == 0 ? name : ferry_rs_text("%s_at", name);
    ferry_rs *value =
        as_usize ? ferry_port_index(inner, subscript) : ferry_port_value(inner, subscript);
    return self.captured_count ? call_closure(function, inner, name, value)
                               : call_function(function, inner, name, element, value);
}

void ferry_port_place_formulas(ferry_port_function *function)
{
    ferry_rs *body = function->item->parts[0];
    for (size_t i = function->locals->formula_count; i--;) {
        ferry_rs *let = function->locals->formulas[i].let;
        size_t at = 0;
        for (size_t k = 0; k < body->count; k++) {
            const ferry_rs *statement = body->parts[k];
            at = statement->kind == FERRY_RS_LET && ferry_rs_mentions(let, statement->text) ? k + 1
                                                                                            : at;
        }
        ferry_rs_insert(body, at, let);
        if (i + 1 == function->locals->formula_count && at + 1 < body->count) {
            body->parts[at + 1]->spaced = true;
        }
    }
}
