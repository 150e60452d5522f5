/* Pointers into the shared memory of another block of the cluster. The whole slice is mapped, and
 * the offset stays.
 *
 *     *cluster.map_shared_rank(&tile[k], r)     =>     cluster::map(tile, r)[k].get()
 */
#include "port/memory/pointer.h"

ferry_memory_pointer ferry_memory_map(ferry_port_function *function, ferry_cxx_node *call)
{
    ferry_cxx_node *own = call->children[call->count - 2];
    ferry_memory_pointer pointer = ferry_memory_lower(function, own);
    ferry_rs *rank =
        ferry_rs_cast(ferry_port_pure_value(function, call->children[call->count - 1]), "i32");
    if (pointer.access != FERRY_MEMORY_CELL || function->kernel->caution >= FERRY_PORT_RAW) {
        ferry_rs *mapped =
            ferry_rs_call("raw::map_shared", ferry_memory_raw(function, pointer, own->type), rank);
        ferry_rs_typed(mapped, ferry_port_declared_type(function, call->type, true));
        return (ferry_memory_pointer){
            .access = FERRY_MEMORY_RAW,
            .element = call->type->target,
            .base = ferry_rs_unsafe(mapped, "as in the C++, that block has to be running"),
            .group = pointer.group};
    }
    ferry_rs *mapped = ferry_rs_call("cluster::map", ferry_memory_borrow(pointer), rank);
    mapped->type = ferry_memory_borrowed_type(function, pointer);
    mapped->is_pure = true;
    pointer.base = ferry_rs_node(FERRY_RS_UNARY, "*", mapped);
    pointer.base->is_pure = true;
    pointer.is_unstable = true;
    return pointer;
}
