#include "guard/claim.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/rank.h"
#include "guard/guard.h"
#include "guard/heartbeat.h"
#include "guard/pattern.h"
#include "guard/results.h"
#include "guard/transfer.h"
#include "guard/wording.h"
#include "job/clock.h"
#include "job/processes.h"
#include "job/signals.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRIES 4

typedef struct {
    ferry_strings outputs; /* claims */
    ferry_strings inputs;
    ferry_strings anchors; /* folders that get a link to the journal */
    ferry_strings folders; /* where to look for other journals */
    const char *results;   /* or NULL */
    bool all;              /* the user has asked for every dead verify to be cleared up */
    const char *own;       /* the folder of this verify's journal, once it has one */
    char *rival;           /* what to say about a living verify that is in the way */
} claim_check;

static void add_patterns(claim_check *wanted, const ferry_strings *patterns, ferry_strings *claims)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *in_run = ferry_pattern_in_run(patterns->items[i]);
        /* A run's own folder needs no claim, but its inputs come from the working folder. */
        if (in_run && claims == &wanted->outputs) {
            continue;
        }
        const char *pattern = in_run ? in_run : patterns->items[i];
        size_t anchor = wanted->folders.count;
        ferry_pattern_claims(pattern, claims);
        ferry_pattern_folders(pattern, &wanted->folders);
        ferry_strings_add(&wanted->anchors, wanted->folders.items[anchor]);
    }
}

/* Where links lead out of a pattern's folders, a claim names the target. */
static void add_targets(claim_check *wanted)
{
    for (size_t i = 0; i < wanted->outputs.count; i++) {
        size_t anchor = wanted->folders.count;
        ferry_pattern_folders(wanted->outputs.items[i], &wanted->folders);
        ferry_strings_add(&wanted->anchors, wanted->folders.items[anchor]);
    }
}

static claim_check survey(const ferry_strings *outputs, const ferry_strings *inputs,
                          const char *results)
{
    claim_check wanted = {.results = results};
    if (results) {
        ferry_strings_add(&wanted.anchors, results);
        ferry_strings_add(&wanted.folders, results);
    }
    add_patterns(&wanted, outputs, &wanted.outputs);
    add_patterns(&wanted, inputs, &wanted.inputs);
    add_targets(&wanted);
    ferry_paths_sort(&wanted.anchors);
    for (size_t i = 0; i < wanted.anchors.count; i++) {
        char *folder = ferry_strdup(wanted.anchors.items[i]);
        for (char *slash; (slash = strrchr(folder, '/'));) {
            *slash = '\0';
            ferry_strings_add(&wanted.folders, *folder ? folder : "/");
        }
        free(folder);
    }
    char *here = ferry_path_canonical(".");
    ferry_strings_add(&wanted.folders, here);
    free(here);
    ferry_paths_sort(&wanted.folders);
    return wanted;
}

static void claim_check_free(claim_check *wanted)
{
    ferry_strings_free(&wanted->outputs);
    ferry_strings_free(&wanted->inputs);
    ferry_strings_free(&wanted->anchors);
    ferry_strings_free(&wanted->folders);
    free(wanted->rival);
}

/* The first claim of `theirs` that overlaps one of `ours`, or NULL. */
static const char *overlap(const ferry_strings *theirs, const ferry_strings *ours)
{
    for (size_t i = 0; i < theirs->count; i++) {
        for (size_t j = 0; j < ours->count; j++) {
            if (ferry_pattern_overlap(theirs->items[i], ours->items[j])) {
                return theirs->items[i];
            }
        }
    }
    return NULL;
}

/* Two verifies can share an input, unless the job of the first has rewritten it. */
static const char *rewritten_input(const ferry_journal *other, const ferry_strings *inputs)
{
    const ferry_strings *copied = &other->lines[FERRY_JOURNAL_COPIED];
    const char *found = NULL;
    for (size_t i = 0; i < copied->count && !found; i++) {
        char *claim = ferry_pattern_escape(copied->items[i]);
        char *held = ferry_journal_place(other, FERRY_JOURNAL_COPIED, i, 0);
        if (overlap(&(ferry_strings){&claim, 1}, inputs) && access(held, R_OK) == 0 &&
            !ferry_transfer_is_copy(held, copied->items[i])) {
            found = copied->items[i];
        }
        free(held);
        free(claim);
    }
    return found;
}

static const char *contested(const ferry_journal *other, const claim_check *wanted)
{
    const ferry_strings *outputs = &other->lines[FERRY_JOURNAL_OUTPUT];
    const char *claim = overlap(outputs, &wanted->outputs);
    claim = claim ? claim : overlap(outputs, &wanted->inputs);
    claim = claim ? claim : overlap(&other->lines[FERRY_JOURNAL_INPUT], &wanted->outputs);
    return claim ? claim : rewritten_input(other, &wanted->inputs);
}

/* The keeper of a dead verify stops its job, and holds the job's lock until then. If it was killed
 * too, the job's processes are known by their mark. */
static ferry_status end_job(const ferry_journal *dead)
{
    double limit = ferry_clock_seconds() + 2 * FERRY_PROCESSES_GRACE_SECONDS;
    bool stopped = ferry_processes_stop(dead->id);
    int lock;
    while ((lock = ferry_journal_lock_job(dead)) < 0 && errno == EWOULDBLOCK &&
           ferry_clock_seconds() < limit && !ferry_signals_stop()) {
        usleep(20 * 1000);
    }
    /* On a full disk the lock's file cannot be made; but then no job has it either. */
    stopped &= lock >= 0 || errno != EWOULDBLOCK;
    if (lock >= 0) {
        close(lock);
    }
    if (!stopped) {
        return ferry_fail(
            FERRY_BUSY,
            "a ferry verify on %s was killed, and its job is still running\n"
            "  End that job, then start again. Until then, your files are safe in %s.",
            ferry_journal_value(dead, FERRY_JOURNAL_HOST), dead->folder);
    }
    return FERRY_OK;
}

static ferry_status recover(const ferry_journal *dead)
{
    ferry_strings restored = {0};
    ferry_status status = dead->is_copy ? FERRY_OK : end_job(dead);
    if (status == FERRY_OK) {
        status = ferry_guard_restore(dead, &restored);
    }
    if (restored.count) {
        char *list = ferry_guard_wording_paths(&restored);
        ferry_log("restored %s, which an earlier verify could not put back", list);
        free(list);
    }
    ferry_strings_free(&restored);
    return status;
}

/* Some file systems keep locks within one node, where another node's verify seems dead. */
static bool is_alive(const ferry_journal *other, bool in_the_way)
{
    if (other->alive || other->is_copy || ferry_journal_is_local(other)) {
        return other->alive;
    }
    if (in_the_way) {
        return ferry_heartbeat_await(other);
    }
    if (other->locked && ferry_heartbeat_is_stale(other)) {
        ferry_warn("a verify of other outputs, on %s, seems to have been killed\n"
                   "  To put its files back, run ferry verify without arguments in %s.",
                   ferry_journal_value(other, FERRY_JOURNAL_HOST), other->home);
    }
    return true;
}

static ferry_status meet(const ferry_journal *other, claim_check *wanted)
{
    const char *claim = contested(other, wanted);
    const char *host = ferry_journal_value(other, FERRY_JOURNAL_HOST);
    const char *pid = ferry_journal_value(other, FERRY_JOURNAL_PID);
    bool same_results =
        wanted->results &&
        strcmp(wanted->results, ferry_journal_value(other, FERRY_JOURNAL_RESULTS)) == 0;
    bool alive = is_alive(other, claim || same_results || wanted->all);
    if (!alive && other->locked) {
        ferry_status status = recover(other);
        return claim ? status : FERRY_OK;
    }
    if (!alive && claim) {
        return ferry_fail(FERRY_BUSY,
                          "another user's verify of %s was killed, and has not put it back\n"
                          "  The owner of %s must run ferry verify there.",
                          ferry_path_shown(claim), other->folder);
    }
    if (claim && !wanted->rival) {
        wanted->rival = ferry_format(
            "another ferry verify (process %s on %s) is using %s\n"
            "  Wait for it, or give each its own files: '{run}' in the command and in --output.",
            pid, host, ferry_path_shown(claim));
    } else if (alive && same_results && !wanted->rival) {
        wanted->rival = ferry_format(FERRY_RESULTS_IN_USE, wanted->results);
    } else if (alive && wanted->all) {
        ferry_log("a verify (process %s on %s) is still running, and keeps its files", pid, host);
    }
    return FERRY_OK;
}

static void find_journals(const claim_check *wanted, ferry_strings *journals)
{
    for (size_t i = 0; i < wanted->folders.count; i++) {
        char *folder = ferry_pattern_escape(wanted->folders.items[i]);
        char *pattern = ferry_path_join(folder, FERRY_JOURNAL_PREFIX "*");
        glob_t found = {0};
        glob(pattern, 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            char *real = ferry_path_resolve(found.gl_pathv[j], NULL);
            if (!wanted->own || strcmp(real, wanted->own) != 0) {
                ferry_strings_add(journals, real);
            }
            free(real);
        }
        globfree(&found);
        free(pattern);
        free(folder);
    }
    ferry_paths_sort(journals);
}

static ferry_status meet_all(claim_check *wanted)
{
    ferry_strings journals = {0};
    find_journals(wanted, &journals);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < journals.count && status == FERRY_OK; i++) {
        ferry_journal other;
        status = ferry_journal_open(journals.items[i], &other);
        if (status == FERRY_OK) {
            status = meet(&other, wanted);
            ferry_journal_close(&other);
        } else if (status == FERRY_NOT_FOUND) {
            status = FERRY_OK;
        }
    }
    ferry_strings_free(&journals);
    return status;
}

ferry_status ferry_claim_recover(const ferry_strings *outputs, const ferry_strings *inputs,
                                 bool all)
{
    claim_check wanted = survey(outputs, inputs, NULL);
    wanted.all = all;
    ferry_status status = meet_all(&wanted);
    claim_check_free(&wanted);
    return status;
}

static ferry_status publish(const claim_check *wanted, const char *results, ferry_journal *journal)
{
    char *pid = ferry_format("%d", (int)getpid());
    ferry_journal_add(journal, FERRY_JOURNAL_HOST, ferry_rank_from_environment().host);
    ferry_journal_add(journal, FERRY_JOURNAL_PID, pid);
    ferry_journal_add(journal, FERRY_JOURNAL_RESULTS, results);
    free(pid);
    for (size_t i = 0; i < wanted->outputs.count; i++) {
        ferry_journal_add(journal, FERRY_JOURNAL_OUTPUT, wanted->outputs.items[i]);
    }
    for (size_t i = 0; i < wanted->inputs.count; i++) {
        ferry_journal_add(journal, FERRY_JOURNAL_INPUT, wanted->inputs.items[i]);
    }
    /* From a folder below its home, the journal is found without a link. */
    for (size_t i = 0; i < wanted->anchors.count; i++) {
        const char *anchor = wanted->anchors.items[i];
        if (strcmp(anchor, journal->home) != 0 && !ferry_path_below(anchor, journal->home)) {
            char *link = ferry_path_join(anchor, ferry_path_name(journal->folder));
            ferry_journal_add(journal, FERRY_JOURNAL_LINK, link);
            free(link);
        }
    }
    ferry_status status = ferry_journal_commit(journal);
    const ferry_strings *links = &journal->lines[FERRY_JOURNAL_LINK];
    for (size_t i = 0; i < links->count && status == FERRY_OK; i++) {
        /* Nobody can move files in a folder that is read-only. */
        if (symlink(journal->folder, links->items[i]) != 0 && errno != EACCES && errno != EROFS &&
            errno != EPERM) {
            status = ferry_fail(FERRY_SYSTEM, "cannot make the lock %s: %s", links->items[i],
                                strerror(errno));
        }
    }
    return status;
}

static ferry_status try_to_take(claim_check *wanted, const char *home, const char *results,
                                ferry_journal *journal)
{
    ferry_journal made;
    ferry_status status = ferry_journal_create(home, &made);
    if (status != FERRY_OK) {
        return status;
    }
    wanted->own = made.folder;
    status = publish(wanted, results, &made);
    if (status == FERRY_OK) {
        status = meet_all(wanted);
    }
    if (status == FERRY_OK && !wanted->rival) {
        *journal = made;
    } else {
        ferry_journal_delete(&made);
        ferry_journal_close(&made);
    }
    return status;
}

ferry_status ferry_claim_take(const ferry_strings *outputs, const ferry_strings *inputs,
                              const char *results, ferry_journal *journal)
{
    claim_check wanted = survey(outputs, inputs, results);
    char *home = access(".", W_OK) == 0 ? ferry_path_canonical(".") : ferry_strdup(results);
    /* A results folder elsewhere needs a link to the journal. */
    ferry_status status = ferry_folder_make(ferry_path_below(results, home) ? home : results);
    /* Two that start together may both step back. Pauses of unequal length let one of them win. */
    unsigned seed = (unsigned)getpid();
    for (int tries = 1; status == FERRY_OK; tries++) {
        status = try_to_take(&wanted, home, results, journal);
        if (status != FERRY_OK || !wanted.rival) {
            break;
        }
        if (tries == TRIES) {
            status = ferry_fail(FERRY_BUSY, "%s", wanted.rival);
        } else {
            usleep((useconds_t)rand_r(&seed) % 100000);
        }
        free(wanted.rival);
        wanted.rival = NULL;
    }
    free(home);
    claim_check_free(&wanted);
    return status;
}
