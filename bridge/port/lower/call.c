/* Calls of the program's own functions, and the items that are made of those. */
#include "port/lower/library.h"
#include "port/lower/rules.h"

#include <string.h>

/* Each call is lowered afresh, so this bounds the time that one kernel can take. */
#define MOST_CALLS 50000

typedef struct {
    const char *cpp, *name;
    const char *trait; /* of core::ops, or NULL */
} operator_name;

static const operator_name operators[] = {{"+", "add", "Add"},
                                          {"-", "sub", "Sub"},
                                          {"*", "mul", "Mul"},
                                          {"/", "div", "Div"},
                                          {"+=", "add_assign", "AddAssign"},
                                          {"-=", "sub_assign", "SubAssign"},
                                          {"*=", "mul_assign", "MulAssign"},
                                          {"/=", "div_assign", "DivAssign"},
                                          {"%", "modulo", NULL},
                                          {"=", "assign", NULL},
                                          {"()", "call", NULL},
                                          {"[]", "at", NULL},
                                          {"==", "equals", NULL},
                                          {"!=", "differs", NULL},
                                          {"<", "is_less", NULL},
                                          {">", "is_greater", NULL},
                                          {"<=", "is_at_most", NULL},
                                          {">=", "is_at_least", NULL},
                                          {"++", "increment", NULL},
                                          {"--", "decrement", NULL},
                                          {"<<", "shift_left", NULL},
                                          {">>", "shift_right", NULL},
                                          {"&", "and", NULL},
                                          {"|", "or", NULL},
                                          {"^", "xor", NULL}};

static const operator_name negation = {"-", "neg", "Neg"};

static const operator_name *operator_of(const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    for (size_t i = 0; name && ferry_starts_with(name, "operator") && i < FERRY_COUNT_OF(operators);
         i++) {
        if (strcmp(name + strlen("operator"), operators[i].cpp) == 0) {
            return call->count == 1 && operators[i].cpp[0] == '-' && !operators[i].cpp[1]
                       ? &negation
                       : &operators[i];
        }
    }
    return NULL;
}

static bool is_own_struct(const ferry_cxx_type *type)
{
    return type->kind == FERRY_CXX_TYPE_RECORD && !ferry_port_is_vector(type->decl);
}

static bool is_writable_reference(const ferry_cxx_decl *parameter)
{
    return parameter->type->kind == FERRY_CXX_TYPE_REFERENCE && !parameter->type->target->is_const;
}

/* Whether the operator can be one in Rust: there it takes just its operands, and one of them must
 * be the crate's own type. */
static bool has_trait(const ferry_port_function *caller, const ferry_cxx_node *call)
{
    const operator_name *entry = operator_of(call);
    const ferry_cxx_decl *callee = call->decl;
    if (!entry || !entry->trait || (call->count == 1) != (entry == &negation) ||
        caller->kernel->caution >= FERRY_PORT_RAW || caller->unit->attempt.generic_float ||
        !ferry_port_is_self_contained(callee)) {
        return false;
    }
    bool assigns = entry->cpp[1] == '=', is_method = callee->role == FERRY_CXX_FUNCTION_METHOD;
    bool has_effects = ferry_port_function_has_effects(callee);
    bool gives_value =
        callee->type->kind != FERRY_CXX_TYPE_VOID && ferry_port_returned_argument(callee) < 0;
    bool changes_first =
        is_method ? !callee->is_const_method : is_writable_reference(callee->members[0]);
    bool changes_last =
        call->count == 2 && is_writable_reference(callee->members[callee->member_count - 1]);
    return (is_own_struct(call->children[0]->type) ||
            is_own_struct(call->children[call->count - 1]->type)) &&
           (assigns
                ? !gives_value && has_effects && changes_first && !changes_last
                : gives_value && !has_effects && callee->type->kind != FERRY_CXX_TYPE_REFERENCE);
}

static ferry_rs *as_receiver(ferry_rs *argument)
{
    return ferry_rs_is(argument, FERRY_RS_UNARY, "&mut ") ? argument->parts[0] : argument;
}

/* Computes beforehand each index that reads `borrowed`, in a part of the argument at `index`. */
static void end_conflicts_in_place(ferry_port_function *caller, ferry_rs *call, size_t index,
                                   ferry_rs *place, const char *borrowed)
{
    for (; place->count; place = place->parts[0]) {
        ferry_rs **at = place->kind == FERRY_RS_INDEX ? &place->parts[1] : NULL;
        at = at && (*at)->kind == FERRY_RS_FORM ? (*at)->parts : at;
        if (at && ferry_rs_mentions(*at, borrowed)) {
            size_t mark = caller->block->count;
            *at = ferry_port_hoist(caller, "index", *at);
            ferry_port_keep_order(caller, call->parts, index, mark);
        }
    }
}

void ferry_port_end_conflicts(ferry_port_function *caller, ferry_rs *call)
{
    for (size_t i = 0; i < call->count; i++) {
        const ferry_rs *borrowed = as_receiver(call->parts[i]);
        while (borrowed->kind == FERRY_RS_FIELD || borrowed->kind == FERRY_RS_METHOD ||
               borrowed->kind == FERRY_RS_INDEX || ferry_rs_is(borrowed, FERRY_RS_UNARY, "*")) {
            borrowed = borrowed->parts[0];
        }
        bool borrows = ferry_rs_is(call->parts[i], FERRY_RS_UNARY, "&mut ") ||
                       (call->parts[i]->kind == FERRY_RS_NAME && !call->parts[i]->type);
        for (size_t k = i + 1; borrows && borrowed->kind == FERRY_RS_NAME && k < call->count; k++) {
            ferry_rs *later = call->parts[k];
            if (later->type && later->type[0] != '&' && ferry_rs_mentions(later, borrowed->text)) {
                size_t mark = caller->block->count;
                call->parts[k] = ferry_port_hoist(caller, "argument", later);
                ferry_port_keep_order(caller, call->parts, k, mark);
            } else {
                end_conflicts_in_place(caller, call, k, later, borrowed->text);
            }
        }
    }
}

static ferry_rs *operator_call(ferry_port_function *callee)
{
    const ferry_cxx_node *call = callee->call;
    const operator_name *entry = operator_of(call);
    ferry_rs *item = callee->item, **operands = callee->lowered_call->parts;
    const char *left = ferry_port_type(callee, call->children[0]->type);
    const char *right = ferry_port_type(callee, call->children[call->count - 1]->type);
    const char *trait =
        strcmp(left, right) ? ferry_rs_text("%s<%s>", entry->trait, right) : entry->trait;
    item->text = entry->name;
    item->is_private = true;
    const char *output = item->type ? ferry_rs_text("    type Output = %s;\n\n", item->type) : "";
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_OPERATOR,
                             .name = ferry_rs_text("%s for %s", trait, left),
                             .text = ferry_rs_text("impl core::ops::%s for %s {\n%s%s}\n", trait,
                                                   left, output, ferry_rs_print(item)),
                             .owner = is_own_struct(call->children[0]->type) ? left : right,
                             .place = callee->source->place};
    const char *key = ferry_rs_text("operator %s", model.text);
    if (strcmp(ferry_port_item_add(callee->unit, key, model, NULL)->name, model.name) != 0) {
        return ferry_port_retry(callee->caller, FERRY_PORT_RAW, call,
                                "two operators for the same types");
    }
    if (call->count == 1) {
        return ferry_rs_typed(ferry_rs_node(FERRY_RS_UNARY, "-", operands[0]),
                              ferry_port_type(callee, call->type));
    }
    if (entry->cpp[1] != '=') {
        return ferry_rs_typed(ferry_rs_binary(operands[0], entry->cpp, operands[1]),
                              ferry_port_type(callee, call->type));
    }
    ferry_port_end_conflicts(callee->caller, callee->lowered_call);
    ferry_rs *place = as_receiver(operands[0]);
    return ferry_rs_node(FERRY_RS_ASSIGN, entry->cpp,
                         place == operands[0] ? ferry_rs_unary("*", place) : place, operands[1]);
}

const char *ferry_port_plain_name(const ferry_cxx_node *call)
{
    const ferry_cxx_decl *source = call->decl;
    const operator_name *entry = operator_of(call);
    if (source->role == FERRY_CXX_FUNCTION_CONSTRUCTOR) {
        return "new";
    }
    if (!entry && source->name && ferry_starts_with(source->name, "operator ")) {
        return ferry_rs_text("as_%s", source->name + strlen("operator "));
    }
    return entry ? entry->name : source->name ? source->name : "call";
}

/* For an overload or an instance: the name, with the template's arguments or the parameters' types.
 */
static const char *longer_name(const ferry_port_function *callee, const char *name)
{
    const ferry_cxx_decl *source = callee->source;
    if (source->template_argument_count) {
        ferry_cxx_decl renamed = *source;
        renamed.name = name;
        return ferry_port_spell(ferry_port_instance_name(&renamed, !callee->locals->is_generic),
                                FERRY_CASE_SNAKE);
    }
    if (source->parent && source->parent->template_argument_count &&
        source->role == FERRY_CXX_FUNCTION_FREE) {
        return ferry_port_spell(
            ferry_rs_text("%s %s", ferry_port_instance_name(source->parent, true), name),
            FERRY_CASE_SNAKE);
    }
    const ferry_port_item *namesake =
        ferry_port_item_named(callee->unit, NULL, ferry_port_spell(name, FERRY_CASE_SNAKE));
    const char *scoped =
        source->parent || operator_of(callee->call) ? NULL : ferry_port_scoped_name(source);
    if (scoped && namesake && !ferry_same_text(namesake->qualified, source->qualified)) {
        return ferry_port_spell(scoped, FERRY_CASE_SNAKE);
    }
    const char *last = NULL;
    for (size_t i = 0; i < source->member_count && i < 2; i++) {
        const ferry_cxx_type *type = source->members[i]->type;
        const char *spelt = (type->target && !type->decl ? type->target : type)->plain->spelling;
        name = ferry_same_text(spelt, last) ? name : ferry_rs_text("%s<%s", name, spelt);
        last = spelt;
    }
    return ferry_port_spell(name, FERRY_CASE_SNAKE);
}

static bool has_values(const ferry_cxx_decl *function)
{
    bool has = false;
    for (size_t i = 0; i < function->template_argument_count; i++) {
        has |= function->template_arguments[i].value.kind && function->template_arguments[i].name;
    }
    return has;
}

static ferry_rs *function_call(ferry_port_function *callee)
{
    ferry_port_function *caller = callee->caller;
    const ferry_cxx_decl *source = callee->source, *parent = source->parent;
    ferry_rs *item = callee->item, *call = callee->lowered_call;
    const char *generics = ferry_port_generic_arguments(callee, caller);
    bool has_self = item->count > 1 && ferry_rs_find_word(item->parts[1]->text, "self");
    bool is_associated = parent && parent->kind == FERRY_CXX_DECL_RECORD &&
                         is_own_struct(parent->type) &&
                         (has_self || source->role == FERRY_CXX_FUNCTION_CONSTRUCTOR);
    const char *name = ferry_port_plain_name(callee->call), *longer = longer_name(callee, name);
    bool needs_longer = !is_associated &&
                        (operator_of(callee->call) || (parent && parent->template_argument_count) ||
                         (has_values(source) && !callee->locals->is_generic));
    ferry_port_item model = {
        .kind = is_associated ? FERRY_PORT_ITEM_METHOD : FERRY_PORT_ITEM_FUNCTION,
        .name = needs_longer ? longer : ferry_port_spell(name, FERRY_CASE_SNAKE),
        .text = ferry_rs_print(item),
        .owner = is_associated ? ferry_port_type(caller, parent->type) : NULL,
        .place = source->is_system ? caller->source->place : source->place,
        .qualified = source->qualified,
        .source = source,
        .function = item};
    const char *key =
        ferry_rs_text("function %s %s %s", model.owner ? model.owner : "", name, model.text);
    ferry_port_item *added = ferry_port_item_add(caller->unit, key, model, longer);

    ferry_port_end_conflicts(caller, call);
    if (has_self) {
        call->kind = FERRY_RS_METHOD;
        call->mutates =
            item->parts[1]->text[0] == '&' && as_receiver(call->parts[0]) != call->parts[0];
        call->parts[0] = as_receiver(call->parts[0]);
    }
    call->text = has_self        ? added->name
                 : is_associated ? ferry_rs_text("%s::%s", added->owner, added->name)
                                 : ferry_port_item_path(caller, added);
    call->text = generics ? ferry_rs_text("%s::<%s>", call->text, generics) : call->text;
    call->callee = added;
    call->has_effects = ferry_port_function_has_effects(source);
    call->is_pure = !call->has_effects;
    call->unsafe_reason = item->unsafe_reason;
    return item->type
               ? ferry_rs_typed(
                     call, ferry_port_type(caller, source->role == FERRY_CXX_FUNCTION_CONSTRUCTOR
                                                       ? parent->type
                                                       : callee->call->type))
               : call;
}

static const char *obstacle(const ferry_port_function *function, const ferry_cxx_decl *callee)
{
    for (const ferry_port_function *at = function; at; at = at->caller) {
        if (at->source == callee) {
            return "a recursive call of";
        }
    }
    if (ferry_same_text(callee->name, "__invoke") && !callee->body->count) {
        return "a pointer to a lambda, through";
    }
    return callee->is_virtual                                  ? "a virtual call of"
           : callee->is_variadic                               ? "the variadic function"
           : ++function->unit->attempt.call_count > MOST_CALLS ? "so many calls, up to one of"
                                                               : NULL;
}

/* Its parameters must be known before its body is lowered, as they are if all are numbers. */
static bool can_recurse(const ferry_port_function *function)
{
    const ferry_cxx_decl *source = function->source;
    bool can = source->role == FERRY_CXX_FUNCTION_FREE && !source->template_argument_count &&
               !source->is_variadic && ferry_port_is_arithmetic(source->type) &&
               !function->unit->attempt.generic_float;
    for (size_t i = 0; i < source->member_count; i++) {
        can &= ferry_port_is_arithmetic(source->members[i]->type);
    }
    return can;
}

static ferry_rs *recursive_call(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *call = ferry_rs_call(FERRY_PORT_OWN_NAME);
    for (size_t i = 0; i < node->count; i++) {
        size_t mark = function->block->count;
        ferry_port_add_operand(function, call, mark, ferry_port_value(function, node->children[i]));
    }
    function->locals->recurses = call->has_effects = true;
    return ferry_rs_typed(call, ferry_port_type(function, node->type));
}

/* An array of objects that a constructor makes. */
static ferry_rs *repeated(ferry_rs *element, const ferry_cxx_type *type)
{
    if (type->kind != FERRY_CXX_TYPE_ARRAY) {
        return element;
    }
    return ferry_rs_node(FERRY_RS_REPEAT, NULL, repeated(element, type->target),
                         ferry_rs_integer((int64_t)type->length, "usize"));
}

ferry_rs *ferry_port_call(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_decl *source = node->decl;
    if (!source) {
        return ferry_port_refuse(function, node, "a call through a function pointer");
    }
    if (ferry_port_is_library_call(node)) {
        return ferry_port_library_call(function, node);
    }
    /* A constexpr function may recurse while it is compiled. */
    if (node->value.kind && ferry_port_is_arithmetic(node->type) &&
        ferry_port_count(source->body, FERRY_CXX_CALL, source)) {
        return ferry_port_constant(function, &node->value, node->type);
    }
    if (source == function->source && can_recurse(function)) {
        return recursive_call(function, node);
    }
    const char *why = obstacle(function, source);
    if (why || ferry_port_has_failed(function)) {
        return ferry_port_refuse(function, node, "%s `%s`", why ? why : "", source->name);
    }
    if (ferry_port_needs_inlining(function, node)) {
        return ferry_port_inline(function, node);
    }
    ferry_port_function *callee = ferry_port_function_new(function, source);
    callee->caller = function;
    callee->call = node;
    callee->lowered_call = ferry_rs_call("untranslated");
    bool is_operator = has_trait(function, node);
    ferry_port_lower(callee, is_operator);
    if (callee->locals->recurses && callee->item->count != source->member_count + 1) {
        ferry_port_refuse(function, node, "a recursive call of `%s`, which uses memory",
                          source->name);
    }
    if (ferry_port_has_failed(function)) {
        return ferry_rs_typed(callee->lowered_call, "i32");
    }
    ferry_rs *call = is_operator ? operator_call(callee) : function_call(callee);
    if (!callee->item->type) {
        ferry_port_emit(function, call);
        return NULL;
    }
    if (node->kind == FERRY_CXX_CONSTRUCT && node->type->kind == FERRY_CXX_TYPE_ARRAY &&
        call->has_effects) {
        return ferry_port_refuse(function, node, "an array whose constructor has effects");
    }
    return node->kind == FERRY_CXX_CONSTRUCT ? repeated(call, node->type) : call;
}

ferry_port_place ferry_port_call_place(ferry_port_function *function, ferry_cxx_node *node,
                                       ferry_port_use use)
{
    int returned = node->decl ? ferry_port_returned_argument(node->decl) : -1;
    if (returned >= 0) {
        ferry_cxx_node *argument = node->children[returned];
        node->children[returned] = ferry_port_pin(function, argument);
        ferry_port_call(function, node);
        ferry_port_place place = ferry_port_lvalue(function, node->children[returned], use);
        node->children[returned] = argument;
        return place;
    }
    if (use != FERRY_PORT_READ) {
        return ferry_port_inline_place(function, node, use);
    }
    ferry_rs *value = ferry_port_call(function, node);
    return (ferry_port_place){
        .load = value ? value : ferry_port_refuse(function, node, "the result of this call")};
}
