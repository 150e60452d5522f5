/* The foreign section of ferry.yaml: a list of mappings, each of which lets a kernel of another
 * Rust compiler stand in for a C++ kernel. kernel/foreign reads what their values say. */
#ifndef FERRY_SETTINGS_FOREIGN_H
#define FERRY_SETTINGS_FOREIGN_H

#include "settings/config.h"

/* Checks that each mapping has the keys that it needs, no others, and text for each. */
ferry_status ferry_config_check_foreign(const ferry_config_node *section);

/* NULL if `map` has no such key. */
const ferry_config_node *ferry_config_find_key(const ferry_config_node *map, const char *key);

#endif
