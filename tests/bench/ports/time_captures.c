/* Times each capture's C++ kernel and its port in turns, and compares what they write.
 *
 *   ferry run --kernels K.ptx -- time_captures LOCK CAPTURE...
 *
 * The port goes through ferry's swap, and the original straight to the driver. Each launch starts
 * from the saved memory, behind a kernel that waits, so that the host's part is not timed. Several
 * of these programs can load captures at once: LOCK is a file that lets only one run kernels.
 *
 * Prints the port, both medians in microseconds, both spreads in percent, and how the bits compare.
 */
#include "base/log.h"
#include "replay/stage/stage.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

enum {
    MOST_ROUNDS = 21,
    ENOUGH_US = 150000, /* for all rounds of a kernel */
    PIECE_WORDS = 1 << 20
};

typedef enum {
    ORIGINAL,
    PORT,
    SIDES
} side;

static const char waiting[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                              ".visible .entry wait() { nanosleep.u32 200000; ret; }\n";

static struct {
    __typeof__(cuLaunchKernelEx) *launch[SIDES];
    __typeof__(cuEventRecord) *record;
    __typeof__(cuEventElapsedTime) *elapsed;
    CUfunction wait;
    CUevent start, end;
    side next;
    int lock;
} timer;

/* Stands in for cuLaunchKernelEx. */
static CUresult launch_timed(const CUlaunchConfig *config, CUfunction function, void **values,
                             void **extra)
{
    timer.launch[ORIGINAL](&(CUlaunchConfig){1, 1, 1, 1, 1, 1, 0, NULL, NULL, 0}, timer.wait, NULL,
                           NULL);
    timer.record(timer.start, NULL);
    CUresult result = timer.launch[timer.next](config, function, values, extra);
    timer.record(timer.end, NULL);
    return result;
}

static ferry_status start_timer(const ferry_stage *stage)
{
    /* ferry stands in for dlsym, but not for dlvsym. */
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    __typeof__(cuEventCreate) *create = look_up(driver, "cuEventCreate");
    timer.record = look_up(driver, "cuEventRecord");
    timer.elapsed = look_up(driver, "cuEventElapsedTime");
    timer.launch[ORIGINAL] = look_up(driver, "cuLaunchKernelEx");
    timer.launch[PORT] = ferry_stage_driver.cuLaunchKernelEx;
    ferry_stage_driver.cuLaunchKernelEx = launch_timed;
    if (timer.launch[ORIGINAL] == timer.launch[PORT]) {
        return ferry_fail(FERRY_INVALID, "ferry does not swap this program's launches");
    }
    /* The driver compiles the kernel file now, and the swap finds it in the driver's cache. */
    CUmodule module;
    ferry_stage_driver.cuModuleLoadData(&module, ferry_replay_kernel_file()->text.data);
    CUresult result = ferry_stage_driver.cuModuleLoadData(&module, waiting);
    result = result ? result : ferry_stage_driver.cuModuleGetFunction(&timer.wait, module, "wait");
    result = result ? result : create(&timer.start, 0);
    return ferry_stage_check(stage, result ? result : create(&timer.end, 0), "it cannot be timed");
}

static ferry_status launch(ferry_stage *stage, side which, double *microseconds)
{
    float milliseconds = 0;
    timer.next = which;
    ferry_status status = ferry_stage_rewind(stage);
    status = status == FERRY_OK ? ferry_stage_launch(stage) : status;
    timer.elapsed(&milliseconds, timer.start, timer.end);
    *microseconds = 1e3 * milliseconds;
    return status;
}

/* Launches one side, and hashes all that it can have written. */
static ferry_status digest(ferry_stage *stage, side which, uint64_t *sum)
{
    static uint64_t words[PIECE_WORDS];
    const ferry_capture *capture = &stage->file.capture;
    double unused;
    flock(timer.lock, LOCK_EX);
    ferry_status status = launch(stage, which, &unused);
    flock(timer.lock, LOCK_UN);
    for (size_t i = 0; i < capture->region_count; i++) {
        uint64_t size = capture->regions[i].written ? capture->regions[i].size : 0;
        for (uint64_t at = 0; at < size && status == FERRY_OK; at += sizeof words) {
            size_t length = size - at < sizeof words ? size - at : sizeof words;
            words[(length - 1) / 8] = 0;
            status = ferry_stage_read(stage, stage->bases[i] + at, length, words);
            for (size_t k = 0; 8 * k < length; k++) {
                *sum = (*sum ^ *sum >> 29 ^ words[k]) * UINT64_C(0x9e3779b97f4a7c15);
            }
        }
    }
    return status;
}

static ferry_status compare(ferry_stage *stage, const char **bits)
{
    uint64_t original = 0, port = 0, again = 0;
    ferry_status status = digest(stage, ORIGINAL, &original);
    status = status == FERRY_OK ? digest(stage, PORT, &port) : status;
    if (status == FERRY_OK && port != original) {
        status = digest(stage, ORIGINAL, &again);
    }
    *bits = port == original ? "same" : again == original ? "DIFFER" : "noisy";
    return status;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static ferry_status measure(ferry_stage *stage, const char *bits)
{
    double times[SIDES][MOST_ROUNDS], total = 0;
    size_t rounds = 0;
    for (; rounds < MOST_ROUNDS && total < ENOUGH_US; rounds++) {
        for (size_t turn = 0; turn < SIDES; turn++) {
            side which = (side)((turn + rounds) % SIDES);
            ferry_status status = launch(stage, which, &times[which][rounds]);
            if (status != FERRY_OK) {
                return status;
            }
            total += times[which][rounds];
        }
    }
    double median[SIDES], spread[SIDES];
    for (size_t which = 0; which < SIDES; which++) {
        qsort(times[which], rounds, sizeof(double), compare_times);
        median[which] = times[which][rounds / 2];
        spread[which] = times[which][rounds * 3 / 4] - times[which][rounds / 4];
    }
    printf("time %s %.1f %.1f %.1f %.1f %s\n", ferry_replay_entry(&stage->file.capture),
           median[ORIGINAL], median[PORT], 100 * spread[ORIGINAL] / median[ORIGINAL],
           100 * spread[PORT] / median[PORT], bits);
    fflush(stdout);
    return FERRY_OK;
}

static ferry_status time_capture(const char *path)
{
    ferry_stage stage;
    const char *bits = NULL;
    ferry_status status = ferry_stage_open(path, NULL, &stage);
    if (status == FERRY_OK && !timer.wait) {
        status = start_timer(&stage);
    }
    if (status == FERRY_OK && ferry_replay_entry(&stage.file.capture)) {
        ferry_stage_keep_spares(&stage);
        status = compare(&stage, &bits);
    }
    if (status == FERRY_OK && bits) {
        flock(timer.lock, LOCK_EX);
        status = measure(&stage, bits);
        flock(timer.lock, LOCK_UN);
    }
    ferry_stage_close(&stage);
    return status;
}

int main(int argc, char **argv)
{
    timer.lock = argc > 2 ? open(argv[1], O_RDONLY | O_CREAT, 0600) : -1;
    if (timer.lock < 0 || !ferry_replay_begin()) {
        return ferry_fail(FERRY_EXIT_TROUBLE,
                          "usage: ferry run --kernels K.ptx -- time_captures LOCK CAPTURE...");
    }
    ferry_log_redirect(NULL, NULL);
    ferry_status status = FERRY_OK;
    for (int i = 2; i < argc && status == FERRY_OK; i++) {
        status = time_capture(argv[i]);
    }
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
