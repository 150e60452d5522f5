/* A crate's ferry.port: which kernels `ferry port` has translated, from what, and the hash of each
 * text that it wrote. See docs/reference/formats.md. */
#ifndef FERRY_PORT_CRATE_STATE_H
#define FERRY_PORT_CRATE_STATE_H

#include "port/translate.h"
#include "protocol/document.h"

#define FERRY_PORT_STATE_FILE "ferry.port"

/* A crate that has no such file has an empty state. */
ferry_status ferry_port_state_read(const char *crate, json_t **state);
ferry_status ferry_port_state_write(const char *crate, json_t *state);

/* The entry of a kernel under a Cargo feature, which is NULL for the default; or NULL. */
json_t *ferry_port_state_kernel(const json_t *state, const char *symbol, const char *feature);

/* Makes that entry anew. `code` is a hash of the C++ kernel's code, or NULL. */
json_t *ferry_port_state_enter(json_t *state, const char *crate, const char *symbol,
                               const char *feature, const char *code,
                               const ferry_port_kernel *kernel);

/* The kernel file that the crate is built into, as by cargo ferry build. Free it. */
char *ferry_port_kernel_file(const char *crate, const char *feature);

/* As --caution and the state spell it. An unknown name is the first level. */
const char *ferry_port_caution_name(ferry_port_caution caution);
ferry_port_caution ferry_port_caution_named(const char *name);

#endif
