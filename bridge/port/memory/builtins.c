/* A thread's coordinates. They are unsigned in C++ and i32 in Rust, which is what most kernels
 * convert them to.
 *
 *     int j = blockIdx.y * blockDim.y + threadIdx.y;      let j = thread::index_2d().get()[1]; */
#include "port/memory/pointer.h"

static ferry_rs *component(ferry_rs *array, unsigned axis)
{
    return ferry_rs_typed(ferry_rs_index(array, ferry_rs_integer(axis, "usize")), "i32");
}

static ferry_rs *coordinate(const ferry_cxx_node *node)
{
    switch (node->builtin) {
    case FERRY_CXX_THREAD_IDX:
        return component(ferry_rs_method(ferry_rs_call("block::thread"), "get"), node->axis);
    case FERRY_CXX_BLOCK_IDX:
        return component(ferry_rs_call("block::index"), node->axis);
    case FERRY_CXX_BLOCK_DIM:
        return component(ferry_rs_call("block::size"), node->axis);
    case FERRY_CXX_GRID_DIM:
        return component(ferry_rs_call("grid::size"), node->axis);
    default:
        return ferry_rs_typed(ferry_rs_name("warp::SIZE"), "i32");
    }
}

static bool is_operation(const ferry_cxx_node *node, ferry_cxx_operator op)
{
    return node->kind == FERRY_CXX_BINARY && node->op == op;
}

static bool is_builtin(const ferry_cxx_node *node, ferry_cxx_builtin builtin, unsigned axis)
{
    return node->kind == FERRY_CXX_BUILTIN && node->builtin == builtin && node->axis == axis;
}

/* `blockIdx * blockDim + threadIdx`, in any order; otherwise NULL. */
static ferry_rs *global_index(const ferry_cxx_node *node)
{
    if (!is_operation(node, FERRY_CXX_OP_ADD)) {
        return NULL;
    }
    size_t first = node->children[0]->kind == FERRY_CXX_BUILTIN;
    const ferry_cxx_node *product = node->children[first], *thread = node->children[!first];
    unsigned axis = thread->axis;
    if (!is_builtin(thread, FERRY_CXX_THREAD_IDX, axis) ||
        !is_operation(product, FERRY_CXX_OP_MUL)) {
        return NULL;
    }
    size_t size = is_builtin(product->children[0], FERRY_CXX_BLOCK_IDX, axis);
    if (!is_builtin(product->children[!size], FERRY_CXX_BLOCK_IDX, axis) ||
        !is_builtin(product->children[size], FERRY_CXX_BLOCK_DIM, axis)) {
        return NULL;
    }
    static const char *const names[] = {"thread::index_1d", "thread::index_2d", "thread::index_3d"};
    ferry_rs *index = ferry_rs_method(ferry_rs_call(names[axis]), "get");
    return axis ? component(index, axis) : ferry_rs_typed(index, "usize");
}

/* Whether it is a sum or a product with a coordinate in it, which has the same bits as an i32. */
static bool is_formula(const ferry_cxx_node *node)
{
    if (node->kind == FERRY_CXX_BINARY && node->op <= FERRY_CXX_OP_MUL && !node->expansion) {
        return is_formula(node->children[0]) || is_formula(node->children[1]);
    }
    return node->kind == FERRY_CXX_BUILTIN;
}

static ferry_rs *as_signed(ferry_port_function *function, ferry_cxx_node *node)
{
    if (node->kind != FERRY_CXX_BINARY || !is_formula(node) || global_index(node)) {
        return ferry_rs_cast(ferry_port_value(function, node), "i32");
    }
    ferry_rs *left = as_signed(function, node->children[0]);
    return ferry_rs_binary(left, ferry_cxx_operator_name(node->op),
                           as_signed(function, node->children[1]));
}

static bool is_natural(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_BUILTIN ||
           (node->value.kind == FERRY_CXX_VALUE_INTEGER && node->value.integer >= 0 &&
            node->value.integer <= INT32_MAX);
}

/* An operation that gives the same for i32s, since neither operand is negative. */
static bool has_natural_operands(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_BINARY && is_natural(node->children[0]) &&
           is_natural(node->children[1]) &&
           (is_formula(node->children[0]) || is_formula(node->children[1])) &&
           (node->op == FERRY_CXX_OP_DIV || node->op == FERRY_CXX_OP_REM ||
            (node->op >= FERRY_CXX_OP_SHR && node->op <= FERRY_CXX_OP_NE));
}

static bool is_size(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_BUILTIN && node->builtin >= FERRY_CXX_BLOCK_DIM;
}

/* A number that the value is surely within 0 and, or more than INT32_MAX. */
static uint64_t greatest(const ferry_cxx_node *node)
{
    static const uint64_t unknown = UINT32_MAX, most_threads = 1024, most_rows = 65535;
    if (node->value.kind == FERRY_CXX_VALUE_INTEGER) {
        return is_natural(node) ? (uint64_t)node->value.integer : unknown;
    }
    if (node->kind == FERRY_CXX_BUILTIN) {
        bool is_of_grid =
            node->builtin == FERRY_CXX_BLOCK_IDX || node->builtin == FERRY_CXX_GRID_DIM;
        return !is_of_grid ? most_threads : node->axis ? most_rows : INT32_MAX;
    }
    if (is_operation(node, FERRY_CXX_OP_SUB) && is_size(node->children[0]) &&
        greatest(node->children[1]) == 1) {
        return greatest(node->children[0]);
    }
    uint64_t left = node->kind == FERRY_CXX_BINARY ? greatest(node->children[0]) : unknown;
    uint64_t right = left <= INT32_MAX ? greatest(node->children[1]) : unknown;
    return right > INT32_MAX                                                  ? unknown
           : node->op == FERRY_CXX_OP_ADD                                     ? left + right
           : node->op == FERRY_CXX_OP_MUL                                     ? left * right
           : node->op == FERRY_CXX_OP_REM || node->op == FERRY_CXX_OP_BIT_AND ? right
           : node->op == FERRY_CXX_OP_DIV || node->op == FERRY_CXX_OP_SHR     ? left
                                                                              : unknown;
}

ferry_rs *ferry_memory_builtin(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = node->kind == FERRY_CXX_BUILTIN ? coordinate(node) : global_index(node);
    if (has_natural_operands(node)) {
        ferry_rs *left = as_signed(function, node->children[0]);
        value = ferry_rs_binary(left, ferry_cxx_operator_name(node->op),
                                as_signed(function, node->children[1]));
    } else if (!value && node->kind == FERRY_CXX_BINARY && is_formula(node) &&
               node->type->size == 4 && node->type->kind == FERRY_CXX_TYPE_INTEGER &&
               !ferry_port_has_effects(node)) {
        value = as_signed(function, node);
    }
    if (value) {
        value->is_natural = greatest(node) <= INT32_MAX;
    }
    return value ? ferry_rs_cast(value, ferry_port_type(function, node->type)) : NULL;
}
