/* The harness of the CUnit suites. A suite is one file of UNIT_TEST functions, each named after the
 * behaviour that it pins. Each starts in an empty folder of its own, with an empty log. */
#ifndef FERRY_TESTS_UNIT_H
#define FERRY_TESTS_UNIT_H

#include <CUnit/CUnit.h>
#include <stdbool.h>
#include <stdint.h>

void unit_register(const char *name, void (*test)(void));

#define UNIT_TEST(name)                                                                            \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        unit_register(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

/* Ends the test if `condition` is false, in a way that static analysis can follow. */
#define UNIT_REQUIRE(condition)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            CU_FAIL_FATAL(#condition);                                                             \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    } while (0)

/* Assertions that show both strings when they fail. */
#define UNIT_EQUAL(actual, expected) unit_compare(actual, expected, true, __FILE__, __LINE__)
#define UNIT_CONTAINS(actual, part) unit_compare(actual, part, false, __FILE__, __LINE__)
#define UNIT_LOGGED(part) UNIT_CONTAINS(unit_log(), part)
void unit_compare(const char *actual, const char *expected, bool whole, const char *file,
                  unsigned line);

/* What ferry has logged on this thread since the test began, or since unit_log_clear. */
const char *unit_log(void);
void unit_log_clear(void);

/* Seeded, and the same in every run of a test. */
uint64_t unit_random(void);

void unit_write_file(const char *path, const char *contents);

#endif
