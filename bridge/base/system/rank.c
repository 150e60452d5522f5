#include "base/system/rank.h"

#include "base/status.h"
#include "base/system/hydra.h"

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each gives a name that all ranks of this launch share and no other launch has, or leaves "". */
typedef void launch_namer(ferry_rank *self);
static launch_namer name_by_namespace, name_by_step, name_by_hydra;

/* In order of trust: a launcher inside another leaves the outer one's variables with its daemons'
 * values. A batch script has SLURM_PROCID too, but is no rank, so Slurm's count only within a step.
 */
static const struct launcher {
    ferry_launcher kind;
    const char *rank;
    const char *worlds[2]; /* the first that is set */
    const char *only_with;
    const char *name; /* the variable that names the launch, if it is set */
    launch_namer *otherwise;
} launchers[] = {
    /* Open MPI's mpirun */
    {FERRY_LAUNCHER_OTHER,
     "OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     NULL,
     NULL,
     name_by_namespace},
    /* Hydra, of which only Intel's names its launches; and Hydra with -pmi-port */
    {FERRY_LAUNCHER_HYDRA,
     "PMI_RANK",
     {"PMI_SIZE"},
     FERRY_HYDRA_MARK,
     "I_MPI_HYDRA_UUID",
     name_by_hydra},
    {FERRY_LAUNCHER_HYDRA, "PMI_ID", {NULL}, FERRY_HYDRA_MARK, "I_MPI_HYDRA_UUID", name_by_hydra},
    /* MVAPICH's mpirun_rsh, flux run, LSF's jsrun, and the mpiexec of Cray's PALS */
    {FERRY_LAUNCHER_OTHER,
     "MV2_COMM_WORLD_RANK",
     {"MV2_COMM_WORLD_SIZE"},
     NULL,
     NULL,
     name_by_step},
    {FERRY_LAUNCHER_OTHER, "FLUX_TASK_RANK", {"FLUX_JOB_SIZE"}, NULL, "FLUX_JOB_ID", name_by_step},
    {FERRY_LAUNCHER_OTHER,
     "JSM_NAMESPACE_RANK",
     {"JSM_NAMESPACE_SIZE"},
     NULL,
     NULL,
     name_by_namespace},
    {FERRY_LAUNCHER_OTHER,
     "PALS_RANKID",
     {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
     NULL,
     "PALS_APID",
     name_by_step},
    /* srun with PMIx, with PMI-2, and with neither */
    {FERRY_LAUNCHER_OTHER, "PMIX_RANK", {"SLURM_STEP_NUM_TASKS"}, NULL, NULL, name_by_step},
    {FERRY_LAUNCHER_OTHER, "PMI_RANK", {"PMI_SIZE"}, NULL, NULL, name_by_step},
    {FERRY_LAUNCHER_SLURM,
     "SLURM_PROCID",
     {"SLURM_STEP_NUM_TASKS"},
     "SLURM_STEP_NUM_TASKS",
     NULL,
     name_by_step},
};

static int read_number(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    if (!text || !isdigit((unsigned char)*text)) {
        return -1;
    }
    char *end;
    long value = strtol(text, &end, 10);
    return *end || value > INT_MAX ? -1 : (int)value;
}

/* Open MPI 4 has only 16 bits in a namespace, but gives each launch a random key. */
static bool try_namespace(ferry_rank *self)
{
    const char *namespace = getenv("PMIX_NAMESPACE");
    const char *key = getenv("OMPI_MCA_orte_precondition_transports");
    if (namespace) {
        snprintf(self->job, sizeof self->job, "%.96s%s%.8s", namespace, key ? "." : "",
                 key ? key : "");
    }
    return namespace;
}

/* A job that Slurm requeues keeps its number. */
static bool try_step(ferry_rank *self)
{
    const char *job = getenv("SLURM_JOB_ID");
    const char *step = getenv("SLURM_STEP_ID");
    const char *restart = getenv("SLURM_RESTART_COUNT");
    if (job && step) {
        snprintf(self->job, sizeof self->job, "%s.%s%s%s", job, step, restart ? "." : "",
                 restart ? restart : "");
    }
    return job && step;
}

static void name_by_namespace(ferry_rank *self)
{
    if (!try_namespace(self)) {
        try_step(self);
    }
}

static void name_by_step(ferry_rank *self)
{
    if (!try_step(self)) {
        try_namespace(self);
    }
}

/* On one node the proxy stands for the launch. Across nodes the port of mpiexec does, but a later
 * launch may get that port again, so the batch job is part of the name. */
static void name_by_hydra(ferry_rank *self)
{
    static const char *const jobs[] = {"SLURM_JOB_ID", "SLURM_STEP_ID", "PBS_JOBID", "LSB_JOBID"};
    ferry_hydra_proxy proxy;
    bool found = ferry_hydra_find_proxy(&proxy);
    if (found && read_number("MPI_LOCALNRANKS") == self->world) {
        snprintf(self->job, sizeof self->job, "%.64s.%d.%llu", self->host, proxy.pid, proxy.start);
    } else if (found && *proxy.control) {
        snprintf(self->job, sizeof self->job, "%s", proxy.control);
        for (size_t i = 0; i < FERRY_COUNT_OF(jobs); i++) {
            const char *job = getenv(jobs[i]);
            size_t length = strlen(self->job);
            if (job) {
                snprintf(self->job + length, sizeof self->job - length, ".%.16s", job);
            }
        }
    } else {
        try_step(self);
    }
}

static void name_launch(const struct launcher *launcher, ferry_rank *self)
{
    const char *name = launcher->name ? getenv(launcher->name) : NULL;
    if (name) {
        snprintf(self->job, sizeof self->job, "%s", name);
    } else {
        launcher->otherwise(self);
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
        const struct launcher *launcher = &launchers[i];
        int rank = read_number(launcher->rank);
        if (rank >= 0 && (!launcher->only_with || getenv(launcher->only_with))) {
            int world = read_number(launcher->worlds[0]);
            world = world > 0 ? world : read_number(launcher->worlds[1]);
            self.launcher = launcher->kind;
            self.rank = rank;
            self.world = world > 0 ? world : 0;
            name_launch(launcher, &self);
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
