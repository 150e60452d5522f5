#include "base/system/process.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void ferry_environment_apply(const ferry_strings *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const char *change = changes->items[i];
        size_t length = strcspn(change, "=");
        char *name = ferry_strndup(change, length);
        if (change[length]) {
            setenv(name, change + length + 1, 1);
        } else {
            unsetenv(name);
        }
        free(name);
    }
}

/* Runs in the child. If the program cannot start, errno goes to the parent through `failure`. */
static _Noreturn void become(const ferry_process *process, int output, int failure)
{
    if (process->output) {
        dup2(output, STDOUT_FILENO);
    }
    if (process->merge_errors) {
        dup2(STDOUT_FILENO, STDERR_FILENO);
    }
    if (process->environment) {
        ferry_environment_apply(process->environment);
    }
    if (!process->folder || chdir(process->folder) == 0) {
        execvp(process->argv[0], process->argv);
    }
    int error = errno;
    ferry_file_write_all(failure, &error, sizeof error);
    _exit(127);
}

static void drain(int descriptor, ferry_text *text)
{
    char piece[4096];
    ssize_t length;
    while ((length = read(descriptor, piece, sizeof piece)) > 0 || (length < 0 && errno == EINTR)) {
        ferry_text_append(text, piece, length > 0 ? (size_t)length : 0);
    }
}

/* Returns errno, or 0. */
static int await(pid_t child, int *exit_status)
{
    int state = 0;
    while (waitpid(child, &state, 0) < 0) {
        if (errno != EINTR) {
            return errno;
        }
    }
    *exit_status = WIFSIGNALED(state) ? 128 + WTERMSIG(state) : WEXITSTATUS(state);
    return 0;
}

ferry_status ferry_process_run(const ferry_process *process, int *exit_status)
{
    int output[2] = {-1, -1};
    int failure[2] = {-1, -1};
    fflush(NULL);
    pid_t child = pipe2(output, O_CLOEXEC) == 0 && pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        become(process, output[1], failure[1]);
    }
    int error = child < 0 ? errno : 0;
    close(output[1]);
    close(failure[1]);

    int state = 0;
    if (child > 0) {
        while (read(failure[0], &error, sizeof error) < 0 && errno == EINTR) {
        }
        if (process->output) {
            drain(output[0], process->output);
        }
        int unseen = await(child, &state);
        error = error ? error : unseen;
    }
    close(output[0]);
    close(failure[0]);
    if (error) {
        return ferry_fail(error == ENOENT ? FERRY_NOT_FOUND : FERRY_SYSTEM, "cannot run %s: %s",
                          process->argv[0], strerror(error));
    }
    *exit_status = state;
    return FERRY_OK;
}

ferry_status ferry_process_call(int (*function)(void *context), void *context, ferry_text *output,
                                int *exit_status)
{
    int ends[2] = {-1, -1};
    fflush(NULL);
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        _exit(function(context));
    }
    int error = child < 0 ? errno : 0;
    int state = 0;
    close(ends[1]);
    if (child > 0) {
        drain(ends[0], output);
        error = await(child, &state);
    }
    close(ends[0]);
    if (error) {
        return ferry_fail(FERRY_SYSTEM, "cannot start a process: %s", strerror(error));
    }
    *exit_status = state;
    return FERRY_OK;
}
