/* Lists that fit in a message, and lines for a terminal. Results are the caller's to free. */
#ifndef FERRY_BASE_WORDING_H
#define FERRY_BASE_WORDING_H

#include "base/text.h"

/* From now on, long lists and tables are cut, and say that this command's --all has the rest. The
 * name must last. */
void ferry_wording_cut_for(const char *command);

/* How many rows of a table to show, if `usual` fit on a screen. */
size_t ferry_wording_most(size_t usual);

/* "a, b and c". Where lists are cut, and all would take more than two lines, "a, b and 1,200 more"
 * and how to see them. */
char *ferry_wording_list(const ferry_strings *items);

/* "s", or "" for 1. */
const char *ferry_wording_plural(uint64_t count);

/* "4,096 values, bit-identical", or how many of them needed the tolerance. */
char *ferry_wording_values(uint64_t values, uint64_t inexact);

/* The same for text, which has no bits: "52 numbers printed with 6 to 14 digits, equal as printed;
 * 2 lines ignored". `digits` are the fewest and the most significant ones of any float, or 0. */
char *ferry_wording_numbers(uint64_t numbers, uint64_t inexact, const int digits[2],
                            uint64_t ignored_lines);

/* Makes such a range hold another. */
static inline void ferry_wording_widen_digits(int digits[2], int fewest, int most)
{
    digits[0] = fewest && (!digits[0] || fewest < digits[0]) ? fewest : digits[0];
    digits[1] = most > digits[1] ? most : digits[1];
}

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
