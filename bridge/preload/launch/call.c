#include "preload/launch/call.h"

#include "preload/faults.h"
#include "preload/hook/function_attributes.h"
#include "preload/hook/mappings.h"
#include "preload/hook/pooled.h"
#include "preload/launch/attributes.h"
#include "preload/launch/early_start.h"
#include "preload/launch/shape.h"
#include "preload/pair/library.h"
#include "preload/pair/variables.h"

#include <stdlib.h>
#include <string.h>

double ferry_call_threads(const ferry_call *call)
{
    double threads = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        threads *= (double)call->grid[axis] * call->block[axis];
    }
    return threads;
}

bool ferry_call_is_empty(const ferry_call *call)
{
    return !(call->grid[0] && call->grid[1] && call->grid[2] && call->block[0] && call->block[1] &&
             call->block[2]);
}

const CUlaunchAttributeValue *ferry_call_attribute(const ferry_call *call, CUlaunchAttributeID id)
{
    for (unsigned i = call->attribute_count; i-- > 0;) {
        if (call->attributes[i].id == id) {
            return &call->attributes[i].value;
        }
    }
    return NULL;
}

bool ferry_call_unpack(const ferry_call *call, const ferry_layout *layout, void **pointers)
{
    char *packed = NULL;
    size_t size = 0;
    for (void **at = call->extra; !call->parameters && at && *at != CU_LAUNCH_PARAM_END; at += 2) {
        if (*at == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            packed = at[1];
        } else if (*at == CU_LAUNCH_PARAM_BUFFER_SIZE && at[1]) {
            size = *(size_t *)at[1];
        }
    }
    for (size_t i = 0; i < layout->count; i++) {
        ferry_slot slot = layout->slots[i];
        bool is_packed = packed && slot.offset + slot.size <= size;
        pointers[i] = call->parameters ? call->parameters[i] : is_packed ? packed + slot.offset : 0;
        if (!pointers[i]) {
            return false;
        }
    }
    return true;
}

bool ferry_call_keep_arguments(ferry_call *call, const ferry_layout *layout, ferry_arena *arena)
{
    void **pointers = ferry_arena_alloc(arena, layout->count + 1, sizeof *pointers);
    if (!ferry_call_unpack(call, layout, pointers)) {
        return false;
    }
    for (size_t i = 0; i < layout->count; i++) {
        size_t size = layout->slots[i].size;
        pointers[i] = memcpy(ferry_arena_alloc(arena, size, 1), pointers[i], size);
    }
    call->parameters = pointers;
    call->extra = NULL;
    return true;
}

/* Any but a pool's is asked for afresh at every launch: its extent could outlive a free. */
bool ferry_call_find_allocation(void *context, uint64_t address, ferry_range *allocation)
{
    const ferry_future_memory *future = context;
    for (size_t i = 0; future && i < future->count; i++) {
        if (address - future->ranges[i].start < future->ranges[i].size) {
            *allocation = future->ranges[i];
            return true;
        }
    }
    if (ferry_pooled_find(address, allocation)) {
        return true;
    }
    CUdeviceptr start;
    size_t size;
    CUresult result = ferry_driver.cuMemGetAddressRange(&start, &size, address);
    if (result != CUDA_SUCCESS) {
        ferry_faults_notice(result);
        return false;
    }
    ferry_pooled_keep((ferry_range){start, size});
    *allocation = ferry_mappings_widen((ferry_range){start, size});
    return address - start < size;
}

static bool check(ferry_original *original, const ferry_call *call, ferry_future_memory *future,
                  ferry_text *why, ferry_kernel_arguments *arguments)
{
    void *pointers[FERRY_PARAMETER_LIMIT];
    if (!ferry_call_unpack(call, &original->layout, pointers)) {
        ferry_text_add(why, "the launch does not give all of the kernel's parameters");
        return false;
    }
    const ferry_kernel *kernel = original->port->kernel;
    ferry_range variables[FERRY_PARAMETER_LIMIT];
    if (kernel->variable_count && !ferry_variables_find(kernel, call->function, why, variables)) {
        return false;
    }
    ferry_checked_launch launch = {.arguments = pointers,
                                   .find = ferry_call_find_allocation,
                                   .context = future,
                                   .alias = ferry_mappings_alias};
    memcpy(launch.grid, call->grid, sizeof launch.grid);
    memcpy(launch.block, call->block, sizeof launch.block);
    bool passes = ferry_kernel_checks_pass(kernel, &launch, variables, why, arguments);
    if (!passes) {
        original->misfit = true;
    }
    return passes;
}

/* A port that is too heavy for a block which the original can run is compiled to fit. */
static CUkernel kernel_for(ferry_session *session, ferry_original *original,
                           const unsigned block[3])
{
    uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    bool heavy = threads > (uint64_t)original->rust_needs.most_threads &&
                 threads <= (uint64_t)original->cpp_needs.most_threads;
    CUkernel capped =
        heavy ? ferry_library_cap(session, original, ferry_library_register_limit(threads)) : NULL;
    return capped ? capped : original->loaded;
}

static bool check_attributes(const ferry_call *call, ferry_text *why)
{
    bool allowed = call->attribute_count <= FERRY_CALL_ATTRIBUTE_LIMIT;
    if (!allowed) {
        ferry_text_printf(why, "the launch has more than %d attributes\n  Give each one once.",
                          FERRY_CALL_ATTRIBUTE_LIMIT);
    }
    for (unsigned i = 0; i < call->attribute_count && allowed; i++) {
        allowed = ferry_attribute_allows(&call->attributes[i], why);
    }
    return allowed;
}

bool ferry_call_swap(ferry_session *session, ferry_original *original, ferry_future_memory *future,
                     ferry_kernel_arguments *arguments, ferry_call *call)
{
    ferry_call port = *call;
    if (!ferry_shape_resolve(original, &port)) {
        return false;
    }
    ferry_text why = {0};
    if (!check_attributes(call, &why) || !ferry_shape_is_certain(original, &port, &why) ||
        !ferry_shape_clusters_agree(original, call, &why) ||
        !ferry_function_attributes_follow(session, original, call->function, &why) ||
        (original->port->kernel && !check(original, &port, future, &why, arguments))) {
        ferry_session_refuse(session, original, why.data);
        free(why.data);
        return false;
    }
    if (original->port->kernel) {
        port.parameters = arguments->pointers;
        port.extra = NULL;
    }
    port.function = kernel_for(session, original, port.block);
    if (port.function != original->loaded) {
        ferry_function_attributes_copy(ferry_handle_identify(call->function), port.function);
    }
    port.in_order = true;
    port.may_start_early = ferry_early_start_allows(original, call);
    *call = port;
    return true;
}

void ferry_call_refuse_launch(ferry_session *session, ferry_original *original,
                              const ferry_call *call, CUresult port_result)
{
    char *why = ferry_format(
        "the driver will not launch %s with blocks of %u x %u x %u threads (%s)\n"
        "  The port needs more shared memory or registers than such a block can have. Lighten it.",
        original->port->name, call->block[0], call->block[1], call->block[2],
        ferry_driver_error(port_result));
    ferry_session_refuse(session, original, why);
    free(why);
}
