#include "preload/launch/forms.h"

#include "preload/pair/origin.h"

#include <string.h>

/* The program may rely on how many such blocks are resident at once, and on where they are. */
static bool has_free_blocks(const ferry_original *original, const ferry_call *call)
{
    const CUlaunchAttributeValue *together =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    return !(together && together->cooperative) &&
           !ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) &&
           !original->cpp_needs.needs_cluster && !original->cpp_needs.cluster[0];
}

bool ferry_call_tune(ferry_original *original, ferry_kernel_form_launch *launch, ferry_call *call)
{
    const ferry_kernel_port *port = original->port;
    const ferry_kernel_form *form =
        original->forms && has_free_blocks(original, call)
            ? ferry_kernel_form_choose(port, ferry_origin_architecture(), call->grid, call->block,
                                       call->parameters, launch)
            : NULL;
    if (!form || !original->forms[form - port->forms]) {
        return false;
    }
    call->function = original->forms[form - port->forms];
    call->parameters = launch->pointers;
    memcpy(call->grid, launch->grid, sizeof call->grid);
    memcpy(call->block, form->form.block, sizeof call->block);
    atomic_fetch_add_explicit(&original->tuned, 1, memory_order_relaxed);
    return true;
}
