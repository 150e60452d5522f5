/* Times each capture's C++ kernel and its port in turns, and compares what they write.
 *
 *   ferry run --kernels K.ptx -- time_captures LOCK CAPTURE...
 *
 * The port is timed in two ways: through ferry's swap, once that knows the launch as one that
 * repeats; and as the kernel file has it, with all its checks, which is how a first launch runs.
 * Each launch starts from the saved memory, behind a kernel that waits, so that the host's part is
 * not timed. Several of these programs can load captures at once: LOCK is a file that lets only one
 * run kernels.
 *
 * Prints the port, the three medians in microseconds, the largest spread in percent, how the bits
 * compare, and the microseconds in which the host proves the checks that the copy lacks; or 0 if it
 * cannot. */
#include "base/log.h"
#include "replay/vary/port_launch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_ROUNDS = 21,
    ENOUGH_US = 150000,   /* for all rounds of a kernel */
    WARMING_LAUNCHES = 8, /* after which the swap compiles its copy */
    LONGEST_US = 100000,  /* a kernel that takes more is left out */
    PIECE_WORDS = 1 << 20
};

typedef enum {
    ORIGINAL,
    PORT,
    CHECKED_PORT,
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
    bool unfit; /* the checked port cannot be launched as the file has it */
    ferry_staged_port checked;
    ferry_kernel_arguments arguments; /* of that */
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
    /* The swap compiles a port anew if it has too many registers for the block. */
    timer.unfit |= result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES && timer.next == CHECKED_PORT;
    return timer.unfit && timer.next == CHECKED_PORT ? CUDA_SUCCESS : result;
}

static ferry_status start_timer(const ferry_stage *stage)
{
    /* ferry stands in for dlsym, but not for dlvsym. */
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    __typeof__(cuEventCreate) *create = look_up(driver, "cuEventCreate");
    timer.record = look_up(driver, "cuEventRecord");
    timer.elapsed = look_up(driver, "cuEventElapsedTime");
    timer.launch[ORIGINAL] = timer.launch[CHECKED_PORT] = look_up(driver, "cuLaunchKernelEx");
    timer.launch[PORT] = ferry_stage_driver.cuLaunchKernelEx;
    ferry_stage_driver.cuLaunchKernelEx = launch_timed;
    if (timer.launch[ORIGINAL] == timer.launch[PORT]) {
        return ferry_fail(FERRY_INVALID, "ferry does not swap this program's launches");
    }
    CUmodule module;
    timer.checked.tuned = true;
    CUresult result = ferry_stage_driver.cuModuleLoadData(&timer.checked.module,
                                                          ferry_replay_kernel_file()->text.data);
    result = result ? result : ferry_stage_driver.cuModuleLoadData(&module, waiting);
    result = result ? result : ferry_stage_driver.cuModuleGetFunction(&timer.wait, module, "wait");
    result = result ? result : create(&timer.start, 0);
    return ferry_stage_check(stage, result ? result : create(&timer.end, 0), "it cannot be timed");
}

static ferry_status launch(ferry_stage *stage, side which, double *microseconds)
{
    float milliseconds = 0;
    timer.next = which;
    ferry_status status = ferry_stage_rewind(stage);
    if (status == FERRY_OK) {
        status = which == CHECKED_PORT
                     ? ferry_staged_port_launch(stage, &timer.checked, &timer.arguments)
                     : ferry_stage_launch(stage);
    }
    timer.elapsed(&milliseconds, timer.start, timer.end);
    *microseconds = 1e3 * milliseconds;
    return status;
}

static ferry_status launch_alone(ferry_stage *stage, side which, size_t times, double *microseconds)
{
    ferry_status status = FERRY_OK;
    flock(timer.lock, LOCK_EX);
    for (size_t i = 0; i < times && status == FERRY_OK; i++) {
        status = launch(stage, which, microseconds);
    }
    flock(timer.lock, LOCK_UN);
    return status;
}

/* Hashes all that the last launch can have written. */
static uint64_t digest(const ferry_stage *stage)
{
    static uint64_t words[PIECE_WORDS];
    const ferry_capture *capture = &stage->file.capture;
    uint64_t sum = 0;
    for (size_t i = 0; i < capture->region_count; i++) {
        uint64_t size = capture->regions[i].written ? capture->regions[i].size : 0;
        for (uint64_t at = 0; at < size; at += sizeof words) {
            size_t length = size - at < sizeof words ? size - at : sizeof words;
            words[(length - 1) / 8] = 0;
            if (ferry_stage_read(stage, stage->bases[i] + at, length, words) != FERRY_OK) {
                exit(FERRY_EXIT_TROUBLE);
            }
            for (size_t k = 0; 8 * k < length; k++) {
                sum = (sum ^ sum >> 29 ^ words[k]) * UINT64_C(0x9e3779b97f4a7c15);
            }
        }
    }
    return sum;
}

/* Until no other thread of this process is at work. */
static void wait_for_compiler(void)
{
    clock_t before;
    do {
        before = clock();
        usleep(40000);
    } while (clock() - before > CLOCKS_PER_SEC / 200);
}

/* Gets the swap to know the launch, and compares the bits. */
static ferry_status warm_up(ferry_stage *stage, const char **bits)
{
    double time;
    ferry_status status = launch_alone(stage, ORIGINAL, 1, &time);
    if (status != FERRY_OK || time > LONGEST_US) {
        return status;
    }
    uint64_t original = digest(stage);
    status = launch_alone(stage, PORT, WARMING_LAUNCHES, &time);
    wait_for_compiler();
    status = status == FERRY_OK ? launch_alone(stage, PORT, 3, &time) : status;
    *bits = "same";
    if (status == FERRY_OK && digest(stage) != original) {
        status = launch_alone(stage, ORIGINAL, 1, &time);
        *bits = status == FERRY_OK && digest(stage) == original ? "DIFFER" : "noisy";
    }
    return status;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double time_proof(const ferry_capture *capture)
{
    ferry_ptx_launch own = {capture->grid, capture->block, capture->shared,
                            timer.arguments.pointers};
    ferry_ptx_repeat repeat = {0};
    double microseconds = 0;
    if (ferry_kernel_form_write_copy(ferry_replay_find_port(capture),
                                     &ferry_replay_kernel_file()->text, &own, &repeat)) {
        clock_t start = clock();
        bool proved = ferry_ptx_repeat_admits(&repeat, &own) == FERRY_PTX_REPEAT_AT_ONCE;
        microseconds = proved ? 1 + 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC : 0;
    }
    ferry_ptx_repeat_free(&repeat);
    return microseconds;
}

static ferry_status measure(ferry_stage *stage, const char *bits, double proof_us)
{
    double times[SIDES][MOST_ROUNDS], total = 0;
    size_t rounds = 0;
    timer.unfit = false;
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
    double spread = 0;
    printf("time %s", ferry_replay_entry(&stage->file.capture));
    for (size_t which = 0; which < SIDES; which++) {
        const double *own = times[which];
        qsort(times[which], rounds, sizeof(double), compare_times);
        double range = (own[rounds * 3 / 4] - own[rounds / 4]) / own[rounds / 2];
        spread = range > spread ? range : spread;
        printf(" %.1f", which == CHECKED_PORT && timer.unfit ? 0 : own[rounds / 2]);
    }
    printf(" %.1f %s %.0f\n", 100 * spread, bits, proof_us);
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
    const char *entry = status == FERRY_OK ? ferry_replay_entry(&stage.file.capture) : NULL;
    ferry_text why = {0};
    if (entry && ferry_staged_port_check(&stage, &why, &timer.arguments)) {
        ferry_stage_driver.cuModuleGetFunction(&timer.checked.function, timer.checked.module,
                                               entry);
        ferry_stage_allow_shared(&stage, timer.checked.function);
        ferry_stage_keep_spares(&stage);
        status = warm_up(&stage, &bits);
    } else if (entry) {
        printf("%s is refused: %s\n", entry, why.data);
    }
    free(why.data);
    if (status == FERRY_OK && bits) {
        double proof_us = time_proof(&stage.file.capture);
        flock(timer.lock, LOCK_EX);
        status = measure(&stage, bits, proof_us);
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
