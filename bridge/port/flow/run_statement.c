/* The abstract run through statements. Each is run once: what a branch or a loop may change is
 * forgotten, but for a variable that a loop steps evenly, which becomes start + step * counter. */
#include "port/flow/run.h"
#include "port/tensor/tensor.h"

typedef struct {
    ferry_flow_variable *variable;
    const ferry_cxx_node *by; /* the one expression that changes it, or NULL */
    const ferry_poly *before;
} change;

typedef struct {
    ferry_flow *flow;
    change *items;
    size_t count;
} changes;

static void note(changes *found, const ferry_cxx_node *target, const ferry_cxx_node *by)
{
    bool is_whole = true;
    while (target->kind == FERRY_CXX_MEMBER || ferry_port_is_cast(target, FERRY_CXX_CAST_NO_OP) ||
           ferry_port_is_unary(target, FERRY_CXX_OP_DEREFERENCE) ||
           (!is_whole && ferry_port_is_cast(target, FERRY_CXX_CAST_LOAD))) {
        is_whole &= target->kind == FERRY_CXX_CAST;
        target = target->children[0];
    }
    if (target->kind != FERRY_CXX_NAME && target->kind != FERRY_CXX_THIS) {
        return;
    }
    ferry_flow_variable *variable = ferry_flow_variable_of(
        found->flow, found->flow->frame, target->kind == FERRY_CXX_NAME ? target->decl : NULL);
    if (!variable) {
        return;
    }
    if (!is_whole || !variable->decl || variable->decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        ferry_flow_forget(found->flow, &variable->value);
        return;
    }
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].variable == variable) {
            found->items[i].by = NULL;
            return;
        }
    }
    *FERRY_RS_APPEND(found->items, found->count) = (change){variable, by, variable->value.number};
}

static bool find_change(ferry_cxx_node *node, void *context)
{
    if (node->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(node)) {
        note(context, node->children[0], node);
    } else if (ferry_port_is_unary(node, FERRY_CXX_OP_ADDRESS)) {
        note(context, node->children[0], NULL);
    } else if (node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_ASM) {
        for (size_t i = 0; i < node->count; i++) {
            if (node->children[i]->is_lvalue && !node->children[i]->type->is_const) {
                note(context, node->children[i], NULL);
            }
        }
    }
    return true;
}

static changes changes_in(ferry_flow *flow, const ferry_cxx_node *within)
{
    changes found = {.flow = flow};
    ferry_cxx_walk((ferry_cxx_node *)within, find_change, &found);
    return found;
}

static void forget(ferry_flow *flow, ferry_flow_variable *variable)
{
    if (variable->value.group) {
        variable->value.number = ferry_flow_known(flow, NULL);
    } else {
        ferry_flow_forget(flow, &variable->value);
    }
}

void ferry_flow_forget_changed(ferry_flow *flow, const ferry_cxx_node *within)
{
    changes found = changes_in(flow, within);
    for (size_t i = 0; i < found.count; i++) {
        forget(flow, found.items[i].variable);
    }
}

static bool find_effect(ferry_cxx_node *node, void *found)
{
    *(bool *)found |= node->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(node);
    return true;
}

static bool is_older(const ferry_poly *poly, size_t atom)
{
    bool older = poly != NULL;
    for (size_t i = 0; older && i < poly->count; i++) {
        for (size_t j = 0; j < poly->terms[i].degree; j++) {
            const ferry_atom *factor = poly->terms[i].factors[j];
            older &=
                factor->id < atom || (factor->kind & ~FERRY_ATOM_UNKNOWN & ~FERRY_ATOM_COUNTER);
        }
    }
    return older;
}

/* What an expression adds to a variable that has been forgotten. */
static const ferry_poly *step_of(ferry_flow *flow, const change *changed)
{
    const ferry_cxx_node *by = changed->by;
    bool has_effect = false;
    if (by->kind == FERRY_CXX_UNARY) {
        return ferry_poly_constant(ferry_flow_steps_up(by) ? 1 : -1);
    }
    ferry_cxx_walk(by->children[1], find_effect, &has_effect);
    if (has_effect || (ferry_flow_is_pointer(by->type) && by->op == FERRY_CXX_OP_NONE)) {
        return NULL;
    }
    flow->dead++;
    const ferry_poly *value = ferry_flow_evaluate(flow, by->children[1]).number;
    flow->dead--;
    if (by->op == FERRY_CXX_OP_NONE) {
        return ferry_poly_subtract(value, changed->variable->value.number);
    }
    bool adds = by->op == FERRY_CXX_OP_ADD || by->op == FERRY_CXX_OP_SUB;
    return adds ? ferry_flow_compute(flow, ferry_poly_constant(0), by->op, value) : NULL;
}

static bool always_runs(const ferry_cxx_node *within, const ferry_cxx_node *node)
{
    bool found = within == node;
    bool is_sequence =
        within && (within->kind == FERRY_CXX_BLOCK || within->op == FERRY_CXX_OP_COMMA);
    for (size_t i = 0; is_sequence && !found && i < within->count; i++) {
        found = always_runs(within->children[i], node);
    }
    return found;
}

static bool find_jump(ferry_cxx_node *node, void *found)
{
    *(bool *)found |= node->kind == FERRY_CXX_RETURN || node->kind == FERRY_CXX_BREAK ||
                      node->kind == FERRY_CXX_CONTINUE || node->kind == FERRY_CXX_GOTO;
    return true;
}

/* A jump from within a statement makes what follows it conditional. */
static const ferry_flow_guard *guards_after(const ferry_flow_guard *outer,
                                            const ferry_cxx_node *statement)
{
    bool jumps = false;
    ferry_cxx_walk((ferry_cxx_node *)statement, find_jump, &jumps);
    return jumps ? ferry_flow_guard_by(outer, NULL, FERRY_CXX_OP_NONE, NULL, true) : outer;
}

static void loop(ferry_flow *flow, const ferry_cxx_node *condition, const ferry_cxx_node *step,
                 const ferry_cxx_node *body)
{
    const ferry_flow_guard *outer = flow->guards;
    size_t first_atom = flow->next_atom;
    changes found = changes_in(flow, body);
    ferry_cxx_walk((ferry_cxx_node *)condition, find_change, &found);
    ferry_cxx_walk((ferry_cxx_node *)step, find_change, &found);
    const ferry_poly **values = ferry_rs_alloc(found.count + 1, sizeof *values);
    for (size_t i = 0; i < found.count; i++) {
        forget(flow, found.items[i].variable);
    }
    const ferry_atom *iteration = ferry_flow_new_atom(flow, FERRY_ATOM_COUNTER);
    for (size_t i = 0; i < found.count; i++) {
        const change *changed = &found.items[i];
        const ferry_poly *by =
            changed->by ? ferry_flow_scale(changed->variable->value, step_of(flow, changed)) : NULL;
        if (is_older(by, first_atom) && !changed->variable->value.is_inner) {
            bool is_even = always_runs(step, changed->by) || always_runs(body, changed->by);
            const ferry_atom *counter =
                is_even ? iteration : ferry_flow_new_atom(flow, FERRY_ATOM_COUNTER);
            const ferry_poly *moved = ferry_poly_multiply(by, ferry_poly_atom(counter));
            values[i] = ferry_flow_cycle(flow, changed->before, by);
            values[i] = values[i] ? values[i] : ferry_poly_add(changed->before, moved);
        }
    }
    for (size_t i = 0; i < found.count; i++) {
        ferry_flow_value *value = &found.items[i].variable->value;
        value->number = values[i] ? values[i] : value->number;
        if (value->group && value->is_inner && !found.items[i].variable->is_rebased) {
            value->number = found.items[i].before;
        }
    }
    flow->guards = condition ? ferry_flow_test(flow, condition).when[1] : outer;
    ferry_flow_execute(flow, body);
    ferry_flow_execute(flow, step);
    for (size_t i = 0; i < found.count; i++) {
        forget(flow, found.items[i].variable);
    }
    flow->guards = guards_after(outer, body);
}

static bool branch(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_flow_guard *outer = flow->guards;
    const ferry_cxx_value *fixed = &node->children[0]->value;
    ferry_flow_branches branches = ferry_flow_test(flow, node->children[0]);
    changes found = changes_in(flow, node);
    const ferry_poly **after[2];
    bool goes_on[2];
    for (size_t holds = 2; holds--;) {
        bool is_dead = fixed->kind && (fixed->integer != 0) != holds;
        size_t child = holds ? 1 : 2;
        flow->guards = fixed->kind ? outer : branches.when[holds];
        flow->dead += is_dead;
        goes_on[holds] = child >= node->count || ferry_flow_execute(flow, node->children[child]);
        goes_on[holds] &= !is_dead;
        flow->dead -= is_dead;
        branches.when[holds] = flow->guards;
        after[holds] = ferry_rs_alloc(found.count + 1, sizeof *after[holds]);
        for (size_t i = 0; i < found.count; i++) {
            after[holds][i] = found.items[i].variable->value.number;
            found.items[i].variable->value.number = found.items[i].before;
        }
    }
    bool is_one_way = goes_on[0] != goes_on[1];
    for (size_t i = 0; i < found.count; i++) {
        ferry_flow_variable *variable = found.items[i].variable;
        variable->value.number = after[goes_on[1]][i];
        if (variable->value.field_count ||
            !(is_one_way || ferry_poly_equal(after[0][i], after[1][i]))) {
            forget(flow, variable);
        }
    }
    flow->guards = is_one_way ? branches.when[goes_on[1]] : guards_after(outer, node);
    return goes_on[0] || goes_on[1];
}

static void give_back(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_frame *frame = flow->frame;
    if (!node->count || !node->children[0]) {
        return;
    }
    const ferry_cxx_node *result = node->children[0];
    ferry_flow_value value = ferry_flow_evaluate(flow, result);
    if (result->is_lvalue) {
        ferry_flow_touch(flow, value, FERRY_FLOW_READ, result);
    } else if (value.group) {
        ferry_flow_escape(value, node, "a function with several statements gives a pointer");
    }
    if (value.field_count) {
        frame->result =
            frame->returns ? frame->result : ferry_flow_unknown(flow, result->type, node, NULL);
        ferry_flow_store(&frame->result, value, node);
    } else if (!flow->dead || value.group) {
        value.group = ferry_flow_unite(frame->result.group, value.group);
        value.number = frame->returns ? NULL : value.number;
        frame->result = value;
    }
    frame->returns += !flow->dead || value.field_count;
}

static void declare(ferry_flow *flow, const ferry_cxx_decl *decl, const ferry_cxx_node *initialiser)
{
    if (decl->space > FERRY_CXX_SPACE_PARAMETER) {
        return;
    }
    ferry_flow_variable *variable = ferry_flow_declare(flow, decl, decl->type);
    variable->is_set_late = !initialiser;
    if (initialiser) {
        ferry_flow_set(flow, variable, ferry_flow_initial(flow, decl->type, initialiser),
                       initialiser);
    }
}

static void for_each(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_value element = ferry_flow_evaluate(flow, node->children[0]);
    if (element.target) {
        ferry_flow_escape(*element.target, node, FERRY_FLOW_IN_MEMORY);
    }
    element.target = NULL;
    element.number = element.is_inner ? element.number : NULL;
    ferry_flow_touch(flow, element, FERRY_FLOW_READ, node->children[0]);
    ferry_flow_variable *variable = ferry_flow_declare(flow, node->decl, node->decl->type);
    if (node->decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        ferry_flow_set(flow, variable, element, node);
    } else {
        ferry_flow_escape(variable->value, node, FERRY_FLOW_IN_MEMORY);
    }
    loop(flow, NULL, NULL, node->children[1]);
}

static void initialise(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_cxx_node *source = node->children[0];
    ferry_flow_value object = ferry_flow_declare(flow, NULL, NULL)->value;
    ferry_flow_value value =
        ferry_flow_initial(flow, node->decl ? node->decl->type : source->type, source);
    ferry_flow_value field = node->decl ? ferry_flow_member(object, node->decl) : object;
    if (field.target) {
        ferry_flow_store(field.target, value, source);
    } else {
        ferry_flow_escape(value, source, FERRY_FLOW_IN_MEMORY);
    }
    if (node->decl && node->decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        ferry_flow_escape(value, source, "a struct holds a reference");
    }
}

static void assembly(ferry_flow *flow, const ferry_cxx_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_flow_value value = ferry_flow_evaluate(flow, node->children[i]);
        if (node->children[i]->is_lvalue) {
            ferry_flow_touch(flow, value, FERRY_FLOW_WRITTEN, node->children[i]);
            ferry_flow_forget(flow, &value);
        } else if (ferry_port_tensor_use(node)) {
            ferry_flow_touch_matrix(flow, value, FERRY_FLOW_READ, node->children[i]);
        } else {
            ferry_flow_escape(value, node, "a pointer is passed to inline PTX");
        }
    }
}

static bool block(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_flow_guard *outer = flow->guards;
    bool goes_on = true;
    for (size_t i = 0; i < node->count; i++) {
        ferry_cxx_kind kind = node->children[i]->kind;
        if (kind == FERRY_CXX_CASE || kind == FERRY_CXX_DEFAULT || kind == FERRY_CXX_LABEL) {
            ferry_flow_forget_changed(flow,
                                      kind == FERRY_CXX_LABEL ? flow->frame->function->body : node);
            flow->guards = ferry_flow_guard_by(outer, NULL, FERRY_CXX_OP_NONE, NULL, true);
            goes_on = true;
        }
        goes_on &= ferry_flow_execute(flow, node->children[i]);
    }
    return goes_on;
}

bool ferry_flow_execute(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_flow_guard *outer = flow->guards;
    switch (node ? node->kind : FERRY_CXX_EMPTY) {
    case FERRY_CXX_BLOCK:
        return block(flow, node);
    case FERRY_CXX_DECLARE:
        declare(flow, node->decl, node->count ? node->children[0] : NULL);
        break;
    case FERRY_CXX_IF:
        return branch(flow, node);
    case FERRY_CXX_FOR:
        ferry_flow_execute(flow, node->children[0]);
        loop(flow, node->children[1], node->children[2], node->children[3]);
        break;
    case FERRY_CXX_FOR_EACH:
        for_each(flow, node);
        break;
    case FERRY_CXX_WHILE:
        loop(flow, node->children[0], NULL, node->children[1]);
        break;
    case FERRY_CXX_DO:
        loop(flow, NULL, node->children[1], node->children[0]);
        break;
    case FERRY_CXX_SWITCH:
        ferry_flow_evaluate(flow, node->children[0]);
        ferry_flow_execute(flow, node->children[1]);
        ferry_flow_forget_changed(flow, node);
        flow->guards = ferry_flow_guard_by(outer, NULL, FERRY_CXX_OP_NONE, NULL, true);
        break;
    case FERRY_CXX_RETURN:
        give_back(flow, node);
        return false;
    case FERRY_CXX_BREAK:
    case FERRY_CXX_CONTINUE:
    case FERRY_CXX_GOTO:
        return false;
    case FERRY_CXX_INITIALISE:
        initialise(flow, node);
        break;
    case FERRY_CXX_ASM:
        assembly(flow, node);
        break;
    case FERRY_CXX_CASE:
    case FERRY_CXX_DEFAULT:
    case FERRY_CXX_LABEL:
    case FERRY_CXX_EMPTY:
        break;
    default:
        ferry_flow_evaluate(flow, node);
    }
    return true;
}
