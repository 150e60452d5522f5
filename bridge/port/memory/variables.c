/* Pointer variables and parameters. A variable is an offset into a slice that has a name already.
 * Only one that is given pointers into several slices holds a slice too. */
#include "port/lower/rules.h"
#include "port/memory/pointer.h"

static const unsigned ANY_USE = ~0U;

static ferry_memory_access access_of(const ferry_port_function *function,
                                     const ferry_flow_variable *variable)
{
    return ferry_memory_access_of(ferry_flow_group_of(variable->value.group), function->kernel);
}

static bool is_raw(const ferry_port_function *function, const ferry_flow_variable *variable)
{
    return variable ? access_of(function, variable) == FERRY_MEMORY_RAW
                    : function->kernel->caution >= FERRY_PORT_RAW;
}

static bool ever_changes(const ferry_port_function *function, const ferry_cxx_decl *variable)
{
    /* A variable of a body that is inlined is not in this function's. */
    const ferry_cxx_decl *owner = variable->parent;
    const ferry_flow_variable *known = ferry_memory_variable_of(function, variable);
    if (known) {
        return known->changes;
    }
    return ferry_port_changes(function->body, variable) ||
           ferry_port_changes(function->locals->inlined_body, variable) ||
           (owner && ferry_port_changes(owner->body, variable));
}

/* What a slice that the variable holds has to allow. */
static ferry_memory_access held_access(const ferry_port_function *function,
                                       const ferry_flow_variable *variable,
                                       ferry_memory_pointer first)
{
    ferry_memory_access access = first.access;
    if (variable && (variable->is_switched || !first.base)) {
        access = access_of(function, variable);
        access = access == FERRY_MEMORY_OWNED && first.base ? first.access : access;
    }
    bool is_written = !variable || variable->uses & FERRY_FLOW_WRITTEN;
    return access == FERRY_MEMORY_MUTABLE && !is_written ? FERRY_MEMORY_READ : access;
}

static bool is_fixed_offset(const ferry_port_function *function, const ferry_rs *index)
{
    const ferry_memory_state *state = function->memory;
    for (size_t i = state->binding_count; index->kind == FERRY_RS_NAME && i--;) {
        const ferry_memory_binding *binding = state->bindings[i];
        if (binding->offset && ferry_rs_same(binding->offset, index)) {
            return binding->is_fixed;
        }
    }
    return false;
}

/* Gives each index in a place a variable, so that the place stays the same. */
static void pin(ferry_port_function *function, ferry_rs *place, const char *name)
{
    if (place->kind == FERRY_RS_INDEX) {
        bool is_range = place->parts[1]->kind == FERRY_RS_FORM;
        ferry_rs **index = is_range ? &place->parts[1]->parts[0] : &place->parts[1];
        if ((*index)->kind != FERRY_RS_LITERAL && !is_fixed_offset(function, *index)) {
            *index = ferry_port_hoist(function, ferry_rs_text("%s_start", name), *index);
        }
    }
    if (place->count) {
        pin(function, place->parts[0], name);
    }
}

static ferry_rs *define_offset(ferry_memory_binding *binding, const char *name)
{
    ferry_rs *let = ferry_rs_let(name, "usize", ferry_memory_offset(binding->pointer));
    binding->offset = binding->pointer.offset = ferry_rs_typed(ferry_rs_name(name), "usize");
    return let;
}

static const char *offset_name(ferry_port_function *function, const char *slice)
{
    return ferry_port_fresh(function, ferry_rs_text("%s_at", slice));
}

static bool has_offset(const ferry_flow_variable *variable, ferry_memory_pointer first,
                       bool changes)
{
    return first.offset || (changes && (!variable || variable->moves));
}

static void hold(ferry_port_function *function, ferry_memory_binding *binding, const char *name)
{
    binding->slice = ferry_rs_name(name);
    binding->pointer.base = ferry_memory_behind(name);
    binding->pointer.is_unstable = ever_changes(function, binding->subject);
}

/* Takes over the `let` that a choice of slices has just made, if there is one. */
static ferry_rs *last_let_of(const ferry_port_function *function, const ferry_rs *reference,
                             size_t mark)
{
    const ferry_rs *block = function->block;
    ferry_rs *last = block->count > mark ? block->parts[block->count - 1] : NULL;
    return last && reference->kind == FERRY_RS_NAME &&
                   ferry_rs_is(last, FERRY_RS_LET, reference->text)
               ? last
               : NULL;
}

/* A cast, or shared memory under another name, is clearer by the variable's name. */
static bool deserves_name(ferry_memory_pointer pointer)
{
    unsigned spaces = pointer.group ? ferry_flow_group_of(pointer.group)->spaces : FERRY_FLOW_LOCAL;
    if (!pointer.base || pointer.is_single || spaces & FERRY_FLOW_LOCAL ||
        (pointer.access != FERRY_MEMORY_READ && pointer.access != FERRY_MEMORY_CELL)) {
        return false;
    }
    return (spaces == FERRY_FLOW_SHARED && !pointer.offset) ||
           ferry_memory_borrow(pointer)->kind == FERRY_RS_CALL;
}

/* The variable that holds its slice, if that is a shared reference; or NULL. */
static const char *shared_slice_of(ferry_memory_pointer pointer)
{
    bool is_shared = pointer.access == FERRY_MEMORY_READ || pointer.access == FERRY_MEMORY_CELL ||
                     pointer.access == FERRY_MEMORY_ATOMIC;
    const ferry_rs *slice = ferry_memory_borrow(pointer);
    return is_shared && !pointer.is_single && slice->kind == FERRY_RS_NAME ? slice->text : NULL;
}

static void declare_pointer(ferry_port_function *function, const ferry_cxx_decl *decl,
                            ferry_cxx_node *initialiser)
{
    const ferry_flow_variable *variable = ferry_memory_variable_of(function, decl);
    size_t mark = function->block->count;
    ferry_memory_pointer pointer = {.element = decl->type->target};
    pointer = initialiser ? ferry_memory_lower(function, initialiser) : pointer;
    const char *name = ferry_port_declare(function, decl);
    if (is_raw(function, variable) || pointer.access == FERRY_MEMORY_RAW) {
        if (!is_raw(function, variable) && variable) {
            ferry_memory_give_up(function, initialiser, "a pointer cannot be followed");
        }
        ferry_rs *value = ferry_memory_raw(function, pointer, decl->type);
        ferry_rs *let =
            ferry_rs_let(name, ferry_port_declared_type(function, decl->type, true), value);
        let->is_typed = !pointer.base;
        ferry_port_emit(function, let);
        ferry_memory_bind(function, decl, (ferry_memory_pointer){.access = FERRY_MEMORY_RAW});
        return;
    }
    bool changes = !initialiser || ever_changes(function, decl);
    bool holds =
        pointer.is_unstable || (initialiser && !pointer.base) ||
        (changes && (!variable || variable->is_switched || (!initialiser && variable->is_rebased)));
    pointer.group = variable ? variable->value.group : pointer.group;
    if (holds) {
        pointer = ferry_memory_convert(function, ferry_memory_sliced(pointer),
                                       held_access(function, variable, pointer), initialiser);
    } else if (pointer.base) {
        pointer = changes ? ferry_memory_sliced(pointer) : pointer;
        pointer.base = ferry_rs_copy(pointer.base);
        pin(function, pointer.base, name);
    }
    if (!holds && !changes && deserves_name(pointer)) {
        const char *slice =
            pointer.offset ? ferry_port_fresh(function, ferry_rs_text("%s_all", name)) : name;
        ferry_rs *let = ferry_rs_let(slice, NULL, ferry_memory_borrow(pointer));
        let->is_temporary = pointer.offset != NULL;
        ferry_port_emit(function, let);
        pointer.base = ferry_memory_behind(slice);
    }
    ferry_memory_binding *binding = ferry_memory_bind(function, decl, pointer);
    if (holds) {
        ferry_rs *slice = ferry_memory_borrow(pointer), *let = last_let_of(function, slice, mark);
        if (!let) {
            let = ferry_rs_let(name, NULL, slice);
            ferry_port_emit(function, let);
        }
        let->text = name;
        let->type = ferry_memory_borrowed_type(function, pointer);
        let->is_typed = true;
        hold(function, binding, name);
    }
    if (has_offset(variable, pointer, changes)) {
        ferry_rs *let = define_offset(binding, holds ? offset_name(function, name) : name);
        let->unset = initialiser ? NULL : decl;
        binding->is_fixed = !changes;
        let->slice = changes || holds ? NULL : shared_slice_of(pointer);
        ferry_port_emit(function, let);
    }
}

/* A local that is reached in several ways at once, or as a type with a greater alignment. */
static bool declare_object(ferry_port_function *function, const ferry_cxx_decl *decl,
                           ferry_cxx_node *initialiser)
{
    const ferry_flow_variable *variable = ferry_memory_variable_of(function, decl);
    ferry_flow_group *group = variable ? ferry_flow_group_of(variable->storage->group) : NULL;
    if (decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        return false;
    }
    ferry_memory_unbind(function, decl);
    bool has_cells = ferry_memory_access_of(group, function->kernel) == FERRY_MEMORY_CELL;
    bool is_aligned = group && group->align > decl->type->align;
    if (!has_cells && !is_aligned) {
        return false;
    }
    ferry_rs *value = initialiser ? ferry_port_value(function, initialiser)
                                  : ferry_port_zero(function, decl->type);
    ferry_memory_pointer pointer = {
        .access = FERRY_MEMORY_MUTABLE, .element = decl->type, .group = group, .is_single = true};
    if (is_aligned) {
        const char *type =
            ferry_rs_text("Aligned<%s>", ferry_port_declared_type(function, decl->type, false));
        value = ferry_rs_typed(ferry_rs_call("Aligned", value), type);
        value->is_pure = true;
    }
    pointer.base = ferry_port_hoist(
        function, has_cells ? ferry_rs_text("%s_storage", decl->name) : decl->name, value);
    function->block->parts[function->block->count - 1]->is_typed = true;
    pointer.base = is_aligned ? ferry_rs_field(pointer.base, "0") : pointer.base;
    if (!has_cells) {
        ferry_port_bind(function, decl, (ferry_port_place){.load = pointer.base});
        return true;
    }
    pointer = ferry_memory_convert(function, pointer, FERRY_MEMORY_CELL, initialiser);
    const char *name = ferry_port_declare(function, decl);
    ferry_port_emit(function, ferry_rs_let(name, NULL, ferry_memory_borrow(pointer)));
    pointer.base = ferry_memory_behind(name);
    ferry_memory_bind(function, decl, pointer);
    return true;
}

bool ferry_memory_declare(ferry_port_function *function, ferry_cxx_node *declaration)
{
    const ferry_cxx_decl *decl = declaration->decl;
    if (decl->space == FERRY_CXX_SPACE_SHARED || decl->space == FERRY_CXX_SPACE_EXTERN_SHARED) {
        ferry_memory_share(function, decl);
        return true;
    }
    if (decl->space > FERRY_CXX_SPACE_PARAMETER) {
        return decl->space != FERRY_CXX_SPACE_GLOBAL;
    }
    ferry_cxx_node *initialiser = declaration->count ? declaration->children[0] : NULL;
    if (!ferry_flow_is_pointer(decl->type)) {
        return declare_object(function, decl, initialiser);
    }
    declare_pointer(function, decl, initialiser);
    return true;
}

/* What the body changes of a parameter. */
static void bind_parameter(ferry_port_function *function, const ferry_cxx_decl *parameter,
                           ferry_memory_pointer pointer, const char *name)
{
    const ferry_flow_variable *variable = ferry_memory_variable_of(function, parameter);
    bool changes = ferry_flow_is_pointer(parameter->type) && ever_changes(function, parameter);
    ferry_memory_binding *binding = ferry_memory_bind(function, parameter, pointer);
    if (changes && (!variable || variable->is_switched)) {
        hold(function, binding, name);
    }
    if (!has_offset(variable, pointer, changes)) {
        return;
    }
    ferry_rs *let = define_offset(binding, offset_name(function, name));
    if (pointer.offset) {
        ferry_port_pass(function, ferry_rs_parameter(NULL, let->text, "usize"), let->parts[0]);
    } else {
        let->slice = binding->slice ? NULL : shared_slice_of(pointer);
        ferry_port_emit(function, let);
    }
}

static bool kernel_parameter(ferry_port_function *function, const ferry_cxx_decl *parameter)
{
    const ferry_flow *flow = ((ferry_memory_state *)function->memory)->flow;
    for (size_t i = 0; i < flow->root_count; i++) {
        ferry_flow_root *root = flow->roots[i];
        if (root->decl == parameter && !root->path->outer &&
            root->plan->access != FERRY_MEMORY_RAW) {
            const char *name = ferry_port_declare(function, parameter);
            bind_parameter(function, parameter, ferry_memory_buffer(function, root, name), name);
            return true;
        }
    }
    return false;
}

/* A buffer that is never indexed may be a null pointer, which a helper does not follow. */
static bool has_elements(ferry_memory_pointer pointer)
{
    const ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    return group && (!(group->spaces & FERRY_FLOW_PARAMETER) || group->uses & FERRY_FLOW_INDEXED) &&
           !(group->uses & FERRY_FLOW_TESTED) && pointer.access != FERRY_MEMORY_OWNED;
}

/* The least that serves the helper: one element, the elements from there on, or all and an offset.
 */
static ferry_memory_pointer narrow(ferry_port_function *function, ferry_memory_pointer pointer,
                                   unsigned uses)
{
    if (!(uses & (FERRY_FLOW_INDEXED | FERRY_FLOW_TESTED)) && pointer.base &&
        (pointer.is_single || pointer.offset || has_elements(pointer))) {
        return ferry_memory_single(function, pointer);
    }
    bool is_near =
        !(uses & (FERRY_FLOW_FAR | FERRY_FLOW_TESTED)) && pointer.access != FERRY_MEMORY_OWNED;
    return is_near ? ferry_memory_tail(pointer) : ferry_memory_sliced(pointer);
}

static void pass(ferry_port_function *function, const ferry_cxx_decl *parameter,
                 ferry_memory_pointer pointer, const ferry_cxx_node *argument)
{
    const ferry_flow_variable *variable = ferry_memory_variable_of(function, parameter);
    pointer = ferry_memory_convert(function->caller, pointer,
                                   held_access(function, variable, pointer), argument);
    const char *name = ferry_port_declare(function, parameter);
    ferry_port_pass(function,
                    ferry_rs_parameter(NULL, name, ferry_memory_borrowed_type(function, pointer)),
                    ferry_memory_borrow(pointer));
    pointer.base = ferry_memory_behind(name);
    pointer.is_unstable = false;
    bind_parameter(function, parameter, pointer, name);
}

static bool is_shared_by_threads(ferry_port_function *function, ferry_cxx_node *lvalue)
{
    if (!ferry_memory_holds(function, lvalue)) {
        return false;
    }
    ferry_port_scope scope = ferry_port_open(function);
    ferry_port_place place = ferry_port_lvalue(function, lvalue, FERRY_PORT_UPDATE);
    ferry_port_close(function, scope);
    return place.store != NULL;
}

/* A reference that the general rules would copy, or could not take. */
static bool reference_parameter(ferry_port_function *function, const ferry_cxx_decl *parameter,
                                ferry_cxx_node *argument)
{
    bool is_array = parameter->type->target->kind == FERRY_CXX_TYPE_ARRAY;
    if (!argument->is_lvalue || ferry_flow_is_pointer(argument->type) ||
        !(is_array || ((ferry_port_function_has_effects(function->source) ||
                        ferry_port_changes(function->body, parameter)) &&
                       is_shared_by_threads(function->caller, argument)))) {
        return false;
    }
    ferry_memory_pointer pointer = ferry_memory_locate(function->caller, argument);
    if (!is_array || ferry_flow_same_element(pointer.element, argument->type)) {
        pointer = ferry_memory_single(function->caller, pointer);
        /* An array goes as a slice, which also fits a length that is generic in the caller. */
        pointer.element = is_array ? argument->type->target : pointer.element;
        pointer.is_single = !is_array;
    }
    pass(function, parameter, pointer, argument);
    return true;
}

/* A reference whose address outlasts the call, or is moved, cannot become a copy or a borrow. */
static bool raw_reference(ferry_port_function *function, const ferry_cxx_decl *parameter,
                          ferry_cxx_node *argument)
{
    const ferry_flow_variable *variable = ferry_memory_variable_of(function, parameter);
    ferry_flow_group *group = variable ? ferry_flow_group_of(variable->value.group) : NULL;
    if (!group || !group->raw_reason || !(variable->uses & FERRY_FLOW_KEPT)) {
        return false;
    }
    const ferry_cxx_type *type = ferry_cxx_type_pointer(function->tree, argument->type);
    const char *spelt = ferry_port_declared_type(function, type, true);
    ferry_rs *address =
        ferry_memory_raw(function->caller, ferry_memory_locate(function->caller, argument), type);
    const char *name =
        parameter ? ferry_port_declare(function, parameter) : ferry_port_fresh(function, "this");
    ferry_port_pass(function, ferry_rs_parameter(NULL, name, spelt), address);
    ferry_memory_pointer pointer = {.access = FERRY_MEMORY_RAW,
                                    .element = argument->type,
                                    .base = ferry_rs_typed(ferry_rs_name(name), spelt),
                                    .group = group};
    if (parameter) {
        ferry_memory_bind(function, parameter, pointer);
    } else {
        ferry_port_bind(function, NULL, ferry_memory_place(function, pointer, false));
    }
    return true;
}

bool ferry_memory_parameter(ferry_port_function *function, ferry_cxx_decl *parameter,
                            ferry_cxx_node *argument)
{
    if (!parameter || (argument && parameter->type->kind == FERRY_CXX_TYPE_REFERENCE)) {
        return raw_reference(function, parameter, argument) ||
               (parameter && reference_parameter(function, parameter, argument));
    }
    if (!ferry_flow_is_pointer(parameter->type)) {
        return false;
    }
    if (!argument) {
        return kernel_parameter(function, parameter);
    }
    const ferry_flow_variable *variable = ferry_memory_variable_of(function, parameter);
    ferry_memory_pointer pointer = ferry_memory_lower(function->caller, argument);
    if (is_raw(function, variable) || pointer.access == FERRY_MEMORY_RAW) {
        const char *type = ferry_port_declared_type(function, parameter->type, true);
        ferry_port_pass(function,
                        ferry_rs_parameter(NULL, ferry_port_declare(function, parameter), type),
                        ferry_memory_raw(function->caller, pointer, parameter->type));
        return true;
    }
    unsigned uses = variable && !ever_changes(function, parameter) ? variable->uses : ANY_USE;
    pass(function, parameter, narrow(function->caller, pointer, uses ? uses : ANY_USE), argument);
    return true;
}

static ferry_cxx_operator operator_of(const ferry_cxx_node *node)
{
    if (node->kind == FERRY_CXX_ASSIGN) {
        return node->op;
    }
    return ferry_flow_steps_up(node) ? FERRY_CXX_OP_ADD : FERRY_CXX_OP_SUB;
}

static ferry_rs *step_of(ferry_port_function *function, ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_ASSIGN ? ferry_port_pure_value(function, node->children[1])
                                          : ferry_rs_integer(1, "i32");
}

static bool gives_old_value(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_UNARY && node->op >= FERRY_CXX_OP_POST_INCREMENT;
}

/* To a raw variable, to a struct's field or to memory. */
static ferry_memory_pointer assign_place(ferry_port_function *function, ferry_cxx_node *node,
                                         bool wanted)
{
    ferry_cxx_node *target = node->children[0];
    const char *type = ferry_port_declared_type(function, target->type, true);
    bool is_plain = operator_of(node) == FERRY_CXX_OP_NONE;
    ferry_rs *right =
        is_plain && target->kind == FERRY_CXX_NAME
            ? ferry_memory_raw(function, ferry_memory_lower(function, node->children[1]),
                               target->type)
        : is_plain ? ferry_port_value(function, node->children[1])
                   : step_of(function, node);
    ferry_port_place place = ferry_port_lvalue(function, target, FERRY_PORT_UPDATE);
    ferry_memory_pointer result = {.access = FERRY_MEMORY_RAW,
                                   .element = target->type->target,
                                   .base = ferry_rs_typed(ferry_rs_copy(place.load), type),
                                   .group = ferry_memory_group_of(function, node->children[0])};
    if (!is_plain) {
        if (wanted && gives_old_value(node)) {
            result.base = ferry_port_hoist(function, "old", result.base);
        }
        right = ferry_memory_raw(function,
                                 ferry_memory_advance(function, result, operator_of(node), right),
                                 target->type);
    }
    ferry_port_store(function, place, right);
    return wanted && is_plain ? ferry_memory_lower(function, target) : result;
}

static void set(ferry_port_function *function, ferry_memory_binding *binding,
                ferry_cxx_node *source)
{
    ferry_memory_pointer *own = &binding->pointer;
    ferry_memory_pointer given = ferry_memory_sliced(ferry_memory_lower(function, source));
    if (!own->base && !given.is_unstable && given.access != FERRY_MEMORY_RAW) {
        ferry_rs *offset = own->offset;
        *own = given;
        own->offset = offset;
    }
    bool is_same = own->base && given.base && ferry_rs_same(own->base, given.base);
    if ((!is_same && !binding->slice) || (given.offset && !binding->offset)) {
        ferry_memory_give_up(function, source,
                             "a pointer cannot be followed from one buffer to another");
        return;
    }
    /* The offset may be worked out from the old slice. */
    if (binding->offset) {
        ferry_port_emit(
            function, ferry_rs_assign(ferry_rs_copy(binding->offset), ferry_memory_offset(given)));
    }
    if (!is_same) {
        given = ferry_memory_convert(function, given, own->access, source);
        ferry_rs *slice = ferry_memory_borrow(given);
        if (binding->offset && ferry_rs_mentions(slice, binding->offset->text)) {
            ferry_memory_give_up(function, source, "a pointer is made from its own element");
        }
        ferry_port_emit(function, ferry_rs_assign(ferry_rs_copy(binding->slice), slice));
    }
}

ferry_memory_pointer ferry_memory_assign(ferry_port_function *function, ferry_cxx_node *node,
                                         bool wanted)
{
    const ferry_cxx_node *target = ferry_cxx_skip_loads(node->children[0]);
    ferry_memory_binding *binding =
        target->kind == FERRY_CXX_NAME ? ferry_memory_binding_of(function, target->decl) : NULL;
    if (!binding || binding->pointer.access == FERRY_MEMORY_RAW) {
        return assign_place(function, node, wanted);
    }
    ferry_cxx_operator op = operator_of(node);
    if (op == FERRY_CXX_OP_NONE) {
        set(function, binding, node->children[1]);
        return binding->pointer;
    }
    if (!binding->offset) {
        return ferry_memory_give_up(function, node,
                                    "a pointer moves in a way that cannot be followed");
    }
    ferry_memory_pointer result = binding->pointer;
    ferry_rs *by = ferry_rs_cast(ferry_memory_scale(result, step_of(function, node)), "usize");
    bool waits = wanted && gives_old_value(node) && ferry_port_can_postpone(function, target);
    if (wanted && gives_old_value(node) && !waits) {
        result.offset = ferry_port_hoist(function, "old", ferry_rs_copy(binding->offset));
    }
    ferry_rs_add(waits ? function->locals->postponed : function->block,
                 ferry_rs_node(FERRY_RS_ASSIGN, op == FERRY_CXX_OP_ADD ? "+=" : "-=",
                               ferry_rs_copy(binding->offset), by));
    return result;
}
