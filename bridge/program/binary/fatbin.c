#include "program/binary/fatbin.h"

#include "base/log.h"
#include "ptx/rewrite/level.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

/* A fatbin is a file_header and then images, each an image_header and its payload. Both kinds of
 * header may be longer than what is read here. */
typedef struct {
    unsigned char magic[4];
    uint16_t version;
    uint16_t header_size;
    uint64_t images_size;
} file_header;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t payload_size; /* with padding */
    uint32_t packed_size;
    uint32_t options_offset;
    uint32_t code_version;
    uint32_t architecture;
    uint32_t name_offset;
    uint32_t name_size;
    uint64_t flags;
    uint64_t reserved;
    uint64_t unpacked_size;
} image_header;

enum {
    FILE_VERSION = 1,
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    PACKED_ZLIB = 0x1000,
    PACKED_LZ4 = 0x2000,
    PACKED_LZ4_FRAMES = 0x4000,
    PACKED_ZSTD = 0x8000,
    PACKED = PACKED_ZLIB | PACKED_LZ4 | PACKED_LZ4_FRAMES | PACKED_ZSTD
};

static const char magic[] = "\x50\xed\x55\xba";

typedef struct {
    image_header header;
    const char *payload; /* NULL for no image */
} image;

static ferry_status damaged(const char *name, const char *cause)
{
    return ferry_fail(FERRY_INVALID, "the device code of %s is damaged: %s\n  Build it again.",
                      name, cause);
}

static ferry_status too_large(const char *name, const char *what, uint64_t limit)
{
    return ferry_fail(FERRY_TOO_LARGE,
                      "the device code of %s is past the limit of %s %s\n"
                      "  Split its source file, or build it for fewer architectures.",
                      name, ferry_grouped(limit).digits, what);
}

const ferry_fatbin_wrapper *ferry_fatbin_wrapper_of(const void *bytes)
{
    return ferry_starts_with(bytes, FERRY_FATBIN_WRAPPER_MAGIC) ? bytes : NULL;
}

size_t ferry_fatbin_length(const void *bytes)
{
    if (strncmp(bytes, magic, strlen(magic)) != 0) {
        return 0;
    }
    file_header file;
    memcpy(&file, bytes, sizeof file);
    size_t length;
    if (__builtin_add_overflow(file.images_size, file.header_size, &length)) {
        return SIZE_MAX;
    }
    return length < sizeof file ? sizeof file : length;
}

static bool suits_better(unsigned candidate, unsigned chosen, unsigned device)
{
    return chosen > device ? candidate < chosen : candidate > chosen && candidate <= device;
}

/* Reads the image at `*at`, and moves on to the next. */
static ferry_status next_image(const char *name, unsigned count, const char **at, const char *end,
                               image *found)
{
    image_header header;
    size_t left = (size_t)(end - *at);
    if (count == FERRY_FATBIN_IMAGE_LIMIT) {
        return too_large(name, "images", FERRY_FATBIN_IMAGE_LIMIT);
    }
    if (left < sizeof header) {
        return damaged(name, "it ends inside the header of an image");
    }
    memcpy(&header, *at, sizeof header);
    if (header.header_size < sizeof header || header.header_size > left ||
        header.payload_size > left - header.header_size) {
        return damaged(name, "an image does not fit inside it");
    }
    *found = (image){header, *at + header.header_size};
    *at += header.header_size + header.payload_size;
    return FERRY_OK;
}

static ferry_status choose_image(const char *name, const char *at, const char *end, unsigned kind,
                                 unsigned architecture, image *chosen)
{
    image best = {0};
    for (unsigned count = 0; at < end; count++) {
        image next;
        ferry_status status = next_image(name, count, &at, end, &next);
        if (status != FERRY_OK) {
            return status;
        }
        if (next.header.kind == kind &&
            (!best.payload ||
             suits_better(next.header.architecture, best.header.architecture, architecture))) {
            best = next;
        }
    }
    if (!best.payload) {
        return FERRY_NOT_FOUND;
    }
    *chosen = best;
    return FERRY_OK;
}

static bool unpack(const image *chosen, char *text, size_t size)
{
    size_t packed = chosen->header.packed_size;
    if (!(chosen->header.flags & PACKED)) {
        memcpy(text, chosen->payload, size);
        return true;
    }
    if (packed > chosen->header.payload_size || packed > LZ4_MAX_INPUT_SIZE) {
        return false;
    }
    if (chosen->header.flags & PACKED_ZSTD) {
        return ZSTD_decompress(text, size, chosen->payload, packed) == size;
    }
    return LZ4_decompress_safe(chosen->payload, text, (int)packed, (int)size) == (int)size;
}

/* The rest of an image's header has ptxas's options. Inline PTX does not show this one. */
static bool forbids_fusion(const image *chosen)
{
    size_t length = chosen->header.header_size - sizeof chosen->header;
    return memmem(chosen->payload - length, length, "fmad false", strlen("fmad false")) ||
           memmem(chosen->payload - length, length, "fmad=false", strlen("fmad=false"));
}

static ferry_status read_image(const char *name, const image *chosen, ferry_text *ptx)
{
    uint64_t packing = chosen->header.flags & PACKED;
    if (packing && packing != PACKED_LZ4 && packing != PACKED_ZSTD) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "the PTX of %s is packed with neither zstd nor LZ4\n"
                          "  Build it with nvcc -no-compress.",
                          name);
    }
    uint64_t size = packing ? chosen->header.unpacked_size : chosen->header.payload_size;
    if (size > FERRY_FATBIN_PTX_LIMIT) {
        return too_large(name, "bytes of PTX", FERRY_FATBIN_PTX_LIMIT);
    }
    char *text = malloc(size + 1);
    if (!text) {
        return ferry_fail(FERRY_SYSTEM, "there is no memory for the %s bytes of PTX in %s",
                          ferry_grouped(size).digits, name);
    }
    if (!unpack(chosen, text, size)) {
        free(text);
        return damaged(name, "its PTX does not unpack");
    }
    text[size] = '\0';
    *ptx = (ferry_text){.data = text,
                        .length = chosen->header.kind == KIND_PTX ? strlen(text) : size,
                        .capacity = size + 1};
    if (chosen->header.kind == KIND_PTX && forbids_fusion(chosen)) {
        ferry_ptx_level_halves(ptx);
    }
    return FERRY_OK;
}

static ferry_status find_images(const char *name, const char *bytes, size_t length,
                                const char **start, const char **end)
{
    file_header file;
    size_t stated = length < sizeof file ? 0 : ferry_fatbin_length(bytes);
    if (stated == 0) {
        return damaged(name, "it does not begin as a fatbin does");
    }
    memcpy(&file, bytes, sizeof file);
    if (file.version != FILE_VERSION) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s has a fatbin of version %u, and ferry reads version %d\n"
                          "  Build it with nvcc 12 or 13.",
                          name, file.version, FILE_VERSION);
    }
    if (stated > FERRY_FATBIN_LIMIT) {
        return too_large(name, "bytes", FERRY_FATBIN_LIMIT);
    }
    if (file.header_size < sizeof file || stated > length) {
        return damaged(name, "it is cut short");
    }
    *start = bytes + file.header_size;
    *end = bytes + stated;
    return FERRY_OK;
}

static ferry_status read_kind(const char *name, const void *bytes, size_t length, unsigned kind,
                              unsigned architecture, ferry_text *code)
{
    const char *start;
    const char *end;
    image chosen;
    ferry_status status = find_images(name, bytes, length, &start, &end);
    if (status == FERRY_OK) {
        status = choose_image(name, start, end, kind, architecture, &chosen);
    }
    return status == FERRY_OK ? read_image(name, &chosen, code) : status;
}

ferry_status ferry_fatbin_each(const char *name, const void *bytes, size_t length,
                               ferry_fatbin_visitor *visit, void *context)
{
    const char *at = NULL;
    const char *end = NULL;
    ferry_status status = find_images(name, bytes, length, &at, &end);
    for (unsigned count = 0; status == FERRY_OK && at < end; count++) {
        image next;
        ferry_text code = {0};
        status = next_image(name, count, &at, end, &next);
        if (status == FERRY_OK &&
            (next.header.kind == KIND_PTX || next.header.kind == KIND_CUBIN)) {
            status = read_image(name, &next, &code);
        }
        if (code.data) {
            status = visit(context, next.header.kind == KIND_PTX, next.header.architecture, &code);
        }
        free(code.data);
    }
    return status;
}

ferry_status ferry_fatbin_read_ptx(const char *name, const void *bytes, size_t length,
                                   unsigned architecture, ferry_text *ptx)
{
    return read_kind(name, bytes, length, KIND_PTX, architecture, ptx);
}

ferry_status ferry_fatbin_read_cubin(const char *name, const void *bytes, size_t length,
                                     unsigned architecture, ferry_text *cubin)
{
    return read_kind(name, bytes, length, KIND_CUBIN, architecture, cubin);
}

bool ferry_fatbin_is_nvidias(const char *name)
{
    static const char *const starts[] = {"libcublas",   "libcudnn",    "libcufft",  "libcurand",
                                         "libcusolver", "libcusparse", "libnccl",   "libnpp",
                                         "libcutensor", "libnvshmem",  "libnvjpeg", "libcudss",
                                         "libcuda.",    "libcudart.",  "libnvrtc",  "libnvJitLink"};
    for (size_t i = 0; i < FERRY_COUNT_OF(starts); i++) {
        if (ferry_starts_with(name, starts[i])) {
            return true;
        }
    }
    return false;
}
