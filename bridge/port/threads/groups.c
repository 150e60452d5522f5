/* Cooperative groups. Which threads a group has is known where it is made, so its variables and
 * parameters are left out, and each use names those threads.
 *
 *     auto tile = cg::tiled_partition<8>(block);
 *     block.sync();                       =>     block::barrier();
 *     x = tile.shfl_down(x, 4);                  x = warp::partition(8).shuffle_down(x, 4);
 */
#include "port/threads/threads.h"

#include "port/flow/flow.h"

#include <string.h>

#define NAMESPACE "cooperative_groups::"

typedef ferry_threads_group group;

static group tile_of(const ferry_cxx_value *size, group parent)
{
    bool fits = size->kind == FERRY_CXX_VALUE_INTEGER && size->integer <= FERRY_THREADS_WARP;
    return fits ? (group){.kind = FERRY_THREADS_TILE,
                          .width = size->integer,
                          .of_block = parent.kind == FERRY_THREADS_BLOCK}
                : (group){0};
}

static bool is_in_namespace(const ferry_cxx_decl *decl)
{
    return decl && decl->qualified && ferry_starts_with(decl->qualified, NAMESPACE);
}

/* What the class alone tells. A tile's methods belong to several bases, each with its size. */
static group group_of_class(const ferry_cxx_decl *record)
{
    if (!is_in_namespace(record) || !record->name) {
        return (group){0};
    }
    if (strstr(record->name, "tile") && record->template_argument_count) {
        const ferry_cxx_type *parent =
            record->template_argument_count > 1 ? record->template_arguments[1].type : NULL;
        return tile_of(&record->template_arguments[0].value,
                       parent ? group_of_class(parent->decl) : (group){0});
    }
    return (group){.kind = strcmp(record->name, "thread_block") == 0    ? FERRY_THREADS_BLOCK
                           : strcmp(record->name, "grid_group") == 0    ? FERRY_THREADS_GRID
                           : strcmp(record->name, "cluster_group") == 0 ? FERRY_THREADS_CLUSTER
                                                                        : FERRY_THREADS_NO_GROUP};
}

static group group_of(const ferry_port_function *function, ferry_cxx_node *node)
{
    node = ferry_threads_unwrap(node);
    const ferry_threads_state *state = function->threads;
    for (size_t i = state->binding_count; node->kind == FERRY_CXX_NAME && i-- > 0;) {
        if (state->bindings[i].variable == node->decl) {
            return state->bindings[i].group;
        }
    }
    const char *maker = ferry_threads_callee(node, NAMESPACE);
    if (maker && node->count == 1 && ferry_starts_with(maker, "operator ")) {
        return group_of(function, node->children[0]);
    }
    if (ferry_rs_is_among(maker, "coalesced_threads")) {
        return (group){.kind = FERRY_THREADS_COALESCED, .lanes = ferry_rs_call("warp::active")};
    }
    if (ferry_rs_is_among(maker, "tiled_partition")) {
        group parent = group_of(function, node->children[0]);
        const ferry_cxx_value *size =
            node->count > 1 ? &node->children[1]->value : &node->decl->template_arguments[0].value;
        return parent.kind == FERRY_THREADS_COALESCED ? (group){0} : tile_of(size, parent);
    }
    return group_of_class(node->type->decl);
}

bool ferry_threads_group_bind(ferry_port_function *function, const ferry_cxx_decl *variable,
                              ferry_cxx_node *initialiser, bool is_parameter)
{
    const ferry_cxx_type *type = variable->type;
    if (!is_in_namespace((type->kind == FERRY_CXX_TYPE_REFERENCE ? type->target : type)->decl)) {
        return false;
    }
    group found = group_of(is_parameter ? function->caller : function, initialiser);
    if (!found.kind) {
        return false;
    }
    if (found.lanes) {
        const char *name = ferry_port_declare(function, variable);
        ferry_rs *lanes = ferry_rs_copy(found.lanes);
        if (is_parameter) {
            ferry_port_pass(function, ferry_rs_parameter(NULL, name, "warp::Group"), lanes);
        } else {
            ferry_port_emit(function, ferry_rs_let(name, NULL, lanes));
        }
        found.lanes = ferry_rs_name(name);
    }
    ferry_threads_state *state = function->threads;
    *FERRY_RS_APPEND(state->bindings, state->binding_count) =
        (ferry_threads_binding){variable, found};
    return true;
}

static ferry_rs *lanes_of(group threads)
{
    return threads.lanes ? ferry_rs_copy(threads.lanes)
           : threads.width == FERRY_THREADS_WARP
               ? ferry_rs_name("warp::ALL")
               : ferry_rs_call("warp::partition", ferry_rs_integer(threads.width, "i32"));
}

/* What takes no operands. In `rust`, $ is the lanes. */
static const struct {
    ferry_threads_group_kind kind;
    const char *names;
    const char *rust;
    const char *type;
} queries[] = {
    {FERRY_THREADS_GRID, "sync", "grid::barrier()", NULL},
    {FERRY_THREADS_GRID, "thread_rank", "grid::thread_rank()", "u64"},
    {FERRY_THREADS_GRID, "size num_threads group_size", "grid::threads()", "u64"},
    {FERRY_THREADS_GRID, "block_rank", "grid::block_rank()", "u64"},
    {FERRY_THREADS_GRID, "num_blocks", "grid::blocks()", "u64"},
    {FERRY_THREADS_BLOCK, "sync", "block::barrier()", NULL},
    {FERRY_THREADS_BLOCK, "thread_rank", "block::thread().rank()", "i32"},
    {FERRY_THREADS_BLOCK, "size num_threads group_size", "block::threads()", "i32"},
    {FERRY_THREADS_TILE, "sync", "$.sync()", NULL},
    {FERRY_THREADS_TILE, "thread_rank", "$.rank()", "i32"},
    {FERRY_THREADS_TILE, "size num_threads group_size", "$.size()", "i32"},
    {FERRY_THREADS_COALESCED, "sync", "$.sync()", NULL},
    {FERRY_THREADS_COALESCED, "thread_rank", "$.lanes_below()", "i32"},
    {FERRY_THREADS_COALESCED, "size num_threads group_size", "$.mask().count_ones()", "u32"},
};

static const struct {
    const char *cuda;
    size_t operands;
    const char *rust;
} exchanges[] = {{"shfl", 2, "shuffle"},
                 {"shfl_up", 2, "shuffle_up"},
                 {"shfl_down", 2, "shuffle_down"},
                 {"shfl_xor", 2, "shuffle_xor"},
                 {"any", 1, "any"},
                 {"all", 1, "all"},
                 {"ballot", 1, "ballot"},
                 {"match_any", 1, "match_any"}};

/* A tile's place among those of its block, or their number. */
static ferry_rs *lower_meta_group(ferry_port_function *function, ferry_cxx_node *call,
                                  int64_t width)
{
    ferry_rs *count = ferry_rs_typed(ferry_rs_form("block::thread().rank()"), "i32");
    if (strcmp(call->decl->name, "meta_group_size") == 0) {
        count = ferry_rs_binary(ferry_rs_typed(ferry_rs_call("block::threads"), "i32"), "+",
                                ferry_rs_integer(width - 1, "i32"));
    }
    return ferry_threads_result(function, call,
                                ferry_rs_binary(count, "/", ferry_rs_integer(width, "i32")), "i32");
}

static ferry_rs *lower_tile_call(ferry_port_function *function, ferry_cxx_node *call, group tile)
{
    const char *name = call->decl->name;
    ferry_cxx_node **operands = call->children + 1;
    if (ferry_rs_is_among(name, "meta_group_rank meta_group_size")) {
        return tile.of_block ? lower_meta_group(function, call, tile.width) : NULL;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(exchanges); i++) {
        if (strcmp(name, exchanges[i].cuda) != 0 || call->count != exchanges[i].operands + 1) {
            continue;
        }
        ferry_rs *result =
            ferry_threads_exchange(function, call, lanes_of(tile), exchanges[i].rust, operands);
        /* A tile counts the lanes of a mask from its own first. */
        if (ferry_rs_is_among(name, "ballot match_any") && tile.width < FERRY_THREADS_WARP) {
            ferry_rs *first = ferry_rs_form("$.mask().trailing_zeros()", lanes_of(tile));
            result = ferry_rs_binary(result, ">>", ferry_rs_typed(first, "u32"));
        }
        return result;
    }
    return NULL;
}

/* Its ranks count only the lanes that it has. */
static ferry_rs *lower_coalesced_call(ferry_port_function *function, ferry_cxx_node *call,
                                      group lanes)
{
    const char *name = call->decl->name;
    if (!ferry_rs_is_among(name, "shfl any all")) {
        return NULL;
    }
    ferry_cxx_node *operands[] = {call->children[1], call->children[call->count - 1]};
    if (*name == 's') {
        ferry_rs *lane =
            ferry_rs_method(lanes_of(lanes), "nth_lane", ferry_port_value(function, operands[1]));
        operands[1] = ferry_threads_stand_in(
            function, ferry_port_hoist(function, "lane", ferry_rs_typed(lane, "i32")), operands[1]);
    }
    return ferry_threads_exchange(function, call, lanes_of(lanes), *name == 's' ? "shuffle" : name,
                                  operands);
}

static ferry_rs *lower_call(ferry_port_function *function, ferry_cxx_node *call)
{
    /* Many methods are static, and so have no object. */
    group threads =
        call->count ? group_of(function, call->children[0]) : group_of_class(call->decl->parent);
    for (size_t i = 0; i < FERRY_COUNT_OF(queries) && call->count <= 1; i++) {
        if (queries[i].kind == threads.kind &&
            ferry_rs_is_among(call->decl->name, queries[i].names)) {
            ferry_rs *lanes = strchr(queries[i].rust, '$') ? lanes_of(threads) : NULL;
            return ferry_threads_result(function, call, ferry_rs_form(queries[i].rust, lanes),
                                        queries[i].type);
        }
    }
    if (threads.kind >= FERRY_THREADS_TILE && strcmp(call->decl->name, "reduce") == 0 &&
        call->count == 3) {
        return ferry_threads_reduce_words(function, lanes_of(threads), call)
                   ?: ferry_threads_reduce(function, lanes_of(threads),
                                           threads.lanes ? "reduce_by_rank" : "reduce",
                                           call->children[1], call->children[2]);
    }
    ferry_rs *result = threads.kind == FERRY_THREADS_TILE ? lower_tile_call(function, call, threads)
                       : threads.kind == FERRY_THREADS_COALESCED
                           ? lower_coalesced_call(function, call, threads)
                           : NULL;
    return result
               ? result
               : ferry_port_refuse(function, call, "this use of " NAMESPACE "%s", call->decl->name);
}

/* block.group_index().x is blockIdx.x. */
static ferry_rs *lower_coordinate(ferry_port_function *function, ferry_cxx_node *member)
{
    static const struct {
        ferry_threads_group_kind kind;
        const char *names;
        ferry_cxx_builtin builtin;
    } coordinates[] = {{FERRY_THREADS_BLOCK, "thread_index", FERRY_CXX_THREAD_IDX},
                       {FERRY_THREADS_BLOCK, "group_index", FERRY_CXX_BLOCK_IDX},
                       {FERRY_THREADS_BLOCK, "group_dim dim_threads", FERRY_CXX_BLOCK_DIM},
                       {FERRY_THREADS_GRID, "block_index", FERRY_CXX_BLOCK_IDX},
                       {FERRY_THREADS_GRID, "group_dim dim_blocks", FERRY_CXX_GRID_DIM}};
    const ferry_cxx_node *call = ferry_threads_unwrap(member->children[0]);
    const char *name = ferry_threads_callee(call, NAMESPACE);
    for (size_t i = 0; name && i < FERRY_COUNT_OF(coordinates); i++) {
        if (coordinates[i].kind == group_of_class(call->decl->parent).kind &&
            ferry_rs_is_among(name, coordinates[i].names)) {
            ferry_cxx_node *builtin =
                ferry_cxx_node_new(function->tree, FERRY_CXX_BUILTIN, member->type->plain, 0);
            builtin->builtin = coordinates[i].builtin;
            builtin->axis = (unsigned)(member->decl->offset / sizeof(uint32_t));
            builtin->place = member->place;
            return ferry_port_value(function, builtin);
        }
    }
    return NULL;
}

ferry_rs *ferry_threads_group_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *read = ferry_cxx_skip_loads(node);
    if (read->kind == FERRY_CXX_MEMBER) {
        return lower_coordinate(function, read);
    }
    return ferry_threads_callee(node, NAMESPACE) && !ferry_flow_is_mapping(node)
               ? lower_call(function, node)
               : NULL;
}
