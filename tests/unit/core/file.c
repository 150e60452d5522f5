#include "base/file.h"

#include "base/hash.h"
#include "base/system/mutex.h"
#include "base/system/process.h"
#include "protocol/document.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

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

UNIT_TEST(a_write_keeps_the_users_link_and_mode)
{
    struct stat about;
    UNIT_REQUIRE(symlink("target", "link") == 0 && ferry_file_write("link", "1", 1) == FERRY_OK);
    UNIT_REQUIRE(chmod("target", 0600) == 0 && ferry_file_write("link", "22", 2) == FERRY_OK);
    CU_ASSERT(lstat("target", &about) == 0 && about.st_size == 2 && (about.st_mode & 0777) == 0600);
    CU_ASSERT_EQUAL(ferry_file_remove_regular("link"), FERRY_OK);
    CU_ASSERT(lstat("link", &about) == 0 && S_ISLNK(about.st_mode) && stat("link", &about) != 0);
}

UNIT_TEST(a_document_replaces_only_one_of_its_format)
{
    static const struct {
        const char *old;
        ferry_status status;
    } cases[] = {{"", FERRY_OK},
                 {"\xef\xbb\xbf{\"a\":1,\r\n\"format\":\"ferry-a\"}", FERRY_OK},
                 {"{\n  \"format\": \"ferry-a\", cut", FERRY_OK},
                 {"{\n  \"format\": \"ferry-ab\"}", FERRY_INVALID},
                 {"mine", FERRY_INVALID}};
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        unit_write_file("a.json", cases[i].old);
        CU_ASSERT_EQUAL(ferry_document_write(json_pack("{ss}", "format", "ferry-a"), "a.json"),
                        cases[i].status);
        CU_ASSERT_EQUAL(ferry_document_is_foreign("a.json", "ferry-a"),
                        cases[i].status != FERRY_OK);
    }
}

UNIT_TEST(processes_that_take_turns_lose_no_change)
{
    unit_write_file("tally", "");
    for (int i = 0; i < 8; i++) {
        if (fork() == 0) {
            ferry_text text = {0};
            ferry_mutex_lock("tally");
            ferry_file_read("tally", "tally", 100, &text);
            usleep(5000);
            ferry_text_add(&text, "x");
            ferry_file_write("tally", text.data, text.length);
            ferry_mutex_unlock("tally");
            _exit(0);
        }
    }
    while (wait(NULL) > 0) {
    }
    struct stat about;
    CU_ASSERT(stat("tally", &about) == 0 && about.st_size == 8);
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

UNIT_TEST(links_among_the_folders_are_resolved_even_if_they_dangle)
{
    UNIT_REQUIRE(symlink("later/deep", "ahead") == 0 && symlink("ahead/b", "last") == 0);
    UNIT_REQUIRE(symlink("loop/x", "loop") == 0);
    char *wanted = ferry_path_canonical("later/deep/b");
    char *found[] = {ferry_path_canonical("ahead/./b"), ferry_path_resolve("last", NULL),
                     ferry_path_canonical("last"), ferry_path_resolve("loop/a", NULL)};
    UNIT_EQUAL(found[0], wanted);
    UNIT_EQUAL(found[1], wanted);
    UNIT_EQUAL(ferry_path_name(found[2]), "last");
    UNIT_EQUAL(ferry_path_name(found[3]), "a");
    for (size_t i = 0; i < FERRY_COUNT_OF(found); i++) {
        free(found[i]);
    }
    free(wanted);
}
