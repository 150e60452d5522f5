/* Lays the items out as a crate: a module for each C++ file. */
#ifndef FERRY_PORT_ITEMS_MODULES_H
#define FERRY_PORT_ITEMS_MODULES_H

#include "port/items/items.h"

/* `items` has the item of each kernel. Fills in the crate's files, and each kernel's `file` and
 * `items`. An item that no kernel reaches is left out. */
void ferry_port_write_modules(const ferry_port_unit *unit, ferry_port_kernel *kernels,
                              ferry_port_item *const *items, size_t count, ferry_port_crate *crate);

/* A copy that lives as long as the crate; NULL for NULL. */
const char *ferry_port_crate_keep(ferry_port_crate *crate, const char *text);

#endif
