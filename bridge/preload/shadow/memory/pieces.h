/* Cutting the memory that a launch can write into runs of numbers of one type, each with a name.
 * Every byte is in exactly one piece. */
#ifndef FERRY_PRELOAD_SHADOW_MEMORY_PIECES_H
#define FERRY_PRELOAD_SHADOW_MEMORY_PIECES_H

#include "preload/launch/footprint.h"

/* The axes of a buffer that the port declares several for. */
typedef struct {
    int64_t extents[FERRY_MANIFEST_AXES];
    size_t count;
    int64_t length;
    bool has_components;
} ferry_preload_piece_shape;

typedef struct {
    uint64_t address; /* of the first number, in the program's memory */
    uint64_t count;
    uint64_t stride;
    uint8_t size; /* 1, 2, 4 or 8 */
    ferry_type_kind kind;
    bool is_bfloat;
    bool tolerant;    /* they are floats, and not only on the port's word */
    double least;     /* a smaller float, but for zero, may be an integer, and has no tolerance */
    uint64_t padding; /* how far it lies after the last byte of a field, if it is padding; or 0 */
    bool bounded;     /* it lies within the length that the port declares */

    const char *buffer; /* number i is buffer[first + i]field */
    const char *field;
    int64_t first;
    const ferry_preload_piece_shape *shape; /* or NULL */
    bool loose;                             /* bytes outside any whole element */
} ferry_preload_piece;

/* Starts as {0}. */
typedef struct {
    ferry_preload_piece *items;
    size_t count;
    ferry_arena arena;
} ferry_pieces;

void ferry_pieces_cut(const ferry_footprint *footprint, const ferry_original *original,
                      void *const *arguments, const ferry_layout *port, ferry_pieces *pieces);
void ferry_pieces_free(ferry_pieces *pieces);

/* "out[17]", "atoms[4].x", "u[[17, 3]]", "flux[[17, 3], field 2]". Free it. */
char *ferry_preload_piece_name(const ferry_preload_piece *piece, uint64_t index);

#endif
