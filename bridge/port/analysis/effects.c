#include "port/analysis/effects.h"

#include "port/lower/library.h"
#include "port/lower/lower.h"

/* Calls are followed no deeper than this, which also ends recursion. */
#define DEEPEST 24

bool ferry_port_is_step(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_UNARY && node->op >= FERRY_CXX_OP_PRE_INCREMENT;
}

bool ferry_port_is_cast(const ferry_cxx_node *node, ferry_cxx_cast cast)
{
    return node->kind == FERRY_CXX_CAST && node->cast == cast;
}

bool ferry_port_is_unary(const ferry_cxx_node *node, ferry_cxx_operator op)
{
    return node->kind == FERRY_CXX_UNARY && node->op == op;
}

bool ferry_port_is_arithmetic(const ferry_cxx_type *type)
{
    return type && (type->kind == FERRY_CXX_TYPE_BOOL || type->kind == FERRY_CXX_TYPE_INTEGER ||
                    type->kind == FERRY_CXX_TYPE_FLOAT || type->kind == FERRY_CXX_TYPE_ENUM);
}

bool ferry_port_is_local(const ferry_cxx_decl *variable)
{
    return variable->kind == FERRY_CXX_DECL_VARIABLE &&
           variable->space <= FERRY_CXX_SPACE_PARAMETER &&
           variable->type->kind != FERRY_CXX_TYPE_REFERENCE;
}

const ferry_cxx_node *ferry_port_whole_object(const ferry_cxx_node *lvalue)
{
    for (;;) {
        if (lvalue->kind == FERRY_CXX_MEMBER || ferry_port_is_cast(lvalue, FERRY_CXX_CAST_NO_OP)) {
            lvalue = lvalue->children[0];
        } else if (lvalue->kind == FERRY_CXX_INDEX &&
                   ferry_port_is_cast(lvalue->children[0], FERRY_CXX_CAST_ARRAY_TO_POINTER)) {
            lvalue = lvalue->children[0]->children[0];
        } else {
            return lvalue;
        }
    }
}

static bool is_in_local(const ferry_cxx_node *lvalue)
{
    const ferry_cxx_node *whole = ferry_port_whole_object(lvalue);
    return whole->kind == FERRY_CXX_NAME && !whole->capture && ferry_port_is_local(whole->decl);
}

size_t ferry_port_count(const ferry_cxx_node *within, ferry_cxx_kind kind,
                        const ferry_cxx_decl *decl)
{
    if (!within) {
        return 0;
    }
    size_t count = within->kind == kind && (!decl || within->decl == decl);
    for (size_t i = 0; i < within->count; i++) {
        count += ferry_port_count(within->children[i], kind, decl);
    }
    return count;
}

static bool is_call(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_CONSTRUCT;
}

static bool stores(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(node);
}

typedef struct {
    const ferry_cxx_decl *functions[DEEPEST];
    size_t depth;
} call_stack;

static bool can_enter(const call_stack *stack, const ferry_cxx_decl *function)
{
    for (size_t i = 0; i < stack->depth; i++) {
        if (stack->functions[i] == function) {
            return false;
        }
    }
    return stack->depth < DEEPEST;
}

static bool has_effects(const ferry_cxx_node *node, call_stack *stack);

static bool call_has_effects(const ferry_cxx_decl *function, call_stack *stack)
{
    if (!function || !function->body) {
        return !function || !ferry_port_library_is_pure(function);
    }
    if (!can_enter(stack, function)) {
        return true;
    }
    stack->functions[stack->depth++] = function;
    bool found = has_effects(function->body, stack);
    stack->depth--;
    return found;
}

/* Inside a call, the function's own variables do not count, nor does the object that it makes. */
static bool is_private_store(const ferry_cxx_node *target, const call_stack *stack)
{
    const ferry_cxx_node *whole = ferry_port_whole_object(target);
    bool is_this = ferry_port_is_unary(whole, FERRY_CXX_OP_DEREFERENCE) &&
                   whole->children[0]->kind == FERRY_CXX_THIS;
    return stack->depth &&
           (is_in_local(target) || (is_this && stack->functions[stack->depth - 1]->role ==
                                                   FERRY_CXX_FUNCTION_CONSTRUCTOR));
}

static bool has_effects(const ferry_cxx_node *node, call_stack *stack)
{
    if (!node) {
        return false;
    }
    if ((stores(node) && !is_private_store(node->children[0], stack)) ||
        node->kind == FERRY_CXX_ASM || node->kind == FERRY_CXX_UNSUPPORTED ||
        (is_call(node) && call_has_effects(node->decl, stack))) {
        return true;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (has_effects(node->children[i], stack)) {
            return true;
        }
    }
    return false;
}

bool ferry_port_has_effects(const ferry_cxx_node *node)
{
    return has_effects(node, &(call_stack){0});
}

bool ferry_port_function_has_effects(const ferry_cxx_decl *function)
{
    return call_has_effects(function, &(call_stack){0});
}

static bool is_contained(const ferry_cxx_node *node, call_stack *stack);

static bool call_is_contained(const ferry_cxx_decl *function, call_stack *stack)
{
    if (!function || !function->body) {
        return function && ferry_port_library_is_pure(function);
    }
    if (!can_enter(stack, function)) {
        return false;
    }
    stack->functions[stack->depth++] = function;
    bool contained = is_contained(function->body, stack);
    stack->depth--;
    return contained;
}

static bool is_contained(const ferry_cxx_node *node, call_stack *stack)
{
    if (!node || node->kind == FERRY_CXX_THIS) {
        return true;
    }
    bool is_shared = node->kind == FERRY_CXX_NAME && node->decl->kind == FERRY_CXX_DECL_VARIABLE &&
                     node->decl->space > FERRY_CXX_SPACE_PARAMETER &&
                     node->decl->space != FERRY_CXX_SPACE_GLOBAL;
    bool is_pointer = node->type && node->type->kind == FERRY_CXX_TYPE_POINTER &&
                      !ferry_port_is_cast(node, FERRY_CXX_CAST_ARRAY_TO_POINTER);
    if (is_shared || is_pointer || node->kind == FERRY_CXX_BUILTIN || node->kind == FERRY_CXX_ASM ||
        (is_call(node) && !call_is_contained(node->decl, stack))) {
        return false;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (!is_contained(node->children[i], stack)) {
            return false;
        }
    }
    return true;
}

bool ferry_port_is_self_contained(const ferry_cxx_decl *function)
{
    return call_is_contained(function, &(call_stack){0});
}

typedef struct {
    const ferry_cxx_decl *variable;
    bool only_lasting; /* assignments and arguments do not count */
} change_search;

static bool changes(const ferry_cxx_node *node, const change_search *search, bool is_exposed);

static bool lambda_changes(const ferry_cxx_decl *closure, const ferry_cxx_decl *variable)
{
    for (size_t i = 0; i < closure->member_count; i++) {
        const ferry_cxx_decl *field = closure->members[i];
        if (field->captured == variable && field->type->kind == FERRY_CXX_TYPE_REFERENCE) {
            return !closure->call_operator ||
                   ferry_port_changes(closure->call_operator->body, variable);
        }
    }
    return false;
}

/* Whether the child, if it names a variable or points into one, lets `node` write it. */
static bool exposes(const ferry_cxx_node *node, size_t index, const change_search *search,
                    bool is_exposed)
{
    const ferry_cxx_node *child = node->children[index];
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) ||
        ferry_port_is_cast(node, FERRY_CXX_CAST_TO_VOID) || node->kind == FERRY_CXX_LAMBDA ||
        (node->kind == FERRY_CXX_BLOCK && !is_exposed)) {
        return false;
    }
    bool hands_on = node->kind == FERRY_CXX_MEMBER || node->kind == FERRY_CXX_INDEX ||
                    node->kind == FERRY_CXX_CAST || node->kind == FERRY_CXX_CONDITIONAL ||
                    node->kind == FERRY_CXX_BINARY ||
                    (node->kind == FERRY_CXX_UNARY && !stores(node));
    const ferry_cxx_type *reached = !child->type       ? NULL
                                    : child->is_lvalue ? child->type
                                    : child->type->kind == FERRY_CXX_TYPE_POINTER
                                        ? child->type->target
                                        : NULL;
    if (!reached || reached->is_const) {
        return false;
    }
    if (hands_on) {
        return is_exposed;
    }
    return !search->only_lasting || !(is_call(node) || (stores(node) && index == 0));
}

static bool changes(const ferry_cxx_node *node, const change_search *search, bool is_exposed)
{
    if (!node) {
        return false;
    }
    const ferry_cxx_decl *record = node->type ? node->type->decl : NULL;
    if (record && record->is_closure && lambda_changes(record, search->variable)) {
        return true;
    }
    if (node->kind == FERRY_CXX_NAME) {
        return is_exposed && node->decl == search->variable;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->children[i] &&
            changes(node->children[i], search, exposes(node, i, search, is_exposed))) {
            return true;
        }
    }
    return false;
}

bool ferry_port_changes(const ferry_cxx_node *within, const ferry_cxx_decl *variable)
{
    return changes(within, &(change_search){variable, false}, false);
}

bool ferry_port_escapes(const ferry_cxx_node *body, const ferry_cxx_decl *variable)
{
    return changes(body, &(change_search){variable, true}, false);
}

bool ferry_port_has_alias(const ferry_cxx_node *body, const ferry_cxx_decl *variable)
{
    bool found = false;
    for (size_t i = 0; body && !found && i < body->count; i++) {
        const ferry_cxx_node *child = body->children[i];
        bool is_direct = ferry_port_is_cast(body, FERRY_CXX_CAST_LOAD) || (stores(body) && i == 0);
        found = child && child->kind == FERRY_CXX_NAME ? child->decl == variable && !is_direct
                                                       : ferry_port_has_alias(child, variable);
    }
    return found;
}

static bool may_alias(const ferry_cxx_type *a, const ferry_cxx_type *b)
{
    return !a || !ferry_port_is_arithmetic(a) || !ferry_port_is_arithmetic(b) || a->size == 1 ||
           b->size == 1 ||
           (a->size == b->size &&
            (a->kind == FERRY_CXX_TYPE_FLOAT) == (b->kind == FERRY_CXX_TYPE_FLOAT));
}

/* Whether it may write memory of that type, or of any for NULL. */
static bool writes_memory(const ferry_cxx_node *node, const ferry_cxx_type *type)
{
    if (!node) {
        return false;
    }
    if ((stores(node) && !is_in_local(node->children[0]) && may_alias(type, node->type)) ||
        node->kind == FERRY_CXX_ASM ||
        (is_call(node) && ferry_port_function_has_effects(node->decl))) {
        return true;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (writes_memory(node->children[i], type)) {
            return true;
        }
    }
    return false;
}

/* Whether it stores to a local of that type, or of any for NULL, whose address may be known. */
static bool writes_aliased_local(const ferry_cxx_node *body, const ferry_cxx_node *node,
                                 const ferry_cxx_type *type)
{
    bool found = node && stores(node) && is_in_local(node->children[0]) &&
                 may_alias(type, node->type) &&
                 ferry_port_has_alias(body, ferry_port_whole_object(node->children[0])->decl);
    for (size_t i = 0; node && !found && i < node->count; i++) {
        found = writes_aliased_local(body, node->children[i], type);
    }
    return found;
}

/* A parameter leads to none of the function's own locals, until it is changed. */
static bool may_lead_to_local(const ferry_cxx_node *body, const ferry_cxx_node *node)
{
    const ferry_cxx_decl *variable = node->kind == FERRY_CXX_NAME ? node->decl : NULL;
    bool may =
        variable && variable->kind == FERRY_CXX_DECL_VARIABLE &&
        !ferry_port_is_arithmetic(variable->type) &&
        (variable->space == FERRY_CXX_SPACE_LOCAL ||
         (variable->space == FERRY_CXX_SPACE_PARAMETER && ferry_port_changes(body, variable)));
    for (size_t i = 0; !may && i < node->count; i++) {
        may = node->children[i] && may_lead_to_local(body, node->children[i]);
    }
    return may;
}

/* Whether `within` may write the memory that `reader` reads. */
static bool overwrites(const ferry_cxx_node *body, const ferry_cxx_node *within,
                       const ferry_cxx_node *reader, const ferry_cxx_type *type)
{
    return writes_memory(within, type) ||
           (may_lead_to_local(body, reader) && writes_aliased_local(body, within, type));
}

static bool is_stable(const ferry_cxx_node *body, const ferry_cxx_node *within,
                      const ferry_cxx_node *node)
{
    if (node->value.kind != FERRY_CXX_VALUE_NONE) {
        return true;
    }
    if (node->kind == FERRY_CXX_NAME && ferry_port_is_local(node->decl)) {
        return !ferry_port_changes(within, node->decl) && !ferry_port_escapes(body, node->decl);
    }
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) && !is_in_local(node->children[0])) {
        const ferry_cxx_node *whole = ferry_port_whole_object(node->children[0]);
        bool is_fixed =
            whole->kind == FERRY_CXX_NAME && (whole->decl->space == FERRY_CXX_SPACE_CONSTANT ||
                                              whole->decl->space == FERRY_CXX_SPACE_GLOBAL);
        if (!is_fixed &&
            (node->children[0]->type->is_volatile || overwrites(body, within, node, node->type))) {
            return false;
        }
    }
    if (is_call(node) && node->decl->body && overwrites(body, within, node, NULL) &&
        (node->decl->role != FERRY_CXX_FUNCTION_FREE ||
         !ferry_port_is_self_contained(node->decl))) {
        return false;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->children[i] && !is_stable(body, within, node->children[i])) {
            return false;
        }
    }
    return true;
}

bool ferry_port_is_invariant(const ferry_cxx_node *body, const ferry_cxx_node *within,
                             const ferry_cxx_node *expression)
{
    return !ferry_port_has_effects(expression) && is_stable(body, within, expression);
}

static bool is_loop(const ferry_cxx_node *node)
{
    return node->kind >= FERRY_CXX_FOR && node->kind <= FERRY_CXX_DO;
}

bool ferry_port_jumps(const ferry_cxx_node *body, ferry_cxx_kind kind)
{
    if (!body || is_loop(body) || (body->kind == FERRY_CXX_SWITCH && kind == FERRY_CXX_BREAK)) {
        return false;
    }
    bool found = body->kind == kind;
    for (size_t i = 0; !found && i < body->count; i++) {
        found = ferry_port_jumps(body->children[i], kind);
    }
    return found;
}

/* What happens first to a variable's present value. */
typedef enum {
    KEPT,
    READ,
    OVERWRITTEN
} fate;

static fate fate_in(const ferry_cxx_node *node, const ferry_cxx_decl *variable);

/* Of the children from `first` on, which run in turn. After a jump, a store may be skipped. */
static fate fate_in_sequence(const ferry_cxx_node *node, size_t first,
                             const ferry_cxx_decl *variable)
{
    bool may_jump = false;
    for (size_t i = first; i < node->count; i++) {
        fate found = fate_in(node->children[i], variable);
        if (found != KEPT) {
            return found == OVERWRITTEN && may_jump ? KEPT : found;
        }
        may_jump |= ferry_port_jumps(node->children[i], FERRY_CXX_BREAK) ||
                    ferry_port_jumps(node->children[i], FERRY_CXX_CONTINUE);
    }
    return KEPT;
}

/* Of children that may each run or not. */
static fate fate_in_any(const ferry_cxx_node *node, size_t first, const ferry_cxx_decl *variable)
{
    for (size_t i = first; i < node->count; i++) {
        if (fate_in(node->children[i], variable) == READ) {
            return READ;
        }
    }
    return KEPT;
}

static fate fate_in(const ferry_cxx_node *node, const ferry_cxx_decl *variable)
{
    if (!node) {
        return KEPT;
    }
    if (node->decl == variable) {
        return node->kind == FERRY_CXX_NAME ? READ : OVERWRITTEN;
    }
    if (node->kind == FERRY_CXX_ASSIGN && !node->op && node->children[0]->decl == variable) {
        return fate_in(node->children[1], variable) == READ ? READ : OVERWRITTEN;
    }
    if (node->kind == FERRY_CXX_BLOCK ||
        (node->kind == FERRY_CXX_BINARY && node->op == FERRY_CXX_OP_COMMA)) {
        return fate_in_sequence(node, 0, variable);
    }
    if (node->kind == FERRY_CXX_SWITCH) {
        return ferry_port_count(node, FERRY_CXX_NAME, variable) ? READ : KEPT;
    }
    fate start = node->kind == FERRY_CXX_FOR ? fate_in(node->children[0], variable) : KEPT;
    return start != KEPT ? start : fate_in_any(node, 0, variable);
}

/* Gives whether `statement` is below `node`, and then the fate from there to the end of `node`. */
static bool fate_after(const ferry_cxx_node *node, const ferry_cxx_node *statement,
                       const ferry_cxx_decl *variable, fate *found)
{
    if (node == statement) {
        return true;
    }
    for (size_t i = 0; node && i < node->count; i++) {
        if (!fate_after(node->children[i], statement, variable, found)) {
            continue;
        }
        if (*found == KEPT && node->kind == FERRY_CXX_BLOCK) {
            *found = fate_in_sequence(node, i + 1, variable);
            bool may_jump = ferry_port_jumps(node->children[i], FERRY_CXX_BREAK) ||
                            ferry_port_jumps(node->children[i], FERRY_CXX_CONTINUE);
            *found = *found == OVERWRITTEN && may_jump ? KEPT : *found;
        } else if (*found == KEPT && is_loop(node)) {
            *found = fate_in_any(node, node->kind == FERRY_CXX_FOR, variable);
        }
        return true;
    }
    return false;
}

bool ferry_port_is_dead_after(const ferry_cxx_node *body, const ferry_cxx_node *statement,
                              const ferry_cxx_decl *variable)
{
    fate found = KEPT;
    return fate_after(body, statement, variable, &found) && found != READ &&
           !ferry_port_escapes(body, variable) && !ferry_port_count(body, FERRY_CXX_GOTO, NULL) &&
           !ferry_port_count(body, FERRY_CXX_LAMBDA, NULL);
}
