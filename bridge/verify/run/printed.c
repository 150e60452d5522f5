#include "verify/run/printed.h"

#include "base/log.h"
#include "base/path.h"
#include "job/clock.h"
#include "job/processes.h"
#include "protocol/tracker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOB_FILE "job.txt"

/* Shows all that `from` gives, and keeps it in `kept` unless that is -1. It reads to the end
 * whatever fails, so that the job is not stopped. Returns 0 or an errno value. */
static int copy(int from, int kept)
{
    char piece[1 << 16];
    int error = 0;
    bool showing = true;
    for (ssize_t length; (length = read(from, piece, sizeof piece)) != 0;) {
        if (length < 0 && errno != EINTR) {
            return errno;
        }
        size_t size = length > 0 ? (size_t)length : 0;
        if (kept >= 0 && !error && !ferry_file_write_all(kept, piece, size)) {
            error = errno;
        }
        showing = showing && ferry_file_write_all(STDOUT_FILENO, piece, size);
    }
    return error;
}

static _Noreturn void become_copier(int from, int kept)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    ferry_processes_drop_descriptors(from, kept);
    int error = copy(from, kept);
    _exit(close(kept) != 0 && !error ? errno : error);
}

ferry_status ferry_printed_begin(const ferry_trial *trial, ferry_strings *environment,
                                 ferry_printed *printed)
{
    printed->folder = ferry_path_join(trial->folder, FERRY_TRACKER_PRINTED);
    ferry_status status = ferry_folder_make(printed->folder);
    if (status != FERRY_OK) {
        return status;
    }
    char *path = ferry_path_join(printed->folder, JOB_FILE);
    int kept = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), ends[2] = {-1, 0};
    struct stat about;
    if (kept >= 0 && pipe2(ends, O_CLOEXEC) == 0 && fstat(ends[1], &about) == 0) {
        printed->copier = fork();
        if (printed->copier == 0) {
            close(ends[1]);
            become_copier(ends[0], kept);
        }
        ferry_strings_printf(environment, FERRY_TRACKER_PRINTED_VARIABLE "=%llu%s",
                             (unsigned long long)about.st_ino, printed->folder);
    }
    if (printed->copier <= 0) {
        status = ferry_fail(FERRY_SYSTEM, "cannot keep what the job prints in %s: %s", path,
                            strerror(errno));
    }
    printed->descriptor = ends[1];
    const int unused[] = {kept, ends[0]};
    for (size_t i = 0; i < FERRY_COUNT_OF(unused); i++) {
        if (unused[i] >= 0) {
            close(unused[i]);
        }
    }
    free(path);
    return status;
}

static ferry_status add_output(ferry_trial *trial, const char *folder, const char *file, bool mixed)
{
    char *path = ferry_path_join(folder, file);
    bool of_rank = ferry_starts_with(file, FERRY_TRACKER_PRINTED_RANK);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat about;
    ferry_status status = FERRY_OK;
    if (descriptor < 0 || fstat(descriptor, &about) != 0) {
        status = ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    } else {
        const char *rank = of_rank ? file + strlen(FERRY_TRACKER_PRINTED_RANK) : "";
        *FERRY_APPEND(trial->outputs, trial->output_count) = (ferry_trial_output){
            ferry_format(FERRY_PRINTED_NAME "%s%.*s", of_rank ? " of rank " : "",
                         (int)strcspn(rank, "."), rank),
            ferry_strdup(path), about.st_size ? ferry_clock_modified(&about) : INT64_MAX,
            mixed ? FERRY_TRIAL_INTERLEAVED : FERRY_TRIAL_PRINTED};
        ferry_trial_files_add(&trial->kept, path, path);
    }
    if (status == FERRY_OK && of_rank) {
        copy(descriptor, -1);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    free(path);
    return status;
}

static ferry_status add_outputs(const char *folder, ferry_trial *trial)
{
    ferry_strings files = {0};
    int error = ferry_folder_list(folder, &files);
    ferry_status status = error || !ferry_strings_contain(&files, JOB_FILE)
                              ? ferry_fail(FERRY_SYSTEM, "what the job printed is gone from %s: %s",
                                           folder, strerror(error ? error : ENOENT))
                              : FERRY_OK;
    ferry_paths_sort(&files);
    bool mixed = files.count == 1 && trial->records.count > 1;
    for (size_t i = 0; i < files.count && status == FERRY_OK; i++) {
        status = add_output(trial, folder, files.items[i], mixed);
    }
    ferry_strings_free(&files);
    return status;
}

ferry_status ferry_printed_end(ferry_printed *printed, ferry_trial *trial)
{
    if (printed->descriptor > 0) {
        close(printed->descriptor);
    }
    int state = 0;
    if (printed->copier > 0) {
        if (!trial) {
            kill(printed->copier, SIGKILL);
        }
        while (waitpid(printed->copier, &state, 0) < 0 && errno == EINTR) {
        }
    }
    ferry_status status = FERRY_OK;
    if (trial && state) {
        status = ferry_fail(FERRY_SYSTEM, "cannot keep what the job printed in %s: %s",
                            ferry_path_shown(printed->folder),
                            WIFEXITED(state) ? strerror(WEXITSTATUS(state))
                                             : strsignal(WTERMSIG(state)));
    } else if (trial && printed->copier > 0) {
        status = add_outputs(printed->folder, trial);
    }
    free(printed->folder);
    *printed = (ferry_printed){0};
    return status;
}
