#include "job/job.h"

#include "base/log.h"
#include "base/system/process.h"
#include "job/clock.h"
#include "job/processes.h"
#include "job/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In memory that ferry shares with the keeper. */
typedef struct {
    ferry_job_end end;
    int start_error;
    _Atomic int warning; /* a signal that ferry has had, for the keeper to pass on */
    _Atomic bool done;   /* is_done has said so */
    bool ended;          /* the command itself */
    bool all_gone;       /* and all of its processes */
} job_report;

static void print_to(int descriptor)
{
    dup2(descriptor, STDOUT_FILENO);
    dup2(descriptor, STDERR_FILENO);
}

static _Noreturn void become_command(const ferry_job *job, job_report *report)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    ferry_signals_release();
    if (job->environment) {
        ferry_environment_apply(job->environment);
    }
    if (job->id) {
        setenv(FERRY_PROCESSES_MARK, job->id, 1);
    }
    if (job->lock) {
        fcntl(job->lock, F_SETFD, 0);
    }
    if (job->input) {
        dup2(job->input, STDIN_FILENO);
    }
    int nowhere = job->quiet ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (nowhere >= 0) {
        print_to(nowhere);
    }
    execvp(job->argv[0], job->argv);
    report->start_error = errno;
    _exit(127);
}

/* Returns whether any child is left. */
static bool reap(pid_t command, job_report *report)
{
    int state;
    pid_t child;
    while ((child = waitpid(-1, &state, WNOHANG)) > 0) {
        if (child == command) {
            report->end.signal = WIFSIGNALED(state) ? WTERMSIG(state) : 0;
            report->end.exit_status =
                WIFSIGNALED(state) ? 128 + WTERMSIG(state) : WEXITSTATUS(state);
            report->ended = true;
        }
    }
    return child == 0;
}

/* A warning that the keeper has had too went to the whole process group, and so to the command. */
static void pass_on_warning(pid_t command, job_report *report)
{
    int number = atomic_exchange(&report->warning, 0);
    if (number) {
        ferry_signals_wait(100);
        if (ferry_signals_take_warning() != number || getpgid(command) != getpgrp()) {
            kill(command, number);
        }
    }
}

static void watch_over(pid_t command, job_report *report)
{
    double start = ferry_clock_seconds();
    while (reap(command, report) && !report->ended && !report->done && !ferry_signals_wait(1000)) {
        pass_on_warning(command, report);
    }
    report->end.cut_short = report->done && !report->ended;
    report->end.seconds = ferry_clock_seconds() - start;
    double limit = ferry_clock_seconds() + (report->end.cut_short ? 0 : FERRY_JOB_LINGER_SECONDS);
    while (reap(command, report) && ferry_clock_seconds() < limit && !ferry_signals_wait(100)) {
    }
    char *straggler = reap(command, report) ? ferry_processes_name_one(NULL) : NULL;
    if (straggler) {
        snprintf(report->end.straggler, sizeof report->end.straggler, "%s", straggler);
        free(straggler);
    }
    bool stopped = !reap(command, report) || ferry_processes_stop(NULL);
    reap(command, report);
    report->all_gone = stopped;
}

static _Noreturn void become_keeper(const ferry_job *job, pid_t ferry, job_report *report)
{
    prctl(PR_SET_NAME, "ferry-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (job->output) {
        print_to(job->output);
    }
    if (job->printed) {
        dup2(job->printed, STDOUT_FILENO);
    }
    ferry_processes_drop_descriptors(job->lock, job->input);
    if (getppid() != ferry) {
        _exit(0);
    }
    pid_t command = fork();
    if (command == 0) {
        become_command(job, report);
    }
    if (command > 0) {
        watch_over(command, report);
    } else {
        report->start_error = errno;
        report->all_gone = true;
    }
    _exit(0);
}

static job_report run_under_keeper(const ferry_job *job)
{
    job_report *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return (job_report){.start_error = errno, .all_gone = true};
    }
    fflush(NULL);
    pid_t ferry = getpid();
    pid_t keeper = fork();
    if (keeper == 0) {
        become_keeper(job, ferry, shared);
    }
    if (keeper < 0) {
        *shared = (job_report){.start_error = errno, .all_gone = true};
    }
    while (keeper > 0 && waitpid(keeper, NULL, WNOHANG) == 0) {
        if (ferry_signals_wait(job->is_done ? 100 : 1000)) {
            kill(keeper, SIGTERM);
        } else if (job->is_done && !shared->done && job->is_done(job->context)) {
            shared->done = true;
            kill(keeper, SIGCHLD);
        }
        int warning = ferry_signals_take_warning();
        if (warning) {
            ferry_log("passing a signal (%s) on to the job; ferry stops when the job has ended",
                      strsignal(warning));
            shared->warning = warning;
            kill(keeper, SIGCHLD);
        }
    }
    job_report report = *shared;
    munmap(shared, sizeof *shared);
    return report;
}

ferry_status ferry_job_run(const ferry_job *job, ferry_job_end *end)
{
    if (ferry_signals_stop()) {
        return FERRY_INTERRUPTED;
    }
    job_report report = run_under_keeper(job);
    if (!report.all_gone && job->id && !ferry_processes_stop(job->id)) {
        return ferry_fail(FERRY_BUSY, "a process of the job does not end, even on SIGKILL");
    }
    if (ferry_signals_stop()) {
        return FERRY_INTERRUPTED;
    }
    if (report.start_error) {
        return ferry_fail(FERRY_SYSTEM, "cannot run %s: %s", job->argv[0],
                          strerror(report.start_error));
    }
    if (!report.ended || !report.all_gone) {
        return ferry_fail(FERRY_FAILED, "the process that watched over %s was killed",
                          job->argv[0]);
    }
    *end = report.end;
    return FERRY_OK;
}
