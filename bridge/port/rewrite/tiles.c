/* CUB's BlockLoad and BlockStore become loops, so that each access has an index of its own. Those
 * that transpose keep their exchange, which port/threads translates.
 *
 *     BlockLoad<int, 64, 4, BLOCK_LOAD_TRANSPOSE>(storage).Load(in, items, valid);
 *
 *     =>    for (int k = 0; k < 4; k++)
 *               if (threadIdx.x + 64 * k < valid) items[k] = in[threadIdx.x + 64 * k];
 *           StripedToBlocked(items, items); */
#include "port/analysis/effects.h"
#include "port/rewrite/nodes.h"
#include "port/rust/syntax.h"

#include <string.h>

enum {
    WARP = 32
};

/* The arguments of both templates, and their algorithms, in CUB's order. */
enum {
    ITEM_TYPE,
    THREADS_X,
    ITEMS,
    ALGORITHM,
    THREADS_Y,
    THREADS_Z,
    ARGUMENTS
};
enum {
    DIRECT,
    STRIPED,
    VECTORIZE,
    TRANSPOSE,
    WARP_TRANSPOSE,
    WARP_TRANSPOSE_TIMESLICED
};

/* The children of a call. */
enum {
    OBJECT,
    POINTER,
    ARRAY,
    VALID,
    FILL
};

typedef struct {
    ferry_cxx_tree *tree;
    ferry_cxx_node *call, *block;
    bool loads;
    int64_t threads, items, algorithm;
} transfer;

static int64_t argument(const ferry_cxx_decl *record, size_t index)
{
    return record->template_arguments[index].value.integer;
}

/* False unless it moves an array of the pointer's own elements, in a block of one row. */
static bool read_transfer(ferry_cxx_node *call, transfer *self)
{
    const ferry_cxx_decl *method = call->kind == FERRY_CXX_CALL ? call->decl : NULL;
    if (!method || !method->is_system ||
        !ferry_rs_is_among(method->qualified, "cub::BlockLoad::Load cub::BlockStore::Store") ||
        method->parent->template_argument_count < ARGUMENTS) {
        return false;
    }
    const ferry_cxx_decl *record = method->parent;
    const ferry_cxx_type *pointer = call->children[POINTER]->type;
    const ferry_cxx_type *item = call->children[ARRAY]->type->target->plain;
    self->call = call;
    self->loads = strcmp(method->name, "Load") == 0;
    self->threads = argument(record, THREADS_X);
    self->items = argument(record, ITEMS);
    self->algorithm = argument(record, ALGORITHM);
    return pointer->kind == FERRY_CXX_TYPE_POINTER && pointer->target->plain == item &&
           item->kind != FERRY_CXX_TYPE_BOOL && item->kind != FERRY_CXX_TYPE_POINTER &&
           (call->count <= FILL || call->children[FILL]->type->plain == item) &&
           call->children[ARRAY]->kind == FERRY_CXX_NAME && argument(record, THREADS_Y) == 1 &&
           argument(record, THREADS_Z) == 1 && self->algorithm <= WARP_TRANSPOSE_TIMESLICED;
}

static ferry_cxx_node *number(const transfer *self, int64_t value)
{
    return literal(self->tree, int_type(self->tree), value);
}

static ferry_cxx_node *compute(const transfer *self, ferry_cxx_node *left, ferry_cxx_operator op,
                               ferry_cxx_node *right)
{
    return operation(self->tree, int_type(self->tree), left, op, right);
}

static ferry_cxx_node *is_below(const transfer *self, ferry_cxx_node *left, ferry_cxx_node *right)
{
    return operation(self->tree, ferry_cxx_type_scalar(self->tree, FERRY_CXX_TYPE_BOOL, 1, false),
                     left, FERRY_CXX_OP_LT, right);
}

static ferry_cxx_node *thread(const transfer *self)
{
    ferry_cxx_node model = {FERRY_CXX_BUILTIN,
                            .type =
                                ferry_cxx_type_scalar(self->tree, FERRY_CXX_TYPE_INTEGER, 4, false),
                            .builtin = FERRY_CXX_THREAD_IDX};
    return cast(self->tree, FERRY_CXX_CAST_INTEGER, int_type(self->tree),
                make(self->tree, model, NULL, NULL));
}

/* Where in the tile a thread's item k is, while it is moved. */
static ferry_cxx_node *place_of(const transfer *self, ferry_cxx_decl *k)
{
    ferry_cxx_node *first = thread(self);
    int64_t stride = self->threads;
    if (self->algorithm == DIRECT || self->algorithm == VECTORIZE) {
        first = compute(self, first, FERRY_CXX_OP_MUL, number(self, self->items));
        return compute(self, first, FERRY_CXX_OP_ADD, value_of(self->tree, k));
    }
    if (self->algorithm >= WARP_TRANSPOSE && self->threads > WARP) {
        ferry_cxx_node *warp = compute(self, first, FERRY_CXX_OP_DIV, number(self, WARP));
        first = compute(
            self, compute(self, warp, FERRY_CXX_OP_MUL, number(self, WARP * self->items)),
            FERRY_CXX_OP_ADD, compute(self, thread(self), FERRY_CXX_OP_REM, number(self, WARP)));
        stride = WARP;
    }
    return compute(self, first, FERRY_CXX_OP_ADD,
                   compute(self, number(self, stride), FERRY_CXX_OP_MUL, value_of(self->tree, k)));
}

static ferry_cxx_node *block_of(const transfer *self, ferry_cxx_node *first, ferry_cxx_node *second)
{
    return make(self->tree, (ferry_cxx_node){.kind = FERRY_CXX_BLOCK}, first, second);
}

static void add_statement(const transfer *self, ferry_cxx_node *statement)
{
    statement->place = self->call->place;
    ferry_cxx_node_insert(self->tree, self->block, self->block->count, statement);
}

/* An argument, which is evaluated once. */
static ferry_cxx_node *once(const transfer *self, size_t index, const char *hint)
{
    ferry_cxx_node *value = self->call->children[index];
    if (value->value.kind || ferry_cxx_skip_loads(value)->kind == FERRY_CXX_NAME) {
        return value;
    }
    ferry_cxx_node *declaration = declare(self->tree, hint, value);
    add_statement(self, declaration);
    return value_of(self->tree, declaration->decl);
}

static ferry_cxx_node *element(const transfer *self, ferry_cxx_node *pointer, ferry_cxx_node *index)
{
    return make(self->tree,
                (ferry_cxx_node){FERRY_CXX_INDEX, .type = pointer->type->target, .is_lvalue = true},
                pointer, index);
}

static ferry_cxx_node *item(const transfer *self, ferry_cxx_decl *k)
{
    ferry_cxx_node *array = ferry_cxx_node_copy(self->tree, self->call->children[ARRAY]);
    const ferry_cxx_type *pointer = ferry_cxx_type_pointer(self->tree, array->type->target);
    return element(self, cast(self->tree, FERRY_CXX_CAST_ARRAY_TO_POINTER, pointer, array),
                   value_of(self->tree, k));
}

static ferry_cxx_node *assign(const transfer *self, ferry_cxx_node *target, ferry_cxx_node *source)
{
    if (source->is_lvalue) {
        source = cast(self->tree, FERRY_CXX_CAST_LOAD, source->type->plain, source);
    }
    return make(self->tree,
                (ferry_cxx_node){FERRY_CXX_ASSIGN, .type = target->type, .is_lvalue = true}, target,
                source);
}

static void add_loop(const transfer *self)
{
    ferry_cxx_tree *tree = self->tree;
    ferry_cxx_node *start = declare(tree, "k", number(self, 0));
    ferry_cxx_decl *k = start->decl;
    ferry_cxx_node *at = declare(tree, "at", place_of(self, k));
    ferry_cxx_node *memory = element(self, once(self, POINTER, "tile"), value_of(tree, at->decl));
    ferry_cxx_node *move =
        self->loads ? assign(self, item(self, k), memory) : assign(self, memory, item(self, k));
    if (self->call->count > VALID) {
        ferry_cxx_node *test = ferry_cxx_node_new(tree, FERRY_CXX_IF, NULL, 3);
        test->place = self->call->place;
        test->children[0] = is_below(self, value_of(tree, at->decl), once(self, VALID, "valid"));
        test->children[1] = block_of(self, move, NULL);
        if (self->call->count > FILL) {
            test->children[2] =
                block_of(self, assign(self, item(self, k), once(self, FILL, "fill")), NULL);
        }
        move = test;
    }
    ferry_cxx_node *loop = ferry_cxx_node_new(tree, FERRY_CXX_FOR, NULL, 4);
    loop->unroll = FERRY_CXX_UNROLL_FULLY;
    loop->children[0] = start;
    loop->children[1] = is_below(self, value_of(tree, k), number(self, self->items));
    loop->children[2] = compute(self, name(tree, k), FERRY_CXX_OP_POST_INCREMENT, NULL);
    loop->children[3] = block_of(self, at, move);
    add_statement(self, loop);
}

/* A method of BlockExchange's, as if this collective had it. */
static void add_exchange(const transfer *self)
{
    static const char *const names[2][2] = {{"BlockedToStriped", "BlockedToWarpStriped"},
                                            {"StripedToBlocked", "WarpStripedToBlocked"}};
    if (self->algorithm < TRANSPOSE || self->items == 1) {
        return;
    }
    ferry_cxx_node *const *given = self->call->children;
    ferry_cxx_decl *method =
        ferry_cxx_decl_new(self->tree, FERRY_CXX_DECL_FUNCTION,
                           names[self->loads][self->algorithm >= WARP_TRANSPOSE], self->call->type);
    method->qualified = "cub::BlockExchange";
    method->parent = self->call->decl->parent;
    method->role = FERRY_CXX_FUNCTION_METHOD;
    method->is_system = true;
    add_statement(self, CALL_OF(self->tree, method, given[OBJECT],
                                ferry_cxx_node_copy(self->tree, given[ARRAY]),
                                ferry_cxx_node_copy(self->tree, given[ARRAY])));
}

static bool visit(ferry_cxx_node *node, void *tree)
{
    for (size_t i = 0; node->kind == FERRY_CXX_BLOCK && i < node->count; i++) {
        transfer self = {.tree = tree};
        if (!read_transfer(node->children[i], &self)) {
            continue;
        }
        self.block = node->children[i] = block_of(&self, NULL, NULL);
        self.block->place = self.call->place;
        self.block->comments = self.call->comments;
        if (self.loads) {
            add_loop(&self);
            add_exchange(&self);
        } else {
            add_exchange(&self);
            add_loop(&self);
        }
    }
    return true;
}

void ferry_port_rewrite_tiles(ferry_cxx_tree *tree)
{
    for (size_t i = 0; i < tree->decl_count; i++) {
        if (!tree->decls[i]->is_system) {
            ferry_cxx_walk(tree->decls[i]->body, visit, tree);
        }
    }
}
