#include "unit/unit.h"

#include "base/file.h"
#include "base/log.h"

#include <CUnit/Basic.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    const char *name;
    void (*run)(void);
} * tests;
static size_t test_count;
static ferry_text logged;
static uint64_t random_state;
static char *scratch;

void unit_register(const char *name, void (*test)(void))
{
    FERRY_APPEND(tests, test_count)->name = name;
    tests[test_count - 1].run = test;
}

void unit_compare(const char *actual, const char *expected, bool whole, const char *file,
                  unsigned line)
{
    bool holds = actual && (whole ? strcmp(actual, expected) == 0 : strstr(actual, expected) != 0);
    char *message = ferry_format("expected %s\"%s\", got \"%s\"", whole ? "" : "a part ", expected,
                                 actual ? actual : "(null)");
    CU_assertImplementation(holds, line, message, file, "", CU_FALSE);
    free(message);
}

const char *unit_log(void)
{
    return ferry_text_view(&logged);
}

void unit_log_clear(void)
{
    free(ferry_text_take(&logged));
}

uint64_t unit_random(void)
{
    /* SplitMix64. */
    uint64_t value = random_state += 0x9e3779b97f4a7c15u;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9u;
    value = (value ^ value >> 27) * 0x94d049bb133111ebu;
    return value ^ value >> 31;
}

void unit_write_file(const char *path, const char *contents)
{
    UNIT_REQUIRE(ferry_file_write(path, contents, strlen(contents)) == FERRY_OK);
}

static void collect(void *context, const char *message)
{
    ferry_text_printf(context, "%s\n", message);
}

static void before_each(void)
{
    const char *temporary = getenv("TMPDIR");
    scratch = ferry_format("%s/ferry-unit-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch) || chdir(scratch) != 0) {
        perror(scratch);
        exit(EXIT_FAILURE);
    }
    random_state = 0;
    unit_log_clear();
    ferry_log_redirect(collect, &logged);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

static void after_each(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(scratch);
}

/* With an argument, runs the tests whose names contain it. */
int main(int argc, char **argv)
{
    if (CU_initialize_registry() != CUE_SUCCESS) {
        return EXIT_FAILURE;
    }
    CU_pSuite suite = CU_add_suite_with_setup_and_teardown(ferry_path_name(argv[0]), NULL, NULL,
                                                           before_each, after_each);
    for (size_t i = 0; i < test_count; i++) {
        if (argc < 2 || strstr(tests[i].name, argv[1])) {
            CU_add_test(suite, tests[i].name, tests[i].run);
        }
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_asserts() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
