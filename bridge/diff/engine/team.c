#include "diff/engine/team.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/system/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIECE = 1 << 30 /* MPI counts in ints */
};

static int to_watcher =
    -1; /* a pipe, on which a byte says that MPI is up, and another the status */

int ferry_diff_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

/* The cores of this node's ranks, divided among them. */
static int share_of_cores(void)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, node);
    MPI_Comm_free(&node);
    int share = CPU_COUNT(&allowed) / neighbours, own = ferry_diff_cores();
    return share < 1 ? 1 : share < own ? share : own;
}

static bool all_agree(uint64_t value)
{
    uint64_t both[] = {value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, both, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return both[0] == value && both[1] == ~value;
}

/* srun without a PMI starts tasks that MPI cannot connect, and so does Hydra for Open MPI. */
static bool can_connect(const ferry_rank *self)
{
#ifdef OPEN_MPI
    if (self->launcher == FERRY_LAUNCHER_HYDRA) {
        return false;
    }
#endif
    return self->launcher != FERRY_LAUNCHER_SLURM;
}

static void tell_watcher(int value)
{
    ferry_file_write_all(to_watcher, &(char){(char)value}, 1);
}

/* MPI ends a process in which it fails, often with status 1, which would mean a difference. So MPI
 * runs in a child, in which this returns true. The parent exits with the child's verdict, or with
 * trouble if there is none. It returns only if MPI never started. */
static bool fork_watcher(void)
{
    int ends[2];
    pid_t parent = getpid();
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return false;
    }
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) {
            _exit(FERRY_EXIT_TROUBLE);
        }
        close(ends[0]);
        to_watcher = ends[1];
        return true;
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    char told[2];
    ssize_t count = read(ends[0], told, sizeof told);
    close(ends[0]);
    close(ends[1]);
    if (count > 0) {
        _exit(count == 2 ? told[1] : FERRY_EXIT_TROUBLE);
    }
    return false;
}

ferry_diff_team ferry_diff_team_join(const char *purpose, int *cores)
{
    const ferry_diff_team alone = {0, 1};
    ferry_rank self = ferry_rank_from_environment();
    *cores = ferry_diff_cores();
    if (self.rank < 0 || self.world == 1) {
        return alone;
    }
    if (!can_connect(&self) || !fork_watcher()) {
        if (self.rank == 0) {
            ferry_warn("these tasks cannot reach each other, so each compares everything\n"
                       "  Start ferry diff itself with srun --mpi=pmix, or with the mpirun of the "
                       "MPI that it was built with.");
        }
        return alone;
    }
    int provided;
    ferry_diff_team team;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    tell_watcher(0);
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    *cores = share_of_cores();
    ferry_hash hash = ferry_hash_bytes(purpose, strlen(purpose));
    hash.hex[16] = '\0';
    return all_agree(strtoull(hash.hex, NULL, 16)) ? team : alone;
}

void ferry_diff_team_leave(int status)
{
    if (to_watcher >= 0) {
        tell_watcher(status);
        MPI_Barrier(MPI_COMM_WORLD); /* a launcher ends the job when one rank exits with 1 */
        MPI_Finalize();
    }
}

void ferry_diff_team_gather(ferry_diff_team team, uint64_t step, ferry_text *bytes)
{
    if (team.size == 1) {
        return;
    }
    if (!all_agree(step)) {
        ferry_log("the ranks do not read the same from these files, so there is no verdict\n"
                  "  Check that every node sees them, and that nothing is writing to them.");
        _exit(FERRY_EXIT_TROUBLE);
    }
    /* Up a binomial tree. A piece that is not full is a rank's last. */
    for (int span = 1; span < team.size; span *= 2) {
        int length = PIECE;
        if (team.rank & span) {
            for (size_t sent = 0; length == PIECE; sent += PIECE) {
                length = bytes->length - sent < PIECE ? (int)(bytes->length - sent) : PIECE;
                MPI_Send(ferry_text_view(bytes) + sent, length, MPI_BYTE, team.rank - span, 0,
                         MPI_COMM_WORLD);
            }
            return;
        }
        while (team.rank + span < team.size && length == PIECE) {
            MPI_Status status;
            MPI_Probe(team.rank + span, 0, MPI_COMM_WORLD, &status);
            MPI_Get_count(&status, MPI_BYTE, &length);
            char *piece = ferry_alloc((size_t)length + 1, 1);
            MPI_Recv(piece, length, MPI_BYTE, team.rank + span, 0, MPI_COMM_WORLD, &status);
            ferry_text_append(bytes, piece, (size_t)length);
            free(piece);
        }
    }
}

void ferry_diff_team_broadcast(ferry_diff_team team, void *bytes, size_t length)
{
    if (team.size > 1) {
        MPI_Bcast(bytes, (int)length, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
}
