/* The reader of .npy files. */
#include "arrays.h"

ferry_status fuzz_read(const char *bytes, size_t length)
{
    return fuzz_read_arrays((ferry_diff_file){.format = &ferry_diff_npy}, bytes, length);
}
