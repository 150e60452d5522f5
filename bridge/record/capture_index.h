/* Reading what a capture says of itself. Each returns NULL, or the name of what is wrong. */
#ifndef FERRY_RECORD_CAPTURE_INDEX_H
#define FERRY_RECORD_CAPTURE_INDEX_H

#include "record/capture.h"

/* Fills all of `capture` but its arguments, code and pointers, for which it gives the sizes. */
const char *ferry_capture_index_read(const char *text, size_t length, ferry_arena *arena,
                                     ferry_capture *capture);

const char *ferry_capture_pointers_check(const ferry_capture *capture);

#endif
