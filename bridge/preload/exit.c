/* The ways in which a process ends in good order: exit, quick_exit, and the _exit of forked
 * workers. Each finishes its run record, or else leaves the mark of a rank that used no CUDA. */
#include "preload/hook/loader.h"
#include "preload/pending.h"
#include "preload/rank_marks.h"
#include "preload/recorder.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static void (*next_exit)(int);
static __typeof__(execve) *next_execve;
static pid_t loaded_in;

static bool is_full(const sigset_t *set)
{
    return sigismember(set, SIGSEGV) == 1 && sigismember(set, SIGWINCH) == 1;
}

/* A handler runs with its signal blocked. A thread that blocks every signal does so for reasons of
 * its own, unless the handler asks for that. */
static bool is_handling(const int *numbers, size_t count)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < count; i++) {
        struct sigaction action;
        if (sigismember(&blocked, numbers[i]) == 1 && sigaction(numbers[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
            (!is_full(&blocked) || is_full(&action.sa_mask))) {
            return true;
        }
    }
    return false;
}

/* Many libraries answer a crash with a backtrace and an exit status. */
static bool has_crashed(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    return is_handling(crashes, FERRY_COUNT_OF(crashes));
}

/* The handler may have interrupted malloc, so no record can be written in it. */
static bool was_stopped(void)
{
    static const int stops[] = {SIGTERM, SIGINT,  SIGHUP,  SIGQUIT, SIGALRM,
                                SIGUSR1, SIGUSR2, SIGXCPU, SIGPIPE};
    return is_handling(stops, FERRY_COUNT_OF(stops));
}

/* As by a program that finds the driver in a way that ferry does not stand in for. */
static bool driver_was_started(void)
{
    CUresult (*get_count)(int *) =
        getpid() == loaded_in ? ferry_loader_driver_symbol("cuDeviceGetCount") : NULL;
    int count;
    return get_count && get_count(&count) == CUDA_SUCCESS;
}

/* After vfork, the session is the parent's. */
static ferry_session *own_session(void)
{
    ferry_session *session = ferry_session_current;
    return session && session->pid == getpid() ? session : NULL;
}

static void finish(void)
{
    ferry_session *session = own_session();
    if (session && !has_crashed() && !atomic_exchange(&session->ended, true)) {
        ferry_recorder_finish(session);
    } else if (!session && ferry_preload_marks_wanted() && !has_crashed() &&
               !driver_was_started()) {
        ferry_preload_marks_leave();
    }
}

/* No exit handler has run, and so none has waited for the ports. */
static void finish_early(void)
{
    ferry_session *session = own_session();
    if ((!session && !ferry_preload_marks_wanted()) || has_crashed() || was_stopped()) {
        return;
    }
    if (session && !session->ended) {
        ferry_pending_settle(NULL, CU_DEVICE_INVALID);
    }
    finish();
}

/* A destructor runs after the program's exit handlers, which may still launch kernels. */
__attribute__((destructor)) static void finish_at_exit(void)
{
    finish();
}

/* Registered before main, so it runs after the destructors. exit would flush the streams later. */
static void wait_for_other_ranks(int status, void *unused)
{
    (void)unused;
    if (ferry_preload_marks_wanted() && getpid() == loaded_in && !has_crashed() &&
        (own_session() || ferry_loader_next("PMPI_Init"))) {
        fflush(NULL);
        ferry_preload_marks_wait_for_others(status);
    }
}

__attribute__((constructor)) static void watch_exits(void)
{
    loaded_in = getpid();
    next_exit = ferry_loader_next("_exit");
    next_execve = ferry_loader_next("execve");
    at_quick_exit(finish_early);
    if (getenv(FERRY_PLAN_EXPECTED_STATUS)) {
        on_exit(wait_for_other_ranks, NULL);
    }
}

EXPORTED void _exit(int status)
{
    if (status != FERRY_EXIT_REFUSED) {
        finish_early();
    }
    if (next_exit) {
        next_exit(status);
    }
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

/* Shells start programs with vfork, which runs no handler, and the program may lack ferry. */
EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    ferry_preload_marks_enter();
    return next_execve ? next_execve(path, argv, envp) : (int)syscall(SYS_execve, path, argv, envp);
}
