/* The state of the abstract run: groups, values, variables and frames. */
#include "port/flow/run.h"
#include "port/lower/lower.h"

#include <string.h>

enum {
    MAX_FRAMES = 20000,
    LONGEST_TABLE = 32 /* of pointers that are followed one by one */
};

typedef struct {
    const ferry_flow_frame *frame;
    const void *subject;
    uintptr_t question;
} table_key;

enum {
    CALLEE,
    VARIABLE,
    GROUP,
    FIELD
};

static void *look_up(const ferry_flow *flow, table_key key)
{
    void **slot = ferry_hashmap_find(&flow->table, &key, sizeof key);
    return slot ? *slot : NULL;
}

static void *put(ferry_flow *flow, table_key key, void *answer)
{
    *(void **)ferry_hashmap_enter(&flow->table, &key, sizeof key, sizeof answer) = answer;
    return answer;
}

ferry_flow_group *ferry_flow_group_of(ferry_flow_group *group)
{
    while (group && group->merged) {
        group = group->merged;
    }
    return group;
}

static ferry_flow_group *new_group(void)
{
    return ferry_rs_alloc(1, sizeof(ferry_flow_group));
}

ferry_flow_group *ferry_flow_unite(ferry_flow_group *a, ferry_flow_group *b)
{
    a = ferry_flow_group_of(a);
    b = ferry_flow_group_of(b);
    if (!a || !b || a == b) {
        return a ? a : b;
    }
    if (!a->root && b->root) {
        return ferry_flow_unite(b, a);
    }
    b->merged = a;
    a->root_count += b->root_count;
    a->spaces |= b->spaces;
    a->uses |= b->uses;
    a->is_mentioned |= b->is_mentioned;
    a->is_aliased |= b->is_aliased;
    a->is_in_field |= b->is_in_field;
    a->has_fixed_local |= b->has_fixed_local;
    a->is_stored |= b->is_stored;
    a->align = a->align > b->align ? a->align : b->align;
    if (!a->raw_reason) {
        a->raw_reason = b->raw_reason;
        a->raw_node = b->raw_node;
    }
    return a;
}

static bool has_only_numbers(const ferry_cxx_type *type)
{
    bool is_record = type->kind == FERRY_CXX_TYPE_RECORD && !type->decl->is_union;
    for (size_t i = 0; is_record && i < type->decl->member_count; i++) {
        is_record = has_only_numbers(type->decl->members[i]->type);
    }
    return is_record || type->kind == FERRY_CXX_TYPE_INTEGER ||
           type->kind == FERRY_CXX_TYPE_FLOAT ||
           (type->kind == FERRY_CXX_TYPE_ARRAY && has_only_numbers(type->target));
}

ferry_flow_root *ferry_flow_new_root(ferry_flow *flow, ferry_flow_space space,
                                     const ferry_cxx_decl *decl)
{
    ferry_flow_root *root = ferry_rs_alloc(1, sizeof *root);
    *root = (ferry_flow_root){.space = space, .decl = decl, .group = new_group()};
    *root->group = (ferry_flow_group){.root = root, .root_count = 1, .spaces = space};
    if (space != FERRY_FLOW_LOCAL) {
        *FERRY_RS_APPEND(flow->roots, flow->root_count) = root;
    } else {
        root->group->has_fixed_local =
            !decl || decl->space != FERRY_CXX_SPACE_LOCAL || !has_only_numbers(decl->type);
    }
    return root;
}

bool ferry_flow_is_device_variable(const ferry_cxx_decl *decl)
{
    const ferry_cxx_type *type = decl->type;
    while (type->kind == FERRY_CXX_TYPE_ARRAY && !type->is_const) {
        type = type->target;
    }
    bool is_table = decl->type->kind == FERRY_CXX_TYPE_ARRAY; /* such as cuRAND's */
    bool is_fixed = (type->is_const || decl->is_constexpr) && decl->value.kind;
    return decl->kind == FERRY_CXX_DECL_VARIABLE && !is_fixed && (!decl->is_system || is_table) &&
           (decl->space == FERRY_CXX_SPACE_CONSTANT || decl->space == FERRY_CXX_SPACE_DEVICE);
}

ferry_flow_root *ferry_flow_global(ferry_flow *flow, const ferry_cxx_decl *variable)
{
    for (size_t i = 0; i < flow->root_count; i++) {
        if (flow->roots[i]->decl == variable) {
            return flow->roots[i];
        }
    }
    bool is_device = ferry_flow_is_device_variable(variable);
    return ferry_flow_new_root(flow, is_device ? FERRY_FLOW_VARIABLE : FERRY_FLOW_SHARED, variable);
}

bool ferry_flow_same_element(const ferry_cxx_type *a, const ferry_cxx_type *b)
{
    if (a->kind == FERRY_CXX_TYPE_ARRAY && b->kind == FERRY_CXX_TYPE_ARRAY) {
        return a->length == b->length && ferry_flow_same_element(a->target, b->target);
    }
    return a->plain == b->plain;
}

void ferry_flow_escape(ferry_flow_value value, const ferry_cxx_node *node, const char *reason)
{
    ferry_flow_group *group = ferry_flow_group_of(value.group);
    ferry_flow_use(value, reason ? FERRY_FLOW_KEPT : 0);
    if (group && !group->raw_reason) {
        group->raw_reason = reason;
        group->raw_node = node;
        if (value.target) {
            ferry_flow_escape(*value.target, node, reason);
        }
    }
    for (size_t i = 0; i < value.field_count; i++) {
        ferry_flow_escape(value.fields[i], node, reason);
    }
}

static bool has_fields(const ferry_cxx_type *type)
{
    return type->kind == FERRY_CXX_TYPE_RECORD && type->decl && !type->decl->is_union;
}

bool ferry_flow_is_table(const ferry_cxx_type *type)
{
    return type->kind == FERRY_CXX_TYPE_ARRAY && ferry_flow_is_pointer(type->target) &&
           type->length <= LONGEST_TABLE;
}

static bool is_address(const ferry_cxx_type *type)
{
    return type->kind == FERRY_CXX_TYPE_POINTER || type->kind == FERRY_CXX_TYPE_REFERENCE;
}

ferry_flow_value ferry_flow_unknown(ferry_flow *flow, const ferry_cxx_type *type,
                                    const ferry_cxx_node *node, const char *reason)
{
    ferry_flow_value value = {0};
    if (type && has_fields(type)) {
        value.field_count = type->decl->member_count;
        value.fields = ferry_rs_alloc(value.field_count + 1, sizeof *value.fields);
        for (size_t i = 0; i < value.field_count; i++) {
            value.fields[i] = ferry_flow_unknown(flow, type->decl->members[i]->type, node, reason);
        }
    } else if (type && ferry_flow_is_table(type)) {
        value.field_count = type->length;
        value.fields = ferry_rs_alloc(value.field_count + 1, sizeof *value.fields);
        for (size_t i = 0; i < value.field_count; i++) {
            value.fields[i] = ferry_flow_unknown(flow, type->target, node, reason);
        }
    } else if (type && is_address(type)) {
        value.group = new_group();
        value.element = type->target;
        ferry_flow_escape(value, node, reason);
    } else if (type && type->kind == FERRY_CXX_TYPE_INTEGER) {
        value.number = ferry_flow_known(flow, NULL);
    }
    return value;
}

static void forget_numbers(ferry_flow *flow, ferry_flow_value *value)
{
    /* A pointer in a struct stays at its root's start, or is raw. */
    if (value->number && !value->group) {
        value->number = ferry_flow_known(flow, NULL);
    }
    for (size_t i = 0; i < value->field_count; i++) {
        forget_numbers(flow, &value->fields[i]);
    }
}

void ferry_flow_forget(ferry_flow *flow, ferry_flow_value *value)
{
    forget_numbers(flow, value->target ? value->target : value);
}

/* What the kernel is given for a parameter, or for a field of one. */
static ferry_flow_value given(ferry_flow *flow, ferry_flow_path where)
{
    ferry_flow_path *path = ferry_rs_alloc(1, sizeof *path);
    *path = where;
    const ferry_cxx_decl *decl = where.decl;
    const ferry_cxx_type *type = where.is_element ? decl->type->target : decl->type;
    ferry_flow_value value = ferry_flow_unknown(flow, type, NULL, "a reference in a parameter");
    for (size_t i = 0; i < value.field_count; i++) {
        bool is_table = type->kind == FERRY_CXX_TYPE_ARRAY;
        value.fields[i] = given(
            flow, (ferry_flow_path){path, is_table ? decl : type->decl->members[i], is_table, i});
    }
    if (type->kind == FERRY_CXX_TYPE_POINTER) {
        ferry_flow_root *root = ferry_flow_new_root(flow, FERRY_FLOW_PARAMETER, decl);
        root->path = path;
        root->element = type->target;
        value.group = root->group;
        value.base = value.root = root;
        value.number = ferry_poly_constant(0);
    } else if (type->kind == FERRY_CXX_TYPE_INTEGER && !decl->bit_width && type->size <= 8) {
        ferry_atom *atom = ferry_flow_new_atom(flow, FERRY_ATOM_PARAMETER);
        atom->path = path;
        value.number = ferry_poly_atom(atom);
    }
    return value;
}

ferry_flow_variable *ferry_flow_variable_of(const ferry_flow *flow, const ferry_flow_frame *frame,
                                            const ferry_cxx_decl *decl)
{
    return look_up(flow, (table_key){frame, decl, VARIABLE});
}

ferry_flow_variable *ferry_flow_declare(ferry_flow *flow, const ferry_cxx_decl *decl,
                                        const ferry_cxx_type *type)
{
    ferry_flow_variable *variable = ferry_flow_variable_of(flow, flow->frame, decl);
    if (!variable) {
        variable = ferry_rs_alloc(1, sizeof *variable);
        variable->decl = decl;
        variable->value = ferry_flow_unknown(flow, type, NULL, NULL);
        variable->value.group = decl ? variable->value.group : new_group();
        variable->storage = ferry_flow_new_root(flow, FERRY_FLOW_LOCAL, decl);
        put(flow, (table_key){flow->frame, decl, VARIABLE}, variable);
    }
    return variable;
}

void ferry_flow_use(ferry_flow_value pointer, unsigned use)
{
    if (pointer.group) {
        ferry_flow_group_of(pointer.group)->uses |= use;
    }
    ferry_flow_variable *holder = pointer.holder;
    use |= pointer.reach;
    if (holder && use & ~holder->uses) {
        holder->uses |= use;
        for (size_t i = 0; i < holder->source_count; i++) {
            ferry_flow_value source = holder->sources[i];
            unsigned of_source = FERRY_FLOW_INDEXED | FERRY_FLOW_FAR | FERRY_FLOW_TESTED;
            ferry_flow_use(source, source.is_computed ? holder->uses & ~of_source : holder->uses);
        }
    }
}

void ferry_flow_touch(ferry_flow *flow, ferry_flow_value pointer, unsigned use,
                      const ferry_cxx_node *node)
{
    ferry_flow_use(pointer, use);
    ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    if (group && group->spaces != FERRY_FLOW_LOCAL && !flow->dead) {
        *FERRY_RS_APPEND(flow->accesses, flow->access_count) = (ferry_flow_access){
            group, pointer.number, flow->guards, use, node, flow->frame, flow->barriers};
        if (pointer.width > 1) {
            ferry_flow_access last = flow->accesses[flow->access_count - 1];
            last.index = ferry_poly_offset(last.index, (int64_t)pointer.width - 1);
            *FERRY_RS_APPEND(flow->accesses, flow->access_count) = last;
        }
    }
}

void ferry_flow_set(ferry_flow *flow, ferry_flow_variable *variable, ferry_flow_value value,
                    const ferry_cxx_node *node)
{
    ferry_flow_value *own = &variable->value;
    if (!own->group) {
        ferry_flow_store(own, value, node);
        return;
    }
    ferry_flow_group *group = ferry_flow_unite(own->group, value.group);
    *FERRY_RS_APPEND(variable->sources, variable->source_count) = value;
    if (variable->uses) {
        ferry_flow_use(value, variable->uses);
    }
    if (variable->is_set && (own->target != value.target || own->is_single != value.is_single)) {
        ferry_flow_forget(flow, &(ferry_flow_value){.target = own->target});
        if (own->is_single != value.is_single || (own->target && own->target->field_count)) {
            ferry_flow_escape(*own, node, "a pointer is given the addresses of several objects");
            ferry_flow_escape(value, node, "a pointer is given the addresses of several objects");
        }
    }
    bool is_moved = value.holder == variable && !value.is_computed;
    variable->changes |= variable->is_set;
    variable->moves |= value.reach || value.is_computed || !ferry_poly_is(value.number, 0) ||
                       (value.holder && value.holder != variable && value.holder->moves);
    variable->is_switched |=
        variable->is_set && !is_moved && (!value.base || value.base != own->base);
    variable->is_rebased |=
        !is_moved && (!value.base || (variable->is_set && value.base != own->base));
    variable->is_rebased |= value.is_single && variable->decl &&
                            ferry_flow_is_pointer(variable->decl->type) && value.base != variable;
    group->is_aliased |= variable->is_switched || (variable->is_set_late && variable->is_rebased);

    variable->is_set = true;

    value.root = variable->changes ? NULL : value.root;
    value.element = value.element ? value.element : own->element;
    *own = value;
    own->group = group;
    own->holder = variable;
    if (!variable->decl || ferry_port_changes(flow->frame->function->body, variable->decl)) {
        own->root = NULL;
    }
    own->reach = 0;
    own->is_computed = false;
    if (variable->is_rebased) {
        own->base = own->base_holder = variable;
    }
}

void ferry_flow_store(ferry_flow_value *to, ferry_flow_value value, const ferry_cxx_node *node)
{
    if (to->group) {
        to->group = ferry_flow_unite(to->group, value.group);
        to->number = ferry_poly_constant(0);
        to->group->is_stored |= !value.root || (to->root && to->root != value.root);
        to->base = to->root = value.root;
        to->element = value.element ? value.element : to->element;
        bool is_whole =
            ferry_poly_is(value.number, 0) && !value.is_inner && !value.target && !value.width;
        if (!value.group) {
            ferry_flow_escape(*to, node, "a struct holds a null pointer");
        } else if (!is_whole) {
            ferry_flow_escape(value, node, "a struct holds a pointer into the midst of a buffer");
        }
        return;
    }
    to->number = value.number;
    to->home = value.home;
    for (size_t i = 0; i < to->field_count; i++) {
        ferry_flow_store(&to->fields[i],
                         i < value.field_count ? value.fields[i] : (ferry_flow_value){0}, node);
    }
}

void ferry_flow_enter(ferry_flow *flow, ferry_flow_group *group, const void *way)
{
    group = ferry_flow_group_of(group);
    for (ferry_flow_frame *frame = flow->frame; group && frame->caller; frame = frame->caller) {
        for (size_t i = 0; i < frame->entry_count; i++) {
            if (ferry_flow_group_of(frame->entries[i].group) == group) {
                group->is_aliased |= frame->entries[i].way != way;
                return;
            }
        }
        *FERRY_RS_APPEND(frame->entries, frame->entry_count) =
            (struct ferry_flow_entry){group, way};
        if (way) {
            return;
        }
    }
}

void ferry_flow_remember(ferry_flow *flow, const void *key, ferry_flow_group *group)
{
    table_key where = {flow->frame, key, GROUP};
    if (group) {
        put(flow, where, ferry_flow_unite(look_up(flow, where), group));
    }
}

void ferry_flow_remember_field(ferry_flow *flow, const ferry_cxx_node *lvalue,
                               ferry_flow_value *field, ferry_flow_group *group)
{
    table_key where = {flow->frame, lvalue, FIELD};
    const ferry_flow_value *before = look_up(flow, where);
    group->is_in_field = true;
    group->is_stored |= before && before != field;
    put(flow, where, field);
    ferry_flow_enter(flow, group, NULL);
}

const ferry_flow_value *ferry_flow_node_field(const ferry_flow *flow, const ferry_flow_frame *frame,
                                              const ferry_cxx_node *lvalue)
{
    return look_up(flow, (table_key){frame, lvalue, FIELD});
}

ferry_flow_group *ferry_flow_node_group(const ferry_flow *flow, const ferry_flow_frame *frame,
                                        const ferry_cxx_node *node)
{
    ferry_flow_group *group = look_up(flow, (table_key){frame, node, GROUP});
    if (group || !node->count || !node->children[0]) {
        return ferry_flow_group_of(group);
    }
    /* The lowering makes nodes of its own: for captures, and for results behind pointers. */
    const ferry_cxx_node *inner = node->children[0];
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD)) {
        return ferry_flow_group_of(look_up(flow, (table_key){frame, inner->decl, GROUP}));
    }
    bool is_within = node->is_lvalue && node->kind != FERRY_CXX_CALL &&
                     node->kind != FERRY_CXX_TEMPORARY && node->kind != FERRY_CXX_CONDITIONAL;
    return is_within ? ferry_flow_node_group(flow, frame, inner) : NULL;
}

ferry_flow_frame *ferry_flow_callee(const ferry_flow *flow, const ferry_flow_frame *frame,
                                    const ferry_cxx_node *call)
{
    return look_up(flow, (table_key){frame, call, CALLEE});
}

ferry_flow_frame *ferry_flow_open(ferry_flow *flow, const ferry_cxx_node *call)
{
    for (const ferry_flow_frame *frame = flow->frame; frame; frame = frame->caller) {
        if (frame->function == call->decl) {
            return NULL;
        }
    }
    ferry_flow_frame *frame = ferry_flow_callee(flow, flow->frame, call);
    if (flow->frame_count++ > MAX_FRAMES) {
        return NULL;
    }
    if (!frame) {
        frame = ferry_rs_alloc(1, sizeof *frame);
        *frame = (ferry_flow_frame){.caller = flow->frame, .function = call->decl};
        put(flow, (table_key){flow->frame, call, CALLEE}, frame);
    }
    return frame;
}

void ferry_flow_run(ferry_flow *flow, const ferry_cxx_decl *kernel)
{
    memset(flow, 0, sizeof *flow);
    flow->frame = flow->kernel = ferry_rs_alloc(1, sizeof *flow->kernel);
    flow->kernel->function = kernel;
    for (size_t i = 0; i < kernel->member_count; i++) {
        const ferry_cxx_decl *parameter = kernel->members[i];
        ferry_flow_variable *variable = ferry_flow_declare(flow, parameter, parameter->type);
        ferry_flow_value value = given(flow, (ferry_flow_path){.decl = parameter});
        value.base_holder = variable;
        ferry_flow_set(flow, variable, value, NULL);
    }
    ferry_flow_execute(flow, kernel->body);
}

void ferry_flow_free(ferry_flow *flow)
{
    ferry_hashmap_free(&flow->table);
}
