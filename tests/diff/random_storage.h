/* Stores known values in HDF5, in a way that a seed picks. */
#ifndef FERRY_TESTS_DIFF_RANDOM_STORAGE_H
#define FERRY_TESTS_DIFF_RANDOM_STORAGE_H

#include "diff/typed_text.h"

enum {
    MOST_RANK = 4
};

/* A number below `limit`. */
unsigned draw(uint64_t *seed, unsigned limit);

typedef struct {
    int rank;
    hsize_t size[MOST_RANK];
    hid_t memory_type;
    hid_t file_type;
    const char *values;
    const char *fill; /* elements with these bytes need not be written; NULL for sequences */
} array;

size_t array_count(const array *data);
void array_point(const array *data, size_t index, hsize_t *point);

typedef struct {
    const char *name; /* of the side, with which the names of its files begin */
    hid_t file;
    hid_t parts; /* NAME-parts.h5, for virtual sources */
    unsigned made;
} destination;

destination destination_open(const char *name, uint64_t *seed);
void destination_close(destination *to);

void store_randomly(destination *to, const char *path, const array *data, uint64_t seed);

#endif
