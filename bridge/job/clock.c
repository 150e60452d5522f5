#include "job/clock.h"

#include "base/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int64_t ferry_clock_modified(const struct stat *about)
{
    /* Dates beyond the year 2096 would soon overflow. */
    const int64_t limit = 4 * FERRY_SECOND_NS;
    int64_t seconds = about->st_mtim.tv_sec;
    seconds = seconds > limit ? limit : seconds < -limit ? -limit : seconds;
    return seconds * FERRY_SECOND_NS + about->st_mtim.tv_nsec;
}

bool ferry_clock_read(const char *folder, int64_t *now_ns)
{
    char *path = ferry_path_join(folder, FERRY_PATH_OWN_PREFIX "clock-XXXXXX");
    int probe = mkostemp(path, O_CLOEXEC);
    struct stat about;
    bool read = probe >= 0 && fstat(probe, &about) == 0;
    if (probe >= 0) {
        close(probe);
        unlink(path);
    }
    free(path);
    if (read) {
        *now_ns = ferry_clock_modified(&about);
    }
    return read;
}

/* How far a reading may have been rounded down: by the file system, or to the kernel's tick. */
static int64_t tick_of(int64_t reading_ns)
{
    return reading_ns % FERRY_SECOND_NS ? FERRY_SECOND_NS / 100 : 2 * FERRY_SECOND_NS;
}

int64_t ferry_clock_lead(int64_t before_ns, int64_t reading_ns, int64_t after_ns)
{
    int64_t most = reading_ns + tick_of(reading_ns) - before_ns;
    int64_t least = reading_ns - after_ns - tick_of(after_ns);
    return least <= 0 && most >= 0 ? 0 : most;
}

double ferry_clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / FERRY_SECOND_NS;
}
