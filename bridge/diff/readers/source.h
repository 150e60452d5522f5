/* A dataset's values, read a box at a time in the dataset's own type, so that nothing is converted.
 */
#ifndef FERRY_DIFF_READERS_SOURCE_H
#define FERRY_DIFF_READERS_SOURCE_H

#include "diff/readers/object.h"

enum {
    FERRY_DIFF_GATHER_TILE = 4 << 20, /* bytes in a box that is put together from units */
    FERRY_DIFF_HEAP_LIMIT = 32 << 20  /* bytes of variable-length data in one box */
};

/* A stretch of storage outside the dataset itself. */
typedef struct {
    const ferry_diff_file *file;
    uint64_t address;
} ferry_diff_origin;

/* What the engine knows of a dataset. A reader keeps its own part behind it. */
typedef struct ferry_diff_source {
    ferry_diff_object object;
    ferry_diff_type type;
    bool plain; /* see ferry_diff_type_is_plain */
    ferry_diff_shape shape;
    bool exact;       /* its values are bytes, to which no tolerance applies */
    const char *hint; /* a sentence to show with a difference; may be NULL */
    bool unwritten;
    bool input; /* its values lie in a shared file */
    char *fill; /* one element; NULL where the writer chose none, which reads as zeros */

    ferry_diff_box unit; /* what is best read in one piece; its rank is 0 for any */
    bool gathered;       /* a box is put together from other datasets */
    size_t scratch;      /* the bytes that reading needs besides the box */

    ferry_diff_grid chunks;
    size_t chunk_bytes;
    bool sparse; /* only the chunks in `written` exist */
    ferry_diff_set written;

    ferry_diff_origin *origins;
    size_t origin_count;
} ferry_diff_source;

/* Starts as {0}; free() its data. */
typedef struct {
    char *data;
    size_t capacity;
} ferry_diff_buffer;

/* Makes room for `count` things of `size` bytes. The contents are lost. */
ferry_status ferry_diff_buffer_reserve(ferry_diff_buffer *buffer, uint64_t count, size_t size);
void ferry_diff_buffer_swap(ferry_diff_buffer *a, ferry_diff_buffer *b);

/* One thread's buffers for one side. Starts as {0}. */
typedef struct {
    ferry_diff_buffer values;
    bool partial;             /* then `counts` has a byte for each element */
    ferry_diff_buffer counts; /* 0 for a fill value, or one from a shared input */
    ferry_diff_buffer spare;
    void *own; /* the format's, which `release` frees */
    void (*release)(void *own);
} ferry_diff_reader;

/* Resolves a dataset's storage. `*source` must start as NULL, and be closed even if this fails.
 * `object` must stay open until then. */
ferry_status ferry_diff_source_open(const ferry_diff_object *object, ferry_diff_source **source);
/* A reader may leave the fill value unread until this is called. */
ferry_status ferry_diff_source_need_fill(ferry_diff_source *source);
void ferry_diff_source_close(ferry_diff_source *source);

/* Thread-safe. Returns FERRY_TOO_LARGE, and logs nothing, if the box holds several elements and
 * more than FERRY_DIFF_HEAP_LIMIT. The result lasts until the reader is next used. */
ferry_status ferry_diff_source_read(ferry_diff_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader);
void ferry_diff_reader_free(ferry_diff_reader *reader);

/* Whether the two have the same chunks, in which equal stored bytes mean equal values. */
bool ferry_diff_sources_alike(const ferry_diff_source *a, const ferry_diff_source *b);

/* The rest is for readers. */

void ferry_diff_source_add_origin(ferry_diff_source *source, ferry_diff_origin origin);
/* Frees what the engine's part owns. */
void ferry_diff_source_clear(ferry_diff_source *source);

/* An array that lies whole in a file, in C order. */
typedef struct {
    const char *path;
    int descriptor;
    uint64_t offset;
    size_t size; /* of an element */
    const ferry_diff_shape *shape;
} ferry_diff_stored;

/* Thread-safe. */
ferry_status ferry_diff_stored_read(const ferry_diff_stored *array, const ferry_diff_box *box,
                                    char *values);

#endif
