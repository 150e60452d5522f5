/* CUDA's atomics, and its loads with a cache hint, which are plain loads here. */
#include "port/half/half.h"
#include "port/memory/pointer.h"

#include <string.h>

static const char *const methods[][2] = {
    {"atomicAdd", "fetch_add"}, {"atomicSub", "fetch_sub"},       {"atomicMin", "fetch_min"},
    {"atomicMax", "fetch_max"}, {"atomicAnd", "fetch_and"},       {"atomicOr", "fetch_or"},
    {"atomicXor", "fetch_xor"}, {"atomicInc", "fetch_inc"},       {"atomicDec", "fetch_dec"},
    {"atomicExch", "swap"},     {"atomicCAS", "compare_exchange"}};

static const char *built_in_method(const char *name)
{
    return strcmp(name, "load_n") == 0       ? "load"
           : strcmp(name, "store_n") == 0    ? "store"
           : strcmp(name, "exchange_n") == 0 ? "swap"
                                             : name;
}

static const char *method_of(const char *name)
{
    if (ferry_starts_with(name, FERRY_FLOW_BUILT_IN_ATOMIC)) {
        return built_in_method(name + strlen(FERRY_FLOW_BUILT_IN_ATOMIC));
    }
    size_t length = strcspn(name, "_");
    for (size_t i = 0; i < FERRY_COUNT_OF(methods); i++) {
        if (strlen(methods[i][0]) == length && strncmp(name, methods[i][0], length) == 0) {
            return methods[i][1];
        }
    }
    return NULL;
}

/* Floats of 16 bits are always in cells, which can add atomically. */
static ferry_rs *add_halves(ferry_port_function *function, ferry_cxx_node *call)
{
    ferry_memory_pointer pointer = ferry_memory_lower(function, call->children[0]);
    if (!pointer.base || pointer.access != FERRY_MEMORY_CELL) {
        return ferry_port_refuse(function, call, "`atomicAdd` of `%s` through a raw pointer",
                                 call->type->spelling);
    }
    ferry_rs *cell = ferry_rs_copy(ferry_memory_single(function, pointer).base);
    ferry_rs *result =
        ferry_rs_method(cell, "fetch_add", ferry_port_pure_value(function, call->children[1]));
    result->has_effects = true;
    return ferry_rs_typed(result, ferry_port_type(function, call->type));
}

/* An atomic of the block's scope is done in the device's, which includes it. */
static ferry_rs *atomic(ferry_port_function *function, ferry_cxx_node *call)
{
    const char *name = call->decl->name, *method = method_of(name);
    const ferry_cxx_type *element = call->children[0]->type->target;
    if (strcmp(name, "atomicAdd") == 0 && ferry_port_half_name(element->decl)) {
        return add_halves(function, call);
    }
    if (!method || !ferry_port_is_arithmetic(element) || element->size < 4 || element->size > 8) {
        return ferry_port_refuse(function, call, "`%s` of `%s`", name, element->spelling);
    }
    size_t count = call->count;
    if (ferry_starts_with(name, FERRY_FLOW_BUILT_IN_ATOMIC)) {
        count -= 2;
        const ferry_cxx_value *order = &call->children[count]->value;
        if (order->kind != FERRY_CXX_VALUE_INTEGER || order->integer != 0) {
            return ferry_port_refuse(function, call, "`%s` with an order that is not relaxed",
                                     name);
        }
    }
    ferry_memory_pointer pointer = ferry_memory_lower(function, call->children[0]);
    const char *scope = ferry_flow_is_system_wide(call) ? "scope::System" : NULL;
    ferry_rs *result = ferry_rs_method(ferry_memory_atomic(function, pointer, scope), method);
    for (size_t i = 1; i < count; i++) {
        ferry_rs_add(result, ferry_port_pure_value(function, call->children[i]));
    }
    if (count == 3) {
        result =
            ferry_rs_method(result, "unwrap_or_else", ferry_rs_name("core::convert::identity"));
    }
    result->has_effects = true;
    return ferry_rs_typed(result, ferry_port_type(function, call->type));
}

ferry_rs *ferry_memory_intrinsic(ferry_port_function *function, ferry_cxx_node *call)
{
    if (ferry_flow_is_load(call)) {
        ferry_cxx_node *element =
            ferry_cxx_node_new(function->tree, FERRY_CXX_UNARY, call->type, 1);
        element->op = FERRY_CXX_OP_DEREFERENCE;
        element->is_lvalue = true;
        element->place = call->place;
        element->children[0] = call->children[0];
        return ferry_port_value(function, element);
    }
    return ferry_flow_is_atomic(call) ? atomic(function, call) : ferry_memory_copy(function, call);
}
