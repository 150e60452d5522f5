#include "job/stopping.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/rank.h"
#include "job/clock.h"
#include "protocol/plan.h"
#include "record/worlds.h"

#include <stdlib.h>
#include <string.h>

#define ANSWER_SECONDS 30 /* for a process's last record */
#define TELL_SECONDS 10   /* of waiting for the rest, before ferry says for what */
#define READING_SHARE 0.1 /* of the time, at most, goes into reading records */

static bool is_chosen(const ferry_stopping *self, int rank)
{
    return !self->ranks || ferry_rank_listed(self->ranks, rank < 0 ? 0 : rank) > 0;
}

static bool was_tried(const ferry_record_set *set, const char *port)
{
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        for (size_t i = 0; i < record->kernel_count; i++) {
            const ferry_record_kernel *kernel = &record->kernels[i];
            if (kernel->port && strcmp(kernel->port, port) == 0 &&
                (!kernel->shadow || kernel->shadow->compared || kernel->shadow->why_not)) {
                return true;
            }
        }
    }
    return false;
}

/* The first chosen rank in runs such as "8-11", or -1. */
static int first_chosen(const ferry_stopping *self, const ferry_strings *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        long last = (long)ferry_rank_largest_listed(runs->items[i]);
        for (long rank = strtol(runs->items[i], NULL, 10); rank <= last; rank++) {
            if (is_chosen(self, (int)rank)) {
                return (int)rank;
            }
        }
    }
    return -1;
}

/* A rank that has yet to start, or to use CUDA; or -1. */
static int find_absent(const ferry_stopping *self, const ferry_record_set *set)
{
    int absent = -1;
    ferry_record_worlds worlds = ferry_record_worlds_find(set);
    for (size_t i = 0; i < worlds.count && absent < 0; i++) {
        const ferry_record_world *world = &worlds.items[i];
        if (world->processes) {
            absent = world->missing.count ? (int)strtol(world->missing.items[0], NULL, 10)
                                          : first_chosen(self, &world->lost);
        }
    }
    ferry_record_worlds_free(&worlds);
    return absent;
}

/* What the job has yet to do, or NULL. Free it. */
static char *find_lack(const ferry_stopping *self, const ferry_record_set *set)
{
    int rank = find_absent(self, set);
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        if (!record->finished && record->progress != FERRY_RECORD_COUNTED &&
            is_chosen(self, record->rank)) {
            rank = record->rank < 0 ? 0 : record->rank;
        }
    }
    if (rank >= 0) {
        return ferry_format("rank %d\n  If it runs none of the kernels, leave it out with --ranks.",
                            rank);
    }
    for (size_t i = 0; i < self->ports->count; i++) {
        if (!was_tried(set, self->ports->items[i])) {
            return ferry_format("a launch of %s\n  If it comes late or never, leave it out with "
                                "--except.",
                                self->ports->items[i]);
        }
    }
    return NULL;
}

static void ask_if_enough(ferry_stopping *self, const ferry_record_set *set, double now)
{
    for (size_t i = 0; i < set->count && !self->first_counted; i++) {
        self->first_counted = set->records[i].progress == FERRY_RECORD_COUNTED ? now : 0;
    }
    if (!self->first_counted) {
        return;
    }
    char *lack = find_lack(self, set);
    char *path = ferry_path_join(self->records, FERRY_PLAN_STOP);
    if (!lack && ferry_file_write(path, "", 0) == FERRY_OK) {
        self->asked = now;
    } else if (lack && !self->told && now > self->first_counted + TELL_SECONDS) {
        self->told = true;
        ferry_log("--then-stop waits for %s", lack);
    }
    free(path);
    free(lack);
}

static bool all_answered(const ferry_record_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!ferry_record_is_final(&set->records[i])) {
            return false;
        }
    }
    return true;
}

bool ferry_stopping_is_done(void *stopping)
{
    ferry_stopping *self = stopping;
    double now = ferry_clock_seconds();
    if (now < self->next_look) {
        return false;
    }
    ferry_record_set set;
    /* The verdict will name a record that is damaged. */
    bool done = ferry_record_set_merge(self->records, &set) != FERRY_OK;
    if (!done && self->asked) {
        done = all_answered(&set) || now > self->asked + ANSWER_SECONDS;
    } else if (!done) {
        ask_if_enough(self, &set, now);
    }
    ferry_record_set_free(&set);
    self->next_look = now + (ferry_clock_seconds() - now) / READING_SHARE;
    if (done) {
        ferry_log("ending the job, as --then-stop asks");
    }
    return done;
}
