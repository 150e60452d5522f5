/* What is known, from the tree alone, of the memory that a statement reaches and of the lanes that
 * run it. Where in doubt, memory is not shared and lanes differ. */
#include "port/threads/threads.h"

enum {
    DEEPEST_DEFINITION = 16
};

/* An expression, and the function that it stands in. */
typedef struct {
    const ferry_port_function *function;
    ferry_cxx_node *node;
} term;

ferry_cxx_node *ferry_threads_unwrap(ferry_cxx_node *node)
{
    while (node->kind == FERRY_CXX_CAST || node->kind == FERRY_CXX_TEMPORARY ||
           (node->kind == FERRY_CXX_MEMBER && node->decl->is_base) ||
           (node->kind == FERRY_CXX_CONSTRUCT && node->count == 1)) {
        node = node->children[0];
    }
    return node;
}

static ferry_cxx_node *find_declaration(ferry_cxx_node *node, const ferry_cxx_decl *variable)
{
    if (!node || node->kind == FERRY_CXX_DECLARE) {
        return node && node->decl == variable ? node : NULL;
    }
    ferry_cxx_node *found = NULL;
    for (size_t i = 0; !node->type && !found && i < node->count; i++) {
        found = find_declaration(node->children[i], variable);
    }
    return found;
}

/* What a local starts as, or what a helper's caller passes for a parameter. Its node may be NULL.
 */
static term first_value(const ferry_port_function *function, const ferry_cxx_decl *variable)
{
    const ferry_cxx_decl *source = function->source;
    for (size_t i = 0; function->caller && i < source->member_count; i++) {
        if (source->members[i] == variable && function->call->count >= source->member_count) {
            size_t object = function->call->count - source->member_count;
            return (term){function->caller, function->call->children[object + i]};
        }
    }
    const ferry_cxx_node *declared = find_declaration(function->body, variable);
    return (term){function, declared && declared->count ? declared->children[0] : NULL};
}

static bool is_shared(term at, unsigned depth)
{
    if (!at.node || depth > DEEPEST_DEFINITION) {
        return false;
    }
    ferry_cxx_node *node = ferry_threads_unwrap(at.node);
    if (node->kind == FERRY_CXX_NAME) {
        ferry_cxx_type_kind kind = node->decl->type->kind;
        return node->decl->space == FERRY_CXX_SPACE_SHARED ||
               node->decl->space == FERRY_CXX_SPACE_EXTERN_SHARED ||
               ((kind == FERRY_CXX_TYPE_POINTER || kind == FERRY_CXX_TYPE_REFERENCE) &&
                is_shared(first_value(at.function, node->decl), depth + 1));
    }
    /* The samples of CUDA hand out dynamic shared memory through a conversion operator. */
    const ferry_cxx_node *body =
        node->kind == FERRY_CXX_CALL && node->decl ? node->decl->body : NULL;
    if (body && body->count && node->type->kind == FERRY_CXX_TYPE_POINTER) {
        const ferry_cxx_node *last = body->children[body->count - 1];
        return last->kind == FERRY_CXX_RETURN &&
               is_shared((term){at.function, last->children[0]}, depth + 1);
    }
    bool leads_on = node->kind == FERRY_CXX_INDEX || node->kind == FERRY_CXX_MEMBER ||
                    node->kind == FERRY_CXX_UNARY || node->kind == FERRY_CXX_BINARY;
    return leads_on && is_shared((term){at.function, node->children[0]}, depth);
}

bool ferry_threads_is_shared(const ferry_port_function *function, ferry_cxx_node *node)
{
    return is_shared((term){function, node}, 0);
}

const ferry_cxx_decl *ferry_threads_target(const ferry_cxx_node *statement)
{
    const ferry_cxx_node *node = statement->kind == FERRY_CXX_ASSIGN ? statement : NULL;
    while (node && node->kind != FERRY_CXX_NAME) {
        node = node->count ? node->children[0] : NULL;
    }
    return node ? node->decl : NULL;
}

bool ferry_threads_may_use(const ferry_cxx_node *node, const ferry_cxx_decl *variable, bool calls)
{
    bool uses =
        node &&
        ((node->kind == FERRY_CXX_NAME && node->decl == variable) ||
         (calls && node->kind == FERRY_CXX_CALL && (!node->decl || !node->decl->is_system)));
    for (size_t i = 0; node && !uses && i < node->count; i++) {
        uses = ferry_threads_may_use(node->children[i], variable, calls);
    }
    return uses;
}

/* Looks through variables that never change. */
static term resolve(term at)
{
    for (unsigned depth = 0; depth < DEEPEST_DEFINITION; depth++) {
        at.node = ferry_threads_unwrap(at.node);
        if (at.node->kind != FERRY_CXX_NAME ||
            ferry_port_changes(at.function->body, at.node->decl)) {
            break;
        }
        term first = first_value(at.function, at.node->decl);
        if (!first.node) {
            break;
        }
        at = first;
    }
    return at;
}

static bool is_builtin(term at, ferry_cxx_builtin builtin)
{
    const ferry_cxx_node *node = resolve(at).node;
    return node->kind == FERRY_CXX_BUILTIN && node->builtin == builtin && node->axis == 0;
}

/* The constant of `threadIdx.x OP constant`; -1 for anything else. */
static int64_t operand_of_thread(term at)
{
    const ferry_cxx_node *node = at.node;
    if (node->kind != FERRY_CXX_BINARY ||
        !is_builtin((term){at.function, node->children[0]}, FERRY_CXX_THREAD_IDX)) {
        return -1;
    }
    const ferry_cxx_value *value = &node->children[1]->value;
    return value->kind == FERRY_CXX_VALUE_INTEGER ? value->integer
           : is_builtin((term){at.function, node->children[1]}, FERRY_CXX_WARP_SIZE)
               ? FERRY_THREADS_WARP
               : -1;
}

/* threadIdx.x < 32, or threadIdx.x / 32. A warp of a block with several rows can span two. */
static bool parts_whole_warps(term at)
{
    enum {
        LANE_BITS = 5
    };
    const unsigned *block = at.function->kernel->block;
    int64_t operand = operand_of_thread(at);
    ferry_cxx_operator op = at.node->op;
    if (operand < 0 || block[1] > 1 || block[2] > 1) {
        return false;
    }
    return op == FERRY_CXX_OP_SHR
               ? operand >= LANE_BITS
               : (op == FERRY_CXX_OP_LT || op == FERRY_CXX_OP_GE || op == FERRY_CXX_OP_DIV) &&
                     operand % FERRY_THREADS_WARP == 0;
}

/* `counter` may be NULL, and otherwise counts as uniform. */
static bool is_uniform(term at, const ferry_cxx_decl *counter, unsigned depth)
{
    if (!at.node || at.node->value.kind) {
        return true;
    }
    at = resolve(at);
    const ferry_cxx_node *node = at.node;
    if (node->value.kind || parts_whole_warps(at)) {
        return true;
    }
    if (node->kind == FERRY_CXX_BUILTIN) {
        return node->builtin != FERRY_CXX_THREAD_IDX;
    }
    if (node->kind == FERRY_CXX_NAME) {
        return node->decl == counter ||
               (!at.function->caller && node->decl->space == FERRY_CXX_SPACE_PARAMETER &&
                !ferry_port_changes(at.function->body, node->decl));
    }
    bool uniform = depth < DEEPEST_DEFINITION &&
                   (node->kind == FERRY_CXX_BINARY || node->kind == FERRY_CXX_ASSIGN ||
                    (node->kind == FERRY_CXX_UNARY && node->op != FERRY_CXX_OP_DEREFERENCE));
    for (size_t i = 0; uniform && i < node->count; i++) {
        uniform = is_uniform((term){at.function, node->children[i]}, counter, depth + 1);
    }
    return uniform;
}

bool ferry_threads_is_uniform(const ferry_port_function *function, ferry_cxx_node *value)
{
    return is_uniform((term){function, value}, NULL, 0);
}

/* Whether all lanes go round a `for` equally often. */
static bool is_uniform_loop(const ferry_port_function *function, const ferry_cxx_node *loop)
{
    const ferry_cxx_node *start = loop->children[0];
    return start && start->kind == FERRY_CXX_DECLARE && start->count &&
           ferry_threads_is_uniform(function, start->children[0]) &&
           is_uniform((term){function, loop->children[1]}, start->decl, 0) &&
           is_uniform((term){function, loop->children[2]}, start->decl, 0) &&
           !ferry_port_changes(loop->children[3], start->decl);
}

/* Whether a lane can skip what follows, and still not leave the kernel. */
static bool has_jump(const ferry_port_function *function, const ferry_cxx_node *node)
{
    if (!node || node->type) {
        return false;
    }
    const ferry_cxx_node *body = function->body;
    bool jumps = node->kind == FERRY_CXX_BREAK || node->kind == FERRY_CXX_CONTINUE ||
                 node->kind == FERRY_CXX_GOTO ||
                 (node->kind == FERRY_CXX_RETURN && function->caller &&
                  node != body->children[body->count - 1]);
    for (size_t i = 0; !jumps && i < node->count; i++) {
        jumps = has_jump(function, node->children[i]);
    }
    return jumps;
}

typedef struct {
    const ferry_port_function *function;
    const ferry_cxx_node *wanted;
    ferry_threads_context found;
    const ferry_cxx_decl *target; /* while the search is in its function */
    bool knows_next, has_stores_next;
} search;

/* Goes through a block's statements from `first` on. */
static void note_next(search *self, const ferry_cxx_node *block, size_t first)
{
    for (size_t i = first; i < block->count && !self->knows_next; i++) {
        const ferry_cxx_node *next = block->children[i];
        bool only_stores = self->target && ferry_threads_target(next) == self->target &&
                           next->op == FERRY_CXX_OP_NONE &&
                           !ferry_threads_may_use(next->children[1], self->target, true);
        self->has_stores_next |= only_stores;
        self->found.is_unread = ferry_threads_is_barrier(next);
        self->found.before_barrier = self->found.is_unread && !self->has_stores_next;
        self->knows_next = self->found.is_unread || !self->target ||
                           (!only_stores && ferry_threads_may_use(next, self->target, true));
    }
}

/* Notes what `parent` means for its child at `index`, which holds the statement. */
static void note_parent(search *self, const ferry_cxx_node *parent, size_t index)
{
    bool *whole_warp = &self->found.whole_warp;
    if (parent->kind == FERRY_CXX_BLOCK) {
        note_next(self, parent, index + 1);
    } else if (parent->kind == FERRY_CXX_IF) {
        term condition = resolve((term){self->function, parent->children[0]});
        int64_t limit = condition.node->op == FERRY_CXX_OP_LT ? operand_of_thread(condition) : -1;
        self->found.first_warp |= index == 1 && limit > 1 && limit <= FERRY_THREADS_WARP;
        self->found.is_else_if |= parent->children[index] == self->wanted;
        *whole_warp &= is_uniform(condition, NULL, 0);
    } else if (parent->kind == FERRY_CXX_FOR || parent->kind == FERRY_CXX_WHILE) {
        note_next(self, parent->children[parent->count - 1], 0);
        *whole_warp &= parent->kind == FERRY_CXX_FOR && is_uniform_loop(self->function, parent);
    } else {
        *whole_warp &= parent->kind == FERRY_CXX_DECLARE || parent->kind == FERRY_CXX_RETURN ||
                       parent->kind == FERRY_CXX_ASSIGN || parent->kind == FERRY_CXX_CAST;
    }
}

/* Whether the statement is in `node`. If so, notes its parents from the inside out. */
static bool find(search *self, const ferry_cxx_node *node)
{
    for (size_t i = 0; node && node != self->wanted && i < node->count; i++) {
        if (find(self, node->children[i])) {
            note_parent(self, node, i);
            return true;
        }
    }
    return node == self->wanted;
}

ferry_threads_context ferry_threads_context_of(const ferry_port_function *function,
                                               const ferry_cxx_node *statement)
{
    search self = {
        function, statement, {.whole_warp = true}, .target = ferry_threads_target(statement)};
    for (; self.function;
         self.wanted = self.function->call, self.function = self.function->caller) {
        const ferry_cxx_node *body = self.function->body;
        if (!find(&self, body) || has_jump(self.function, body)) {
            self.found.whole_warp = false;
        }
        self.target = NULL;
    }
    return self.found;
}
