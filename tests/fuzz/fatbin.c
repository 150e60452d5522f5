/* The fatbin reader and its unpackers, and the cubin reader. */
#include "program/binary/fatbin.h"
#include "fuzz.h"
#include "program/binary/cubin.h"

#include <stdlib.h>
#include <string.h>

ferry_status fuzz_read(const char *bytes, size_t length)
{
    ferry_cubin cubin;
    ferry_cubin_read(bytes, length, &cubin);
    ferry_cubin_free(&cubin);

    ferry_text ptx;
    ferry_status status = ferry_fatbin_read_ptx("input", bytes, length, 90, &ptx);
    if (status == FERRY_OK) {
        REQUIRE(ferry_fatbin_length(bytes) <= length);
        REQUIRE(ptx.length == strlen(ptx.data) && ptx.length <= FERRY_FATBIN_PTX_LIMIT);
        free(ptx.data);
    }
    return status;
}
