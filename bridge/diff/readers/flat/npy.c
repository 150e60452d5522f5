/* NumPy's .npy, versions 1 to 3. A file to which several arrays were saved holds them in a row. */
#include "diff/readers/flat/npy_header.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIGNATURE "\223NUMPY"

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    MAX_HEADER_BYTES = 1 << 20 /* of all of a file's arrays together */
};

static bool has_signature(int descriptor, uint64_t offset)
{
    char head[SIGNATURE_BYTES];
    return pread(descriptor, head, sizeof head, (off_t)offset) == sizeof head &&
           memcmp(head, SIGNATURE, sizeof head) == 0;
}

static bool recognise(int descriptor)
{
    return has_signature(descriptor, 0);
}

/* Frees `latin`. */
static char *from_latin1(char *latin)
{
    ferry_text text = {0};
    for (const unsigned char *at = (unsigned char *)latin; *at; at++) {
        const char pair[] = {(char)(0xc0 | *at >> 6), (char)(0x80 | (*at & 0x3f))};
        ferry_text_append(&text, *at < 0x80 ? (const char *)at : pair, *at < 0x80 ? 1 : 2);
    }
    free(latin);
    return ferry_text_take(&text);
}

/* Reads the header at array->offset, and moves that on to the values. Returns NULL, or what is
 * wrong. */
static const char *read_header(int descriptor, size_t *allowed, ferry_diff_array *array)
{
    static const char cut[] = "is cut short in its header";
    unsigned char lead[SIGNATURE_BYTES + 6];
    if (pread(descriptor, lead, sizeof lead, (off_t)array->offset) != sizeof lead) {
        return cut;
    }
    const unsigned char *version = lead + SIGNATURE_BYTES;
    if (version[0] < 1 || version[0] > 3 || version[1]) {
        return "has a version of the .npy format that is not 1.0, 2.0 or 3.0";
    }
    size_t width = version[0] == 1 ? 2 : 4, length = 0;
    for (size_t i = width; i-- > 0;) {
        length = length << 8 | version[2 + i];
    }
    if (length > *allowed) {
        return "has headers that are over the limit of 1 MiB";
    }
    *allowed -= length;
    array->offset += SIGNATURE_BYTES + 2 + width;
    char *text = ferry_alloc(length + 1, 1);
    bool whole = pread(descriptor, text, length, (off_t)array->offset) == (ssize_t)length;
    text = version[0] < 3 ? from_latin1(text) : text;
    const char *problem = whole ? ferry_npy_header_parse(text, array) : cut;
    free(text);
    array->offset += length;
    return problem;
}

/* Adds the array at `*offset`, and moves that past it. */
static ferry_status add_array(const ferry_diff_file *file, ferry_diff_flat *flat, size_t *allowed,
                              uint64_t *offset)
{
    char *name = flat->count ? ferry_format("data%zu", flat->count + 1) : ferry_strdup("data");
    ferry_diff_array *array = FERRY_APPEND(flat->arrays, flat->count);
    *array = (ferry_diff_array){.name = name, .offset = *offset};
    const char *problem = read_header(flat->descriptor, allowed, array);
    if (problem) {
        return ferry_fail(FERRY_INVALID, "%s %s", file->path, problem);
    }
    ferry_status status = ferry_diff_shape_settle(&array->shape, file->path);
    uint64_t size = (uint64_t)file->size;
    uint64_t held = size > array->offset ? (size - array->offset) / array->type.size : 0;
    if (status == FERRY_OK && held < array->shape.elements) {
        return ferry_fail(FERRY_INVALID, "%s is cut short: it holds %s of %s elements", file->path,
                          ferry_grouped(held).digits, ferry_grouped(array->shape.elements).digits);
    }
    *offset = array->offset + array->shape.elements * array->type.size;
    return status;
}

static ferry_status describe(const ferry_diff_file *file, ferry_diff_flat *flat)
{
    size_t allowed = MAX_HEADER_BYTES;
    uint64_t offset = 0;
    ferry_status status = FERRY_OK;
    do {
        if (!has_signature(flat->descriptor, offset)) {
            return ferry_fail(FERRY_INVALID,
                              "%s has %s bytes that belong to no array, from offset %s\n"
                              "  If values were appended, the shape in its header must count them.",
                              file->path, ferry_grouped((uint64_t)file->size - offset).digits,
                              ferry_grouped(offset).digits);
        }
        status = add_array(file, flat, &allowed, &offset);
    } while (status == FERRY_OK && offset < (uint64_t)file->size);
    return status;
}

const ferry_diff_format ferry_diff_npy = {
    .name = "npy",
    .noun = "a .npy file",
    .endings = (const char *const[]){".npy", NULL},
    .recognise = recognise,
    .tree = &ferry_diff_flat_tree,
    .describe = describe,
};
