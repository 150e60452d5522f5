#include "diff/readers/hdf5/filter.h"

#include "numeric/compare_number.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

bool ferry_hdf5_pipeline_read(hid_t creation, ferry_hdf5_pipeline *pipeline)
{
    *pipeline = (ferry_hdf5_pipeline){.count = H5Pget_nfilters(creation)};
    if (pipeline->count < 0 || pipeline->count > H5Z_MAX_NFILTERS) {
        return false;
    }
    for (int i = 0; i < pipeline->count; i++) {
        size_t parameters = 1;
        unsigned first = 0;
        H5Z_filter_t id =
            H5Pget_filter2(creation, (unsigned)i, NULL, &parameters, &first, 0, NULL, NULL);
        if (id < 0) {
            return false;
        }
        pipeline->ids[i] = id;
        pipeline->widths[i] = id == H5Z_FILTER_SHUFFLE ? first : 0;
        pipeline->foreign |=
            id != H5Z_FILTER_DEFLATE && id != H5Z_FILTER_FLETCHER32 && !pipeline->widths[i];
    }
    return true;
}

/* Inlined with a constant width, so that the compiler can vectorise it. */
static inline __attribute__((always_inline)) void
interleave(const char *restrict planes, size_t width, size_t count, char *restrict elements)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++) {
            elements[i * width + byte] = planes[byte * count + i];
        }
    }
}

FERRY_VECTORISED static void unshuffle(const char *planes, size_t width, size_t length,
                                       char *elements)
{
    size_t count = length / width;
    if (width == 8) {
        interleave(planes, 8, count, elements);
    } else if (width == 4) {
        interleave(planes, 4, count, elements);
    } else if (width == 2) {
        interleave(planes, 2, count, elements);
    } else {
        interleave(planes, width, count, elements);
    }
    memcpy(elements + count * width, planes + count * width, length % width);
}

/* Fletcher's sums are of big-endian 16-bit words, modulo 65535. */
static bool checksum_holds(const unsigned char *bytes, size_t length)
{
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < length;) {
        for (size_t end = length - i > 1 << 16 ? i + (1 << 16) : length; i < end; i += 2) {
            low += (unsigned)bytes[i] << 8 | (i + 1 < length ? bytes[i + 1] : 0);
            high += low;
        }
        low %= 65535;
        high %= 65535;
    }
    const unsigned char *sum = bytes + length;
    for (int swap = 0; swap < 2; swap++) { /* HDF5 before 1.6.3 swapped the bytes of each half */
        if ((sum[swap] | sum[!swap] << 8) % 65535u == low &&
            (sum[2 + swap] | sum[2 + !swap] << 8) % 65535u == high) {
            return true;
        }
    }
    return false;
}

static const char *undo(H5Z_filter_t id, size_t width, size_t limit, ferry_hdf5_decoder *decoder)
{
    if (id == H5Z_FILTER_FLETCHER32) {
        bool holds = decoder->length >= 4 &&
                     checksum_holds((unsigned char *)decoder->data.data, decoder->length -= 4);
        return holds ? NULL : "fails its checksum";
    }
    if (id == H5Z_FILTER_DEFLATE && !decoder->inflater) {
        decoder->inflater = libdeflate_alloc_decompressor();
    }
    if (ferry_diff_buffer_reserve(&decoder->spare, limit, 1) != FERRY_OK ||
        (id == H5Z_FILTER_DEFLATE && !decoder->inflater)) {
        return "does not fit in memory";
    }
    if (id == H5Z_FILTER_SHUFFLE) {
        unshuffle(decoder->data.data, width, decoder->length, decoder->spare.data);
    } else if (libdeflate_zlib_decompress(decoder->inflater, decoder->data.data, decoder->length,
                                          decoder->spare.data, limit,
                                          &decoder->length) != LIBDEFLATE_SUCCESS) {
        return "does not inflate";
    }
    ferry_diff_buffer_swap(&decoder->data, &decoder->spare);
    return NULL;
}

const char *ferry_hdf5_decode(const ferry_hdf5_pipeline *pipeline, size_t bytes,
                              ferry_hdf5_decoder *decoder)
{
    /* On the way, data can be longer than at either end: deflate adds to what it cannot shrink. */
    size_t limit = bytes + bytes / 64 + 1024;
    limit = limit > decoder->length ? limit : decoder->length;
    for (int i = pipeline->count - 1; i >= 0; i--) {
        const char *problem = decoder->skipped >> i & 1
                                  ? NULL
                                  : undo(pipeline->ids[i], pipeline->widths[i], limit, decoder);
        if (problem) {
            return problem;
        }
    }
    return decoder->length == bytes ? NULL : "has the wrong length";
}

void ferry_hdf5_decoder_free(ferry_hdf5_decoder *decoder)
{
    free(decoder->data.data);
    free(decoder->spare.data);
    libdeflate_free_decompressor(decoder->inflater);
    *decoder = (ferry_hdf5_decoder){0};
}
