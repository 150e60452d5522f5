#include "guard/journal.h"
#include "base/file.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOLDER FERRY_JOURNAL_PREFIX "1"

static ferry_status open_stored(const char *text, size_t length, ferry_journal *journal)
{
    ferry_folder_make(FOLDER);
    ferry_file_write(FOLDER "/journal", text, length);
    char *folder = ferry_path_canonical(FOLDER);
    ferry_status status = ferry_journal_open(folder, journal);
    free(folder);
    return status;
}

UNIT_TEST(any_path_is_read_back_and_a_living_journal_is_not_taken)
{
    char *home = ferry_path_canonical(".");
    ferry_journal mine, seen;
    UNIT_REQUIRE(ferry_journal_create(home, &mine) == FERRY_OK);
    for (int i = 0; i < 200; i++) {
        char name[12] = "";
        for (size_t j = 0; j < sizeof name - 1; j++) {
            char any = (char)(1 + unit_random() % 255);
            name[j] = unit_random() % 2 ? "%0A \n"[unit_random() % 5] : any;
        }
        char *path = ferry_path_join(i % 2 ? home : "/elsewhere", name);
        ferry_journal_add(&mine, FERRY_JOURNAL_MOVED, path);
        free(path);
    }
    CU_ASSERT_EQUAL(ferry_journal_commit(&mine), FERRY_OK);

    UNIT_REQUIRE(ferry_journal_open(mine.folder, &seen) == FERRY_OK);
    CU_ASSERT(seen.alive && !seen.locked);
    UNIT_REQUIRE(seen.lines[FERRY_JOURNAL_MOVED].count == 200);
    for (int i = 0; i < 200; i++) {
        UNIT_EQUAL(seen.lines[FERRY_JOURNAL_MOVED].items[i],
                   mine.lines[FERRY_JOURNAL_MOVED].items[i]);
    }
    ferry_journal_close(&seen);
    ferry_journal_close(&mine);
    free(home);
}

UNIT_TEST(version_1_cut_at_any_byte_gives_its_whole_lines)
{
    static const char text[] = "ferry-journal 1\nhost node12\npid 7\nresults r\noutput *.h5\n"
                               "input /in\nlink /l\ncopied /in\ninode 5\nmoved a%0A.h5\n";
    size_t lines = 0;
    for (size_t length = 0; length < sizeof text; length++) {
        lines += length && text[length - 1] == '\n';
        ferry_journal journal;
        UNIT_REQUIRE(open_stored(text, length, &journal) == FERRY_OK);
        size_t count = 0;
        for (ferry_journal_key key = 0; key < FERRY_JOURNAL_KEYS; key++) {
            count += journal.lines[key].count;
        }
        CU_ASSERT_EQUAL(count, lines ? lines - 1 : 0);
        CU_ASSERT(journal.locked);
        UNIT_EQUAL(ferry_path_shown(ferry_journal_value(&journal, FERRY_JOURNAL_MOVED)),
                   text[length] ? "?" : "a\n.h5");
        ferry_journal_close(&journal);
    }
}

UNIT_TEST(a_later_or_damaged_journal_is_refused_and_left_alone)
{
    static const char *const texts[] = {"ferry-journal 3\nmoved a\n", "ferry-journal 1\nmvoed a\n",
                                        "ferry-journal 1\nmoved\n"};
    for (size_t i = 0; i < FERRY_COUNT_OF(texts); i++) {
        ferry_journal journal;
        unit_log_clear();
        CU_ASSERT_EQUAL(open_stored(texts[i], strlen(texts[i]), &journal), FERRY_INVALID);
        UNIT_LOGGED("may hold files of yours");
        CU_ASSERT(ferry_path_is_file(FOLDER "/journal"));
    }
}
