#include "preload/timing/swap_times.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

/* Files are dated in ticks of a few milliseconds, in which a short job can write an output and
 * launch again. So many swaps of a process wait for the next tick. */
#define EXACT_SWAPS 16
#define IN_STEP_NS 20000000 /* clocks that are no further apart are taken to be one */

typedef struct ferry_swap_times {
    ferry_record_time items[FERRY_RECORD_TIMES + 1];
    size_t count;
} ferry_swap_times;

static int64_t
    lead_ns; /* of the file system's clock; these two are guarded by the session's lock */
static int waits;

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds(time);
}

int64_t ferry_swap_times_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

/* The time by the clock that dates the outputs, which on a cluster is not this node's; 0 if the
 * record cannot be touched. */
static int64_t file_system_time(const char *path)
{
    struct stat about;
    bool touched = utimensat(AT_FDCWD, path, NULL, 0) == 0 && stat(path, &about) == 0;
    return touched ? nanoseconds(about.st_mtim) : 0;
}

/* Returns the time, once that clock has moved on from it: files are dated in steps of up to two
 * seconds, and whatever the program writes next must be dated later. */
static int64_t stamp_between_ticks(const char *path)
{
    int64_t stamp = file_system_time(path);
    int64_t next = stamp;
    for (long pause = 250000;
         stamp && pause < 3000000000 && (next = file_system_time(path)) == stamp; pause *= 2) {
        nanosleep(&(struct timespec){pause / 1000000000, pause % 1000000000}, NULL);
    }
    lead_ns = next - read_clock(CLOCK_REALTIME_COARSE);
    lead_ns = stamp && llabs(lead_ns) > IN_STEP_NS ? lead_ns : 0;
    return stamp;
}

/* No later than the date of any file that is written from now on. */
static int64_t stamp_swap(void)
{
    int64_t now = ferry_swap_times_now();
    if (waits < EXACT_SWAPS) {
        waits++;
        for (int i = 0; i < 40 && read_clock(CLOCK_REALTIME_COARSE) <= now; i++) {
            nanosleep(&(struct timespec){0, 500000}, NULL);
        }
    }
    return read_clock(CLOCK_REALTIME_COARSE) + lead_ns;
}

void ferry_swap_times_note(ferry_session *session, ferry_original *original)
{
    bool verifying = session->plan.verifying;
    pthread_mutex_lock(&session->lock);
    if (!original->first_swap_ns) {
        int64_t stamp = verifying ? stamp_between_ticks(session->record_path) : 0;
        original->first_swap_ns = stamp ? stamp : ferry_swap_times_now();
        original->swap_times = verifying ? ferry_alloc(1, sizeof *original->swap_times) : NULL;
    }
    if (verifying) {
        ferry_record_times_add(original->swap_times->items, &original->swap_times->count,
                               (ferry_record_time){stamp_swap(), 1});
    }
    pthread_mutex_unlock(&session->lock);
}

void ferry_swap_times_describe(const ferry_original *original, ferry_record_kernel *kernel)
{
    if (original->swap_times) {
        kernel->swap_times = original->swap_times->items;
        kernel->swap_time_count = original->swap_times->count;
    }
}
