#include "job/signals.h"

#include "base/status.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

static bool held;
static sigset_t original, stopping;
static int received, warned, untaken_warning;

static bool is_warning(int number)
{
    return number == SIGUSR1 || number == SIGUSR2 || number == SIGXCPU;
}

void ferry_signals_hold(void)
{
    if (held) {
        return;
    }
    held = true;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGQUIT);
    static const int optional[] = {SIGHUP, SIGALRM, SIGPWR, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < FERRY_COUNT_OF(optional); i++) {
        struct sigaction action;
        if (sigaction(optional[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&stopping, optional[i]);
        }
    }
    sigset_t blocked = stopping;
    sigaddset(&blocked, SIGCHLD);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &original);
    /* Where a parent has left it ignored, exit statuses would be lost. */
    signal(SIGCHLD, SIG_DFL);
}

void ferry_signals_release(void)
{
    if (held) {
        sigprocmask(SIG_SETMASK, &original, NULL);
    }
}

static int take(const sigset_t *signals, int milliseconds)
{
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    int number = sigtimedwait(signals, NULL, &limit);
    if (is_warning(number)) {
        warned = untaken_warning = number;
    } else if (number > 0 && number != SIGCHLD && !received) {
        received = number;
    }
    return received;
}

int ferry_signals_stop(void)
{
    return held && take(&stopping, 0) ? received : warned;
}

int ferry_signals_wait(int milliseconds)
{
    sigset_t signals = stopping;
    sigaddset(&signals, SIGCHLD);
    return take(&signals, milliseconds);
}

int ferry_signals_take_warning(void)
{
    int number = untaken_warning;
    untaken_warning = 0;
    return number;
}
