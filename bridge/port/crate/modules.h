/* Declaring modules and features, by adding single lines to files that people also edit. */
#ifndef FERRY_PORT_CRATE_MODULES_H
#define FERRY_PORT_CRATE_MODULES_H

#include "base/text.h"

/* Each changes the text of lib.rs, unless that says so already. `path` is as in "src/flux.rs". */
void ferry_port_module_declare(ferry_text *library, const char *path);
void ferry_port_module_remove(ferry_text *library, const char *path);

/* Under `feature` the module is read from `variant`. `alone` says that it has no other file. */
void ferry_port_module_vary(ferry_text *library, const char *path, const char *feature,
                            const char *variant, bool alone);

/* Likewise for the text of Cargo.toml. */
void ferry_port_feature_declare(ferry_text *manifest, const char *feature);

#endif
