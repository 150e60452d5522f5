#include "diff/readers/library.h"

#include "base/file.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 60 /* of this process's own processor time */
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool shows_stack;
static char place[2048];
static atomic_int idle_seconds;
static atomic_bool waits;

static void give_up(const char *how)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&said)) {
        sleep(1);
        _exit(FERRY_EXIT_TROUBLE);
    }
    const char *parts[] = {"ferry: ", how, place,
                           "\n  A file is probably damaged. There is no verdict.\n"};
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        ferry_file_write_all(STDERR_FILENO, parts[i], strlen(parts[i]));
    }
    _exit(FERRY_EXIT_TROUBLE);
}

static void on_signal(int number)
{
    if (number != SIGVTALRM) {
        give_up("crashed while reading ");
    } else if (*place && !waits && ++idle_seconds > PATIENCE_SECONDS) {
        give_up("reading makes no progress in ");
    }
}

void ferry_diff_library_start(bool show_stack)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM};
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    for (size_t i = 0; i < FERRY_COUNT_OF(signals); i++) {
        sigaction(signals[i], &action, NULL);
    }
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{.tv_sec = 1}, {.tv_sec = 1}}, NULL);
    shows_stack = show_stack;
}

bool ferry_diff_library_shows_stack(void)
{
    return shows_stack;
}

void ferry_diff_library_at(const char *files, const char *path)
{
    snprintf(place, sizeof place, "%s%s%s", files, *path ? ", at " : "", path);
    ferry_diff_library_tick();
}

void ferry_diff_library_tick(void)
{
    atomic_store_explicit(&idle_seconds, 0, memory_order_relaxed);
}

void ferry_diff_library_wait(bool waiting)
{
    waits = waiting;
}

void ferry_diff_library_lock(void)
{
    pthread_mutex_lock(&lock);
}

void ferry_diff_library_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void ferry_diff_keep_message(void *text, const char *message)
{
    if (!((ferry_text *)text)->length) {
        ferry_text_add(text, message);
    }
}
