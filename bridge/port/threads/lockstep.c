/* Older code counts on a warp's running in step, which no GPU since Volta promises. It marks that
 * by volatile shared memory, or leaves out the barriers once only one warp is at work.
 *
 *                                       let other = sums[t + 16].get();
 *     sums[t] += sums[t + 16];    =>    warp::ALL.sync();
 *                                       sums[t].update(|x| x + other);
 *                                       warp::ALL.sync();
 *
 * Where some lanes may be elsewhere, a sync for all of them could hang. It is then for those that
 * are running together, and one for more of them follows the branch. */
#include "port/threads/threads.h"

static ferry_threads_state *kernel_state(ferry_port_function *function)
{
    while (function->caller) {
        function = function->caller;
    }
    return function->threads;
}

static bool reads_shared(const ferry_port_function *function, ferry_cxx_node *node)
{
    bool reads = node && node->is_lvalue && node->type->kind != FERRY_CXX_TYPE_POINTER &&
                 ferry_threads_is_shared(function, node);
    for (size_t i = 0; node && !reads && i < node->count; i++) {
        reads = reads_shared(function, node->children[i]);
    }
    return reads;
}

static bool stores_shared(const ferry_port_function *function, const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_ASSIGN && node->type->kind != FERRY_CXX_TYPE_POINTER &&
           ferry_threads_is_shared(function, node->children[0]);
}

static bool has_volatile_store(const ferry_port_function *function, const ferry_cxx_node *node)
{
    bool found = node && stores_shared(function, node) && node->children[0]->type->is_volatile;
    for (size_t i = 0; node && !found && i < node->count; i++) {
        found = has_volatile_store(function, node->children[i]);
    }
    return found;
}

static void emit_sync(ferry_port_function *function, bool whole_warp)
{
    ferry_rs *sync = ferry_rs_method(
        whole_warp ? ferry_rs_name("warp::ALL") : ferry_rs_call("warp::active"), "sync");
    const ferry_rs *block = function->block;
    if (!block->count || !ferry_rs_same(block->parts[block->count - 1], sync)) {
        ferry_port_emit(function, sync);
    }
}

/* Lowers a statement by the other rules. */
static void pass_on(ferry_port_function *function, ferry_cxx_node *statement)
{
    ferry_threads_state *state = function->threads;
    ferry_cxx_comments comments = statement->comments;
    statement->comments = (ferry_cxx_comments){0};
    state->passed_on = statement;
    ferry_port_statement(function, statement);
    statement->comments = comments;
}

/* Computes a value now, and gives a node that stands for it. */
static ferry_cxx_node *compute_first(ferry_port_function *function, ferry_cxx_node *value)
{
    ferry_rs *held = ferry_port_hoist(function, "value", ferry_port_value(function, value));
    return ferry_threads_stand_in(function, held, value);
}

/* Once for each kernel. */
static void report(ferry_port_function *function, const ferry_cxx_node *store)
{
    ferry_threads_state *kernel = kernel_state(function);
    if (!kernel->reported) {
        ferry_port_report(function, FERRY_PORT_NOTE_RACE, store,
                          "a warp shares memory with no __syncwarp; the port adds syncs");
    }
    kernel->reported = true;
}

static bool lower_store(ferry_port_function *function, ferry_cxx_node *store)
{
    ferry_threads_state *kernel = kernel_state(function);
    ferry_threads_context context = ferry_threads_context_of(function, store);
    ferry_cxx_node *value = store->children[1];
    bool exchanges = reads_shared(function, value);
    bool counts_on_it =
        store->children[0]->type->is_volatile ||
        (context.first_warp && ferry_threads_may_use(value, ferry_threads_target(store), false));
    if (!counts_on_it || (context.before_barrier && !kernel->in_lockstep)) {
        return false;
    }
    if (exchanges || !context.is_unread) {
        report(function, store);
    }
    kernel->in_lockstep = true;
    store->children[1] = exchanges ? compute_first(function, value) : value;
    emit_sync(function, context.whole_warp);
    pass_on(function, store);
    store->children[1] = value;
    if (!context.before_barrier) {
        emit_sync(function, context.whole_warp);
    }
    return true;
}

/* The lanes that skip a store must wait for it too. */
static bool lower_branch(ferry_port_function *function, ferry_cxx_node *branch)
{
    ferry_threads_context context = ferry_threads_context_of(function, branch);
    if (context.before_barrier || context.is_else_if ||
        ferry_threads_is_uniform(function, branch->children[0])) {
        return false;
    }
    emit_sync(function, context.whole_warp);
    pass_on(function, branch);
    emit_sync(function, context.whole_warp);
    return true;
}

bool ferry_threads_lockstep(ferry_port_function *function, ferry_cxx_node *statement)
{
    ferry_threads_state *state = function->threads;
    if (state->passed_on == statement) {
        state->passed_on = NULL;
        return false;
    }
    if (ferry_threads_is_barrier(statement)) {
        kernel_state(function)->in_lockstep = false;
    }
    if (statement->kind == FERRY_CXX_IF) {
        return has_volatile_store(function, statement) && lower_branch(function, statement);
    }
    if (statement->kind == FERRY_CXX_DECLARE && has_volatile_store(function, statement)) {
        /* int sum = sums[t] = x; */
        ferry_threads_context context = ferry_threads_context_of(function, statement);
        if (!context.is_unread) {
            report(function, statement);
        }
        emit_sync(function, context.whole_warp);
        pass_on(function, statement);
        emit_sync(function, context.whole_warp);
        return true;
    }
    return stores_shared(function, statement) && lower_store(function, statement);
}
