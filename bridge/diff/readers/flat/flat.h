/* Formats whose files are arrays that lie one after another, with no groups and no attributes. Such
 * a format has ferry_diff_flat_tree as its tree, and only says where its arrays are. */
#ifndef FERRY_DIFF_READERS_FLAT_FLAT_H
#define FERRY_DIFF_READERS_FLAT_FLAT_H

#include "diff/readers/reader.h"

/* The members that it shares with ferry_diff_source mean the same. */
typedef struct {
    char *name;
    ferry_diff_type type;
    ferry_diff_shape shape;
    uint64_t offset;
    bool fortran; /* the first index runs fastest */
    bool exact;
    const char *hint;
} ferry_diff_array;

typedef struct ferry_diff_flat {
    int descriptor;
    ferry_diff_array *arrays; /* each lies within the file */
    size_t count;
} ferry_diff_flat;

extern const ferry_diff_tree ferry_diff_flat_tree;

#endif
