#include "core/rank.h"

#include "unit/unit.h"

#include <stdlib.h>

UNIT_TEST(a_batch_script_is_no_rank_and_mpirun_outranks_slurm)
{
    clearenv();
    setenv("SLURM_PROCID", "3", 1);
    setenv("SLURM_JOB_ID", "77", 1);
    CU_ASSERT_EQUAL(ferry_rank_from_environment().rank, -1);

    setenv("SLURM_STEP_ID", "0", 1);
    setenv("SLURM_STEP_NUM_TASKS", "4", 1);
    ferry_rank self = ferry_rank_from_environment();
    CU_ASSERT(self.rank == 3 && self.world == 4);
    UNIT_EQUAL(self.job, "77.0");

    setenv("OMPI_COMM_WORLD_RANK", "17", 1);
    setenv("OMPI_COMM_WORLD_SIZE", "32", 1);
    setenv("PMIX_NAMESPACE", "prterun/node@1", 1);
    self = ferry_rank_from_environment();
    CU_ASSERT(self.rank == 17 && self.world == 32);
    UNIT_EQUAL(self.job, "prterun-node-1");
}

UNIT_TEST(a_list_of_ranks_has_numbers_and_ranges)
{
    for (int rank = 0; rank < 10; rank++) {
        CU_ASSERT(ferry_rank_listed("0,4-7", rank) == (rank == 0 || (rank >= 4 && rank <= 7)));
    }
    const char *const wrong[] = {"", "1,", "-1", "3-1", "1-", "a", "1;2", "0,x"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        CU_ASSERT(ferry_rank_listed(wrong[i], 0) == -1);
    }
}
