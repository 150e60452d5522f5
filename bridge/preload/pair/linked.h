/* Ports that are linked into the program.
 *
 * `ferry link` writes a C file that holds the kernel file, and libferry_link.a is this library
 * again, which then takes its plan from there and writes no records. Under `ferry run` or `verify`
 * there are thus two copies, of any two releases. The linked one sees each launch first; the
 * preloaded one sees the port's, and is told whose it is. To compare or perturb a port, the
 * preloaded copy takes it over, and the linked one then leaves its kernel alone. */
#ifndef FERRY_PRELOAD_PAIR_LINKED_H
#define FERRY_PRELOAD_PAIR_LINKED_H

#include "preload/session.h"

/* In the linked copy. */

bool ferry_linked_kernels_present(void);

/* Returns false in libferry.so. */
bool ferry_linked_plan(ferry_plan *plan);

/* Leaves out the ports that a preloaded copy takes over. */
ferry_status ferry_linked_read(ferry_kernel_file *file);

/* Whether `ferry link` checked a port against that kernel. Another of the same name, in a library
 * that it was not given, is left alone. Always true in libferry.so. */
bool ferry_linked_may_replace(const char *symbol);

/* Whether that kernel has no body, and `ferry link` could not read all of its declaration. */
bool ferry_linked_block_unknown(const char *symbol);

/* Tells a preloaded copy of the kernel file, and of a library, if any, that it was loaded as. */
void ferry_linked_tell(CUlibrary library);

/* In the preloaded copy. */

/* What that calls. Programs in use depend on it, so it never changes. */
FERRY_API void ferry_linked_announce(CUlibrary library, const char *kernel_file, size_t length,
                                     const char *entries);

/* Whether this copy takes over that port of the kernel file with that hash. Nor does this change.
 */
FERRY_API bool ferry_linked_take_over(const char *hash, const char *entry, bool has_body);

/* The port of this copy's kernel file that has the name or the kernel of `linked`, or NULL. */
const ferry_kernel_port *ferry_linked_counterpart(const ferry_session *session,
                                                  const ferry_kernel_port *linked);

/* The linked port that `handle` is, or NULL. The caller holds the session's lock. */
const ferry_kernel_port *ferry_linked_port(const ferry_session *session, ferry_handle handle);

#endif
