#include "diff/out/progress.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct {
    bool on;
    bool drawn;
    double due;
    ferry_diff_share share;
    char label[40];
} bar;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void ferry_diff_progress_start(void)
{
    bar.on = isatty(STDERR_FILENO);
    bar.due = now() + 0.25;
}

void ferry_diff_progress_enter(ferry_diff_share share, const char *path)
{
    if (!bar.on) {
        return;
    }
    size_t length = strlen(path);
    snprintf(bar.label, sizeof bar.label, "%s",
             path + (length < sizeof bar.label ? 0 : length - sizeof bar.label + 1));
    for (char *at = bar.label; *at; at++) {
        *at = isprint((unsigned char)*at) ? *at : '?';
    }
    bar.share = share;
    ferry_diff_progress_within(0);
}

void ferry_diff_progress_within(double fraction)
{
    static const char full[] = "##############################";
    if (!bar.on || now() < bar.due) {
        return;
    }
    double done = bar.share.start + fraction * bar.share.length;
    int width = (int)strlen(full);
    fprintf(stderr, "\r[%-*.*s] %3.0f%% %s\033[K", width, (int)(done * width), full, 100 * done,
            bar.label);
    bar.drawn = true;
    bar.due = now() + 0.1;
}

void ferry_diff_progress_end(void)
{
    if (bar.drawn) {
        fputs("\r\033[K", stderr);
    }
    bar.on = bar.drawn = false;
}
