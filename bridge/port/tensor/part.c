/* Offers each construct to the rules for tensor cores. */
#include "port/memory/pointer.h"
#include "port/rewrite/rewrite.h"
#include "port/tensor/tensor.h"

unsigned ferry_port_tensor_use(const ferry_cxx_node *node)
{
    const char *name = ferry_port_tensor_callee(node);
    if (ferry_same_text(name, "load_matrix_sync") || ferry_port_tensor_is_load(node)) {
        return FERRY_FLOW_READ;
    }
    return ferry_same_text(name, "store_matrix_sync") ? FERRY_FLOW_WRITTEN : 0;
}

ferry_rs *ferry_port_tensor_memory(ferry_port_function *function, ferry_cxx_node *pointer,
                                   size_t bytes, bool *is_raw)
{
    ferry_memory_pointer start = ferry_memory_lower(function, pointer);
    if (bytes) {
        ferry_rs *by = ferry_rs_integer((int64_t)(bytes / pointer->type->target->size), "i32");
        start = ferry_memory_advance(function, start, FERRY_CXX_OP_ADD, by);
    }
    *is_raw = !start.base || start.access == FERRY_MEMORY_RAW || start.is_shared_with_raw ||
              function->kernel->caution >= FERRY_PORT_RAW;
    return *is_raw ? ferry_memory_raw(function, start, pointer->type)
                   : ferry_memory_borrow(ferry_memory_tail(start));
}

static bool lower_statement(ferry_port_function *function, ferry_cxx_node *node)
{
    return ferry_port_tensor_call(function, node) || ferry_port_tensor_assembly(function, node);
}

static ferry_rs *lower_value(ferry_port_function *function, ferry_cxx_node *node)
{
    bool rounds = ferry_same_text(ferry_port_tensor_callee(node), "__float_to_tf32");
    if (!rounds && !ferry_port_is_shared_address(node)) {
        return NULL;
    }
    ferry_rs *call = ferry_rs_call(rounds ? "wmma::to_tf32" : "raw::shared_address",
                                   ferry_port_value(function, node->children[0]));
    call->is_pure = true;
    return ferry_rs_cast(ferry_rs_typed(call, rounds ? "f32" : "u32"),
                         ferry_port_type(function, node->type));
}

const ferry_port_part ferry_port_tensor_part = {.statement = lower_statement, .value = lower_value};
