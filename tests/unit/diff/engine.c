/* The whole comparison in this process, where the sanitizers see it. */
#include "diff/engine/walk.h"
#include "diff/out/report.h"
#include "diff/random_pair.h"
#include "diff/readers/hdf5/handle.h"
#include "unit/unit.h"

#include <stdlib.h>

/* HDF5 1.10 to 1.14 copies one more of a selection's bounds than the selection has dimensions. */
__attribute__((visibility("default"))) const char *__asan_default_suppressions(void)
{
    return "interceptor_via_fun:H5S__hyper_project_intersection\n";
}

static void compare_random_files(uint64_t seed, ferry_tolerance tolerance, int threads)
{
    const ferry_diff_team alone = {0, 1};
    json_t *expected = random_pair_write(seed, 80, tolerance);
    ferry_diff_job job = {
        .rules.fallback = tolerance, .keep_json = true, .first = 2, .worst = 3, .threads = threads};
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    UNIT_REQUIRE(ferry_diff_job_from_operands(
                     &job, &(ferry_strings){(char *[]){"a.h5", "b.h5", NULL}, 2}) == FERRY_OK);
    ferry_diff_job_run(&job, alone);
    ferry_diff_job_settle(&job, alone);
    CU_ASSERT(ferry_diff_job_verdict(&job) == FERRY_EXIT_DIFFERS);
    CU_ASSERT(ferry_diff_report_json(&job, "report.json") == FERRY_OK);
    CU_ASSERT(random_pair_agrees(expected, "report.json"));
    CU_ASSERT(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_GROUP) == 0);
    ferry_diff_job_free(&job);
    json_decref(expected);
}

UNIT_TEST(random_files_give_the_plain_result)
{
    compare_random_files(1, (ferry_tolerance){0}, 1);
}

UNIT_TEST(so_they_do_in_small_tiles_on_threads)
{
    setenv("FERRY_INTERNAL_DIFF_TILE", "128", 1);
    compare_random_files(2, (ferry_tolerance){.by_value = true, .of_largest = 0.03125}, 4);
    unsetenv("FERRY_INTERNAL_DIFF_TILE");
}
