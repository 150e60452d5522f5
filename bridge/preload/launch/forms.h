/* Launching a port's tuned form (kernel/forms.h) in its place. */
#ifndef FERRY_PRELOAD_LAUNCH_FORMS_H
#define FERRY_PRELOAD_LAUNCH_FORMS_H

#include "kernel/forms.h"
#include "preload/launch/call.h"

/* Whether no copy or form can stand in for the port. It would have neither the port's clusters,
 * nor its proof that it waits for the kernel before it. */
bool ferry_call_needs_plain_port(const ferry_original *original, const ferry_call *call);

/* Makes a `call` that ferry_call_swap gave a launch of the form that is valid for it on the current
 * device, which then points into `launch`. Returns false, with `call` as it was, if there is none.
 */
bool ferry_call_tune(ferry_original *original, ferry_kernel_form_launch *launch, ferry_call *call);

/* Likewise for one of the port's forms that is in the kernel file, or NULL. */
bool ferry_call_use_form(ferry_original *original, const ferry_kernel_form *form,
                         ferry_kernel_form_launch *launch, ferry_call *call);

/* Whether the form is for launches like `call`, on the architecture that it was tuned on. */
bool ferry_call_admits_form(const ferry_original *original, const ferry_call *call,
                            const ferry_kernel_form *form);

/* The form that a first launch like `call` has on the current device, and that a repeated one has;
 * or NULL. */
const ferry_kernel_form *ferry_call_first_form(const ferry_original *original,
                                               const ferry_call *call);
const ferry_kernel_form *ferry_call_repeated_form(const ferry_original *original,
                                                  const ferry_call *call);

/* Gives `call` the shape and the parameters of a form. False if that is not valid for it. */
bool ferry_call_reshape(ferry_original *original, const ferry_kernel_form *form,
                        ferry_kernel_form_launch *launch, ferry_call *call);

#endif
