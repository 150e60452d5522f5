/* Lists that fit in a message. Results are the caller's to free. */
#ifndef FERRY_VERIFY_WORDING_H
#define FERRY_VERIFY_WORDING_H

#include "core/text.h"

/* "a, b and c", or "a, b and 1,200 more" where all would take more than two lines. */
char *ferry_wording_list(const ferry_strings *items);

/* Likewise for canonical paths, as users know them. */
char *ferry_wording_paths(const ferry_strings *paths);

/* "s", or "" for 1. */
const char *ferry_wording_plural(uint64_t count);

#endif
