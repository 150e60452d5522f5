#include "settings/ignores.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PATTERN = 4096
};

/* glibc has \s and \w itself, but not within brackets. */
static char *to_posix(const char *pattern)
{
    static const char letters[] = "dswt";
    static const char *const classes[] = {"0-9", "[:space:]", "[:alnum:]_", "\t"};
    ferry_text posix = {0};
    const char *bracket = NULL;
    for (const char *at = pattern; *at; at++) {
        const char *letter = *at == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
        size_t length = *at == '\\' && at[1] && !bracket ? 2 : 1;
        if (letter) {
            ferry_text_printf(&posix, bracket ? "%s" : "[%s]", classes[letter - letters]);
            at++;
            continue;
        }
        if (*at == '[' && !bracket) {
            bracket = at + (at[1] == '^');
        } else if (*at == '[' && at[1] == ':' && strstr(at, ":]")) {
            length = (size_t)(strstr(at, ":]") + 2 - at);
        } else if (*at == ']' && bracket && at > bracket + 1) {
            bracket = NULL;
        }
        ferry_text_append(&posix, at, length);
        at += length - 1;
    }
    return ferry_text_take(&posix);
}

/* The end of the bracket expression that begins at `at`, in a pattern that has compiled. */
static const char *bracket_end(const char *at)
{
    at += at[1] == '^' ? 2 : 1;
    for (at += *at == ']'; *at && *at != ']'; at++) {
        const char *close = *at == '[' && at[1] && strchr(":.=", at[1])
                                ? strstr(at + 2, (char[]){at[1], ']', '\0'})
                                : NULL;
        at = close ? close + 1 : at;
    }
    return *at ? at : at - 1;
}

/* The longest plain text of each alternative, outside its groups. Looking for those is many times
 * faster than matching. */
static void find_needles(const char *posix, ferry_strings *needles)
{
    const char *best = posix, *start = posix;
    ptrdiff_t longest = 0;
    int depth = 0;
    for (const char *at = posix;; at++) {
        if (*at && !strchr("\\^$.|?*+()[{", *at)) {
            continue;
        }
        ptrdiff_t length = at - start - (*at && strchr("?*+{", *at));
        if (!depth && length > longest) {
            best = start;
            longest = length;
        }
        if (!*at || (*at == '|' && !depth)) {
            if (!longest) {
                ferry_strings_free(needles);
                return;
            }
            ferry_strings_printf(needles, "%.*s", (int)longest, best);
            longest = 0;
        }
        if (!*at) {
            return;
        }
        depth += *at == '(' ? 1 : *at == ')' && depth ? -1 : 0;
        const char *brace = *at == '{' ? strchr(at, '}') : NULL;
        at = *at == '\\' && at[1] ? at + 1 : *at == '[' ? bracket_end(at) : brace ? brace : at;
        start = at + 1;
    }
}

static bool has_needle(const ferry_strings *needles, const char *line)
{
    for (size_t i = 0; i < needles->count; i++) {
        if (strstr(line, needles->items[i])) {
            return true;
        }
    }
    return !needles->count;
}

static ferry_status add(ferry_ignores *ignores, const char *pattern, const char *origin, bool flag)
{
    if (strlen(pattern) > LONGEST_PATTERN) {
        return ferry_fail(FERRY_INVALID, "%s: a pattern may have %d bytes; give several", origin,
                          LONGEST_PATTERN);
    }
    bool any_case = ferry_starts_with(pattern, "(?i)");
    char *posix = to_posix(pattern + (any_case ? strlen("(?i)") : 0));
    regex_t compiled;
    int error = regcomp(&compiled, posix, REG_EXTENDED | REG_NOSUB | (any_case ? REG_ICASE : 0));
    ferry_strings needles = {0};
    if (!error && !any_case) {
        find_needles(posix, &needles);
    }
    free(posix);
    if (error) {
        char why[128];
        regerror(error, &compiled, why, sizeof why);
        return ferry_fail(
            FERRY_INVALID,
            "%s: '%s' is not a regular expression: %s\n"
            "  Write it as for grep -E, with a backslash before each ( [ * + or ? that "
            "stands for itself.",
            origin, pattern, why);
    }
    ferry_ignores_pattern *item = FERRY_APPEND(ignores->items, ignores->count);
    item->compiled = compiled;
    item->needles = needles;
    item->plain = needles.count && !strpbrk(pattern, "\\^$.?*+()[{");
    item->origin = ferry_format(flag ? "%s '%s'" : "%s: ignore-lines '%s'", origin, pattern);
    item->flag = flag;
    return FERRY_OK;
}

void ferry_ignores_free(ferry_ignores *ignores)
{
    for (size_t i = 0; i < ignores->count; i++) {
        regfree(&ignores->items[i].compiled);
        ferry_strings_free(&ignores->items[i].needles);
        free(ignores->items[i].origin);
    }
    free(ignores->items);
    *ignores = (ferry_ignores){0};
}

ferry_status ferry_ignores_load(const ferry_settings *settings, ferry_ignores *ignores)
{
    const ferry_setting_value *given = &settings->values[FERRY_SETTING_IGNORE_LINES];
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < given->texts.count && status == FERRY_OK; i++) {
        status =
            add(ignores, given->texts.items[i], given->origin, given->source == FERRY_SOURCE_FLAG);
    }
    return status;
}

bool ferry_ignores_match(ferry_ignores *ignores, const char *line, bool cut)
{
    bool matched = false;
    for (size_t i = 0; i < ignores->count; i++) {
        ferry_ignores_pattern *item = &ignores->items[i];
        if (!(matched && item->used) && has_needle(&item->needles, line) &&
            (item->plain || regexec(&item->compiled, line, 0, NULL, cut ? REG_NOTEOL : 0) == 0)) {
            item->used = matched = true;
        }
    }
    return matched;
}
