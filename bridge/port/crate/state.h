/* A crate's ferry.port: which kernels `ferry port` has translated, from what, and the hash of each
 * text that it wrote. See docs/reference/formats.md. */
#ifndef FERRY_PORT_CRATE_STATE_H
#define FERRY_PORT_CRATE_STATE_H

#include "kernel/kernel_file.h"
#include "port/translate.h"
#include "protocol/document.h"

#define FERRY_PORT_STATE_FILE "ferry.port"

/* A crate that has no such file has an empty state. */
ferry_status ferry_port_state_read(const char *crate, json_t **state);
ferry_status ferry_port_state_write(const char *crate, json_t *state);

/* The state of the crate that a kernel file was built from; NULL if that is not on this machine. */
json_t *ferry_port_state_of(const ferry_kernel_file *file);

/* Whether the kernel was translated, but never from the C++ whose code has these hashes, which have
 * spaces between them. Any argument may be NULL. */
bool ferry_port_state_outdated(const json_t *state, const char *symbol, const char *code);

#define FERRY_PORT_OUTDATED                                                                        \
    "its C++ is not the code that was translated: run ferry port again, with --feature if this "   \
    "is another configuration"

/* The entry of a kernel under a Cargo feature, which is NULL for the default; or NULL. */
json_t *ferry_port_state_kernel(const json_t *state, const char *symbol, const char *feature);

/* Makes that entry anew. `code` has the hashes of the C++ kernel's code, or NULL. */
json_t *ferry_port_state_enter(json_t *state, const char *crate, const char *symbol,
                               const char *feature, const char *code,
                               const ferry_port_kernel *kernel);

/* The kernel file that the crate is built into, as by cargo ferry build. Free it. */
char *ferry_port_kernel_file(const char *crate, const char *feature);

const char *ferry_port_track_name(ferry_port_track track);

/* As the state spells it. An unknown name is the first level. */
ferry_port_caution ferry_port_caution_named(const char *name);

#endif
