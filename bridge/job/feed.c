#include "job/feed.h"

#include "base/file.h"
#include "base/log.h"
#include "job/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_feeder(pid_t ferry, int spool, int out)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ferry_processes_drop_descriptors(spool, out);
    char piece[1 << 14];
    ssize_t length = getppid() == ferry;
    for (off_t sent = 0; length > 0; sent += length) {
        length = pread(spool, piece, sizeof piece, sent);
        if (length == 0) {
            poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
            length = read(STDIN_FILENO, piece, sizeof piece);
            length = length > 0 ? pwrite(spool, piece, (size_t)length, sent) : 0;
        }
        if (length > 0 && !ferry_file_write_all(out, piece, (size_t)length)) {
            break;
        }
    }
    _exit(0);
}

static bool start_feeder(ferry_feed *feed)
{
    int spool = feed->spool ? feed->spool : memfd_create("stdin", MFD_CLOEXEC);
    if (spool < 0) {
        return false;
    }
    feed->spool = spool;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    pid_t ferry = getpid();
    feed->input = ends[0];
    feed->feeder = fork();
    if (feed->feeder == 0) {
        become_feeder(ferry, spool, ends[1]);
    }
    close(ends[1]);
    return feed->feeder > 0;
}

ferry_status ferry_feed_start(ferry_feed *feed)
{
    struct stat about;
    if (fstat(STDIN_FILENO, &about) == 0 && (S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode))) {
        return start_feeder(feed)
                   ? FERRY_OK
                   : ferry_fail(FERRY_SYSTEM, "cannot pass on standard input: %s", strerror(errno));
    }
    if (feed->runs++ == 0) {
        feed->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    } else if (feed->start >= 0) {
        lseek(STDIN_FILENO, feed->start, SEEK_SET);
    }
    return FERRY_OK;
}

void ferry_feed_stop(ferry_feed *feed)
{
    if (feed->feeder > 0) {
        kill(feed->feeder, SIGKILL);
        waitpid(feed->feeder, NULL, 0);
    }
    if (feed->input) {
        close(feed->input);
    }
    feed->feeder = 0;
    feed->input = STDIN_FILENO;
}

void ferry_feed_free(ferry_feed *feed)
{
    if (feed->spool) {
        close(feed->spool);
    }
    *feed = (ferry_feed){0};
}
