#include "core/file.h"

#include "core/hash.h"
#include "core/process.h"
#include "unit/unit.h"

#include <stdlib.h>

UNIT_TEST(a_file_is_read_up_to_its_limit_and_no_further)
{
    UNIT_REQUIRE(ferry_folder_make("a/b/") == FERRY_OK);
    unit_write_file("a/b/c", "12345");
    ferry_text text;
    UNIT_REQUIRE(ferry_file_read("a/b/c", "sample", 5, &text) == FERRY_OK);
    UNIT_EQUAL(text.data, "12345");
    free(text.data);
    CU_ASSERT_EQUAL(ferry_file_read("a/b/c", "sample", 4, &text), FERRY_TOO_LARGE);
    CU_ASSERT_EQUAL(ferry_file_read("/dev/zero", "sample", 4, &text), FERRY_TOO_LARGE);

    ferry_hash hash;
    UNIT_REQUIRE(ferry_hash_file("a/b/c", &hash) == FERRY_OK);
    UNIT_EQUAL(hash.hex, ferry_hash_bytes("12345", 5).hex);
}

UNIT_TEST(a_full_disk_is_an_error)
{
    CU_ASSERT_EQUAL(ferry_file_write("/dev/full", "x", 1), FERRY_SYSTEM);
    UNIT_LOGGED("No space left");
}

UNIT_TEST(a_programs_arguments_stay_text_and_its_signal_is_its_status)
{
    ferry_text output = {0};
    ferry_strings changes = {(char *[]){"WORD=a=b", NULL}, 1};
    char *argv[] = {"sh", "-c", "echo \"$0 $WORD\"; kill -TERM $$", "$(x); y", NULL};
    int status = 0;
    CU_ASSERT_EQUAL(
        ferry_process_run(&(ferry_process){argv, &changes, NULL, &output, false}, &status),
        FERRY_OK);
    UNIT_EQUAL(output.data, "$(x); y a=b\n");
    CU_ASSERT_EQUAL(status, 128 + 15);
    free(output.data);
    CU_ASSERT_EQUAL(
        ferry_process_run(&(ferry_process){.argv = (char *[]){"./none", NULL}}, &status),
        FERRY_NOT_FOUND);
}
