/* The wording of a verdict. */
#ifndef FERRY_GUARD_WORDING_H
#define FERRY_GUARD_WORDING_H

#include "base/wording.h"

/* A list of canonical paths, as users know them. Free it. */
char *ferry_guard_wording_paths(const ferry_strings *paths);

/* Says where the rest is, if fewer than `count` were shown. */
void ferry_guard_wording_rest(ferry_text *text, size_t count, size_t shown, const char *noun);

#endif
