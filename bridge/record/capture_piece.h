/* The pieces that a capture is made of, for its writer and its reader. Each is checked by a hash
 * that also covers the hash before it, so none can be changed, moved or left out. */
#ifndef FERRY_RECORD_CAPTURE_PIECE_H
#define FERRY_RECORD_CAPTURE_PIECE_H

#include "record/capture.h"

#include <zstd.h>

#define FERRY_CAPTURE_FORMAT "ferry-capture"
#define FERRY_PIECE_HASH_BYTES 32
#define FERRY_PIECE_PACKED_BYTES ZSTD_COMPRESSBOUND(FERRY_CAPTURE_PIECE_BYTES)
#define FERRY_PIECE_WORD 8

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "captures are little-endian");
_Static_assert(sizeof(ferry_capture_pointer) == 32, "pointers are stored as they stand");

typedef struct {
    uint32_t plain_bytes;
    uint32_t packed_bytes;
    uint32_t shuffled; /* 0 or 1 */
} ferry_piece_header;

typedef struct {
    /* What is hashed. The file has it from `header` on, and then the hash. */
    char chain[FERRY_PIECE_HASH_BYTES];
    ferry_piece_header header;
    char packed[FERRY_PIECE_PACKED_BYTES + FERRY_PIECE_HASH_BYTES];

    char plain[FERRY_CAPTURE_PIECE_BYTES];
    char shuffled[FERRY_CAPTURE_PIECE_BYTES];
} ferry_piece;

static inline ferry_hash ferry_piece_hash(const ferry_piece *piece)
{
    return ferry_hash_bytes(piece, offsetof(ferry_piece, packed) + piece->header.packed_bytes);
}

/* The length of the piece at `offset` in a part of `size` bytes. */
static inline size_t ferry_piece_length(uint64_t size, uint64_t offset)
{
    return size - offset < FERRY_CAPTURE_PIECE_BYTES ? size - offset : FERRY_CAPTURE_PIECE_BYTES;
}

/* Gathers the first bytes of all words, then the second, and so on: the signs and exponents of
 * neighbouring floats are alike, and then compress. Bytes past the last whole word stay. */
void ferry_piece_shuffle(const char *plain, size_t length, char *shuffled);
void ferry_piece_unshuffle(const char *shuffled, size_t length, char *plain);

#endif
