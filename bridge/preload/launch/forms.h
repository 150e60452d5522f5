/* Launching a port's tuned form (kernel/forms.h) in its place. */
#ifndef FERRY_PRELOAD_LAUNCH_FORMS_H
#define FERRY_PRELOAD_LAUNCH_FORMS_H

#include "kernel/forms.h"
#include "preload/launch/call.h"

/* Makes a `call` that ferry_call_swap gave a launch of the form that is valid for it on the current
 * device, which then points into `launch`. Returns false, with `call` as it was, if there is none.
 */
bool ferry_call_tune(ferry_original *original, ferry_kernel_form_launch *launch, ferry_call *call);

/* The form that a repeated launch like `call` has on the current device; or NULL. */
const ferry_kernel_form *ferry_call_repeated_form(const ferry_original *original,
                                                  const ferry_call *call);

/* Gives `call` the shape and the parameters of a form. False if that is not valid for it. */
bool ferry_call_reshape(ferry_original *original, const ferry_kernel_form *form,
                        ferry_kernel_form_launch *launch, ferry_call *call);

#endif
