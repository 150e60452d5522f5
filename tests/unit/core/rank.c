#include "base/system/rank.h"

#include "base/status.h"
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

UNIT_TEST(each_launcher_outranks_the_slurm_step_that_started_its_daemons)
{
    static const char *const cases[][5] = {
        {"u-1", "PMI_RANK=5", "PMI_SIZE=8", "MPI_LOCALRANKID=1", "I_MPI_HYDRA_UUID=u-1"},
        {"fAbc", "FLUX_TASK_RANK=5", "FLUX_JOB_SIZE=8", "FLUX_JOB_ID=fAbc"},
        {"12", "JSM_NAMESPACE_RANK=5", "JSM_NAMESPACE_SIZE=8", "PMIX_NAMESPACE=12"},
        {"app-7", "PALS_RANKID=5", "PMI_SIZE=8", "PALS_APID=app/7"},
        {"77.0", "MV2_COMM_WORLD_RANK=5", "MV2_COMM_WORLD_SIZE=8"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        clearenv();
        setenv("SLURM_JOB_ID", "77", 1);
        setenv("SLURM_STEP_ID", "0", 1);
        setenv("SLURM_STEP_NUM_TASKS", "2", 1);
        setenv("SLURM_PROCID", "1", 1);
        setenv("PMIX_RANK", "1", 1);
        for (size_t j = 1; j < FERRY_COUNT_OF(cases[i]) && cases[i][j]; j++) {
            putenv((char *)cases[i][j]);
        }
        ferry_rank self = ferry_rank_from_environment();
        CU_ASSERT(self.rank == 5 && self.world == 8);
        UNIT_EQUAL(self.job, cases[i][0]);
    }
}

static ferry_rank rank_with(const char *const *variables)
{
    for (; *variables; variables++) {
        putenv((char *)*variables);
    }
    return ferry_rank_from_environment();
}

#define RANK_WITH(...) rank_with((const char *const[]){__VA_ARGS__, NULL})
#define STEP_OF_4 "SLURM_JOB_ID=7", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"

UNIT_TEST(pmix_takes_the_size_of_its_own_launcher_and_of_no_other)
{
    clearenv();
    ferry_rank self = RANK_WITH("PMIX_RANK=1", "PMIX_NAMESPACE=one", "PMI_RANK=1", "PMI_SIZE=2");
    CU_ASSERT(self.rank == 1 && self.world == 2);
    UNIT_EQUAL(self.job, "one");
    CU_ASSERT_EQUAL(RANK_WITH("PMI_RANK=0").world, 0);

    clearenv();
    CU_ASSERT_EQUAL(RANK_WITH(STEP_OF_4, "PMIX_RANK=0", "PMIX_NAMESPACE=slurm.pmix.7.0").world, 4);
    self = RANK_WITH("PMIX_NAMESPACE=prterun-a-1@1", "PRTE_LAUNCHED=1");
    CU_ASSERT(self.rank == 0 && self.world == 0);
    UNIT_EQUAL(self.job, "prterun-a-1-1");
}

UNIT_TEST(pals_has_the_size_in_its_file)
{
    /* The header's version is at byte 0, and its number of ranks at byte 80. */
    char path[] = "/tmp/ferry-apinfo-XXXXXX";
    int file = mkstemp(path), header[40] = {[0] = 5, [20] = 12};
    CU_ASSERT(write(file, header, sizeof header) == sizeof header);
    clearenv();
    setenv("PALS_APINFO", path, 1);
    CU_ASSERT_EQUAL(RANK_WITH("PALS_RANKID=11", "PALS_APID=a", "PMIX_RANK=11").world, 12);
    CU_ASSERT(pwrite(file, &(int){6}, sizeof(int), 0) == sizeof(int));
    CU_ASSERT_EQUAL(ferry_rank_from_environment().world, 0);
    close(file);
    unlink(path);
}

UNIT_TEST(the_shell_of_srun_pty_is_no_rank_but_what_a_launcher_starts_there_is)
{
    clearenv();
    CU_ASSERT_EQUAL(RANK_WITH(STEP_OF_4, "SLURM_PTY_PORT=40000").rank, -1);
    CU_ASSERT_EQUAL(RANK_WITH("PMIX_RANK=0", "PMIX_NAMESPACE=slurm.pmix.7.0").rank, -1);
    CU_ASSERT_EQUAL(RANK_WITH("PALS_RANKID=0", "PALS_APID=7.0", "PMI_RANK=0", "PMI_SIZE=4").rank,
                    -1);
    CU_ASSERT_EQUAL(RANK_WITH("FLUX_TASK_RANK=0", "FLUX_JOB_SIZE=4", "FLUX_JOB_ID=f1").rank, 0);

    clearenv();
    char task[16];
    snprintf(task, sizeof task, "%d", (int)getpid());
    setenv("SLURM_TASK_PID", task, 1);
    CU_ASSERT_EQUAL(RANK_WITH(STEP_OF_4, "SLURM_PTY_PORT=40000").rank, 0);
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
