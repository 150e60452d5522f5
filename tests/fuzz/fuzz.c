#include "fuzz.h"

#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>

static size_t messages, accepted, refused;
ferry_text fuzz_accepted;

void fuzz_require(bool holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "a promise is broken: %s\n", promise);
        abort();
    }
}

static void count_message(void *unused, const char *message)
{
    (void)unused;
    messages += *message != '\0';
}

/* A run that accepts nothing has not got past the reader's first check. */
__attribute__((destructor)) static void sum_up(void)
{
    fprintf(stderr, "%zu accepted, %zu refused\n", accepted, refused);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    messages = 0;
    ferry_log_redirect(count_message, NULL);
    ferry_status status = fuzz_read((const char *)bytes, length);
    REQUIRE(status == FERRY_OK || status == FERRY_NOT_FOUND || messages > 0);
    if (status == FERRY_OK) {
        fuzz_accepted.length = 0;
        ferry_text_append(&fuzz_accepted, (const char *)bytes, length);
    }
    ++*(status == FERRY_OK ? &accepted : &refused);
    return 0;
}
