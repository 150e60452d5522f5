#include "diff/team.h"

#include "core/hash.h"
#include "core/log.h"
#include "core/rank.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE = 1 << 30 /* MPI counts in ints */
};

static bool started;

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

/* srun without a PMI starts tasks that MPI cannot connect. */
static bool can_connect(void)
{
    return getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

ferry_diff_team ferry_diff_team_join(const char *purpose, int *cores)
{
    const ferry_diff_team alone = {0, 1};
    ferry_rank self = ferry_rank_from_environment();
    *cores = ferry_diff_cores();
    if (self.rank < 0 || self.world == 1) {
        return alone;
    }
    if (!can_connect()) {
        if (self.rank == 0) {
            ferry_warn("these tasks cannot reach each other, so each compares everything\n"
                       "  Start them with srun --mpi=pmix.");
        }
        return alone;
    }
    int provided;
    ferry_diff_team team;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    started = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    *cores = share_of_cores();
    ferry_hash hash = ferry_hash_bytes(purpose, strlen(purpose));
    hash.hex[16] = '\0';
    return all_agree(strtoull(hash.hex, NULL, 16)) ? team : alone;
}

void ferry_diff_team_leave(void)
{
    if (started) {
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
