/* The reader of text. An input is compared with itself, with a copy in which one digit is changed,
 * and with its own second half. */
#include "base/file.h"
#include "base/log.h"
#include "diff/engine/walk.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *folder, *paths[2];

__attribute__((destructor)) static void clear_up(void)
{
    if (folder) {
        unlink(paths[0]);
        unlink(paths[1]);
        rmdir(folder);
    }
}

static void put(int side, const char *bytes, size_t length)
{
    unlink(paths[side]); /* some file systems write through to the disk when a file is replaced */
    REQUIRE(ferry_file_write(paths[side], bytes, length) == FERRY_OK);
}

/* Returns the exit status, and tells whether any difference was found. */
static int compare(const ferry_diff_format *format, ferry_tolerance tolerance, bool *differs)
{
    ferry_diff_job job = {.first = 2, .worst = 2, .keep_json = true, .rules.fallback = tolerance};
    job.sides[0].folder = ferry_strdup(folder);
    job.sides[1].folder = ferry_strdup(folder);
    ferry_diff_job_add_pair(&job, "text", paths[0], paths[1])->format = format;
    ferry_diff_job_run(&job, (ferry_diff_team){0, 1});
    ferry_diff_job_settle(&job, (ferry_diff_team){0, 1});
    *differs = job.pairs[0].totals[FERRY_DIFF_DIFFERENCE];
    int status = ferry_diff_job_verdict(&job);
    ferry_diff_job_free(&job);
    return status;
}

/* The only digits that do not count are in a NaN or a 1.#INF, or in the exponent of a zero. */
static bool may_not_count(const char *bytes, size_t at)
{
    bool zero = false, other = false;
    for (; at-- && !strchr(" \t\r\n,", bytes[at]);) {
        zero |= bytes[at] == '0';
        other |= bytes[at] == '(' || bytes[at] == '#';
    }
    return zero || other;
}

static void change_a_digit(const char *bytes, size_t length, const ferry_diff_format *format)
{
    char *copy = memcpy(ferry_alloc(length + 1, 1), bytes, length);
    size_t at = length * (length % 7) / 7;
    at += strcspn(copy + at, "0123456789");
    if (copy[at] && !may_not_count(copy, at)) {
        bool differs;
        copy[at] = copy[at] == '7' ? '8' : '7';
        put(1, copy, length);
        REQUIRE(compare(format, (ferry_tolerance){0}, &differs) != FERRY_EXIT_MATCH);
    }
    free(copy);
}

ferry_status fuzz_read(const char *bytes, size_t length)
{
    if (!folder) {
        folder = ferry_format("%s/ferry-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder));
        paths[0] = ferry_format("%s/a", folder);
        paths[1] = ferry_format("%s/b", folder);
    }
    const ferry_diff_format *format = length % 4 ? &ferry_diff_text : &ferry_diff_interleaved;
    bool differs;
    put(0, bytes, length);
    put(1, bytes, length);
    int status = compare(format, (ferry_tolerance){0}, &differs);
    REQUIRE(!differs);
    if (status == FERRY_EXIT_MATCH) {
        change_a_digit(bytes, length, format);
        put(1, bytes + length / 2, length - length / 2);
        compare(format, (ferry_tolerance){.by_value = true, .absolute = 0.01, .of_largest = 1e-3},
                &differs);
    }
    return status == FERRY_EXIT_MATCH ? FERRY_OK : FERRY_NOT_FOUND;
}
