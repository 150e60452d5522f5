/* HDF5 types and values from short texts, for tests. Any failure ends the process.
 *
 *   i8 to i256, u8 to u256, f16 f32 f64 f80 f128, b8 to b64    with "be" behind for big-endian
 *   m43                     a float of 4 bits of exponent and 3 of mantissa
 *   s8 s8pad s8space str    strings: ended by NUL, padded with NUL or spaces, of variable length
 *   o4:tag                  opaque bytes
 *   enum(red:1,green:2)     {x:f64,n:i32}     [3]f64     <f64> of variable length
 *   ref region
 *
 * Values are words, in the order of the type's leaves. A sequence begins with its length, #1f gives
 * a value's bits, a region is PATH:START:COUNT, and in a string _ is a space and ~ a NUL. */
#ifndef FERRY_TESTS_DIFF_TYPED_TEXT_H
#define FERRY_TESTS_DIFF_TYPED_TEXT_H

#include "base/text.h"

#include <hdf5.h>

/* Gives the result of an HDF5 call, which must not have failed. */
#define MUST(call) must((call), #call)
hid_t must(hid_t result, const char *call);

hid_t type_from_text(const char *text);

/* Reads "2x3", and returns the rank. "*" is unlimited. */
int sizes_from_text(const char *text, hsize_t *sizes);

/* The words start again when they run out. */
typedef struct {
    char **words;
    size_t count;
    size_t next;
    hid_t file; /* for references */
    ferry_arena *heap;
} value_words;

void value_from_words(hid_t type, value_words *words, char *value);

#endif
