/* Undoing deflate, shuffle and fletcher32, which HDF5 can do on one thread only. */
#ifndef FERRY_DIFF_READERS_HDF5_FILTER_H
#define FERRY_DIFF_READERS_HDF5_FILTER_H

#include "diff/readers/hdf5/library.h"

/* Starts as {0}; free() its data. */
typedef struct {
    char *data;
    size_t capacity;
} ferry_diff_buffer;

/* Makes room for `count` things of `size` bytes. The contents are lost. */
ferry_status ferry_diff_buffer_reserve(ferry_diff_buffer *buffer, uint64_t count, size_t size);
void ferry_diff_buffer_swap(ferry_diff_buffer *a, ferry_diff_buffer *b);

typedef struct {
    int count;
    H5Z_filter_t ids[H5Z_MAX_NFILTERS];
    unsigned widths[H5Z_MAX_NFILTERS]; /* of a shuffle's elements */
    bool foreign;                      /* some filter is none of the three */
} ferry_diff_pipeline;

/* Starts as {0}. */
typedef struct {
    ferry_diff_buffer data;
    size_t length;
    uint32_t skipped; /* a bit for each filter that this chunk did not go through */
    ferry_diff_buffer spare;
    struct libdeflate_decompressor *inflater;
} ferry_diff_decoder;

bool ferry_diff_pipeline_read(hid_t creation, ferry_diff_pipeline *pipeline);

/* Decodes decoder->data in place, to `bytes` bytes. Returns NULL, or what is wrong with it. */
const char *ferry_diff_decode(const ferry_diff_pipeline *pipeline, size_t bytes,
                              ferry_diff_decoder *decoder);
void ferry_diff_decoder_free(ferry_diff_decoder *decoder);

#endif
