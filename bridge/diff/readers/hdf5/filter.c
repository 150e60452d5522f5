#include "diff/readers/hdf5/filter.h"

#include "numeric/compare_number.h"

#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <lzf.h>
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
        pipeline->foreign |= id != H5Z_FILTER_DEFLATE && id != FERRY_HDF5_LZF &&
                             id != H5Z_FILTER_FLETCHER32 && !pipeline->widths[i];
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

/* Returns the length; or 0, and then errno is E2BIG if there was too little room. */
static size_t unpack_lzf(const void *packed, size_t length, void *room, size_t limit)
{
    errno = EINVAL;
    return length && length <= UINT_MAX
               ? lzf_decompress(packed, (unsigned)length, room,
                                limit < UINT_MAX ? (unsigned)limit : UINT_MAX)
               : 0;
}

/* The length that h5py keeps among the parameters is only a guess. */
static size_t lzf_filter(unsigned flags, size_t count, const unsigned *parameters, size_t length,
                         size_t *capacity, void **buffer)
{
    size_t limit = count > 2 && parameters[2] > length ? parameters[2] : length + 1;
    for (; flags & H5Z_FLAG_REVERSE && limit / 2 < UINT_MAX; limit *= 2) {
        void *room = H5allocate_memory(limit, false);
        size_t unpacked = room ? unpack_lzf(*buffer, length, room, limit) : 0;
        bool retry = room && errno == E2BIG;
        H5free_memory(unpacked ? *buffer : room);
        if (unpacked) {
            *buffer = room;
            *capacity = limit;
        }
        if (unpacked || !retry) {
            return unpacked;
        }
    }
    return 0;
}

void ferry_hdf5_register_lzf(void)
{
    H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                .id = FERRY_HDF5_LZF,
                                .decoder_present = true,
                                .name = "lzf",
                                .filter = lzf_filter});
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
    } else if (id == FERRY_HDF5_LZF) {
        decoder->length =
            unpack_lzf(decoder->data.data, decoder->length, decoder->spare.data, limit);
        if (!decoder->length) {
            return "does not unpack";
        }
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
