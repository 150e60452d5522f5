/* ferry.lock: which builds of a program each kernel file has passed with. docs/formats.md has the
 * format. */
#ifndef FERRY_VERIFY_LOCK_H
#define FERRY_VERIFY_LOCK_H

#include "core/settings.h"
#include "image/kernel_file.h"
#include "verify/trial.h"
#include "verify/verdict.h"

/* Gives what the lock file says of `file`, as the plan has it, or NULL if there is nothing to hold
 * a run to. Fails if --require-verified cannot be met whatever the program is. */
ferry_status ferry_lock_consult(const ferry_settings *settings, const ferry_kernel_file *file,
                                char **verified);

/* Enters the ports that passed in `trial`, or takes out those that differed. If the file cannot be
 * written, the verdict gets a note. */
void ferry_lock_update(const ferry_settings *settings, const ferry_trial *trial,
                       ferry_verdict *verdict);

#endif
