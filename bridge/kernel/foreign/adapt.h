/* From PTX and its mappings to a kernel file. */
#ifndef FERRY_KERNEL_FOREIGN_ADAPT_H
#define FERRY_KERNEL_FOREIGN_ADAPT_H

#include "kernel/kernel_file.h"
#include "settings/foreign.h"

/* `bare` has no manifest. `section` has been checked, has a mapping, and is from the file at
 * `settings_path`. Adds the kernel file to the empty `adapted`. */
ferry_status ferry_foreign_adapt(const ferry_kernel_file *bare, const ferry_config_node *section,
                                 const char *settings_path, ferry_text *adapted);

#endif
