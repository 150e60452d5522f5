/* Putting a translation into a crate, where people may have edited what an earlier one wrote.
 *
 * A module is replaced only while it is exactly what ferry wrote. Otherwise a translation that has
 * changed goes beside it, as FILE.new. lib.rs and Cargo.toml gain and lose single lines. */
#ifndef FERRY_PORT_CRATE_FILES_H
#define FERRY_PORT_CRATE_FILES_H

#include "port/crate/state.h"

#define FERRY_PORT_BESIDE ".new"

typedef struct {
    const char *folder;
    json_t *state;
    const char *feature; /* modules that differ from the default's go under it; or NULL */
    bool partial;        /* the crate has kernels that this translation lacks: nothing may go */

    /* Found, as paths in the crate. */
    ferry_strings current; /* files that now hold this translation */
    ferry_strings edited;  /* files that hold something else */
    ferry_strings beside;  /* those of them that have a FILE.new to merge */
} ferry_port_files;

/* Formats the translation and writes it. Enters the hashes in the state, and saves that. */
ferry_status ferry_port_files_write(ferry_port_files *files, const ferry_port_crate *translation);

/* Where a module of the translation is in the crate. Free it. */
char *ferry_port_files_path(const ferry_port_files *files, const char *path);

void ferry_port_files_free(ferry_port_files *files);

#endif
