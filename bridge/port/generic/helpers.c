/* What the instances call. Instances of one function become a generic one too, and the methods of
 * several structs become a trait's. */
#include "port/generic/unifier.h"

#include <string.h>

bool ferry_generic_contains(const ferry_generic_items *list, const ferry_port_item *item)
{
    bool found = false;
    for (size_t i = 0; !found && i < list->count; i++) {
        found = list->items[i] == item;
    }
    return found;
}

static bool add(ferry_generic_items *list, const ferry_port_item *item)
{
    bool is_new = !ferry_generic_contains(list, item);
    if (is_new) {
        *FERRY_RS_APPEND(list->items, list->count) = item;
    }
    return is_new;
}

static void keep(ferry_generic_items *kept, const ferry_port_item *item)
{
    if (add(kept, item)) {
        ferry_generic_keep_callees(kept, item->function);
    }
}

void ferry_generic_keep_callees(ferry_generic_items *kept, const ferry_rs *node)
{
    if (node->callee) {
        keep(kept, node->callee);
    }
    for (size_t i = 0; i < node->count; i++) {
        ferry_generic_keep_callees(kept, node->parts[i]);
    }
}

/* What is inside the `::<>` of a call, or NULL. */
static const char *values_of(const ferry_rs *call)
{
    const char *start = strstr(call->text, "::<");
    start = start ? start + strlen("::<") : NULL;
    return start ? ferry_rs_text("%.*s", (int)strlen(start) - 1, start) : NULL;
}

static bool is_inferred(const ferry_rs *function, const char *name)
{
    bool is = false;
    for (size_t i = 1; i < function->count; i++) {
        is |= ferry_rs_find_word(function->parts[i]->type, name) != NULL;
    }
    return is;
}

static const char *call_function(ferry_generic_unifier *self, ferry_rs *const *calls)
{
    const ferry_port_item *first = calls[0]->callee;
    ferry_rs **functions = ferry_rs_alloc(self->count, sizeof *functions);
    const ferry_cxx_decl **sources = ferry_rs_alloc(self->count, sizeof *sources);
    for (size_t i = 0; i < self->count; i++) {
        const ferry_port_item *item = calls[i]->callee;
        self->has_failed |= item->owner || !ferry_same_text(item->qualified, first->qualified) ||
                            ferry_starts_with(item->source->name, "operator") ||
                            !ferry_same_text(values_of(calls[i]), values_of(calls[0]));
        functions[i] = item->function;
        sources[i] = item->source;
    }
    ferry_generic_scope scope = {.sources = sources};
    ferry_rs *function = ferry_generic_function(self, functions, &scope);
    const char *name = ferry_port_spell(sources[0]->name, FERRY_CASE_SNAKE), *arguments = NULL;
    bool needs_arguments = values_of(calls[0]) != NULL;
    for (size_t i = 0; !self->has_failed && i < scope.use_count; i++) {
        ferry_generic_parameter *parameter = scope.uses[i].parameter;
        const ferry_rs *value =
            ferry_generic_value(self, parameter->arguments, parameter->type, false);
        arguments = ferry_generic_join(arguments,
                                       value ? value->text : ferry_generic_name(self, parameter));
        needs_arguments |= !is_inferred(function, scope.uses[i].name);
    }
    if (self->commits) {
        ferry_port_item model = {.kind = FERRY_PORT_ITEM_FUNCTION,
                                 .name = name,
                                 .text = ferry_rs_print(function),
                                 .place = first->place,
                                 .qualified = first->qualified};
        const char *key = ferry_rs_text("generic %s %s", name, model.text);
        name = ferry_port_item_add(self->context->unit, key, model, NULL)->name;
        name = ferry_rs_declares(self->scope->first, name) ? ferry_rs_text("self::%s", name) : name;
    }
    arguments = ferry_generic_join(arguments, values_of(calls[0]));
    return needs_arguments && arguments ? ferry_rs_text("%s::<%s>", name, arguments) : name;
}

/* With no names, it is the same for all methods that one trait can have. */
static const char *signature_of(const ferry_port_item *method, bool with_names)
{
    const ferry_rs *function = method->function;
    ferry_text text = {0};
    ferry_text_printf(&text, "fn %s(%s", method->name, function->parts[1]->text);
    for (size_t i = 2; i < function->count; i++) {
        const ferry_rs *parameter = function->parts[i];
        ferry_text_printf(&text, ", %s: %s", with_names ? parameter->text : "_", parameter->type);
    }
    ferry_text_printf(&text, ")%s%s", function->type ? " -> " : "",
                      function->type ? function->type : "");
    return ferry_rs_keep(&text);
}

static const char *define_trait(ferry_port_unit *unit, const ferry_port_item *method)
{
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_TYPE,
                             .name = ferry_port_spell(method->name, FERRY_CASE_CAMEL),
                             .text = ferry_rs_text("pub trait " FERRY_PORT_OWN_NAME
                                                   ": Copy {\n    %s;\n}\n",
                                                   signature_of(method, true)),
                             .place = method->place};
    const char *key = ferry_rs_text("trait %s", signature_of(method, false));
    return ferry_port_item_add(unit, key, model, NULL)->name;
}

static void implement(ferry_port_unit *unit, const char *trait, const ferry_port_item *method)
{
    ferry_rs function = *method->function;
    function.text = method->name;
    function.is_private = true;
    const char *name = ferry_rs_text("%s for %s", trait, method->owner);
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_OPERATOR,
                             .name = name,
                             .text =
                                 ferry_rs_text("impl %s {\n%s}\n", name, ferry_rs_print(&function)),
                             .owner = method->owner,
                             .place = method->place};
    ferry_port_item_add(unit, ferry_rs_text("operator %s", model.text), model, NULL);
}

static const char *call_method(ferry_generic_unifier *self, ferry_rs *const *calls)
{
    const ferry_port_item *first = calls[0]->callee;
    const char **owners = ferry_rs_alloc(self->count, sizeof *owners);
    for (size_t i = 0; !self->has_failed && i < self->count; i++) {
        const ferry_port_item *method = calls[i]->callee;
        self->has_failed |= !method->owner || method->function->label ||
                            method->source->template_argument_count ||
                            strcmp(signature_of(method, false), signature_of(first, false)) != 0;
        owners[i] = method->owner;
        ferry_generic_keep_callees(&self->kept, method->function);
    }
    self->has_failed |= ferry_generic_agree(self, owners);
    if (self->has_failed) {
        return calls[0]->text;
    }
    const char *trait = define_trait(self->context->unit, first);
    ferry_generic_require(ferry_generic_parameter_of(self, owners, NULL), trait);
    for (size_t i = 0; self->commits && i < self->count; i++) {
        implement(self->context->unit, trait, calls[i]->callee);
    }
    return calls[0]->text;
}

const char *ferry_generic_call(ferry_generic_unifier *self, ferry_rs *const *calls)
{
    bool is_one = true;
    for (size_t i = 0; i < self->count; i++) {
        is_one &=
            calls[i]->callee == calls[0]->callee && strcmp(calls[i]->text, calls[0]->text) == 0;
    }
    if (is_one) {
        keep(&self->kept, calls[0]->callee);
        return calls[0]->text;
    }
    for (size_t i = 0; i < self->count; i++) {
        add(&self->replaced, calls[i]->callee);
    }
    return (calls[0]->kind == FERRY_RS_METHOD ? call_method : call_function)(self, calls);
}
