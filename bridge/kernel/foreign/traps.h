/* Other Rust compilers end a panic with a trap, which ends the context and says nothing. Each trap
 * becomes a report as ferry's own ports make, so that it names its thread and a shadow survives it.
 */
#ifndef FERRY_KERNEL_FOREIGN_TRAPS_H
#define FERRY_KERNEL_FOREIGN_TRAPS_H

#include "ptx/edit.h"

typedef struct {
    const ferry_ptx_module *module;
    const char *text;
    const char *path;   /* of the PTX, where a trap is said to be if it has no source line */
    ferry_text records; /* a panic record for each trap so far */
    size_t count;
} ferry_foreign_traps;

/* `kernel` is its number in the manifest, or UINT32_MAX for a device function. */
void ferry_foreign_edit_traps(ferry_foreign_traps *traps, const ferry_ptx_function *function,
                              uint32_t kernel, ferry_ptx_edits *edits);

#endif
