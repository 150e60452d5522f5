#include "verify/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

static bool held;
static sigset_t original, stopping;
static int received;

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
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        sigaddset(&stopping, SIGHUP);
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
    if (number > 0 && number != SIGCHLD && !received) {
        received = number;
    }
    return received;
}

int ferry_signals_stop(void)
{
    return held ? take(&stopping, 0) : 0;
}

int ferry_signals_wait(int milliseconds)
{
    sigset_t signals = stopping;
    sigaddset(&signals, SIGCHLD);
    return take(&signals, milliseconds);
}
