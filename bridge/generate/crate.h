/* The crate that `ferry new` writes or extends. A kernel gets a file of its own, and types.rs and
 * lib.rs are only added to, so no edit is ever lost. */
#ifndef FERRY_GENERATE_CRATE_H
#define FERRY_GENERATE_CRATE_H

#include "generate/rust_types.h"
#include "kernel/signature.h"

#define FERRY_CRATE_SOURCE_LIMIT ((size_t)64 << 20)

typedef struct {
    char *folder;
    bool exists;
    ferry_strings ports; /* of each kernel that it has: the target, and then the file */
    ferry_strings names; /* of its functions and modules */
    ferry_rust_types types;
    ferry_strings added; /* of each new module: the name, and then the text */
} ferry_crate;

/* Reads what the crate has, if it exists. Writes nothing. Close it in any case. */
ferry_status ferry_crate_open(const char *folder, ferry_crate *crate);

/* The file that has a port of the kernel, or NULL. */
const char *ferry_crate_find(const ferry_crate *crate, const ferry_signature *kernel);

/* A name for the kernel's port that nothing in the crate has. Free it. */
char *ferry_crate_name(ferry_crate *crate, const ferry_signature *kernel);

/* Makes a crate that does not exist yet, with `library` as its lib.rs. */
ferry_status ferry_crate_start(const ferry_crate *crate, const char *library);

/* Writes the added modules and types. */
ferry_status ferry_crate_save(const ferry_crate *crate);

void ferry_crate_close(ferry_crate *crate);

#endif
