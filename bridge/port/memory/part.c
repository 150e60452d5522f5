/* Offers each construct to the rules for pointers, and finds what the analysis knows of it. */
#include "port/lower/rules.h"
#include "port/memory/pointer.h"

static void add_frame(ferry_memory_state *state, const ferry_flow_frame *frame)
{
    if (frame && (!state->frame_count || state->frames[state->frame_count - 1] != frame)) {
        *FERRY_RS_APPEND(state->frames, state->frame_count) = frame;
    }
}

static const ferry_flow_frame *callee_of(const ferry_memory_state *state,
                                         const ferry_cxx_node *call)
{
    const ferry_flow_frame *callee = NULL;
    for (size_t i = state->frame_count; !callee && i--;) {
        callee = ferry_flow_callee(state->flow, state->frames[i], call);
    }
    return callee;
}

static void note_call(ferry_port_function *function, const ferry_cxx_node *node)
{
    if (node->kind == FERRY_CXX_CALL && node->decl && node->decl->body) {
        add_frame(function->memory, callee_of(function->memory, node));
    }
}

ferry_flow_variable *ferry_memory_variable_of(const ferry_port_function *function,
                                              const ferry_cxx_decl *variable)
{
    const ferry_memory_state *state = function->memory;
    ferry_flow_variable *found = NULL;
    for (size_t i = state->frame_count; !found && i--;) {
        /* Only the function's own `this` is still there to be lowered. */
        found =
            variable || !i ? ferry_flow_variable_of(state->flow, state->frames[i], variable) : NULL;
    }
    return found;
}

/* What the analysis has for a local or for a part of one. */
static const ferry_flow_value *value_of(const ferry_port_function *function,
                                        const ferry_cxx_node *node)
{
    node = ferry_cxx_skip_loads(node);
    if (node->kind == FERRY_CXX_NAME || node->kind == FERRY_CXX_THIS) {
        const ferry_cxx_decl *decl = node->kind == FERRY_CXX_NAME ? node->decl : NULL;
        const ferry_flow_variable *variable = ferry_memory_variable_of(function, decl);
        bool is_reference = decl && decl->type->kind == FERRY_CXX_TYPE_REFERENCE;
        return !variable ? NULL : is_reference ? variable->value.target : &variable->value;
    }
    if (node->kind == FERRY_CXX_INDEX &&
        ferry_port_is_cast(node->children[0], FERRY_CXX_CAST_ARRAY_TO_POINTER)) {
        const ferry_flow_value *table = value_of(function, node->children[0]->children[0]);
        const ferry_cxx_value *fixed = &node->children[1]->value;
        bool is_known = table && fixed->kind && (uint64_t)fixed->integer < table->field_count;
        return is_known ? &table->fields[fixed->integer] : table;
    }
    bool is_member = node->kind == FERRY_CXX_MEMBER;
    if (!is_member && !ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE)) {
        return NULL;
    }
    const ferry_flow_value *outer = value_of(function, node->children[0]);
    for (size_t i = 0; is_member && outer && i < outer->field_count; i++) {
        if (node->decl->parent->members[i] == node->decl) {
            return &outer->fields[i];
        }
    }
    return outer && !is_member ? outer->target : NULL;
}

ferry_flow_group *ferry_memory_group_of(const ferry_port_function *function,
                                        const ferry_cxx_node *node)
{
    const ferry_memory_state *state = function->memory;
    ferry_flow_group *group = NULL;
    for (size_t i = state->frame_count; !group && i--;) {
        group = ferry_flow_node_group(state->flow, state->frames[i], node);
    }
    /* The lowering copies nodes, which the analysis then does not know. */
    const ferry_flow_value *value = group ? NULL : value_of(function, node);
    value =
        value && value->field_count && ferry_flow_is_pointer(node->type) ? value->fields : value;
    return value ? ferry_flow_group_of(value->group) : group;
}

const ferry_flow_value *ferry_memory_field_of(const ferry_port_function *function,
                                              const ferry_cxx_node *lvalue)
{
    const ferry_memory_state *state = function->memory;
    const ferry_flow_value *field = NULL;
    for (size_t i = state->frame_count; !field && i--;) {
        field = ferry_flow_node_field(state->flow, state->frames[i], lvalue);
    }
    return field ? field : value_of(function, lvalue);
}

ferry_memory_binding *ferry_memory_binding_of(const ferry_port_function *function,
                                              const void *subject)
{
    const ferry_memory_state *state = function->memory;
    for (size_t i = state->binding_count; i--;) {
        if (state->bindings[i]->subject == subject) {
            return state->bindings[i];
        }
    }
    return NULL;
}

ferry_memory_binding *ferry_memory_bind(ferry_port_function *function, const void *subject,
                                        ferry_memory_pointer pointer)
{
    ferry_memory_state *state = function->memory;
    ferry_memory_binding *binding = ferry_rs_alloc(1, sizeof *binding);
    *binding = (ferry_memory_binding){.subject = subject, .pointer = pointer};
    return *FERRY_RS_APPEND(state->bindings, state->binding_count) = binding;
}

void ferry_memory_unbind(ferry_port_function *function, const void *subject)
{
    for (ferry_memory_binding *binding; (binding = ferry_memory_binding_of(function, subject));) {
        binding->subject = NULL;
    }
}

ferry_memory_pointer ferry_memory_give_up(ferry_port_function *function, const ferry_cxx_node *node,
                                          const char *reason)
{
    return (ferry_memory_pointer){
        .access = FERRY_MEMORY_RAW,
        .element = ferry_cxx_type_scalar(function->tree, FERRY_CXX_TYPE_INTEGER, 1, false),
        .base = ferry_port_retry(function, FERRY_PORT_RAW, node, "%s", reason)};
}

static void begin(ferry_port_function *function)
{
    ferry_memory_state *state = function->memory = ferry_rs_alloc(1, sizeof *state);
    state->prologue = ferry_rs_block();
    if (function->caller) {
        const ferry_memory_state *outer = function->caller->memory;
        state->flow = outer->flow;
        add_frame(state, callee_of(outer, function->call));
        return;
    }
    state->flow = ferry_rs_alloc(1, sizeof *state->flow);
    ferry_flow_inline_accessors(function->tree, function->source);
    ferry_flow_run(state->flow, function->source);
    const unsigned *block = ferry_port_fixed_block(function->kernel);
    for (unsigned axis = 0; block && axis < 3; axis++) {
        state->flow->assumed_block[axis] = block[axis] > 1 ? block[axis] : 0;
    }
    ferry_memory_plan_all(state->flow, function->kernel);
    function->axes = ferry_memory_axes(state->flow, function->kernel);
    ferry_memory_report_races(function, state->flow);
    add_frame(state, state->flow->kernel);
}

static bool sets_pointer(const ferry_cxx_node *node)
{
    return (node->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(node)) &&
           ferry_flow_is_pointer(node->type);
}

static bool lower_statement(ferry_port_function *function, ferry_cxx_node *node)
{
    /* The arguments of a call that is inlined may have had calls of the same function. */
    const ferry_port_target *target = function->locals->target;
    if (target && target->source) {
        note_call(function, target->source);
    }
    if (node->kind == FERRY_CXX_DECLARE) {
        return ferry_memory_declare(function, node);
    }
    if (sets_pointer(node)) {
        ferry_memory_assign(function, node, false);
        return true;
    }
    ferry_rs *call = ferry_memory_intrinsic(function, node);
    if (!call) {
        note_call(function, node);
    } else if (!ferry_rs_is_pure(call)) {
        ferry_port_emit(function, call);
    }
    return call != NULL;
}

/* What the general rules get of a pointer. They put a safe one only into a struct, where it is
 * never read: the buffer goes beside the struct. */
static ferry_rs *pointer_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_memory_pointer pointer = ferry_memory_lower(function, node);
    const ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    bool is_safe = ferry_memory_access_of(group, function->kernel) != FERRY_MEMORY_RAW;
    return is_safe && pointer.access != FERRY_MEMORY_RAW
               ? ferry_port_zero(function, node->type)
               : ferry_memory_raw(function, pointer, node->type);
}

static ferry_rs *lower_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = ferry_memory_intrinsic(function, node);
    value = value ? value : ferry_memory_builtin(function, node);
    value = value ? value : ferry_memory_compare(function, node);
    note_call(function, node);
    bool is_pointer = !value && ferry_flow_is_pointer(node->type) &&
                      (node->kind != FERRY_CXX_CALL || ferry_flow_is_mapping(node)) &&
                      node->kind != FERRY_CXX_BLOCK_VALUE;
    return is_pointer ? pointer_value(function, node) : value;
}

static bool lower_place(ferry_port_function *function, ferry_cxx_node *node, ferry_port_use use,
                        ferry_port_place *place)
{
    note_call(function, node);
    if (ferry_memory_holds(function, node)) {
        ferry_memory_pointer pointer = ferry_memory_locate(function, node);
        if (use == FERRY_PORT_READ && pointer.access == FERRY_MEMORY_MUTABLE) {
            pointer = ferry_memory_convert(function, pointer, FERRY_MEMORY_READ, node);
        }
        *place = ferry_memory_place(function, pointer, node->type->is_volatile);
        return true;
    }
    const ferry_memory_binding *binding =
        node->kind == FERRY_CXX_NAME ? ferry_memory_binding_of(function, node->decl) : NULL;
    if (!binding || binding->pointer.access == FERRY_MEMORY_RAW) {
        return false;
    }
    *place = (ferry_port_place){
        .load = use == FERRY_PORT_READ
                    ? pointer_value(function, node)
                    : ferry_memory_give_up(function, node, "a reference to a pointer").base};
    return true;
}

static const char *unsafe_reason_in(const ferry_rs *node)
{
    const char *reason = node->unsafe_reason;
    for (size_t i = 0; !reason && i < node->count; i++) {
        reason = unsafe_reason_in(node->parts[i]);
    }
    return reason;
}

static bool takes_raw_pointer(const ferry_rs *item)
{
    for (size_t i = 1; i < item->count; i++) {
        if (item->parts[i]->type && item->parts[i]->type[0] == '*') {
            return true;
        }
    }
    return false;
}

static void end(ferry_port_function *function)
{
    ferry_memory_state *state = function->memory;
    if (!state) {
        return;
    }
    ferry_rs *item = function->item;
    for (size_t i = 0; i < state->prologue->count; i++) {
        ferry_rs_insert(item->parts[0], i, state->prologue->parts[i]);
    }
    ferry_memory_join_updates(item);
    const char *reason = unsafe_reason_in(item);
    if (!item->unsafe_reason && reason &&
        ((function->caller && takes_raw_pointer(item)) ||
         function->kernel->caution >= FERRY_PORT_RAW)) {
        item->unsafe_reason = reason;
    }
    if (!function->caller) {
        if (!ferry_port_has_failed(function)) {
            ferry_memory_describe_buffers(function);
        }
        ferry_flow_free(state->flow);
    }
}

const ferry_port_part ferry_port_memory_part = {.begin = begin,
                                                .parameter = ferry_memory_parameter,
                                                .statement = lower_statement,
                                                .value = lower_value,
                                                .place = lower_place,
                                                .end = end};
