/* What the libFuzzer targets share. */
#ifndef FERRY_TESTS_FUZZ_FUZZ_H
#define FERRY_TESTS_FUZZ_FUZZ_H

#include "base/text.h"

/* Each target defines this, and gives its reader's status. A refusal other than FERRY_NOT_FOUND
 * that logs no message counts as a crash. */
ferry_status fuzz_read(const char *bytes, size_t length);

/* The last input that the reader accepted. */
extern ferry_text fuzz_accepted;

void fuzz_require(bool holds, const char *promise);
#define REQUIRE(promise) fuzz_require(promise, #promise)

#endif
