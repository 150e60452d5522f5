/* Whether two globs have a match in common. */
#include "guard/pattern.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The length of the glob's first element: a character, an escape, a wildcard or a [set]. */
static size_t element_length(const char *glob)
{
    if (*glob == '\\' && glob[1]) {
        return 2;
    }
    if (*glob != '[') {
        return 1;
    }
    const char *at = glob + 1;
    at += *at == '!' || *at == '^';
    for (at += *at == ']'; *at && *at != ']'; at++) {
        const char *class_end = ferry_starts_with(at, "[:") ? strstr(at, ":]") : NULL;
        at = class_end ? class_end + 1 : at + (*at == '\\' && at[1]);
    }
    return *at ? (size_t)(at - glob) + 1 : 1;
}

/* The one character that an element stands for, or 0 if it is a wildcard or a set. */
static char plain_character(const char *element)
{
    size_t length = element_length(element);
    if (*element == '\\') {
        return element[length - 1];
    }
    return length > 1 || *element == '*' || *element == '?' ? '\0' : *element;
}

static bool accepts(const char *element, char character)
{
    char plain = plain_character(element);
    if (plain || *element != '[') {
        return !plain || plain == character;
    }
    char *set = ferry_strndup(element, element_length(element));
    bool accepted = fnmatch(set, (char[]){character, '\0'}, 0) == 0;
    free(set);
    return accepted;
}

static bool share_a_character(const char *a, const char *b)
{
    if (plain_character(a)) {
        return accepts(b, plain_character(a));
    }
    if (plain_character(b)) {
        return accepts(a, plain_character(b));
    }
    for (int character = 1; character <= UCHAR_MAX; character++) {
        if (character != '/' && accepts(a, (char)character) && accepts(b, (char)character)) {
            return true;
        }
    }
    return false;
}

/* For one name of each path. reached[i][j] says that some text matches both the first i bytes of
 * `a` and the first j of `b`. */
static bool names_overlap(const char *a, const char *b)
{
    if (strcmp(a, b) == 0) {
        return true;
    }
    size_t rows = strlen(a) + 1;
    size_t columns = strlen(b) + 1;
    bool *reached = ferry_alloc(rows, columns);
    reached[0] = true;
    for (size_t cell = 0; cell < rows * columns; cell++) {
        if (!reached[cell]) {
            continue;
        }
        const char *x = a + cell / columns;
        const char *y = b + cell % columns;
        /* A star may end here, or take a character and stay. */
        if (*x == '*') {
            reached[cell + columns] = true;
        }
        if (*y == '*') {
            reached[cell + 1] = true;
        }
        if (*x && *y && share_a_character(x, y)) {
            size_t down = *x == '*' ? 0 : element_length(x);
            size_t across = *y == '*' ? 0 : element_length(y);
            reached[cell + down * columns + across] = true;
        }
    }
    bool overlap = reached[rows * columns - 1];
    free(reached);
    return overlap;
}

static const char *skip_separators(const char *path)
{
    while (*path == '/' || (*path == '.' && (path[1] == '/' || !path[1]))) {
        path++;
    }
    return path;
}

bool ferry_pattern_overlap(const char *a, const char *b)
{
    /* Where one ends first it may be a folder, which takes in all that the other goes on to. */
    bool overlap = true;
    while (overlap && *(a = skip_separators(a)) && *(b = skip_separators(b))) {
        char *first = ferry_strndup(a, strcspn(a, "/"));
        char *second = ferry_strndup(b, strcspn(b, "/"));
        overlap = names_overlap(first, second);
        a += strlen(first);
        b += strlen(second);
        free(second);
        free(first);
    }
    return overlap;
}
