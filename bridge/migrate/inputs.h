/* The files that a migration's job reads, so that one is not resumed after they have changed. They
 * are kept in a JSON object, from each path to its size and time. */
#ifndef FERRY_MIGRATE_INPUTS_H
#define FERRY_MIGRATE_INPUTS_H

#include "protocol/document.h"

/* Those that the command names, and standard input if it is a file. A new reference. */
json_t *ferry_migration_inputs_named(const ferry_strings *command);

/* After the job's first run: drops those that it wrote. */
void ferry_migration_inputs_drop_written(json_t *inputs);

/* Adds those that a verify saw it read. */
void ferry_migration_inputs_add_read(json_t *inputs, const json_t *verdict);

/* One that has changed, or of which that cannot be told; or NULL. */
const char *ferry_migration_inputs_changed(json_t *inputs);

#endif
