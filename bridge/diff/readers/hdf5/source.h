/* An HDF5 dataset's values. source.c decides how to read them, chunk.c reads chunks, and virtual.c
 * gathers from other datasets. */
#ifndef FERRY_DIFF_READERS_HDF5_SOURCE_H
#define FERRY_DIFF_READERS_HDF5_SOURCE_H

#include "diff/readers/hdf5/file.h"
#include "diff/readers/hdf5/filter.h"

typedef struct ferry_hdf5_source {
    ferry_diff_source base;
    hid_t data; /* what H5Dread is given: the object, or a stand-in for external storage */
    hid_t type;
    hid_t space;
    enum {
        FERRY_HDF5_UNWRITTEN,
        FERRY_HDF5_DIRECT,     /* contiguous, and read without HDF5 */
        FERRY_HDF5_RAW_CHUNKS, /* fetched by HDF5, and decoded without it */
        FERRY_HDF5_BY_LIBRARY,
        FERRY_HDF5_VIRTUAL
    } way;

    int descriptor;
    uint64_t offset;

    ferry_hdf5_pipeline pipeline;

    struct ferry_hdf5_mapping *mappings;
    size_t mapping_count;
    size_t open_mappings;
    int depth; /* of virtual datasets above this one */
} ferry_hdf5_source;

/* A reader's own part. */
typedef struct {
    ferry_hdf5_decoder decoder;
    uint64_t fetched; /* the chunk in decoder.data, plus 1; 0 for none */
    ferry_arena heap;
    size_t heap_bytes;
    size_t heap_limit;
} ferry_hdf5_buffers;

ferry_hdf5_buffers *ferry_hdf5_buffers_of(ferry_diff_reader *reader);

/* These are ferry_diff_tree's. */
ferry_status ferry_hdf5_source_new(const ferry_diff_object *object, ferry_diff_source **source);
void ferry_hdf5_source_delete(ferry_diff_source *base);
ferry_status ferry_hdf5_source_need_fill(ferry_diff_source *base);
ferry_status ferry_hdf5_source_read(ferry_diff_source *base, const ferry_diff_box *box,
                                    ferry_diff_reader *reader);
bool ferry_hdf5_chunks_alike(const ferry_diff_source *first, const ferry_diff_source *second);
ferry_status ferry_hdf5_chunks_same(ferry_diff_source *const *sources, uint64_t index,
                                    ferry_diff_reader *readers, bool *same);

/* `source` must start as {0}, and be closed even if this fails. It keeps the object open. */
ferry_status ferry_hdf5_source_open(const ferry_diff_object *object, ferry_hdf5_source *source);
void ferry_hdf5_source_close(ferry_hdf5_source *source);

/* Elements to read: those selected in `from` go to those selected in `to`, in the reader. */
typedef struct {
    hid_t type;
    hid_t transfer;
    hid_t from;
    hid_t to;
    ferry_diff_reader *reader;
} ferry_hdf5_request;

ferry_status ferry_hdf5_source_serve(ferry_hdf5_source *source, const ferry_hdf5_request *request);

ferry_status ferry_hdf5_chunks_open(ferry_hdf5_source *source, hid_t creation);
bool ferry_hdf5_chunk_exists(const ferry_hdf5_source *source, uint64_t index);
ferry_status ferry_hdf5_chunks_read(const ferry_hdf5_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader);

ferry_status ferry_hdf5_virtual_open(ferry_hdf5_source *source, hid_t creation);
ferry_status ferry_hdf5_virtual_serve(ferry_hdf5_source *source, const ferry_hdf5_request *request);
void ferry_hdf5_virtual_close(ferry_hdf5_source *source);

#endif
