#include "preload/launch/early_start.h"

#include "base/log.h"
#include "preload/pair/origin.h"
#include "preload/shadow/trial.h"
#include "ptx/analysis/dependency.h"

#include <string.h>

/* An original that has no PTX gets the benefit of the doubt: the next kernel has to wait anyway. */
static bool may_launch_dependents(ferry_handle handle)
{
    ferry_origin *origin = ferry_origin_find(handle);
    if (!origin || !origin->ptx.length) {
        return true;
    }
    ferry_ptx_survey survey = ferry_ptx_survey_of(&origin->module, handle.symbol);
    /* PTX for an older GPU lacks what `#if __CUDA_ARCH__ >= 900` gave the machine code. */
    bool may =
        survey.obstacle || origin->module.target < 90 || ferry_ptx_launches_dependents(&survey);
    ferry_ptx_survey_free(&survey);
    return may;
}

bool ferry_early_start_learn(const ferry_session *session, ferry_handle handle,
                             ferry_original *original, ferry_text *why)
{
    original->in_order_because = "it does not wait for that kernel";
    if (!strstr(session->kernels.text.data, "griddepcontrol")) {
        return true;
    }
    ferry_ptx_survey port =
        ferry_ptx_survey_of(ferry_preload_trial_port_module(session), original->port->entry);
    original->in_order_because = ferry_ptx_early_start_obstacle(&port);
    bool fits = !ferry_ptx_launches_dependents(&port) || may_launch_dependents(handle);
    ferry_ptx_survey_free(&port);
    if (!fits) {
        ferry_text_add(why, "the port lets the next kernel start early, and the C++ kernel does "
                            "not\n  Take out grid::launch_dependents().");
    }
    return fits;
}

bool ferry_early_start_grants(ferry_original *original)
{
    if (original->in_order_because && !atomic_exchange(&original->told_in_order, true)) {
        ferry_log("%s starts only when the kernel before it has ended, since %s\n"
                  "  To start early as the C++ kernel does, call "
                  "grid::wait_for_dependencies() first.",
                  original->port->name, original->in_order_because);
    }
    return !original->in_order_because;
}

bool ferry_early_start_allows(ferry_original *original, const ferry_call *call)
{
    const CUlaunchAttributeValue *early =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    return early && early->programmaticStreamSerializationAllowed &&
           ferry_early_start_grants(original);
}
