/* ferry-replay-vary: starts workers until all variations are done, and kills one that is overdue.
 */
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "protocol/variation.h"
#include "replay/vary/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MILLISECONDS 50

static void keep_message(void *progress, const char *message)
{
    snprintf(((ferry_vary_progress *)progress)->message, FERRY_VARY_MESSAGE_BYTES, "%s", message);
}

/* What kernels print on such data, and what a device says of their faults, is for nobody. */
static _Noreturn void become_worker(const ferry_vary_task *task, ferry_vary_progress *progress)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    ferry_log_redirect(keep_message, progress);
    _exit(ferry_vary_work(task, progress) == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE);
}

/* `end` is a pipe that closes with the worker. Returns whether it finished its work. */
static bool watch(pid_t worker, int end, ferry_vary_progress *progress)
{
    bool killed = false;
    while (!killed && poll(&(struct pollfd){end, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0) {
        double now = ferry_vary_now(), deadline = progress->deadline;
        killed = deadline && now > deadline && kill(worker, SIGKILL) == 0;
    }
    int status = 0;
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR) {
    }
    progress->timed_out = killed;
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

static ferry_status supervise(const ferry_vary_task *task, ferry_vary_progress *progress)
{
    for (bool finished = false; !finished;) {
        int ends[2];
        pid_t worker = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
        if (worker < 0) {
            return ferry_fail(FERRY_SYSTEM, "cannot vary %s: %s", task->capture, strerror(errno));
        }
        if (!worker) {
            become_worker(task, progress);
        }
        close(ends[1]);
        finished = watch(worker, ends[0], progress);
        close(ends[0]);
        /* One that ended just as it was killed leaves its variation to be run again. */
        if (!finished && progress->phase == FERRY_VARY_NOTHING && !progress->timed_out) {
            return *progress->message
                       ? ferry_fail(FERRY_FAILED, "%s", progress->message)
                       : ferry_fail(FERRY_FAILED,
                                    "cannot vary %s: its process died, perhaps for lack of memory",
                                    task->capture);
        }
        *progress->message = '\0';
    }
    return FERRY_OK;
}

static char *or_null(char *text)
{
    return *text ? text : NULL;
}

static ferry_status write_result(ferry_vary_progress *progress)
{
    ferry_image_difference *difference = &progress->found.difference;
    ferry_variation_result result = {
        .floats = progress->floats,
        .compared = progress->compared,
        .effective = progress->effective,
        .dropped = progress->dropped,
        .why_dropped = or_null(progress->why_dropped),
        .taken = or_null(progress->taken.port),
        .original_taken = or_null(progress->taken.original),
        .number = progress->found.number,
        .nonfinite = progress->found.nonfinite,
        .doubtful = progress->found.doubtful,
        .capture = or_null(progress->found.capture),
        .element = or_null(difference->element),
        .original = or_null(difference->a.text),
        .port = or_null(difference->b.text),
        .failure = or_null(progress->found.failure),
        .failed = difference->failed,
        .worst_absolute = difference->worst_absolute,
        .worst_relative = difference->worst_relative,
    };
    char *path = ferry_path_join(ferry_replay_plan()->records, FERRY_VARIATION_RESULT);
    ferry_status status = ferry_document_write(
        json_pack("{ss si so}", "format", FERRY_VARIATION_FORMAT, "version",
                  FERRY_VARIATION_VERSION, "result", ferry_variation_result_encode(&result)),
        path);
    free(path);
    return status;
}

int main(int argc, char **argv)
{
    ferry_vary_task task = {0};
    bool searches = argc == 6 && strcmp(argv[1], "search") == 0;
    if (argc != 6 || ferry_parse_count(argv[2], &task.count) ||
        (searches && ferry_parse_count(argv[3], &task.seed)) || !ferry_replay_begin()) {
        return ferry_fail(FERRY_EXIT_TROUBLE, "this program is a part of ferry replay");
    }
    task.folder = argv[4];
    task.capture = argv[5];
    ferry_text given = {0};
    task.given = searches ? NULL : &given;
    ferry_status status =
        searches ? FERRY_OK : ferry_file_read(argv[3], "list of changes", SIZE_MAX / 2, &given);
    ferry_vary_progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (status == FERRY_OK && progress == MAP_FAILED) {
        status = ferry_fail(FERRY_SYSTEM, "cannot vary %s: %s", task.capture, strerror(errno));
    }
    status = status == FERRY_OK ? supervise(&task, progress) : status;
    status = status == FERRY_OK ? write_result(progress) : status;
    free(given.data);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
