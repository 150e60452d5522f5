/* Checks for the programs that exercise CUDA's APIs. A failure ends the program with status 3. */
#ifndef FERRY_TESTS_CPU_EXPECT_H
#define FERRY_TESTS_CPU_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

static inline void expect_at(long long actual, long long expected, const char *what, int line)
{
    if (actual != expected) {
        fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, actual, expected);
        exit(3);
    }
}

#define EXPECT(actual, expected)                                                                   \
    expect_at((long long)(actual), (long long)(expected), #actual, __LINE__)
#define MUST(call) expect_at((long long)(call), 0, #call, __LINE__)

#endif
