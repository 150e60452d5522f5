/* The patterns of --ignore-lines: POSIX's extended regular expressions, with \d, \s, \w, \t and a
 * leading (?i) as well. */
#ifndef FERRY_SETTINGS_IGNORES_H
#define FERRY_SETTINGS_IGNORES_H

#include "settings/settings.h"

#include <regex.h>

typedef struct {
    regex_t compiled;
    ferry_strings needles; /* a line that matches has one of them; none if that is not known */
    bool plain;            /* and any line that has one matches */
    char *origin;          /* where it was given, and what it says */
    bool flag;             /* from the command line */
    bool used;
} ferry_ignores_pattern;

/* Starts as {0}. */
typedef struct {
    ferry_ignores_pattern *items;
    size_t count;
} ferry_ignores;

/* Free them even if this fails. */
ferry_status ferry_ignores_load(const ferry_settings *settings, ferry_ignores *ignores);
void ferry_ignores_free(ferry_ignores *ignores);

/* Marks the patterns that match as used. If the line is `cut`, $ does not match at its end. */
bool ferry_ignores_match(ferry_ignores *ignores, const char *line, bool cut);

#endif
