/* Undoing deflate, LZF, shuffle and fletcher32, which HDF5 can do on one thread only. */
#ifndef FERRY_DIFF_READERS_HDF5_FILTER_H
#define FERRY_DIFF_READERS_HDF5_FILTER_H

#include "diff/readers/hdf5/handle.h"
#include "diff/readers/source.h"

enum {
    FERRY_HDF5_LZF = 32000 /* h5py's */
};

typedef struct {
    int count;
    H5Z_filter_t ids[H5Z_MAX_NFILTERS];
    unsigned widths[H5Z_MAX_NFILTERS]; /* of a shuffle's elements */
    bool foreign;                      /* some filter is none of the four */
} ferry_hdf5_pipeline;

/* Starts as {0}. */
typedef struct {
    ferry_diff_buffer data;
    size_t length;
    uint32_t skipped; /* a bit for each filter that this chunk did not go through */
    ferry_diff_buffer spare;
    struct libdeflate_decompressor *inflater;
} ferry_hdf5_decoder;

bool ferry_hdf5_pipeline_read(hid_t creation, ferry_hdf5_pipeline *pipeline);

/* Decodes decoder->data in place, to `bytes` bytes. Returns NULL, or what is wrong with it. */
const char *ferry_hdf5_decode(const ferry_hdf5_pipeline *pipeline, size_t bytes,
                              ferry_hdf5_decoder *decoder);
void ferry_hdf5_decoder_free(ferry_hdf5_decoder *decoder);

/* For the datasets that HDF5 reads itself. */
void ferry_hdf5_register_lzf(void);

#endif
