/* ferry-tune: searches one port's forms. A kernel that faults takes only this process with it. */
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "replay/stage/port.h"
#include "tune/part/search.h"
#include "tune/result.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#define LONGEST 1e6 /* seconds */
#define TO_END 0.97 /* of the time; the rest is for this process to start and end in */

/* The result that was last written stands. */
static void stop(int signal)
{
    (void)signal;
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    double seconds;
    if (argc < 3 || ferry_parse_real(argv[1], &seconds) || !ferry_replay_begin()) {
        return ferry_fail(FERRY_EXIT_TROUBLE, "this program is a part of ferry tune");
    }
    seconds = TO_END * (seconds < LONGEST ? seconds : LONGEST);
    uint64_t microseconds = (uint64_t)(1e6 * seconds) + 1;
    signal(SIGALRM, stop);
    setitimer(ITIMER_REAL,
              &(struct itimerval){.it_value = {(time_t)(microseconds / 1000000),
                                               (suseconds_t)(microseconds % 1000000)}},
              NULL);
    /* Hundreds of candidates would push the user's kernels out of the driver's cache. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    char *path = ferry_path_join(ferry_replay_plan()->records, FERRY_TUNE_RESULT);
    ferry_status status = ferry_tune_search(argv + 2, (size_t)argc - 2, seconds, path);
    free(path);
    _exit(status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE);
}
