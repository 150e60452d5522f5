/* Going through the lines of a text file, in a buffer of fixed size. */
#ifndef FERRY_DIFF_READERS_TEXT_LINES_H
#define FERRY_DIFF_READERS_TEXT_LINES_H

#include "settings/ignores.h"

enum {
    FERRY_DIFF_LINE_HEAD = 1 << 16, /* so much of each line is in the buffer at once */
    FERRY_DIFF_LOOKAHEAD = 1 << 12, /* and so much after the start of each token */
    FERRY_DIFF_MOST_RANKS = 4096,
    FERRY_DIFF_ALL_LINES = -2,
    FERRY_DIFF_NO_RANK = -1
};

typedef struct {
    const char *at;   /* the next byte */
    const char *end;  /* of the buffer's contents, where there is a NUL */
    const char *line; /* the start of this line; NULL once a long one has left the buffer */
    uint64_t number;  /* of this line, from 1 */
    int64_t origin;   /* add `at - buffer` to get the column */
    uint64_t ignored; /* lines */
    bool ended;       /* the file has no more to give */
    ferry_status status;

    int rank; /* only the lines that name it are given; or one of the two above */
    bool ranks[FERRY_DIFF_MOST_RANKS]; /* those that lines have named, unless all are given */
    ferry_ignores *ignores;
    const char *path;
    int descriptor;
    uint64_t size;
    uint64_t offset; /* of `end`, in the file */
    char *buffer;
} ferry_diff_lines;

/* Close it even if this fails. `ignores` and `path` must outlive it. */
ferry_status ferry_diff_lines_open(const char *path, uint64_t size, ferry_ignores *ignores,
                                   ferry_diff_lines *lines);
void ferry_diff_lines_close(ferry_diff_lines *lines);

/* Goes to before the first line. */
void ferry_diff_lines_rewind(ferry_diff_lines *lines, int rank);

/* Goes to the start of the next line that counts. False at the end of the file. A file that cannot
 * be read, or is not text, ends there: the cause is logged, and `status` is set. */
bool ferry_diff_lines_next(ferry_diff_lines *lines);

/* Reads on, which moves what is in the buffer. */
void ferry_diff_lines_fill(ferry_diff_lines *lines);

/* The length of the line that begins at `line`, or `most` if that is less. */
size_t ferry_diff_line_length(const char *line, size_t most);

/* Whether neither file has a name, or a byte in its head, that text would not have, and they are
 * not both empty. UTF-16 counts as text. */
bool ferry_diff_look_like_text(const char *a, const char *b);

#endif
