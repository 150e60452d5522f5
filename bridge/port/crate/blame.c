#include "port/crate/blame.h"

#include "base/file.h"
#include "compile/build.h"
#include "generate/crate.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* Where rustfmt has put the start of a function, a type or a constant. */
#define ITEM "^ {0,4}(pub )?(const |unsafe |safe )*(fn|struct|type|const|static) ([A-Za-z0-9_]+)"
#define ITEM_NAME 4

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

/* The item that holds a line, or that the attribute on it belongs to; NULL if none. Free it. */
static char *item_at(const char *text, unsigned long number)
{
    regex_t pattern;
    regcomp(&pattern, ITEM, REG_EXTENDED);
    char *name = NULL;
    bool before_item = false;
    unsigned long at = 1;
    for (const char *line = text; *line && (at <= number || before_item);
         line = next_line(line), at++) {
        char *copy = ferry_strndup(line, strcspn(line, "\n"));
        regmatch_t parts[ITEM_NAME + 1];
        before_item |= *copy == '#';
        if (regexec(&pattern, copy, FERRY_COUNT_OF(parts), parts, 0) == 0) {
            regmatch_t found = parts[ITEM_NAME];
            free(name);
            name = ferry_strndup(copy + found.rm_so, (size_t)(found.rm_eo - found.rm_so));
            before_item = false;
        }
        free(copy);
    }
    regfree(&pattern);
    return name;
}

/* The item at the first place that a message names in the translation; NULL if none. Free it. */
static char *item_of(const ferry_port_files *files, const char *message, const char **file)
{
    const char *first = NULL;
    for (size_t i = 0; i < files->current.count; i++) {
        char *place = ferry_format("%s:", files->current.items[i]);
        const char *at = strstr(message, place);
        if (at && (!first || at < first)) {
            first = at;
            *file = files->current.items[i];
        }
        free(place);
    }
    if (!first) {
        return NULL;
    }
    char *path = ferry_path_join(files->folder, *file), *name = NULL;
    ferry_text text = {0};
    if (ferry_file_read(path, "Rust source", FERRY_CRATE_SOURCE_LIMIT, &text) == FERRY_OK) {
        name = item_at(text.data, strtoul(first + strlen(*file) + 1, NULL, 10));
    }
    free(text.data);
    free(path);
    return name;
}

static bool starts_message(const char *line)
{
    return ferry_starts_with(line, "error") || ferry_starts_with(line, "warning") ||
           ferry_starts_with(line, "ferry: ");
}

static void blame_error(const ferry_port_files *files, const char *error,
                        ferry_port_kernel *kernels, size_t count, bool *blamed, ferry_arena *arena)
{
    const char *file = NULL;
    char *item = item_of(files, error, &file);
    const char *cause = error + strcspn(error, " \n");
    char *reason =
        ferry_format("code that did not build in Rust:%.*s", (int)strcspn(cause, "\n"), cause);
    for (size_t i = 0; item && i < count; i++) {
        ferry_port_kernel *kernel = &kernels[i];
        if (!blamed[i] && kernel->track != FERRY_PORT_TRACK_STUB &&
            ferry_strings_contain(&kernel->items, item)) {
            blamed[i] = true;
            /* No safe level is any different in how lanes branch. */
            bool needs_raw = strstr(reason, FERRY_LANES_PART) && kernel->caution < FERRY_PORT_RAW;
            kernel->caution = needs_raw ? FERRY_PORT_RAW : kernel->caution + 1;
            kernel->caution_reason = ferry_arena_strndup(arena, reason, SIZE_MAX);
        }
    }
    free(reason);
    free(item);
}

size_t ferry_port_blame(const ferry_port_files *files, const char *printed,
                        ferry_port_kernel *kernels, size_t count, ferry_arena *arena)
{
    bool *blamed = ferry_alloc(count, sizeof *blamed);
    for (const char *start = printed, *end; *start; start = end) {
        for (end = next_line(start); *end && !starts_message(end);) {
            end = next_line(end);
        }
        char *message = ferry_strndup(start, (size_t)(end - start));
        if (starts_message(message) && !ferry_starts_with(message, "warning") &&
            !ferry_starts_with(message, "ferry: warning")) {
            blame_error(files, message, kernels, count, blamed, arena);
        }
        free(message);
    }
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        moved += blamed[i];
    }
    free(blamed);
    return moved;
}
