/* Lambdas, and calls that are replaced by the function's body, since Rust's references cannot say
 * what C++'s do there: two of them may be one object, or one is to an element that threads share.
 *
 * A local lambda that only reads what never changes becomes a closure. Any other is inlined. */
#include "port/lower/rules.h"

typedef struct ferry_port_lambda {
    const ferry_cxx_decl *closure;
    const char *name;           /* of the Rust closure, if there is one */
    ferry_port_binding *copies; /* of the variables that it took by value, if they change */
    size_t copy_count;
} ferry_port_lambda;

static const ferry_cxx_node *source_of(const ferry_cxx_node *node)
{
    while (node->kind == FERRY_CXX_TEMPORARY || ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) ||
           ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP)) {
        node = node->children[0];
    }
    return node;
}

static ferry_port_lambda *bound_lambda(const ferry_port_function *function,
                                       const ferry_cxx_node *node)
{
    node = source_of(node);
    const ferry_port_binding *binding =
        node->kind == FERRY_CXX_NAME ? ferry_port_binding_of(function, node->decl) : NULL;
    return binding ? binding->lambda : NULL;
}

static bool is_local_lambda(const ferry_port_function *function, const ferry_cxx_node *node)
{
    return source_of(node)->kind == FERRY_CXX_LAMBDA || bound_lambda(function, node);
}

static bool ever_changes(const ferry_port_function *function, const ferry_cxx_decl *closure,
                         const ferry_cxx_decl *variable)
{
    const ferry_cxx_node *inlined = function->locals->inlined_body;
    return !ferry_port_is_local(variable) || !closure->call_operator ||
           ferry_port_changes(function->body, variable) || ferry_port_changes(inlined, variable) ||
           ferry_port_changes(closure->call_operator->body, variable);
}

static ferry_port_lambda *capture(ferry_port_function *function, const ferry_cxx_node *node)
{
    ferry_port_lambda *lambda = ferry_rs_alloc(1, sizeof *lambda);
    lambda->closure = node->decl;
    for (size_t i = 0; i < node->count; i++) {
        const ferry_cxx_decl *field = node->decl->members[i];
        const ferry_cxx_node *source = source_of(node->children[i]);
        ferry_cxx_decl *variable = field->captured;
        bool is_own = variable && (source->kind != FERRY_CXX_NAME || source->decl != variable);
        bool is_copy = field->type->kind != FERRY_CXX_TYPE_REFERENCE;
        if (!variable && field->type->kind != FERRY_CXX_TYPE_POINTER) {
            ferry_port_refuse(function, node, "a lambda that copies `*this`");
        } else if (is_own && !ferry_port_binding_of(function, variable)) {
            ferry_port_define(function, variable, node->children[i]);
        } else if (variable && is_copy && ever_changes(function, node->decl, variable)) {
            if (field->type->kind == FERRY_CXX_TYPE_POINTER &&
                function->kernel->caution < FERRY_PORT_RAW &&
                ferry_port_changes(function->body, variable)) {
                ferry_port_retry(function, FERRY_PORT_RAW, node,
                                 "a lambda's copy of a pointer that moves");
            }
            if (field->type->kind != FERRY_CXX_TYPE_POINTER ||
                function->kernel->caution >= FERRY_PORT_RAW) {
                ferry_rs *copy =
                    ferry_port_hoist(function, ferry_rs_text("captured_%s", variable->name),
                                     ferry_port_value(function, node->children[i]));
                *FERRY_RS_APPEND(lambda->copies, lambda->copy_count) = (ferry_port_binding){
                    .variable = variable, .name = copy->text, .place.load = copy};
            }
        }
    }
    return lambda;
}

static bool is_passed_by_value(const ferry_cxx_type *type)
{
    bool is_reference = type->kind == FERRY_CXX_TYPE_REFERENCE;
    const ferry_cxx_type *value = is_reference ? type->target : type;
    return (!is_reference || value->is_const) &&
           (ferry_port_is_arithmetic(value) ||
            (value->kind == FERRY_CXX_TYPE_RECORD && !value->decl->is_closure));
}

static bool can_be_closure(const ferry_port_function *function, const ferry_cxx_decl *closure)
{
    const ferry_cxx_decl *callee = closure->call_operator;
    if (!callee || !callee->body || ferry_port_function_has_effects(callee) ||
        !is_passed_by_value(callee->type)) {
        return false;
    }
    bool can = true;
    for (size_t i = 0; i < callee->member_count; i++) {
        can &= is_passed_by_value(callee->members[i]->type);
    }
    for (size_t i = 0; can && i < closure->member_count; i++) {
        const ferry_cxx_decl *variable = closure->members[i]->captured;
        can = variable && !ever_changes(function, closure, variable) &&
              (variable->type->kind == FERRY_CXX_TYPE_POINTER
                   ? variable->type->target->is_const
                   : ferry_port_is_arithmetic(variable->type));
    }
    return can;
}

/* Lowers the body of `callee` into the current block. Its `return`s leave `target`. */
static void lower_body(ferry_port_function *function, const ferry_cxx_decl *callee,
                       ferry_port_target *target, size_t end)
{
    ferry_port_locals *locals = function->locals, outer = *locals;
    locals->target = target;
    locals->inlined_body = callee->body;
    locals->is_generic &= callee->parent && callee->parent->is_closure;
    locals->drops_result = ferry_port_returned_argument(callee) >= 0;
    ferry_port_statements(function, callee->body, 0, end);
    locals->target = outer.target;
    locals->inlined_body = outer.inlined_body;
    locals->is_generic = outer.is_generic;
    locals->drops_result = outer.drops_result;
}

static const char *define_closure(ferry_port_function *function, const ferry_cxx_decl *variable,
                                  const ferry_cxx_decl *callee)
{
    ferry_port_scope scope = ferry_port_open(function);
    ferry_rs *inner = ferry_rs_node(FERRY_RS_FUNCTION, NULL, function->block);
    for (size_t i = 0; i < callee->member_count; i++) {
        const ferry_cxx_type *type = callee->members[i]->type;
        type = type->kind == FERRY_CXX_TYPE_REFERENCE ? type->target : type;
        ferry_rs_add(inner,
                     ferry_rs_parameter(NULL, ferry_port_declare(function, callee->members[i]),
                                        ferry_port_declared_type(function, type, false)));
    }
    lower_body(function, callee, NULL, callee->body->count);
    ferry_port_close(function, scope);
    const ferry_cxx_type *result = callee->type;
    inner->type = ferry_port_declared_type(
        function, result->kind == FERRY_CXX_TYPE_REFERENCE ? result->target : result, false);
    const char *name = ferry_port_fresh(function, variable->name);
    ferry_port_emit(function, ferry_rs_let(name, NULL, ferry_rs_closure(inner)));
    return name;
}

bool ferry_port_define_lambda(ferry_port_function *function, ferry_cxx_decl *variable,
                              ferry_cxx_node *initialiser)
{
    if (!is_local_lambda(function, initialiser)) {
        return false;
    }
    ferry_port_lambda *lambda = bound_lambda(function, initialiser);
    if (lambda && lambda->copy_count && variable->type->kind != FERRY_CXX_TYPE_REFERENCE &&
        lambda->closure->call_operator && !lambda->closure->call_operator->is_const_method) {
        ferry_port_refuse(function, initialiser, "a copy of a mutable lambda");
    }
    if (!lambda) {
        lambda = capture(function, source_of(initialiser));
        if (variable->name && can_be_closure(function, lambda->closure)) {
            lambda->name = define_closure(function, variable, lambda->closure->call_operator);
        }
    }
    ferry_port_binding_new(function, variable)->lambda = lambda;
    return true;
}

static bool has_this(const ferry_cxx_decl *callee)
{
    return callee->role == FERRY_CXX_FUNCTION_METHOD;
}

typedef enum {
    BY_VALUE,
    BY_CONST_REFERENCE,
    BY_REFERENCE
} passing;

static passing passing_of(const ferry_cxx_node *call, size_t index)
{
    const ferry_cxx_decl *callee = call->decl;
    if (has_this(callee) && index == 0) {
        return callee->is_const_method ? BY_CONST_REFERENCE : BY_REFERENCE;
    }
    const ferry_cxx_decl *parameter = callee->members[index - has_this(callee)];
    if (parameter->type->kind != FERRY_CXX_TYPE_REFERENCE) {
        return BY_VALUE;
    }
    bool changes = callee->body ? ferry_port_changes(callee->body, parameter)
                                : !parameter->type->target->is_const;
    return changes ? BY_REFERENCE : BY_CONST_REFERENCE;
}

/* The variable through which an lvalue or a pointer is reached, THIS, or NULL. */
static const ferry_cxx_node *origin_of(const ferry_port_function *function,
                                       const ferry_cxx_node *node)
{
    while (node->kind != FERRY_CXX_NAME && node->kind != FERRY_CXX_THIS) {
        if (!node->count || node->kind == FERRY_CXX_TEMPORARY) {
            return NULL;
        }
        node = node->children[node->kind == FERRY_CXX_CONDITIONAL];
    }
    const ferry_port_binding *binding =
        ferry_port_binding_of(function, ferry_port_variable_of(function, node));
    return binding && binding->expression ? origin_of(function, binding->expression) : node;
}

static bool are_other_fields(const ferry_cxx_node *a, const ferry_cxx_node *b)
{
    a = ferry_cxx_skip_loads(a);
    b = ferry_cxx_skip_loads(b);
    return a->kind == FERRY_CXX_MEMBER && b->kind == FERRY_CXX_MEMBER && a->decl != b->decl &&
           a->decl->parent == b->decl->parent && !a->decl->parent->is_union &&
           a->children[0]->kind != FERRY_CXX_INDEX;
}

/* Whether it is a local pointer, or the parameter of an inlined body, that may lead to the other's
 * variable. */
static bool may_point_to(const ferry_port_function *function, const ferry_cxx_node *pointer,
                         const ferry_cxx_node *other)
{
    if (pointer->kind != FERRY_CXX_NAME || other->kind != FERRY_CXX_NAME ||
        pointer->decl->type->kind != FERRY_CXX_TYPE_POINTER ||
        !ferry_port_is_local(pointer->decl)) {
        return false;
    }
    bool is_own_parameter = false;
    for (size_t i = 0; i < function->source->member_count; i++) {
        is_own_parameter |= function->source->members[i] == pointer->decl;
    }
    if (is_own_parameter || other->decl->type->kind == FERRY_CXX_TYPE_POINTER) {
        return false;
    }
    return pointer->decl->space == FERRY_CXX_SPACE_LOCAL
               ? ferry_port_escapes(function->body, other->decl)
               : ferry_port_changes(function->body, other->decl);
}

static bool may_overlap(const ferry_port_function *function, const ferry_cxx_node *a,
                        const ferry_cxx_node *b)
{
    const ferry_cxx_node *first = origin_of(function, a), *second = origin_of(function, b);
    if (first && second &&
        (may_point_to(function, first, second) || may_point_to(function, second, first))) {
        return true;
    }
    return first && second &&
           ferry_port_variable_of(function, first) == ferry_port_variable_of(function, second) &&
           !are_other_fields(a, b);
}

static bool writes_through(const ferry_cxx_node *call, size_t index)
{
    const ferry_cxx_type *type = call->children[index]->type;
    return passing_of(call, index) == BY_REFERENCE ||
           (type->kind == FERRY_CXX_TYPE_POINTER && !type->target->is_const);
}

/* The memory part sees to pointers that overlap each other or a variable, but not to fields. */
static bool conflicts(const ferry_port_function *function, const ferry_cxx_node *call, size_t used,
                      size_t written)
{
    const ferry_cxx_node *a = call->children[used], *b = call->children[written];
    bool is_pointer = passing_of(call, used) == BY_VALUE;
    if ((is_pointer && a->type->kind != FERRY_CXX_TYPE_POINTER) || !writes_through(call, written) ||
        !may_overlap(function, a, b)) {
        return false;
    }
    const ferry_cxx_node *origin = origin_of(function, a);
    bool is_in_record = origin->kind == FERRY_CXX_NAME &&
                        origin->type->kind == FERRY_CXX_TYPE_RECORD &&
                        (ferry_port_is_unary(a, FERRY_CXX_OP_ADDRESS) ||
                         ferry_port_is_unary(b, FERRY_CXX_OP_ADDRESS));
    return is_in_record || (!is_pointer && (passing_of(call, written) == BY_REFERENCE ||
                                            passing_of(call, used) == BY_CONST_REFERENCE ||
                                            ferry_port_whole_object(a)->kind != FERRY_CXX_NAME));
}

bool ferry_port_arguments_conflict(const ferry_port_function *function, const ferry_cxx_node *call)
{
    bool found = false;
    for (size_t used = 0; used < call->count; used++) {
        for (size_t written = 0; !found && written < call->count; written++) {
            found = used != written && conflicts(function, call, used, written);
        }
    }
    return found;
}

/* Whether evaluating `later` may change an object that a reference is already bound to. */
static bool changes_referent(const ferry_port_function *function, const ferry_cxx_node *later,
                             const ferry_cxx_node *referent)
{
    if (!later || !ferry_port_has_effects(later)) {
        return false;
    }
    bool found = false;
    for (size_t i = 0; !found && i < later->count; i++) {
        const ferry_cxx_node *part = later->children[i];
        bool is_target = later->kind == FERRY_CXX_CALL
                             ? later->decl && later->decl->body && !later->decl->is_variadic &&
                                   writes_through(later, i)
                             : (later->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(later)) && !i;
        found = part && (is_local_lambda(function, part) ||
                         (is_target && may_overlap(function, part, referent)) ||
                         changes_referent(function, part, referent));
    }
    return found;
}

/* The memory part passes references to what threads share, but not as `this`. */
static bool lacks_reference(ferry_port_function *function, ferry_cxx_node *argument, bool is_this)
{
    const ferry_cxx_node *whole = ferry_port_whole_object(argument);
    if (whole->kind == FERRY_CXX_NAME && ferry_port_is_local(whole->decl)) {
        return argument->type->kind == FERRY_CXX_TYPE_BOOL && whole != argument;
    }
    ferry_port_scope scope = ferry_port_open(function);
    ferry_port_place place = ferry_port_lvalue(function, argument, FERRY_PORT_UPDATE);
    ferry_port_close(function, scope);
    return place.store ? is_this : ferry_same_text(place.load->type, "Bool");
}

bool ferry_port_needs_inlining(ferry_port_function *function, ferry_cxx_node *call)
{
    bool needs = false;
    for (size_t i = 0; i < call->count; i++) {
        needs |= is_local_lambda(function, call->children[i]);
        for (size_t k = i + 1; call->kind == FERRY_CXX_CALL && k < call->count; k++) {
            needs |= passing_of(call, i) == BY_CONST_REFERENCE &&
                     origin_of(function, call->children[i]) &&
                     changes_referent(function, call->children[k], call->children[i]);
        }
    }
    if (needs || call->kind != FERRY_CXX_CALL || !ferry_port_function_has_effects(call->decl)) {
        return needs && call->kind == FERRY_CXX_CALL;
    }
    needs = ferry_port_arguments_conflict(function, call);
    for (size_t i = 0; !needs && i < call->count; i++) {
        needs = passing_of(call, i) == BY_REFERENCE &&
                lacks_reference(function, call->children[i], i == 0 && has_this(call->decl));
    }
    return needs;
}

/* Tells the method's `this` from its caller's; see ferry_port_variable_of. */
static void mark_this(ferry_port_function *function, ferry_cxx_node *node, ferry_cxx_decl *method)
{
    if (node && node->kind == FERRY_CXX_THIS) {
        node->decl = method;
    }
    for (size_t i = 0; node && node->kind == FERRY_CXX_LAMBDA && i < function->tree->decl_count;
         i++) {
        if (function->tree->decls[i]->parent == node->decl) {
            mark_this(function, function->tree->decls[i]->body, method);
        }
    }
    for (size_t i = 0; node && i < node->count; i++) {
        mark_this(function, node->children[i], method);
    }
}

/* Declares the parameters. Gives the lambda that is called, if it is one. */
static ferry_port_lambda *bind_arguments(ferry_port_function *function, ferry_cxx_node *call)
{
    const ferry_cxx_decl *callee = call->decl;
    ferry_cxx_node *object = has_this(callee) ? call->children[0] : NULL;
    ferry_port_lambda *lambda = object ? bound_lambda(function, object) : NULL;
    if (object && !lambda && source_of(object)->kind == FERRY_CXX_LAMBDA) {
        lambda = capture(function, source_of(object));
    } else if (object && !lambda) {
        object = ferry_port_pin(function, object);
    }
    const ferry_cxx_node *outer = function->locals->inlined_body;
    function->locals->inlined_body = outer ? outer : function->body;
    for (size_t i = 0; i < callee->member_count; i++) {
        ferry_port_define(function, callee->members[i], call->children[i + has_this(callee)]);
    }
    function->locals->inlined_body = outer;
    for (size_t i = 0; lambda && i < lambda->copy_count; i++) {
        *ferry_port_binding_new(function, NULL) = lambda->copies[i];
    }
    if (object && !lambda) {
        mark_this(function, callee->body, call->decl);
        ferry_port_substitute(function, callee, object);
    }
    return lambda;
}

static ferry_rs *call_closure(ferry_port_function *function, ferry_cxx_node *call, const char *name)
{
    ferry_rs *lowered = ferry_rs_call(name);
    for (size_t i = 1; i < call->count; i++) {
        size_t mark = function->block->count;
        ferry_port_add_operand(function, lowered, mark,
                               ferry_port_value(function, call->children[i]));
    }
    lowered->is_pure = true;
    return ferry_rs_typed(lowered, ferry_port_type(function, call->type));
}

ferry_rs *ferry_port_inline(ferry_port_function *function, ferry_cxx_node *call)
{
    const ferry_cxx_decl *callee = call->decl;
    const ferry_port_lambda *lambda =
        has_this(callee) ? bound_lambda(function, call->children[0]) : NULL;
    if (lambda && lambda->name) {
        return call_closure(function, call, lambda->name);
    }
    for (const ferry_port_target *at = function->locals->target; at; at = at->outer) {
        if (at->source->kind == FERRY_CXX_CALL && at->source->decl == callee) {
            return ferry_port_refuse(function, call, "a recursive call of `%s`", callee->name);
        }
    }
    size_t binding_count = function->locals->binding_count;
    ferry_port_scope scope = ferry_port_open(function);
    bind_arguments(function, call);
    bool is_named = callee->name && !ferry_starts_with(callee->name, "operator");
    ferry_port_target target = {call, function->block, is_named ? callee->name : "call",
                                .is_labelled = true, .outer = function->locals->target};
    lower_body(function, callee, &target, callee->body->count);
    function->locals->binding_count = binding_count;
    ferry_rs *block = ferry_port_close(function, scope);
    block->comment = is_named ? ferry_rs_text("The body of `%s`.", callee->name) : NULL;
    if (callee->type->kind == FERRY_CXX_TYPE_VOID || ferry_port_returned_argument(callee) >= 0) {
        ferry_port_emit(function, block);
        return NULL;
    }
    ferry_rs *last = block->count ? block->parts[block->count - 1] : NULL;
    if (last && ferry_rs_is(last, FERRY_RS_JUMP, "break") && last->count) {
        block->parts[block->count - 1] = last->parts[0];
        block->yields = true;
    }
    block->comment = NULL;
    if (block->yields && block->count == 1 && !block->label) {
        block = block->parts[0];
    }
    return ferry_port_hoist(function, is_named ? callee->name : "result",
                            ferry_rs_typed(block, ferry_port_type(function, call->type)));
}

ferry_port_place ferry_port_inline_place(ferry_port_function *function, ferry_cxx_node *call,
                                         ferry_port_use use)
{
    const ferry_cxx_node *body = call->decl ? call->decl->body : NULL;
    ferry_cxx_node *last = body && body->count ? body->children[body->count - 1] : NULL;
    if (!last || last->kind != FERRY_CXX_RETURN ||
        ferry_port_count(body, FERRY_CXX_RETURN, NULL) > 1 ||
        ferry_port_count(body, FERRY_CXX_CALL, call->decl)) {
        return (ferry_port_place){
            .load = ferry_port_refuse(function, call, "a store through the result of this call")};
    }
    size_t binding_count = function->locals->binding_count;
    bind_arguments(function, call);
    lower_body(function, call->decl, function->locals->target, body->count - 1);
    ferry_port_place place = ferry_port_lvalue(function, last->children[0], use);
    function->locals->binding_count = binding_count;
    return place;
}
