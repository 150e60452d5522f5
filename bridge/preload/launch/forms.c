#include "preload/launch/forms.h"

#include "preload/pair/origin.h"

#include <string.h>

bool ferry_call_needs_plain_port(const ferry_original *original, const ferry_call *call)
{
    return call->may_start_early ||
           ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) ||
           original->cpp_needs.needs_cluster || original->cpp_needs.cluster[0] ||
           original->rust_needs.cluster[0];
}

/* The program may rely on how many such blocks are resident at once, and on where they are. */
static bool has_free_blocks(const ferry_original *original, const ferry_call *call)
{
    const CUlaunchAttributeValue *together =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    return !(together && together->cooperative) && !ferry_call_needs_plain_port(original, call);
}

static const ferry_kernel_form *find_form(const ferry_original *original, const ferry_call *call,
                                          bool repeated)
{
    return original->forms && has_free_blocks(original, call)
               ? ferry_kernel_form_find(original->port, ferry_origin_architecture(), call->block,
                                        repeated)
               : NULL;
}

const ferry_kernel_form *ferry_call_repeated_form(const ferry_original *original,
                                                  const ferry_call *call)
{
    return find_form(original, call, true);
}

bool ferry_call_reshape(ferry_original *original, const ferry_kernel_form *form,
                        ferry_kernel_form_launch *launch, ferry_call *call)
{
    if (!ferry_kernel_form_plan(original->port, form, call->grid, call->block, call->parameters,
                                launch)) {
        return false;
    }
    call->parameters = launch->pointers;
    memcpy(call->grid, launch->grid, sizeof call->grid);
    memcpy(call->block, form->form.block, sizeof call->block);
    atomic_fetch_add_explicit(&original->tuned, 1, memory_order_relaxed);
    return true;
}

bool ferry_call_admits_form(const ferry_original *original, const ferry_call *call,
                            const ferry_kernel_form *form)
{
    return has_free_blocks(original, call) &&
           memcmp(call->block, form->form.launched, sizeof call->block) == 0;
}

const ferry_kernel_form *ferry_call_first_form(const ferry_original *original,
                                               const ferry_call *call)
{
    return find_form(original, call, false);
}

bool ferry_call_tune(ferry_original *original, ferry_kernel_form_launch *launch, ferry_call *call)
{
    return ferry_call_use_form(original, find_form(original, call, false), launch, call);
}

bool ferry_call_use_form(ferry_original *original, const ferry_kernel_form *form,
                         ferry_kernel_form_launch *launch, ferry_call *call)
{
    CUkernel kernel = form ? original->forms[form - original->port->forms] : NULL;
    if (!kernel || !ferry_call_reshape(original, form, launch, call)) {
        return false;
    }
    call->function = kernel;
    return true;
}
