#include "guard/guard.h"
#include "base/file.h"
#include "guard/claim.h"
#include "guard/transfer.h"
#include "unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const ferry_strings none;

static void expect_contents(const char *path, const char *expected)
{
    ferry_text text = {0};
    ferry_file_read(path, "file", 1 << 20, &text);
    UNIT_EQUAL(ferry_text_view(&text), expected);
    free(text.data);
}

static bool any_match(const char *pattern)
{
    glob_t found = {0};
    bool any = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

/* Moves `output` aside and takes a copy of `input`. */
static ferry_status protect(ferry_journal *journal)
{
    char *results = ferry_path_canonical("results");
    char *output = ferry_path_canonical("output");
    char *input = ferry_path_canonical("input");
    ferry_strings outputs = {&output, 1}, inputs = {&input, 1};
    ferry_status status = ferry_claim_take(&outputs, &inputs, results, journal);
    if (status == FERRY_OK) {
        status = ferry_guard_protect(journal, &outputs, &inputs);
    }
    free(input);
    free(output);
    free(results);
    return status;
}

static ferry_status restore(ferry_journal *journal)
{
    ferry_strings restored = {0};
    ferry_status status = ferry_guard_restore(journal, &restored);
    ferry_strings_free(&restored);
    ferry_journal_close(journal);
    return status;
}

static void write_in_place(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    ferry_file_write_all(file, "the job's", 9);
    close(file);
}

/* All that a verify does to the user's files, with the job's writes in between. */
static _Noreturn void live_as_a_verify(void)
{
    ferry_journal journal;
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0 || raise(SIGSTOP) != 0 ||
        protect(&journal) != FERRY_OK) {
        _exit(1);
    }
    write_in_place("output");
    write_in_place("input");
    ferry_strings changed = {0};
    ferry_guard_reset(&journal, "results/run", journal.home, &changed);
    write_in_place("input");
    _exit(restore(&journal) != FERRY_OK);
}

/* Returns false if it ended by itself, before that many system calls. */
static bool kill_a_verify_after(int calls)
{
    int state;
    pid_t child = fork();
    if (child == 0) {
        live_as_a_verify();
    }
    /* It stops on entering a call, and on leaving it. */
    waitpid(child, &state, 0);
    for (int stops = 0; stops < 2 * calls && WIFSTOPPED(state); stops++) {
        ptrace(PTRACE_SYSCALL, child, NULL, NULL);
        waitpid(child, &state, 0);
    }
    if (!WIFSTOPPED(state)) {
        CU_ASSERT_EQUAL(state, 0);
        return false;
    }
    kill(child, SIGKILL);
    waitpid(child, &state, 0);
    return true;
}

UNIT_TEST(a_kill_after_any_system_call_loses_nothing)
{
    int calls = 0;
    for (bool killed = true; killed; calls++) {
        char *folder = ferry_format("%d", calls);
        UNIT_REQUIRE(mkdir(folder, 0777) == 0 && chdir(folder) == 0);
        free(folder);
        unit_write_file("output", "old output");
        unit_write_file("input", "restart");
        killed = kill_a_verify_after(calls);
        CU_ASSERT_EQUAL(ferry_claim_recover(&none, &none, true), FERRY_OK);
        expect_contents("output", "old output");
        expect_contents("input", "restart");
        CU_ASSERT(!any_match(".ferry-*"));
        UNIT_REQUIRE(chdir("..") == 0);
    }
    CU_ASSERT(calls > 100);
}

UNIT_TEST(a_change_that_keeps_the_size_and_the_date_is_seen)
{
    unit_write_file("output", "");
    unit_write_file("input", "the user'");
    struct stat before;
    ferry_journal journal;
    UNIT_REQUIRE(stat("input", &before) == 0 && protect(&journal) == FERRY_OK);
    const char *input = journal.lines[FERRY_JOURNAL_COPIED].items[0];
    CU_ASSERT_EQUAL(ferry_guard_state_of(&journal, input), FERRY_GUARD_UNCHANGED);
    write_in_place("input");
    utimensat(AT_FDCWD, "input", (struct timespec[]){before.st_atim, before.st_mtim}, 0);
    CU_ASSERT_EQUAL(ferry_guard_state_of(&journal, input), FERRY_GUARD_CHANGED);
    CU_ASSERT_EQUAL(restore(&journal), FERRY_OK);
    expect_contents("input", "the user'");
}

UNIT_TEST(an_input_is_not_put_back_through_a_link_that_the_job_made)
{
    unit_write_file("output", "");
    unit_write_file("input", "restart");
    unit_write_file("other", "other");
    int (*const linkers[])(const char *, const char *) = {link, symlink};
    for (size_t i = 0; i < FERRY_COUNT_OF(linkers); i++) {
        ferry_journal journal;
        UNIT_REQUIRE(protect(&journal) == FERRY_OK);
        UNIT_REQUIRE(unlink("input") == 0 && linkers[i]("other", "input") == 0);
        CU_ASSERT_EQUAL(restore(&journal), FERRY_OK);
        expect_contents("input", "restart");
        expect_contents("other", "other");
    }
}

UNIT_TEST(without_room_for_a_copy_nothing_is_moved)
{
    char *large = ferry_format("%8000d", 1);
    unit_write_file("output", "old output");
    unit_write_file("input", large);
    struct rlimit limit;
    UNIT_REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max});
    ferry_journal journal;
    ferry_status status = protect(&journal);
    setrlimit(RLIMIT_FSIZE, &limit);
    CU_ASSERT_EQUAL(status, FERRY_SYSTEM);
    UNIT_LOGGED("cannot take a copy of input");
    expect_contents("output", "old output");
    CU_ASSERT_EQUAL(restore(&journal), FERRY_OK);
    expect_contents("input", large);
    CU_ASSERT(!any_match(".ferry-*"));
    free(large);
}

UNIT_TEST(no_transfer_replaces_a_file)
{
    unit_write_file("a", "first");
    unit_write_file("b", "second");
    CU_ASSERT_EQUAL(ferry_transfer_rename("a", "b"), EEXIST);
    CU_ASSERT_EQUAL(ferry_transfer_move("a", "b"), EEXIST);
    CU_ASSERT_EQUAL(ferry_transfer_copy("a", "b", false), EEXIST);
    expect_contents("a", "first");
    expect_contents("b", "second");
    CU_ASSERT(!any_match(".ferry-*"));
}

UNIT_TEST(a_copy_keeps_a_hole_at_the_end)
{
    unit_write_file("a", "head");
    UNIT_REQUIRE(truncate("a", (3 << 20) + 1) == 0);
    CU_ASSERT_EQUAL(ferry_transfer_copy("a", "b", false), 0);
    CU_ASSERT(ferry_transfer_is_copy("b", "a"));
}
