#include "guard/pattern.h"
#include "base/file.h"
#include "base/path.h"
#include "guard/wording.h"
#include "unit/unit.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void expect_matches(const char *pattern, const char *expected)
{
    ferry_strings paths = {0};
    CU_ASSERT_EQUAL(ferry_pattern_match(pattern, NULL, &paths), FERRY_OK);
    char *list = ferry_guard_wording_paths(&paths);
    UNIT_EQUAL(list, expected);
    free(list);
    ferry_strings_free(&paths);
}

UNIT_TEST(matches_come_in_the_order_of_their_steps)
{
    unit_write_file("s10.h5", "");
    unit_write_file("s9.h5", "");
    unit_write_file("t.h5", "");
    expect_matches("s*.h5", "s9.h5 and s10.h5");
    expect_matches("u*", "");
}

UNIT_TEST(a_pattern_also_matches_its_own_spelling)
{
    unit_write_file("a[1].h5", "");
    unit_write_file("a1.h5", "");
    expect_matches("a[1].h5", "a1.h5 and a[1].h5");
}

UNIT_TEST(a_folder_gives_all_but_its_hidden_files_under_their_real_names)
{
    ferry_folder_make("out/deep");
    unit_write_file("out/deep/a", "");
    unit_write_file("out/.hidden", "");
    unit_write_file("out/.ferry-part", "");
    UNIT_REQUIRE(symlink("out", "link") == 0);
    expect_matches("link", "out/deep/a");
    expect_matches("link/.[a-z]*", "out/.hidden");
}

UNIT_TEST(a_loop_of_links_ends)
{
    UNIT_REQUIRE(symlink("b", "a") == 0 && symlink("a", "b") == 0);
    char *path = ferry_path_resolve("a", NULL);
    CU_ASSERT(!ferry_path_is_file(path));
    free(path);
}

UNIT_TEST(run_is_replaced_everywhere_and_only_once)
{
    char *text = ferry_pattern_substitute("--in={run}/a,{run}", "/x/{run}");
    UNIT_EQUAL(text, "--in=/x/{run}/a,/x/{run}");
    free(text);
}

UNIT_TEST(a_claim_on_a_folder_takes_in_what_is_below_it)
{
    CU_ASSERT(ferry_pattern_overlap("/a/out", "/a/*/deep/b.h5"));
    CU_ASSERT(!ferry_pattern_overlap("/a/out", "/a/out2/b.h5"));
    CU_ASSERT(!ferry_pattern_overlap("/a/*.h5", "/b/*.h5"));
}

static char *random_glob(void)
{
    static const char *const elements[] = {"a", "b", "*", "?", "[ab]", "[!a]", "\\c"};
    ferry_text glob = {0};
    for (uint64_t left = 1 + unit_random() % 3; left; left--) {
        ferry_text_add(&glob, elements[unit_random() % FERRY_COUNT_OF(elements)]);
    }
    return ferry_text_take(&glob);
}

/* Two globs of three elements that share a match share one of at most six letters. */
static bool some_name_matches_both(const char *a, const char *b, char *name, size_t length)
{
    name[length] = '\0';
    bool found = length && fnmatch(a, name, 0) == 0 && fnmatch(b, name, 0) == 0;
    for (const char *letter = "abc"; *letter && length < 6 && !found; letter++) {
        name[length] = *letter;
        found = some_name_matches_both(a, b, name, length + 1);
    }
    return found;
}

UNIT_TEST(two_globs_overlap_exactly_when_some_name_matches_both)
{
    int overlaps = 0;
    for (int round = 0; round < 1000; round++) {
        char *a = random_glob(), *b = random_glob(), name[8];
        bool expected = some_name_matches_both(a, b, name, 0);
        CU_ASSERT_EQUAL(ferry_pattern_overlap(a, b), expected);
        overlaps += expected;
        free(a);
        free(b);
    }
    CU_ASSERT(overlaps > 100 && overlaps < 900);
}
