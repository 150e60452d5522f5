/* What the targets for formats of arrays share. */
#ifndef FERRY_TESTS_FUZZ_ARRAYS_H
#define FERRY_TESTS_FUZZ_ARRAYS_H

#include "diff/readers/reader.h"
#include "fuzz.h"

/* Gives `bytes` to the reader of file.format, and reads every attribute and value. A file that
 * opens must hold all that it declares. */
ferry_status fuzz_read_arrays(ferry_diff_file file, const char *bytes, size_t length);

#endif
