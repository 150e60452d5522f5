#include "preload/shadow/twin/prints.h"

#include "base/device_printf.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHOWN = 120 /* bytes of a line */
};

/* One call in the log. Its format, and then its values, follow. */
typedef struct {
    uint64_t length;
    uint64_t thread;
} entry;

typedef struct {
    const char *at;
    const char *end;
} reader;

static uint64_t read_value(void *context, size_t size)
{
    reader *from = context;
    uint64_t value = 0;
    size = size < (size_t)(from->end - from->at) ? size : (size_t)(from->end - from->at);
    memcpy(&value, from->at, size);
    from->at += size;
    return value;
}

static char *read_string(void *context, uint64_t address)
{
    (void)address;
    reader *from = context;
    char *string = ferry_strndup(from->at, (size_t)(from->end - from->at));
    from->at += strlen(string);
    from->at += from->at < from->end;
    return string;
}

/* A thread's calls are in the log in the order in which it made them. */
static int by_thread(const void *left, const void *right)
{
    const entry *a = *(const entry *const *)left, *b = *(const entry *const *)right;
    return a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                  : (a > b) - (a < b);
}

static void format_log(const char *log, size_t length, ferry_prints *prints)
{
    const entry **calls = NULL;
    size_t count = 0;
    for (size_t at = 0; at + sizeof(entry) <= length;) {
        const entry *call = (const entry *)(log + at);
        if (call->length < sizeof *call || call->length > length - at) {
            break;
        }
        *FERRY_APPEND(calls, count) = call;
        at += call->length;
    }
    ferry_sort(calls, count, sizeof(const entry *), by_thread);
    ferry_text text = {0};
    for (size_t i = 0; i < count; i++) {
        reader from = {(const char *)(calls[i] + 1), (const char *)calls[i] + calls[i]->length};
        char *format = read_string(&from, 0);
        ferry_printf_format(format, &(ferry_printf_values){read_value, read_string, &from}, &text);
        free(format);
        if (text.length && (i + 1 == count || calls[i + 1]->thread != calls[i]->thread)) {
            /* A %c of 0 must not hide what follows it. */
            for (char *nul; (nul = memchr(text.data, '\0', text.length));) {
                *nul = '\1';
            }
            ferry_strings_add(&prints->threads, text.data);
            text.length = 0;
        }
    }
    free(text.data);
    free(calls);
}

void ferry_prints_take(ferry_workspace *workspace, ferry_prints *prints, ferry_text *why)
{
    ferry_preload_watch watch;
    ferry_workspace_fetch(workspace, &watch, FERRY_STATE_AT(workspace, watch), sizeof watch);
    if (watch.log_length > watch.log_capacity) {
        ferry_text_printf(why, "it prints more than ferry compares, which is %zu MiB in a launch",
                          FERRY_PRINTS_LIMIT >> 20);
    } else if (watch.strayed) {
        ferry_text_add(why, "it writes to other allocations from one run to the next");
    } else if (watch.log_length) {
        char *log = ferry_alloc(watch.log_length, 1);
        ferry_workspace_fetch(workspace, log, watch.log, watch.log_length);
        format_log(log, watch.log_length, prints);
        free(log);
    }
}

void ferry_prints_free(ferry_prints *prints)
{
    ferry_strings_free(&prints->threads);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *join(const ferry_prints *prints, bool sorted)
{
    size_t count = prints->threads.count;
    char **texts = ferry_alloc(count + 1, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        texts[i] = prints->threads.items[i];
    }
    if (sorted) {
        qsort(texts, count, sizeof *texts, by_text);
    }
    ferry_text all = {0};
    for (size_t i = 0; i < count; i++) {
        ferry_text_add(&all, texts[i]);
    }
    free(texts);
    return ferry_text_take(&all);
}

#define DIGITS "0123456789"

/* The length of the decimal number that `text` begins with, or 0. */
static size_t read_number(const char *text, double *number, bool *is_float)
{
    const char *at = text + (*text == '-');
    size_t whole = strspn(at, DIGITS);
    const char *end = at + whole;
    if (whole && *end == '.' && strspn(end + 1, DIGITS)) {
        end += 1 + strspn(end + 1, DIGITS);
    }
    /* printf always gives an exponent its sign, which tells it from a hexadecimal digit. */
    if (whole && (*end == 'e' || *end == 'E') && (end[1] == '+' || end[1] == '-')) {
        end += 2 + strspn(end + 2, DIGITS);
    }
    *is_float |= end != at + whole;
    char *digits = ferry_strndup(text, (size_t)(end - text));
    *number = strtod(digits, NULL);
    free(digits);
    return whole ? (size_t)(end - text) : 0;
}

/* A printed number has no field, and is taken for a double. */
static bool are_close(double a, double b, const ferry_tolerance *tolerance)
{
    double error = __builtin_fabs(a - b);
    double size = __builtin_fabs(a) > __builtin_fabs(b) ? __builtin_fabs(a) : __builtin_fabs(b);
    return error <= tolerance->absolute || error <= tolerance->relative * size ||
           error <= tolerance->of_largest * size ||
           error <= (double)tolerance->ulp * DBL_EPSILON * size;
}

/* Moves both past a character that they share, or past two numbers that are close enough. */
static bool take_alike(const char **a, const char **b, const ferry_tolerance *tolerance)
{
    double numbers[2];
    size_t lengths[2] = {0};
    bool floats = false;
    if (tolerance->by_value) {
        lengths[0] = read_number(*a, &numbers[0], &floats);
        lengths[1] = read_number(*b, &numbers[1], &floats);
    }
    if (!lengths[0] || !lengths[1] || !floats) {
        bool alike = **a && **a == **b;
        *a += alike;
        *b += alike;
        return alike;
    }
    if (!are_close(numbers[0], numbers[1], tolerance)) {
        return false;
    }
    *a += lengths[0];
    *b += lengths[1];
    return true;
}

static char *quote(const char *line)
{
    size_t length = strcspn(line, "\n");
    char *cut = ferry_strndup(line, length < MOST_SHOWN ? length : MOST_SHOWN);
    ferry_text text = {0};
    if (*line) {
        ferry_text_add_json(&text, cut);
        ferry_text_add(&text, length > MOST_SHOWN ? "..." : line[length] ? "" : " with no newline");
    } else {
        ferry_text_add(&text, "nothing");
    }
    free(cut);
    return text.data;
}

static ferry_print_difference compare_texts(char *a, char *b, const ferry_tolerance *tolerance)
{
    ferry_print_difference found = {.line = 1};
    const char *at[] = {a, b};
    const char *starts[] = {a, b};
    while (take_alike(&at[0], &at[1], tolerance)) {
        if (at[0][-1] == '\n') {
            found.line++;
            memcpy(starts, at, sizeof at);
        }
    }
    found = *at[0] || *at[1]
                ? (ferry_print_difference){found.line, quote(starts[0]), quote(starts[1])}
                : (ferry_print_difference){0};
    free(a);
    free(b);
    return found;
}

ferry_print_difference ferry_prints_compare(const ferry_prints *original, const ferry_prints *port,
                                            const ferry_tolerance *tolerance)
{
    ferry_print_difference sorted =
        compare_texts(join(original, true), join(port, true), tolerance);
    free(sorted.original);
    free(sorted.port);
    return sorted.line ? compare_texts(join(original, false), join(port, false), tolerance)
                       : sorted;
}
