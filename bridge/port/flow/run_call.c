/* The abstract run through calls. A function's body is run anew for each. */
#include "port/flow/run.h"
#include "port/rewrite/rewrite.h"
#include "port/tensor/tensor.h"

#include <string.h>

/* __NV_THREAD_SCOPE_DEVICE */
#define DEVICE_SCOPE 3

static bool takes_pointer(const ferry_cxx_node *call)
{
    return call->kind == FERRY_CXX_CALL && call->decl &&
           (call->decl->is_system || !call->decl->body) && call->decl->name && call->count &&
           ferry_flow_is_pointer(call->children[0]->type);
}

bool ferry_flow_is_atomic(const ferry_cxx_node *call)
{
    return takes_pointer(call) && (ferry_starts_with(call->decl->name, "atomic") ||
                                   ferry_starts_with(call->decl->name, FERRY_FLOW_BUILT_IN_ATOMIC));
}

bool ferry_flow_is_system_wide(const ferry_cxx_node *atomic)
{
    if (!ferry_starts_with(atomic->decl->name, FERRY_FLOW_BUILT_IN_ATOMIC)) {
        return ferry_ends_with(atomic->decl->name, "_system");
    }
    const ferry_cxx_value *scope = &atomic->children[atomic->count - 1]->value;
    return scope->kind != FERRY_CXX_VALUE_INTEGER || scope->integer > DEVICE_SCOPE;
}

bool ferry_flow_is_load(const ferry_cxx_node *call)
{
    return takes_pointer(call) &&
           ferry_rs_is_among(call->decl->name, "__ldg __ldca __ldcg __ldcs __ldlu");
}

static bool has_object(const ferry_cxx_node *call)
{
    return call->kind == FERRY_CXX_CALL && call->decl &&
           call->decl->role == FERRY_CXX_FUNCTION_METHOD;
}

/* What the function's parameter for that child gets; the object is a reference. */
static ferry_flow_value argument(ferry_flow *flow, const ferry_cxx_node *call, size_t child)
{
    static const ferry_cxx_type reference = {.kind = FERRY_CXX_TYPE_REFERENCE};
    const ferry_cxx_node *node = call->children[child];
    size_t position = child - has_object(call);
    if (has_object(call) && child == 0 && !node->is_lvalue) {
        ferry_flow_value *object = ferry_rs_alloc(1, sizeof *object);
        *object = ferry_flow_evaluate(flow, node);
        return (ferry_flow_value){.group = ferry_flow_new_root(flow, FERRY_FLOW_LOCAL, NULL)->group,
                                  .target = object,
                                  .is_single = true};
    }
    if (has_object(call) && child == 0) {
        return ferry_flow_initial(flow, &reference, node);
    }
    bool is_declared = call->decl && position < call->decl->member_count;
    return ferry_flow_initial(flow, is_declared ? call->decl->members[position]->type : node->type,
                              node);
}

static ferry_flow_value library_call(ferry_flow *flow, const ferry_cxx_node *call,
                                     ferry_flow_value *arguments)
{
    const char *name = call->decl && call->decl->name ? call->decl->name : "";
    bool has_results = strstr(name, "sincos") || strstr(name, "modf") || strstr(name, "frexp") ||
                       strstr(name, "remquo") || ferry_starts_with(name, "tex");
    flow->barriers += strstr(name, "sync") != NULL;
    if (ferry_rs_is_among(name, "__mul24 __umul24") && call->count == 2) {
        return (ferry_flow_value){
            .number = ferry_poly_multiply(arguments[0].number, arguments[1].number)};
    }
    for (size_t i = 0; i < call->count; i++) {
        const ferry_cxx_node *node = call->children[i];
        if (i == 0 && (ferry_flow_is_atomic(call) || ferry_flow_is_load(call))) {
            ferry_flow_touch(flow, arguments[i],
                             ferry_flow_is_load(call) ? FERRY_FLOW_READ : FERRY_FLOW_ATOMIC, node);
        } else if (ferry_flow_is_pointer(node->type) && ferry_port_tensor_use(call)) {
            ferry_flow_touch_matrix(flow, arguments[i], ferry_port_tensor_use(call), node);
        } else if (node->is_lvalue ? !node->type->is_const : has_results) {
            ferry_flow_touch(flow, arguments[i], FERRY_FLOW_WRITTEN, node);
            ferry_flow_forget(flow, &arguments[i]);
        } else if (!node->is_lvalue) {
            ferry_flow_escape(arguments[i], node, ferry_rs_text("a pointer is passed to %s", name));
        }
    }
    ferry_flow_value result =
        ferry_flow_unknown(flow, call->type, call, "a library's function gives a pointer");
    if (call->is_lvalue) {
        result =
            (ferry_flow_value){.group = ferry_flow_new_root(flow, FERRY_FLOW_LOCAL, NULL)->group};
    }
    return result;
}

/* Each end reaches some elements from its pointer on, perhaps as another type. No view by owner can
 * give those as a slice. */
static ferry_flow_value copy(ferry_flow *flow, const ferry_cxx_node *call,
                             const ferry_flow_value *arguments)
{
    const ferry_cxx_value *size = &call->children[FERRY_PORT_COPY_SIZE]->value;
    for (size_t i = FERRY_PORT_COPY_TO; i <= FERRY_PORT_COPY_FROM; i++) {
        ferry_flow_value end = arguments[i];
        if (!end.is_single || !end.element || !size->kind ||
            (size_t)size->integer > end.element->size) {
            end = ferry_flow_advance(flow, end, NULL, call->children[i]);
        }
        ferry_flow_use(end, FERRY_FLOW_CAST | FERRY_FLOW_RESHAPED | FERRY_FLOW_SPLIT);
        ferry_flow_touch(flow, end, i == FERRY_PORT_COPY_TO ? FERRY_FLOW_WRITTEN : FERRY_FLOW_READ,
                         call->children[i]);
    }
    if (arguments->target) {
        ferry_flow_forget(flow, arguments->target);
    }
    return (ferry_flow_value){0};
}

static void bind(ferry_flow *flow, const ferry_cxx_decl *parameter, ferry_flow_value value,
                 const ferry_cxx_node *node)
{
    ferry_flow_variable *variable =
        ferry_flow_declare(flow, parameter, parameter ? parameter->type : NULL);
    if (variable->value.group) {
        bool is_copied = node->is_lvalue && node->type->is_const;
        bool is_field = value.is_inner && value.target;
        if (!is_copied && !is_field) {
            ferry_flow_enter(flow, value.group, variable);
        }
        variable->is_set = false;
        value.base = value.base_holder = variable;
    }
    ferry_flow_set(flow, variable, value, node);
}

ferry_flow_value ferry_flow_call(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_value *arguments = ferry_rs_alloc(node->count + 1, sizeof *arguments);
    for (size_t i = 0; i < node->count; i++) {
        arguments[i] = argument(flow, node, i);
    }
    const ferry_cxx_decl *function = node->decl;
    if (ferry_flow_is_collective(function)) {
        return ferry_flow_collective(flow, node, arguments);
    }
    if (ferry_port_is_copy(node)) {
        return copy(flow, node, arguments);
    }
    if (!function || !function->body || ferry_flow_is_atomic(node) || ferry_flow_is_load(node)) {
        return library_call(flow, node, arguments);
    }
    size_t first = has_object(node);
    ferry_flow_frame *home = first && arguments[0].target ? arguments[0].target->home : NULL;
    ferry_flow_frame *caller = flow->frame, *callee = home ? home : ferry_flow_open(flow, node);
    if (!callee) {
        for (size_t i = 0; i < node->count; i++) {
            ferry_flow_escape(arguments[i], node, "a pointer is passed to a recursive function");
        }
        return ferry_flow_unknown(flow, node->type, node, "a recursive function gives a pointer");
    }

    const ferry_flow_guard *guards = flow->guards;
    ferry_flow_value outer_result = callee->result, made = {0};
    size_t outer_returns = callee->returns;
    callee->result = (ferry_flow_value){0};
    callee->returns = 0;
    flow->frame = callee;
    if (node->kind == FERRY_CXX_CONSTRUCT) {
        made.group = ferry_flow_new_root(flow, FERRY_FLOW_LOCAL, NULL)->group;
        made.target = ferry_rs_alloc(1, sizeof made);
        *made.target = ferry_flow_unknown(flow, node->type, node, NULL);
        bind(flow, NULL, made, node);
    } else if (first && !home) {
        bind(flow, NULL, arguments[0], node->children[0]);
    }
    for (size_t i = first; i < node->count && i - first < function->member_count; i++) {

        bind(flow, function->members[i - first], arguments[i], node->children[i]);
    }
    ferry_flow_execute(flow, function->body);

    ferry_flow_value result = made.target ? *made.target : callee->result;
    if (callee->returns > 1 && !result.group) {
        ferry_flow_forget(flow, &result);
    }
    callee->result = outer_result;
    callee->returns = outer_returns;
    flow->frame = caller;
    flow->guards = guards;
    return result;
}
