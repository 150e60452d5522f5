#include "guard/heartbeat.h"

#include "job/clock.h"
#include "job/processes.h"
#include "job/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool job_lives(int folder)
{
    int lock = openat(folder, FERRY_JOURNAL_JOB_FILE, O_RDONLY | O_CLOEXEC);
    bool held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (lock >= 0) {
        close(lock);
    }
    return held;
}

static _Noreturn void beat(int folder, int lifeline)
{
    prctl(PR_SET_NAME, "ferry-heartbeat");
    setsid();
    ferry_processes_drop_descriptors(folder, lifeline);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (stream != folder && stream != lifeline) {
            close(stream);
        }
    }
    while (poll(&(struct pollfd){.fd = lifeline, .events = POLLIN}, 1, 1000) <= 0) {
        utimensat(folder, FERRY_JOURNAL_FILE, NULL, 0);
    }
    while (job_lives(folder)) {
        utimensat(folder, FERRY_JOURNAL_FILE, NULL, 0);
        usleep(200 * 1000);
    }
    _exit(0);
}

int ferry_heartbeat_start(const char *folder)
{
    int ends[2] = {-1, -1};
    int opened = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    pid_t child = opened >= 0 && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        /* A grandchild, so that ferry has no child to wait for but its job. */
        pid_t grandchild = fork();
        if (grandchild == 0) {
            beat(opened, ends[0]);
        }
        _exit(grandchild < 0 ? errno : 0);
    }
    int state = 0;
    int error = child < 0 ? errno : 0;
    if (child > 0 && waitpid(child, &state, 0) == child) {
        error = WEXITSTATUS(state);
    }
    close(opened);
    close(ends[0]);
    if (error) {
        close(ends[1]);
    }
    errno = error;
    return error ? -1 : ends[1];
}

/* By the clock of the journal's own file system; 0 where that cannot be read. */
static double age_of(const ferry_journal *other)
{
    int64_t now_ns;
    return ferry_clock_read(other->folder, &now_ns) && now_ns > other->last_beat_ns
               ? (double)(now_ns - other->last_beat_ns) / FERRY_SECOND_NS
               : 0;
}

bool ferry_heartbeat_is_stale(const ferry_journal *other)
{
    return other->version < 2 || age_of(other) > FERRY_HEARTBEAT_SECONDS;
}

/* It is opened anew, since NFS may otherwise answer from its cache. */
static bool has_beaten(const char *path, int64_t last_ns, bool *gone)
{
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    *gone = file < 0 && errno == ENOENT;
    bool beaten = file >= 0 && fstat(file, &about) == 0 && ferry_clock_modified(&about) != last_ns;
    if (file >= 0) {
        close(file);
    }
    return beaten;
}

bool ferry_heartbeat_await(const ferry_journal *other)
{
    /* Even after a stale beat, one more may be due from a node whose clock is behind. */
    double left = FERRY_HEARTBEAT_SECONDS - age_of(other);
    double limit = ferry_clock_seconds() + (other->version < 2 ? 0 : left > 2 ? left : 2);
    char *path = ferry_path_join(other->folder, FERRY_JOURNAL_FILE);
    bool beaten = false, gone = false;
    while (!beaten && !gone && ferry_clock_seconds() < limit) {
        usleep(100 * 1000);
        beaten = ferry_signals_stop() || has_beaten(path, other->last_beat_ns, &gone);
    }
    free(path);
    return beaten;
}
