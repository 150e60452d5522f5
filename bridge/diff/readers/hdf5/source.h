/* A dataset's values, read a box at a time in the dataset's own type, so that nothing is converted.
 * source.c decides how, chunk.c reads chunks, and virtual.c gathers from other datasets. */
#ifndef FERRY_DIFF_READERS_HDF5_SOURCE_H
#define FERRY_DIFF_READERS_HDF5_SOURCE_H

#include "diff/engine/box.h"
#include "diff/readers/hdf5/filter.h"
#include "diff/readers/hdf5/object.h"

enum {
    FERRY_DIFF_LARGE_CHUNK = 16 << 20, /* bytes; read in parts if it has no filter */
    FERRY_DIFF_HEAP_LIMIT = 32 << 20   /* bytes of variable-length data in one box */
};

/* A stretch of storage outside the dataset itself. */
typedef struct {
    const ferry_diff_file *file;
    uint64_t address;
} ferry_diff_origin;

typedef struct ferry_diff_source {
    ferry_diff_object object;
    hid_t data; /* what H5Dread is given: the object, or a stand-in for external storage */
    hid_t type;
    hid_t space;
    size_t size; /* of an element */
    bool plain;
    ferry_diff_shape shape;
    enum {
        FERRY_DIFF_UNWRITTEN,
        FERRY_DIFF_DIRECT,     /* contiguous, and read without HDF5 */
        FERRY_DIFF_RAW_CHUNKS, /* fetched by HDF5, and decoded without it */
        FERRY_DIFF_BY_LIBRARY,
        FERRY_DIFF_VIRTUAL
    } way;
    bool input; /* its values lie in a shared file */
    char *fill; /* one element; NULL where the writer chose none, which reads as zeros */

    int descriptor;
    uint64_t offset;

    bool chunked;
    ferry_diff_grid chunks;
    size_t chunk_bytes;
    ferry_diff_pipeline pipeline;
    bool sparse; /* only the chunks in `written` exist */
    ferry_diff_set written;

    struct ferry_diff_mapping *mappings;
    size_t mapping_count;
    size_t open_mappings;
    int depth; /* of virtual datasets above this one */
    ferry_diff_origin *origins;
    size_t origin_count;
} ferry_diff_source;

/* One thread's buffers for one side. Starts as {0}. */
typedef struct {
    ferry_diff_buffer values;
    bool partial;             /* then `counts` has a byte for each element */
    ferry_diff_buffer counts; /* 0 for a fill value, or one from a shared input */
    ferry_diff_decoder decoder;
    uint64_t fetched; /* the chunk in decoder.data, plus 1; 0 for none */
    ferry_arena heap;
    size_t heap_bytes;
    size_t heap_limit;
} ferry_diff_reader;

/* Whether a type has no variable-length data and no references. */
bool ferry_diff_type_is_plain(hid_t type);

/* Resolves a dataset's storage. `source` must start as {0}, and be closed even if this fails. */
ferry_status ferry_diff_source_open(const ferry_diff_object *object, ferry_diff_source *source);
/* The way DIRECT has no use for the fill value, and leaves it unread until this is called. */
ferry_status ferry_diff_source_need_fill(ferry_diff_source *source);
void ferry_diff_source_close(ferry_diff_source *source);

/* Thread-safe. Returns FERRY_TOO_LARGE, and logs nothing, if the box holds several elements and
 * more than FERRY_DIFF_HEAP_LIMIT. The result lasts until the reader is next used. */
ferry_status ferry_diff_source_read(ferry_diff_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader);
void ferry_diff_reader_free(ferry_diff_reader *reader);

/* Whether equal stored bytes mean equal values. */
bool ferry_diff_chunks_alike(const ferry_diff_source *a, const ferry_diff_source *b);
bool ferry_diff_chunk_exists(const ferry_diff_source *source, uint64_t index);
/* Thread-safe. Reads a chunk's stored bytes into reader->decoder. */
ferry_status ferry_diff_chunk_fetch(const ferry_diff_source *source, uint64_t index,
                                    ferry_diff_reader *reader);

/* The rest is for the three files to call each other. */

/* Elements to read: those selected in `from` go to those selected in `to`, in the reader. */
typedef struct {
    hid_t type;
    hid_t transfer;
    hid_t from;
    hid_t to;
    ferry_diff_reader *reader;
} ferry_diff_request;

ferry_status ferry_diff_source_serve(ferry_diff_source *source, const ferry_diff_request *request);
void ferry_diff_source_add_origin(ferry_diff_source *source, ferry_diff_origin origin);

ferry_status ferry_diff_chunks_open(ferry_diff_source *source, hid_t creation);
ferry_status ferry_diff_chunks_read(const ferry_diff_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader);

ferry_status ferry_diff_virtual_open(ferry_diff_source *source, hid_t creation);
ferry_status ferry_diff_virtual_serve(ferry_diff_source *source, const ferry_diff_request *request);
void ferry_diff_virtual_close(ferry_diff_source *source);

#endif
