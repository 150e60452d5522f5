#include "base/system/rank.h"

#include "base/status.h"
#include "base/system/hydra.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each gives a name that all ranks of this launch share and no other launch has, or leaves "". */
typedef void launch_namer(ferry_rank *self);
static launch_namer name_by_namespace, name_by_step, name_by_pmix, name_by_hydra;

/* Each gives the number of ranks where a variable is not enough, or -1. */
typedef int world_reader(void);
static world_reader world_of_pals, world_of_pmix;

/* In order of trust: a launcher inside another leaves the outer one's variables with its daemons'
 * values. A batch script has SLURM_PROCID too, but is no rank, so Slurm's count only within a step.
 */
static const struct launcher {
    const char *rank;
    const char *world;
    launch_namer *namer;
    const char
        *names[2]; /* variables that name the launch; the first that is set precedes `namer` */
    const char *only_with;
    world_reader *reader; /* in place of `world` */
    ferry_launcher kind;
} launchers[] = {
    /* The mpirun of Open MPI 4 and 5 */
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", name_by_namespace,
     .kind = FERRY_LAUNCHER_OTHER},
    /* Hydra, of which only Intel's names its launches; and Hydra with -pmi-port */
    {"PMI_RANK",
     "PMI_SIZE",
     name_by_hydra,
     {"I_MPI_HYDRA_UUID"},
     FERRY_HYDRA_MARK,
     .kind = FERRY_LAUNCHER_HYDRA},
    {"PMI_ID",
     NULL,
     name_by_hydra,
     {"I_MPI_HYDRA_UUID"},
     FERRY_HYDRA_MARK,
     .kind = FERRY_LAUNCHER_HYDRA},
    /* PRRTE's prterun and prun, of which only the PMIx server knows the number of ranks */
    {"PMIX_RANK", NULL, name_by_namespace, .only_with = "PRTE_LAUNCHED",
     .kind = FERRY_LAUNCHER_OTHER},
    /* MVAPICH's mpirun_rsh */
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", name_by_step, .kind = FERRY_LAUNCHER_OTHER},
    /* flux run. A job's id is unique only in its instance of Flux, and the path has those too. */
    {"FLUX_TASK_RANK",
     "FLUX_JOB_SIZE",
     name_by_step,
     {"FLUX_JOB_ID_PATH", "FLUX_JOB_ID"},
     .kind = FERRY_LAUNCHER_OTHER},
    /* LSF's jsrun */
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", name_by_namespace, .kind = FERRY_LAUNCHER_OTHER},
    /* The mpiexec of Cray's PALS, and srun --mpi=cray_shasta */
    {"PALS_RANKID",
     NULL,
     name_by_step,
     {"PALS_APID"},
     .reader = world_of_pals,
     .kind = FERRY_LAUNCHER_OTHER},
    /* srun and others with PMIx, with PMI-2, and srun with neither */
    {"PMIX_RANK", NULL, name_by_pmix, .reader = world_of_pmix, .kind = FERRY_LAUNCHER_OTHER},
    {"PMI_RANK", "PMI_SIZE", name_by_step, .kind = FERRY_LAUNCHER_OTHER},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", name_by_step, .only_with = "SLURM_STEP_NUM_TASKS",
     .kind = FERRY_LAUNCHER_SLURM},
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

/* The number of ranks of another launcher, if that gives this process the same rank. */
static int world_beside(const char *own_rank, const char *rank, const char *world)
{
    return !getenv(rank) || read_number(rank) == read_number(own_rank) ? read_number(world) : -1;
}

/* PALS sets PMI_SIZE only with Cray's PMI, but always describes the launch in a file. Versions 1 to
 * 5 of that begin alike. */
static int world_of_pals(void)
{
    struct {
        int version;
        size_t file_size;
        struct {
            size_t size, offset;
            int count;
        } profiles, commands, ranks;
    } header;
    const char *path = getenv("PALS_APINFO");
    FILE *file = path ? fopen(path, "re") : NULL;
    bool known = file && fread(&header, sizeof header, 1, file) == 1 && header.version >= 1 &&
                 header.version <= 5 && header.ranks.count > read_number("PALS_RANKID");
    if (file) {
        fclose(file);
    }
    int world = known ? header.ranks.count : world_beside("PALS_RANKID", "PMI_RANK", "PMI_SIZE");
    return world > 0 ? world : world_beside("PALS_RANKID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
}

static bool is_slurms_pmix(void)
{
    const char *namespace = getenv("PMIX_NAMESPACE");
    return !namespace || ferry_starts_with(namespace, "slurm.");
}

static int world_of_pmix(void)
{
    int world = is_slurms_pmix() ? read_number("SLURM_STEP_NUM_TASKS") : -1;
    return world > 0 ? world : world_beside("PMIX_RANK", "PMI_RANK", "PMI_SIZE");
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

static void name_by_pmix(ferry_rank *self)
{
    (is_slurms_pmix() ? name_by_step : name_by_namespace)(self);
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
    const char *name = NULL;
    for (size_t i = 0; i < FERRY_COUNT_OF(launcher->names) && !name; i++) {
        name = launcher->names[i] ? getenv(launcher->names[i]) : NULL;
    }
    if (name) {
        snprintf(self->job, sizeof self->job, "%s", name);
    } else {
        launcher->namer(self);
    }
    for (char *at = self->job; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '.') {
            *at = '-';
        }
    }
}

/* The steps that start from the shell inherit SLURM_PTY_PORT, but their tasks read no terminal. */
static bool is_below_a_terminal(void)
{
    int task = read_number("SLURM_TASK_PID");
    char path[64], input[16] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/0", task);
    return task < 0 || (task != getpid() && readlink(path, input, sizeof input - 1) > 0 &&
                        ferry_starts_with(input, "/dev/pts/"));
}

/* srun --pty gives the user task 0, and the other tasks end at once. What is typed there has that
 * step's variables, and is no rank of it. */
static bool is_typed_in_a_step(const ferry_rank *found)
{
    const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    if (found->rank != 0 || found->world != read_number("SLURM_STEP_NUM_TASKS") || !job || !step ||
        !getenv("SLURM_PTY_PORT")) {
        return false;
    }
    char name[sizeof found->job];
    size_t length = (size_t)snprintf(name, sizeof name, "%s.%s", job, step);
    return ferry_starts_with(found->job, name) &&
           (!found->job[length] || found->job[length] == '.') && is_below_a_terminal();
}

ferry_rank ferry_rank_from_environment(void)
{
    int saved_errno = errno;
    ferry_rank self = {.rank = -1};
    gethostname(self.host, sizeof self.host - 1);
    for (size_t i = 0; i < FERRY_COUNT_OF(launchers) && self.rank < 0; i++) {
        const struct launcher *launcher = &launchers[i];
        ferry_rank found = self;
        found.rank = read_number(launcher->rank);
        if (found.rank >= 0 && (!launcher->only_with || getenv(launcher->only_with))) {
            int world = launcher->reader ? launcher->reader() : read_number(launcher->world);
            found.launcher = launcher->kind;
            found.world = world > 0 ? world : 0;
            name_launch(launcher, &found);
            self = is_typed_in_a_step(&found) ? self : found;
        }
    }
    errno = saved_errno;
    return self;
}

bool ferry_rank_is_one_of_several(void)
{
    ferry_rank self = ferry_rank_from_environment();
    return self.world > 1 || self.rank > 0;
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
