/* Lists that fit in a message, and lines for a terminal. Results are the caller's to free. */
#ifndef FERRY_BASE_WORDING_H
#define FERRY_BASE_WORDING_H

#include "base/text.h"

/* "a, b and c", or "a, b and 1,200 more" where all would take more than two lines. */
char *ferry_wording_list(const ferry_strings *items);

/* "s", or "" for 1. */
const char *ferry_wording_plural(uint64_t count);

/* "4,096 values, bit-identical", or how many of them needed the tolerance. */
char *ferry_wording_values(uint64_t values, uint64_t inexact);

/* Adds a line. Names come from the job, so they can neither steer the terminal nor start a line
 * that is not indented. */
void ferry_wording_line(ferry_text *text, const char *label, const char *format, ...)
    FERRY_PRINTF(3, 4);

/* For use in an argument list: ferry_wording_duration(1.5e6).text is "1.50 ms". */
typedef struct {
    char text[32];
} ferry_duration;
ferry_duration ferry_wording_duration(double ns);

#endif
