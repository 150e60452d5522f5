/* Launching a port's tuned form (kernel/forms.h) in its place. */
#ifndef FERRY_PRELOAD_LAUNCH_FORMS_H
#define FERRY_PRELOAD_LAUNCH_FORMS_H

#include "kernel/forms.h"
#include "preload/launch/call.h"

/* Makes a `call` that ferry_call_swap gave a launch of the form that is valid for it on the current
 * device, which then points into `launch`. Returns false, with `call` as it was, if there is none.
 */
bool ferry_call_tune(ferry_original *original, ferry_kernel_form_launch *launch, ferry_call *call);

#endif
