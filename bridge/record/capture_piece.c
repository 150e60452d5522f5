#include "record/capture_piece.h"

#include <string.h>

/* Transposes eight words as a matrix of bytes, by swapping ever smaller blocks. */
static inline void transpose(uint64_t rows[FERRY_PIECE_WORD])
{
    static const uint64_t masks[] = {
        [4] = 0x00000000ffffffff, [2] = 0x0000ffff0000ffff, [1] = 0x00ff00ff00ff00ff};
#pragma GCC unroll 3
    for (int span = 4; span; span /= 2) {
#pragma GCC unroll 8
        for (int row = 0; row < FERRY_PIECE_WORD; row++) {
            if (!(row & span)) {
                uint64_t change = (rows[row] >> 8 * span ^ rows[row + span]) & masks[span];
                rows[row + span] ^= change;
                rows[row] ^= change << 8 * span;
            }
        }
    }
}

static inline void rearrange(const char *from, size_t length, bool undo, char *to)
{
    size_t words = length / FERRY_PIECE_WORD;
    size_t word = 0;
    for (uint64_t rows[FERRY_PIECE_WORD]; word + FERRY_PIECE_WORD <= words;
         word += FERRY_PIECE_WORD) {
#pragma GCC unroll 8
        for (size_t i = 0; i < FERRY_PIECE_WORD; i++) {
            memcpy(&rows[i], from + (undo ? i * words + word : (word + i) * 8), sizeof rows[i]);
        }
        transpose(rows);
#pragma GCC unroll 8
        for (size_t i = 0; i < FERRY_PIECE_WORD; i++) {
            memcpy(to + (undo ? (word + i) * 8 : i * words + word), &rows[i], sizeof rows[i]);
        }
    }
    for (size_t plain = word * FERRY_PIECE_WORD; plain < length; plain++) {
        word = plain / FERRY_PIECE_WORD;
        size_t shuffled = word < words ? plain % FERRY_PIECE_WORD * words + word : plain;
        to[undo ? plain : shuffled] = from[undo ? shuffled : plain];
    }
}

void ferry_piece_shuffle(const char *plain, size_t length, char *shuffled)
{
    rearrange(plain, length, false, shuffled);
}

void ferry_piece_unshuffle(const char *shuffled, size_t length, char *plain)
{
    rearrange(shuffled, length, true, plain);
}
