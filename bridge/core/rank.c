#include "core/rank.h"

#include "core/status.h"

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In order of trust: mpirun inside a Slurm job leaves Slurm's variables with its daemons' values.
 * A batch script has SLURM_PROCID too, but is no rank, so Slurm's count only within a step. */
static const struct {
    const char *rank;
    const char *world;
    const char *only_with;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL},
    {"PMI_RANK", "PMI_SIZE", NULL},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS"},
};

static int read_number(const char *variable)
{
    const char *text = getenv(variable);
    if (!text || !isdigit((unsigned char)*text)) {
        return -1;
    }
    char *end;
    long value = strtol(text, &end, 10);
    return *end || value > INT_MAX ? -1 : (int)value;
}

static void name_job(ferry_rank *self)
{
    const char *namespace = getenv("PMIX_NAMESPACE");
    const char *job = getenv("SLURM_JOB_ID");
    const char *step = getenv("SLURM_STEP_ID");
    /* Open MPI 4 has only 16 bits in a namespace, but gives each launch a random key. A job that
     * Slurm requeues keeps its number. */
    const char *key = getenv("OMPI_MCA_orte_precondition_transports");
    const char *restart = getenv("SLURM_RESTART_COUNT");
    bool by_mpirun = getenv("OMPI_COMM_WORLD_RANK") || !job || !step;
    if (namespace && by_mpirun) {
        snprintf(self->job, sizeof self->job, "%.96s%s%.8s", namespace, key ? "." : "",
                 key ? key : "");
    } else if (job && step) {
        snprintf(self->job, sizeof self->job, "%s.%s%s%s", job, step, restart ? "." : "",
                 restart ? restart : "");
    }
    for (char *at = self->job; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '.') {
            *at = '-';
        }
    }
}

ferry_rank ferry_rank_from_environment(void)
{
    ferry_rank self = {.rank = -1};
    gethostname(self.host, sizeof self.host - 1);
    for (size_t i = 0; i < FERRY_COUNT_OF(launchers); i++) {
        int rank = read_number(launchers[i].rank);
        if (rank >= 0 && (!launchers[i].only_with || getenv(launchers[i].only_with))) {
            int world = read_number(launchers[i].world);
            self.rank = rank;
            self.world = world > 0 ? world : 0;
            name_job(&self);
            break;
        }
    }
    return self;
}

static bool read_rank(const char **at, long *rank)
{
    *at += strspn(*at, " ");
    size_t digits = strspn(*at, "0123456789");
    *rank = strtol(*at, NULL, 10);
    *at += digits + strspn(*at + digits, " ");
    return digits > 0;
}

int ferry_rank_listed(const char *list, int rank)
{
    bool listed = false;
    for (const char *at = list;; at++) {
        long first;
        bool valid = read_rank(&at, &first);
        long last = first;
        if (valid && *at == '-') {
            at++;
            valid = read_rank(&at, &last) && last >= first;
        }
        if (!valid || (*at && *at != ',')) {
            return -1;
        }
        listed |= first <= rank && rank <= last;
        if (!*at) {
            return listed;
        }
    }
}

uint64_t ferry_rank_largest_listed(const char *list)
{
    uint64_t largest = 0;
    for (char *at = (char *)list; *(at += strcspn(at, "0123456789"));) {
        uint64_t number = strtoull(at, &at, 10);
        largest = number > largest ? number : largest;
    }
    return largest;
}
