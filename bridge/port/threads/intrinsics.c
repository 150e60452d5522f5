/* CUDA's barriers, fences, shuffles, votes and texture fetches.
 *
 *     __syncthreads();                        block::barrier();
 *     __shfl_down_sync(~0, x, 4, 8)    =>     warp::ALL.width(8).shuffle_down(x, 4)
 *
 * Their safe forms can stand wherever the originals can, so the control flow round them stays. */
#include "port/half/half.h"
#include "port/threads/threads.h"

#include <string.h>

typedef ferry_rs *lowering(ferry_port_function *function, ferry_cxx_node *call, const char *rust);

const char *ferry_threads_callee(const ferry_cxx_node *node, const char *prefix)
{
    const ferry_cxx_decl *callee = node->kind == FERRY_CXX_CALL ? node->decl : NULL;
    return callee && (callee->is_system || !callee->body) && callee->qualified &&
                   ferry_starts_with(callee->qualified, prefix)
               ? callee->name
               : NULL;
}

bool ferry_threads_is_barrier(const ferry_cxx_node *statement)
{
    return ferry_threads_callee(statement, "__syncthreads") ||
           ferry_threads_callee(statement, "__syncwarp") ||
           ferry_rs_is_among(ferry_threads_callee(statement, "cooperative_groups::"), "sync");
}

static const ferry_cxx_type *bool_type(const ferry_port_function *function)
{
    return ferry_cxx_type_scalar(function->tree, FERRY_CXX_TYPE_BOOL, 1, false);
}

ferry_rs *ferry_threads_result(ferry_port_function *function, const ferry_cxx_node *call,
                               ferry_rs *value, const char *type)
{
    if (!type) {
        return value;
    }
    ferry_rs_typed(value, type);
    value->is_natural |=
        value->kind == FERRY_RS_METHOD && ferry_rs_is_among(value->text, "rank size");
    return strcmp(type, "bool") == 0
               ? ferry_port_convert(function, value, bool_type(function), call->type)
               : ferry_rs_cast(value, ferry_port_type(function, call->type));
}

ferry_cxx_node *ferry_threads_stand_in(ferry_port_function *function, ferry_rs *variable,
                                       const ferry_cxx_node *like)
{
    const ferry_cxx_type *type = like->type->plain;
    ferry_cxx_node *name = ferry_cxx_node_new(function->tree, FERRY_CXX_NAME, type, 0);
    ferry_cxx_node *load = ferry_cxx_node_new(function->tree, FERRY_CXX_CAST, type, 1);
    name->decl = ferry_cxx_decl_new(function->tree, FERRY_CXX_DECL_VARIABLE, "value", type);
    name->is_lvalue = true;
    load->cast = FERRY_CXX_CAST_LOAD;
    load->children[0] = name;
    name->place = load->place = like->place;
    ferry_port_bind(function, name->decl, (ferry_port_place){.load = variable});
    return load;
}

/* What C++ converted to the integer type of a parameter, if that has no more bits. */
static ferry_cxx_node *unconverted(ferry_cxx_node *node)
{
    bool converts = node->kind == FERRY_CXX_CAST && node->cast == FERRY_CXX_CAST_INTEGER &&
                    node->is_implicit && node->children[0]->type->size <= node->type->size;
    return converts ? node->children[0] : node;
}

static ferry_rs *predicate(ferry_port_function *function, ferry_cxx_node *node)
{
    node = unconverted(node);
    return ferry_port_convert(function, ferry_port_value(function, node), node->type,
                              bool_type(function));
}

/* A lane, a distance or a width, which Rust takes in any integer type. */
static ferry_rs *any_integer(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *plain = unconverted(node);
    return ferry_port_value(function, plain->type->kind == FERRY_CXX_TYPE_INTEGER ? plain : node);
}

static bool is_constant(const ferry_cxx_node *node, uint32_t value)
{
    return node->value.kind == FERRY_CXX_VALUE_INTEGER && (uint32_t)node->value.integer == value;
}

static bool is_whole_width(ferry_cxx_node *width)
{
    const ferry_cxx_node *plain = ferry_threads_unwrap(width);
    return is_constant(width, FERRY_THREADS_WARP) ||
           (plain->kind == FERRY_CXX_BUILTIN && plain->builtin == FERRY_CXX_WARP_SIZE);
}

static ferry_rs *lanes_of(ferry_port_function *function, ferry_cxx_node *mask)
{
    if (is_constant(mask, UINT32_MAX)) {
        return ferry_rs_name("warp::ALL");
    }
    return ferry_threads_callee(mask, "__activemask")
               ? ferry_rs_call("warp::active")
               : ferry_rs_call("warp::group", ferry_port_value(function, mask));
}

ferry_rs *ferry_threads_exchange(ferry_port_function *function, ferry_cxx_node *call,
                                 ferry_rs *lanes, const char *method, ferry_cxx_node **operands)
{
    ferry_rs *result = ferry_rs_method(lanes, method);
    if (strcmp(method, "sync") == 0) {
        return result;
    }
    if (ferry_rs_is_among(method, "any all ballot")) {
        ferry_rs_add(result, predicate(function, operands[0]));
        return ferry_threads_result(function, call, result, *method == 'b' ? "u32" : "bool");
    }
    const ferry_cxx_type *type = operands[0]->type;
    bool is_integer = type->kind == FERRY_CXX_TYPE_INTEGER;
    bool is_half = ferry_port_half_name(type->decl) && strcmp(method, "match_any") != 0;
    if (!is_integer && !is_half && type->kind != FERRY_CXX_TYPE_FLOAT) {
        return ferry_port_refuse(function, call, "%s of a %s", call->decl->name, type->spelling);
    }
    const char *moved =
        is_integer && type->size < sizeof(int32_t) ? "i32" : ferry_port_type(function, type);
    ferry_rs *value = ferry_port_value(function, operands[0]);
    value = is_half ? value : ferry_rs_cast(value, moved);
    value->is_typed |= value->kind == FERRY_RS_LITERAL;
    ferry_rs_add(result, value);
    if (strcmp(method, "match_any") == 0) {
        return ferry_threads_result(function, call, result, "u32");
    }
    ferry_rs_add(result, any_integer(function, operands[1]));
    return ferry_threads_result(function, call, result, moved);
}

static ferry_rs *lower_plain(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    (void)function, (void)call;
    return ferry_rs_call(rust);
}

static ferry_rs *lower_sleep(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    return ferry_rs_call(rust, ferry_port_value(function, call->children[0]));
}

static ferry_rs *lower_active(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    return ferry_threads_result(function, call, ferry_rs_method(ferry_rs_call(rust), "mask"),
                                "u32");
}

static ferry_rs *lower_block_vote(ferry_port_function *function, ferry_cxx_node *call,
                                  const char *rust)
{
    ferry_rs *vote = ferry_rs_call(rust, predicate(function, call->children[0]));
    return ferry_threads_result(function, call, vote, strstr(rust, "count") ? "i32" : "bool");
}

static ferry_rs *lower_warp(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    enum {
        WIDTH = 3
    };
    ferry_rs *lanes = lanes_of(function, call->children[0]);
    if (call->count > WIDTH && !is_whole_width(call->children[WIDTH])) {
        lanes = ferry_rs_method(lanes, "width", any_integer(function, call->children[WIDTH]));
    }
    return ferry_threads_exchange(function, call, lanes, rust, call->children + 1);
}

static ferry_rs *lower_redux(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    ferry_rs *lanes = lanes_of(function, call->children[0]);
    ferry_rs *value = ferry_port_value(function, call->children[1]);
    value->is_typed |= value->kind == FERRY_RS_LITERAL;
    return ferry_rs_typed(ferry_rs_method(lanes, rust, value),
                          ferry_port_type(function, call->type));
}

/* A count that has a name, or is not constant, cannot be a generic argument. */
static ferry_rs *lower_wait(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    ferry_rs *pending = any_integer(function, call->children[0]);
    int64_t count;
    return ferry_rs_is_integer(pending, &count) && count >= 0
               ? ferry_rs_call(ferry_rs_text("%s::<%d>", rust, (int)count))
               : ferry_rs_call("pipeline::wait_prior", pending);
}

/* What a fetch of that type gives in Rust, where each channel has 32 bits; or NULL. */
static const char *texel_of(const ferry_cxx_type *type)
{
    static const char *const names[][3] = {
        {"f32", "Float2", "Float4"}, {"i32", "Int2", "Int4"}, {"u32", "UInt2", "UInt4"}};
    size_t channels = type->kind == FERRY_CXX_TYPE_RECORD ? type->decl->member_count : 1;
    if (type->kind == FERRY_CXX_TYPE_RECORD && (!type->decl->is_system || !channels)) {
        return NULL;
    }
    const ferry_cxx_type *channel =
        type->kind == FERRY_CXX_TYPE_RECORD ? type->decl->members[0]->type : type;
    bool is_float = channel->kind == FERRY_CXX_TYPE_FLOAT;
    bool fits = (is_float || channel->kind == FERRY_CXX_TYPE_INTEGER) &&
                channel->size <= sizeof(int32_t) && channels != 3 && channels <= 4;
    return fits ? names[is_float ? 0 : 2 - channel->is_signed][channels / 2] : NULL;
}

/* A vector of narrow integers, or of one number, from the texel that holds it. */
static ferry_rs *narrow(ferry_port_function *function, ferry_rs *texel, const ferry_cxx_type *type)
{
    const ferry_cxx_decl *record = type->decl;
    ferry_rs *vector = ferry_rs_node(FERRY_RS_STRUCT, ferry_port_type(function, type));
    const char *wide = texel_of(record->members[0]->type);
    texel = record->member_count > 1 ? ferry_port_hoist(function, "texel", texel) : texel;
    for (size_t i = 0; i < record->member_count; i++) {
        const char *name = ferry_port_field_name(function, record->members[i]);
        ferry_rs *channel = record->member_count > 1
                                ? ferry_rs_typed(ferry_rs_field(ferry_rs_copy(texel), name), wide)
                                : texel;
        channel = ferry_rs_cast(channel, ferry_port_type(function, record->members[i]->type));
        ferry_rs_add(vector, ferry_rs_node(FERRY_RS_MEMBER, name, channel));
    }
    return ferry_rs_typed(vector, vector->text);
}

/* The result may also go through a first argument, as in tex2D(&value, texture, x, y). */
static ferry_rs *lower_texture(ferry_port_function *function, ferry_cxx_node *call,
                               const char *rust)
{
    ferry_cxx_node *first = call->children[0];
    bool stores = first->kind == FERRY_CXX_UNARY && first->op == FERRY_CXX_OP_ADDRESS;
    const ferry_cxx_type *type = stores ? first->type->target : call->type;
    const char *texel = texel_of(type);
    if (!texel || call->children[call->count - 1]->type->kind == FERRY_CXX_TYPE_POINTER) {
        return ferry_port_refuse(function, call, "this form of %s", call->decl->name);
    }
    ferry_rs *texture = ferry_rs_call(ferry_rs_text("Texture::<%s>::from_handle", texel),
                                      ferry_port_value(function, call->children[stores]));
    ferry_rs *value = ferry_rs_typed(ferry_rs_method(texture, rust), texel);
    for (size_t i = 1 + stores; i < call->count; i++) {
        ferry_rs_add(value, ferry_port_value(function, call->children[i]));
    }
    const char *wanted = ferry_port_type(function, type);
    if (strcmp(wanted, texel) != 0) {
        value = type->decl ? narrow(function, value, type) : ferry_rs_cast(value, wanted);
    }
    if (!stores) {
        return value;
    }
    ferry_port_place place = ferry_port_lvalue(function, first->children[0], FERRY_PORT_WRITE);
    return place.store ? ferry_rs_fill(place.store, value) : ferry_rs_assign(place.load, value);
}

static const struct {
    const char *cuda;
    size_t least_arguments;
    lowering *lower;
    const char *rust;
} intrinsics[] = {
    {"__syncthreads", 0, lower_plain, "block::barrier"},
    {"__syncthreads_count", 1, lower_block_vote, "block::barrier_count"},
    {"__syncthreads_or", 1, lower_block_vote, "block::barrier_any"},
    {"__syncthreads_and", 1, lower_block_vote, "block::barrier_all"},
    {"__threadfence_block", 0, lower_plain, "raw::fence::<scope::Block>"},
    {"__threadfence", 0, lower_plain, "raw::fence::<scope::Device>"},
    {"__threadfence_system", 0, lower_plain, "raw::fence::<scope::System>"},
    {"__nanosleep", 1, lower_sleep, "thread::sleep"},
    {"__activemask", 0, lower_active, "warp::active"},
    {"__syncwarp", 1, lower_warp, "sync"},
    {"__shfl_sync", 3, lower_warp, "shuffle"},
    {"__shfl_up_sync", 3, lower_warp, "shuffle_up"},
    {"__shfl_down_sync", 3, lower_warp, "shuffle_down"},
    {"__shfl_xor_sync", 3, lower_warp, "shuffle_xor"},
    {"__ballot_sync", 2, lower_warp, "ballot"},
    {"__any_sync", 2, lower_warp, "any"},
    {"__all_sync", 2, lower_warp, "all"},
    {"__match_any_sync", 2, lower_warp, "match_any"},
    {"__reduce_add_sync", 2, lower_redux, "reduce_add"},
    {"__reduce_min_sync", 2, lower_redux, "reduce_min"},
    {"__reduce_max_sync", 2, lower_redux, "reduce_max"},
    {"__reduce_and_sync", 2, lower_redux, "reduce_and"},
    {"__reduce_or_sync", 2, lower_redux, "reduce_or"},
    {"__reduce_xor_sync", 2, lower_redux, "reduce_xor"},
    {"ferry::commit", 0, lower_plain, "pipeline::commit"},
    {"ferry::wait", 1, lower_wait, "pipeline::wait"},
    {"tex1Dfetch", 2, lower_texture, "fetch"},
    {"tex1D", 2, lower_texture, "sample_1d"},
    {"tex2D", 3, lower_texture, "sample_2d"},
    {"tex3D", 4, lower_texture, "sample_3d"},
    {"tex1DLayered", 3, lower_texture, "sample_1d_layer"},
    {"tex2DLayered", 4, lower_texture, "sample_2d_layer"},
};

ferry_rs *ferry_threads_intrinsic(ferry_port_function *function, ferry_cxx_node *call)
{
    for (size_t i = 0; ferry_threads_callee(call, "") && i < FERRY_COUNT_OF(intrinsics); i++) {
        if (strcmp(call->decl->qualified, intrinsics[i].cuda) == 0 &&
            call->count >= intrinsics[i].least_arguments) {
            return intrinsics[i].lower(function, call, intrinsics[i].rust);
        }
    }
    return NULL;
}
