/* A function's signature and body. */
#include "port/items/runner.h"
#include "port/lower/rules.h"

static bool has_this(const ferry_cxx_decl *function)
{
    return function->role == FERRY_CXX_FUNCTION_METHOD;
}

/* What `*reference` is, for a name that holds one. */
static ferry_port_place behind(const char *name)
{
    ferry_rs *place = ferry_rs_unary("*", ferry_rs_name(name));
    place->is_pure = true;
    return (ferry_port_place){.load = place};
}

static ferry_rs *borrow(ferry_port_function *caller, ferry_cxx_node *argument)
{
    ferry_port_place place = ferry_port_lvalue(caller, argument, FERRY_PORT_BORROW);
    if (place.store || ferry_same_text(place.load->type, "Bool")) {
        return ferry_port_retry(caller, FERRY_PORT_RAW, argument,
                                "a reference to an element that threads share");
    }
    bool is_reference = ferry_rs_is(place.load, FERRY_RS_UNARY, "*") && place.load->is_pure;
    return is_reference ? place.load->parts[0] : ferry_rs_unary("&mut ", place.load);
}

static void pass(ferry_port_function *function, ferry_rs *parameter, ferry_cxx_node *argument,
                 bool by_reference)
{
    ferry_port_pass(function, parameter, NULL);
    if (argument) {
        ferry_port_function *caller = function->caller;
        ferry_rs *value =
            by_reference ? borrow(caller, argument) : ferry_port_value(caller, argument);
        /* An argument with no type is taken for a reference. */
        if (!by_reference && !value->type) {
            value->type = ferry_port_type(caller, argument->type);
        }
        ferry_rs_add(function->lowered_call, value);
    }
}

static bool changes_object(const ferry_cxx_decl *method)
{
    return !method->is_const_method && (ferry_port_function_has_effects(method) ||
                                        method->type->kind == FERRY_CXX_TYPE_REFERENCE);
}

static void this_parameter(ferry_port_function *function, ferry_cxx_node *argument)
{
    const ferry_cxx_decl *record = function->source->parent;
    bool changes = changes_object(function->source);
    const char *name = "self", *type = NULL;
    if (ferry_port_is_vector(record)) {
        name = ferry_port_fresh(function, "this");
        type =
            ferry_rs_text("%s%s", changes ? "&mut " : "", ferry_port_type(function, record->type));
    }
    ferry_port_bind(function, NULL,
                    changes ? behind(name) : (ferry_port_place){.load = ferry_rs_name(name)});
    pass(function, ferry_rs_parameter(NULL, changes && !type ? "&mut self" : name, type), argument,
         changes);
}

static void general_parameter(ferry_port_function *function, ferry_cxx_decl *parameter,
                              ferry_cxx_node *argument, bool is_self)
{
    bool is_reference = parameter->type->kind == FERRY_CXX_TYPE_REFERENCE;
    const ferry_cxx_type *type = is_reference ? parameter->type->target : parameter->type;
    bool changes = is_reference && !type->is_const && ferry_port_changes(function->body, parameter);
    const char *name = is_self ? "self" : ferry_port_declare(function, parameter);
    const char *spelt = ferry_port_declared_type(function, type, false);
    ferry_port_bind(function, parameter,
                    changes ? behind(name) : (ferry_port_place){.load = ferry_rs_name(name)});
    ferry_rs *lowered =
        is_self ? ferry_rs_parameter(NULL, changes ? "&mut self" : "self", NULL)
                : ferry_rs_parameter(NULL, name, changes ? ferry_rs_text("&mut %s", spelt) : spelt);
    lowered->comment = ferry_port_documentation(parameter);
    pass(function, lowered, argument, changes);
}

static void parameters(ferry_port_function *function, bool is_operator)
{
    const ferry_cxx_decl *source = function->source;
    size_t first = has_this(source);
    for (size_t i = 0; i < first + source->member_count; i++) {
        ferry_cxx_decl *parameter = i < first ? NULL : source->members[i - first];
        ferry_cxx_node *argument = function->call ? function->call->children[i] : NULL;
        size_t earlier = argument ? function->lowered_call->count : 0;
        size_t mark = argument ? function->caller->block->count : 0;
        bool is_taken = false;
        for (size_t k = 0; !is_taken && !is_operator && k < FERRY_PORT_PART_COUNT; k++) {
            const ferry_port_part *part = ferry_port_parts[k];
            is_taken = part->parameter && part->parameter(function, parameter, argument);
        }
        if (!is_taken && parameter) {
            general_parameter(function, parameter, argument, is_operator && i == 0);
        } else if (!is_taken) {
            this_parameter(function, argument);
        }
        if (argument) {
            ferry_port_keep_order(function->caller, function->lowered_call->parts, earlier, mark);
        }
    }
}

/* The argument that a `return` gives back, or -1. */
static int argument_in(const ferry_cxx_decl *callee, const ferry_cxx_node *result)
{
    while (result->kind == FERRY_CXX_ASSIGN || ferry_port_is_cast(result, FERRY_CXX_CAST_NO_OP)) {
        result = result->children[0];
    }
    if (result->kind == FERRY_CXX_CALL && result->decl && result->decl != callee) {
        int inner = ferry_port_returned_argument(result->decl);
        return inner < 0 ? -1 : argument_in(callee, result->children[inner]);
    }
    for (size_t i = 0; result->kind == FERRY_CXX_NAME && i < callee->member_count; i++) {
        if (result->decl == callee->members[i] &&
            result->decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
            return (int)i + has_this(callee);
        }
    }
    return ferry_port_is_unary(result, FERRY_CXX_OP_DEREFERENCE) &&
                   result->children[0]->kind == FERRY_CXX_THIS
               ? 0
               : -1;
}

int ferry_port_returned_argument(const ferry_cxx_decl *callee)
{
    const ferry_cxx_node *body = callee->body;
    if (!body || !body->count || callee->type->kind != FERRY_CXX_TYPE_REFERENCE ||
        ferry_port_count(body, FERRY_CXX_RETURN, NULL) != 1 ||
        body->children[body->count - 1]->kind != FERRY_CXX_RETURN) {
        return -1;
    }
    return argument_in(callee, body->children[body->count - 1]->children[0]);
}

static void report_findings(ferry_port_function *function, const ferry_rs *node)
{
    const ferry_cxx_decl *variable = node->unset;
    if (variable && ferry_port_is_arithmetic(variable->type)) {
        ferry_port_report(
            function, FERRY_PORT_NOTE_UNINITIALISED, &(ferry_cxx_node){.place = variable->place},
            "`%s` may be read before it is set; the port starts it at zero", variable->name);
    }
    if (node->unsafe_reason && node->kind != FERRY_RS_FUNCTION) {
        ferry_port_limit_track(function, FERRY_PORT_TRACK_UNSAFE);
        if (function->kernel->caution < FERRY_PORT_RAW) {
            ferry_port_report(function, FERRY_PORT_NOTE_UNSAFE, NULL, "%s", node->unsafe_reason);
        }
    }
    for (size_t i = 0; i < node->count; i++) {
        report_findings(function, node->parts[i]);
    }
}

static void body(ferry_port_function *function)
{
    const ferry_cxx_decl *source = function->source;
    const ferry_cxx_type *result = source->type;
    ferry_rs *object = NULL;
    if (source->role == FERRY_CXX_FUNCTION_CONSTRUCTOR) {
        result = source->parent->type;
        object = ferry_port_hoist(function, "this", ferry_port_zero(function, result));
        function->block->parts[function->block->count - 1]->unset = source->parent;
        ferry_port_bind(function, NULL, (ferry_port_place){.load = object});
    }
    function->locals->drops_result = ferry_port_returned_argument(source) >= 0;
    if (result->kind != FERRY_CXX_TYPE_VOID && !function->locals->drops_result) {
        result = result->kind == FERRY_CXX_TYPE_REFERENCE ? result->target : result;
        function->item->type = ferry_port_declared_type(function, result, false);
    }
    ferry_port_emit_comment(function, function->body->comments.after);
    ferry_port_statements(function, function->body, 0, function->body->count);
    ferry_port_emit_comment(function, function->body->comments.closing);
    if (object) {
        ferry_port_emit(function, ferry_rs_node(FERRY_RS_JUMP, "return", ferry_rs_copy(object)));
    }
}

void ferry_port_lower(ferry_port_function *function, bool is_operator)
{
    const ferry_cxx_decl *source = function->source;
    function->locals->is_generic = !is_operator && ferry_port_can_be_generic(function);
    function->item->comment = ferry_port_documentation(source);
    function->item->attributes = source->is_noinline ? "#[inline(never)]" : NULL;
    for (size_t i = 0; i < FERRY_PORT_PART_COUNT && !ferry_port_has_failed(function); i++) {
        if (ferry_port_parts[i]->begin) {
            ferry_port_parts[i]->begin(function);
        }
    }
    if (!ferry_port_has_failed(function)) {
        parameters(function, is_operator);
        body(function);
    }
    ferry_port_runner runner = ferry_port_has_failed(function) ? (ferry_port_runner){0}
                                                               : ferry_port_runner_split(function);
    for (size_t i = FERRY_PORT_PART_COUNT; i--;) {
        if (ferry_port_parts[i]->end) {
            ferry_port_parts[i]->end(function);
        }
    }
    if (!ferry_port_has_failed(function)) {
        ferry_port_place_formulas(function);
        ferry_rs_tidy(function->item);
        ferry_port_runner_bind(function, &runner);
        ferry_port_place_template_values(function);
        report_findings(function, function->item);
    }
}
