/* The reader of .npy files. An input that begins with a brace is only a header, and is given the
 * signature, the length and the values that fit it, which chance seldom would. */
#include "arrays.h"
#include "diff/readers/flat/npy_header.h"

#include <stdlib.h>

enum {
    MOST_BYTES = 1 << 16
};

static size_t bytes_of_values(const char *header)
{
    ferry_diff_array array = {0};
    bool fits = !ferry_npy_header_parse(header, &array) &&
                ferry_diff_shape_settle(&array.shape, "input") == FERRY_OK &&
                array.shape.elements <= MOST_BYTES / array.type.size;
    size_t bytes = fits ? array.shape.elements * array.type.size : 0;
    ferry_diff_type_free(&array.type);
    return bytes;
}

ferry_status fuzz_read(const char *bytes, size_t length)
{
    static const char zeros[MOST_BYTES];
    const ferry_diff_file file = {.format = &ferry_diff_npy};
    if (!length || *bytes != '{') {
        return fuzz_read_arrays(file, bytes, length);
    }
    ferry_text whole = {0};
    ferry_text_append(&whole, "\223NUMPY\1", 8);
    ferry_text_append(&whole, (char[]){(char)length, (char)(length >> 8)}, 2);
    ferry_text_append(&whole, bytes, length);
    ferry_text_append(&whole, zeros, bytes_of_values(whole.data + whole.length - length));
    ferry_status status = fuzz_read_arrays(file, whole.data, whole.length);
    free(whole.data);
    return status;
}
