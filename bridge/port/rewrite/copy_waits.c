/* Rewrites the objects that libcu++ waits for copies with.
 *
 * A cuda::pipeline becomes the count of its stages that have not been waited for. If it is the
 * whole block's, a barrier follows each wait and each release. A cuda::barrier of the whole block
 * becomes a wait and a barrier. Both order more than the originals do, which changes no result.
 * A pipeline with separate producers stays one. */
#include "port/analysis/effects.h"
#include "port/rewrite/copy_rewriter.h"

typedef ferry_port_copy_rewriter rewriter;

/* cuda::pipeline_role */
enum {
    PRODUCER_ROLE = 0
};

/* Barriers. */

bool ferry_port_is_block_barrier(const rewriter *self, ferry_cxx_node *node)
{
    for (node = unwrap(node); node->kind == FERRY_CXX_MEMBER && node->decl->is_base;) {
        node = node->children[0];
    }
    for (size_t i = 0; node->kind == FERRY_CXX_NAME && i < self->block_barrier_count; i++) {
        if (self->block_barriers[i] == node->decl) {
            return true;
        }
    }
    return false;
}

static bool counts_the_block(ferry_cxx_node *count)
{
    while (ferry_port_is_cast(count, FERRY_CXX_CAST_INTEGER)) {
        count = count->children[0];
    }
    if (count->kind == FERRY_CXX_BINARY && count->op == FERRY_CXX_OP_MUL) {
        return counts_the_block(count->children[0]) && counts_the_block(count->children[1]);
    }
    return (count->kind == FERRY_CXX_BUILTIN && count->builtin == FERRY_CXX_BLOCK_DIM) ||
           (calls(count, GROUPS, "size num_threads") &&
            is_library(count->decl->parent, GROUPS, "thread_block"));
}

/* Takes out the `arrive` that gave a wait its token, if that is in the same block of statements.
 * All threads that arrive then also wait, so they may as well arrive there. */
static bool drop_arrival(const rewriter *self, ferry_cxx_node *wait)
{
    ferry_cxx_node *token = unwrap(wait->children[1]), *declaration = NULL;
    while (token->kind == FERRY_CXX_CALL && token->count == 1 && token->decl &&
           token->decl->is_system && ferry_same_text(token->decl->name, "move")) {
        token = unwrap(token->children[0]);
    }
    for (size_t i = 0; token->kind == FERRY_CXX_NAME && i < self->block->count; i++) {
        ferry_cxx_node *each = self->block->children[i];
        if (each->kind == FERRY_CXX_DECLARE && each->decl == token->decl && each->count &&
            each->children[0] && ferry_port_count(self->body, FERRY_CXX_NAME, each->decl) == 1) {
            declaration = each;
            token = unwrap(each->children[0]);
        }
    }
    if (!calls(token, "cuda::", "arrive") ||
        !ferry_port_is_block_barrier(self, token->children[0]) ||
        token->children[token->count - 1]->value.integer != 1) {
        return false;
    }
    if (declaration) {
        declaration->kind = FERRY_CXX_EMPTY;
        declaration->count = 0;
    }
    return true;
}

bool ferry_port_rewrite_barrier_call(rewriter *self, ferry_cxx_node *call)
{
    if (calls(call, "cuda::", "init") && call->count >= 2 &&
        (call->count == 2 || call->children[2]->is_default_argument) &&
        ferry_port_is_unary(call->children[0], FERRY_CXX_OP_ADDRESS)) {
        const ferry_cxx_node *barrier = call->children[0]->children[0];
        bool fits = barrier->kind == FERRY_CXX_NAME && counts_the_block(call->children[1]) &&
                    barrier->decl->space == FERRY_CXX_SPACE_SHARED &&
                    ferry_port_count(self->body, FERRY_CXX_DECLARE, barrier->decl) &&
                    self->block_barrier_count < FERRY_COUNT_OF(self->block_barriers);
        if (fits) {
            self->block_barriers[self->block_barrier_count++] = barrier->decl;
        }
        return fits;
    }
    if (!calls(call, "cuda::", "arrive_and_wait wait") ||
        !ferry_port_is_block_barrier(self, call->children[0]) ||
        (call->count > 1 && !drop_arrival(self, call))) {
        return false;
    }
    add_commit(self);
    add_wait(self, size(self->tree, 0));
    add_barrier(self);
    return true;
}

/* Pipelines. A NAME of one has the type of its class, until its statement has been rewritten. */

static ferry_cxx_node *load_pending(const rewriter *self, ferry_cxx_node *pipeline)
{
    return cast(self->tree, FERRY_CXX_CAST_LOAD, int_type(self->tree), pending_of(self, pipeline));
}

static void add_assignment(rewriter *self, ferry_cxx_node *pipeline, ferry_cxx_operator op,
                           int64_t value)
{
    const ferry_cxx_type *type = int_type(self->tree);
    add(self, make(self->tree,
                   (ferry_cxx_node){FERRY_CXX_ASSIGN, .type = type, .operand_type = type, .op = op,
                                    .is_lvalue = true},
                   pending_of(self, pipeline), literal(self->tree, type, value)));
}

/* A thread's own pipeline does nothing if it is empty. */
static void add_oldest_wait(rewriter *self, ferry_cxx_node *pipeline)
{
    ferry_cxx_tree *tree = self->tree;
    ferry_cxx_node *outer = self->statements;
    if (pipeline_scope(pipeline) == THREAD_SCOPE) {
        ferry_cxx_node *any = operation(
            tree, ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_BOOL, 1, false),
            load_pending(self, pipeline), FERRY_CXX_OP_GT, literal(tree, int_type(tree), 0));
        ferry_cxx_node *inner = ferry_cxx_node_new(tree, FERRY_CXX_BLOCK, NULL, 0);
        ferry_cxx_node *test = make(tree, (ferry_cxx_node){.kind = FERRY_CXX_IF}, any, inner);
        ferry_cxx_node_insert(tree, test, 2, NULL);
        add(self, test);
        self->statements = inner;
    }
    add_assignment(self, pipeline, FERRY_CXX_OP_SUB, 1);
    add_wait(self, load_pending(self, pipeline));
    self->statements = outer;
}

/* The call of make_pipeline that a declaration has, or NULL. */
static ferry_cxx_node *maker_of(ferry_cxx_node *declaration)
{
    ferry_cxx_node *maker =
        declaration->count && declaration->children[0] ? unwrap(declaration->children[0]) : NULL;
    return maker && calls(maker, "cuda::", "make_pipeline") ? maker : NULL;
}

bool ferry_port_find_split(ferry_cxx_node *node, void *context)
{
    rewriter *self = context;
    const ferry_cxx_node *maker = node->kind == FERRY_CXX_DECLARE ? maker_of(node) : NULL;
    if (maker && maker->count == 3) {
        *FERRY_RS_APPEND(self->splits, self->split_count) = node->decl;
    }
    return true;
}

bool ferry_port_is_split(const rewriter *self, ferry_cxx_node *pipeline)
{
    for (size_t i = 0; i < self->split_count; i++) {
        if (self->splits[i] == unwrap(pipeline)->decl) {
            return true;
        }
    }
    return false;
}

/* The third argument of make_pipeline is the count of producers, or this thread's role. */
static ferry_cxx_node *make_split(const rewriter *self, const ferry_cxx_node *maker)
{
    ferry_cxx_tree *tree = self->tree;
    ferry_cxx_node *producers = maker->children[2];
    if (producers->type->plain != size_type(tree)) {
        ferry_cxx_node *role = cast(tree, FERRY_CXX_CAST_INTEGER, int_type(tree), producers);
        producers =
            CALL_OF(tree, declare_function(tree, "__syncthreads_count", int_type(tree)),
                    operation(tree, ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_BOOL, 1, false),
                              role, FERRY_CXX_OP_EQ, literal(tree, int_type(tree), PRODUCER_ROLE)));
    }
    const ferry_cxx_decl *state = maker->children[1]->type->target->decl;
    return CALL_OF(tree, declare_function(tree, "ferry::split", int_type(tree)),
                   size(tree, (size_t)state->template_arguments[1].value.integer), producers);
}

static bool rewrite_split_call(rewriter *self, const ferry_cxx_node *call)
{
    if (!calls(call, "cuda::", "producer_acquire producer_commit consumer_wait consumer_release")) {
        return false;
    }
    const char *method = ferry_rs_text("ferry::split::%s", call->decl->name);
    add(self, CALL_OF(self->tree, declare_function(self->tree, method, call->type),
                      load_pending(self, call->children[0])));
    return true;
}

bool ferry_port_rewrite_pipeline_call(rewriter *self, ferry_cxx_node *call)
{
    ferry_cxx_node *pipeline = call->children[call->count - 1];
    int64_t scope = pipeline_scope(pipeline);
    if (scope < 0) {
        return false;
    }
    if (ferry_port_is_split(self, pipeline)) {
        return rewrite_split_call(self, call);
    }
    if (calls(call, "cuda::", "producer_commit")) {
        add_commit(self);
        add_assignment(self, pipeline, FERRY_CXX_OP_ADD, 1);
    } else if (calls(call, "cuda::", "consumer_wait")) {
        add_oldest_wait(self, pipeline);
    } else if (calls(call, "cuda::", "pipeline_consumer_wait_prior")) {
        int64_t pending = call->decl->template_arguments[0].value.integer;
        add_wait(self, size(self->tree, pending));
        add_assignment(self, pipeline, FERRY_CXX_OP_NONE, pending);
    } else if (!calls(call, "cuda::", "producer_acquire consumer_release")) {
        return false;
    }
    if (scope == BLOCK_SCOPE && ferry_starts_with(call->decl->name, "consumer_")) {
        add_barrier(self);
    }
    return true;
}

bool ferry_port_rewrite_pipeline(rewriter *self, ferry_cxx_node *declaration)
{
    const ferry_cxx_node *maker = maker_of(declaration);
    bool is_split = maker && maker->count == 3;
    if (!maker || declaration->decl->type->kind != FERRY_CXX_TYPE_RECORD ||
        (is_split && !self->is_asynchronous) ||
        (maker->count &&
         (!is_block(maker->children[0]) || argument_of(maker->type, "pipeline") != BLOCK_SCOPE))) {
        return false;
    }
    declaration->decl->type = int_type(self->tree);
    add(self,
        make(self->tree, (ferry_cxx_node){FERRY_CXX_DECLARE, .decl = declaration->decl},
             is_split ? make_split(self, maker) : literal(self->tree, int_type(self->tree), 0),
             NULL));
    if (maker->count && !is_split) {
        add_barrier(self);
    }
    return true;
}
