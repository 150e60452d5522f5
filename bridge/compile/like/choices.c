#include "compile/like/choices.h"

#include "base/file.h"
#include "base/log.h"
#include "compile/like/sites.h"
#include "ptx/target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK "ferry-choices"
#define BOM "\xef\xbb\xbf"
#define BLANKS " \t\r"
#define REMEDY "Restore it, or remove it and build with --like."

enum {
    HASH_DIGITS = 8,
    VALUES_IN_ROW = 8
};

char *ferry_choices_path(const char *source)
{
    return ferry_ends_with(source, ".rs")
               ? ferry_format("%.*s.choices", (int)(strlen(source) - strlen(".rs")), source)
               : ferry_path_join(source, "ferry.choices");
}

ferry_choices_list *ferry_choices_find(const ferry_choices *choices, const char *target)
{
    for (size_t i = 0; i < choices->count; i++) {
        if (strcmp(choices->kernels[i]->target, target) == 0) {
            return choices->kernels[i];
        }
    }
    return NULL;
}

ferry_choices_list *ferry_choices_begin(ferry_choices *choices, const char *target,
                                        const char *policy, bool flushes)
{
    ferry_choices_list *kernel = ferry_choices_find(choices, target);
    if (!kernel) {
        kernel = *FERRY_APPEND(choices->kernels, choices->count) = ferry_alloc(1, sizeof *kernel);
        kernel->target = ferry_strdup(target);
    }
    free(kernel->items);
    ferry_hashmap_free(&kernel->index);
    *kernel = (ferry_choices_list){kernel->target, policy, .flushes = flushes};
    return kernel;
}

/* The entry of ferry_like_option_names that has this name, or FERRY_LIKE_OPTIONS. */
static uint32_t number_of(const char *option)
{
    uint32_t number = 0;
    while (number < FERRY_LIKE_OPTIONS && strcmp(ferry_like_option_names[number], option) != 0) {
        number++;
    }
    return number;
}

bool ferry_choices_have(const ferry_choices_list *kernel, ferry_choice choice)
{
    uint32_t key[] = {number_of(choice.option), choice.text, choice.values};
    return ferry_hashmap_find(&kernel->index, key, sizeof key);
}

void ferry_choices_add(ferry_choices_list *kernel, ferry_choice choice)
{
    if (!ferry_choices_have(kernel, choice)) {
        *FERRY_APPEND(kernel->items, kernel->count) = choice;
    }
    uint32_t option = number_of(choice.option);
    uint32_t keys[][3] = {
        {option, choice.text, choice.values}, {option, choice.text, 0}, {option, 0, choice.values}};
    for (size_t i = 0; i < FERRY_COUNT_OF(keys); i++) {
        ferry_hashmap_enter(&kernel->index, keys[i], sizeof keys[i], 1);
    }
}

static bool read_hash(const char *word, uint32_t *hash)
{
    if (!word || strlen(word) != HASH_DIGITS || strspn(word, "0123456789abcdef") != HASH_DIGITS) {
        return false;
    }
    *hash = (uint32_t)strtoul(word, NULL, 16);
    return true;
}

/* "kernel" is followed by the policy, by "flush" or "keep", and by the name. */
static ferry_choices_list *read_kernel(char **rest, ferry_choices *choices)
{
    static const char *const policies[] = {"contract", "strict", "fast"};
    const char *policy = strtok_r(NULL, BLANKS, rest);
    const char *subnormals = policy ? strtok_r(NULL, BLANKS, rest) : NULL;
    char *target = subnormals ? strtok_r(NULL, "\r", rest) : NULL;
    bool flushes = ferry_same_text(subnormals, "flush");
    if (!target || !(flushes || ferry_same_text(subnormals, "keep"))) {
        return NULL;
    }
    target += strspn(target, BLANKS);
    for (size_t end = strlen(target); end && strchr(BLANKS, target[end - 1]);) {
        target[--end] = '\0';
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(policies); i++) {
        if (strcmp(policy, policies[i]) == 0 && *target && !ferry_choices_find(choices, target)) {
            return ferry_choices_begin(choices, target, policies[i], flushes);
        }
    }
    return NULL;
}

static bool read_target(char **rest, ferry_choices_list *kernel)
{
    const char *name = strtok_r(NULL, BLANKS, rest);
    if (!kernel || !name || !ferry_starts_with(name, "sm_") || strtok_r(NULL, BLANKS, rest)) {
        return false;
    }
    char *end;
    unsigned long number = strtoul(name + strlen("sm_"), &end, 10);
    kernel->architecture = (unsigned)number;
    kernel->uses_architecture = true;
    return !*end && number >= FERRY_PTX_OLDEST_TARGET && number <= FERRY_PTX_NEWEST_TARGET;
}

static bool read_row(const char *option, char **rest, ferry_choices_list *kernel)
{
    uint32_t number = number_of(option);
    ferry_choice choice = {0};
    if (!kernel || number == FERRY_LIKE_OPTIONS ||
        !read_hash(strtok_r(NULL, BLANKS, rest), &choice.text)) {
        return false;
    }
    choice.option = ferry_like_option_names[number];
    const char *word = strtok_r(NULL, BLANKS, rest);
    do {
        if (!read_hash(word, &choice.values)) {
            return false;
        }
        ferry_choices_add(kernel, choice);
    } while ((word = strtok_r(NULL, BLANKS, rest)));
    return true;
}

static ferry_status read_lines(const char *path, char *text, ferry_choices *choices)
{
    ferry_choices_list *kernel = NULL;
    bool ended = false;
    unsigned number = 2;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        char *rest;
        const char *word = strtok_r(line, BLANKS, &rest);
        if (!word || *word == '#') {
            continue;
        }
        bool good = !ended;
        if (strcmp(word, "end") == 0) {
            ended = true;
        } else if (strcmp(word, "kernel") == 0) {
            kernel = read_kernel(&rest, choices);
            good &= kernel != NULL;
        } else if (strcmp(word, "target") == 0) {
            good &= read_target(&rest, kernel);
        } else {
            good &= read_row(word, &rest, kernel);
        }
        if (!good) {
            return ferry_fail(FERRY_INVALID,
                              "%s:%u: this is not a line of stored choices\n  " REMEDY, path,
                              number);
        }
    }
    return ended ? FERRY_OK : ferry_fail(FERRY_INVALID, "%s is cut short\n  " REMEDY, path);
}

ferry_status ferry_choices_read(const char *path, ferry_choices *choices)
{
    ferry_text text = {0};
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        return FERRY_OK;
    }
    ferry_status status = ferry_file_read(path, "file of choices", FERRY_CHOICES_LIMIT, &text);
    if (status != FERRY_OK) {
        return status;
    }
    char *rest = text.data + (ferry_starts_with(text.data, BOM) ? strlen(BOM) : 0);
    const char *first = strsep(&rest, "\n");
    if (!ferry_starts_with(first, MARK " ")) {
        status = ferry_fail(FERRY_INVALID,
                            "%s does not begin as ferry's stored choices do, in UTF-8\n"
                            "  If it is a file of yours, rename it. Otherwise restore it.",
                            path);
    } else if (strtoul(first + strlen(MARK), NULL, 10) != FERRY_CHOICES_VERSION) {
        status = ferry_fail(FERRY_INVALID,
                            "%s is not of version %d, which this ferry reads\n"
                            "  Use the ferry that wrote it, or remove it and build with --like.",
                            path, FERRY_CHOICES_VERSION);
    } else {
        status = read_lines(path, rest, choices);
    }
    free(text.data);
    return status;
}

static int compare_kernels(const void *left, const void *right)
{
    return strcmp((*(ferry_choices_list *const *)left)->target,
                  (*(ferry_choices_list *const *)right)->target);
}

static int compare_choices(const void *left, const void *right)
{
    const ferry_choice *a = left;
    const ferry_choice *b = right;
    int order = a->text != b->text ? (a->text > b->text) - (a->text < b->text)
                                   : strcmp(a->option, b->option);
    return order ? order : (a->values > b->values) - (a->values < b->values);
}

static void write_kernel(ferry_choices_list *kernel, ferry_text *text)
{
    ferry_text_printf(text, "\n\nkernel %s %s %s", kernel->policy,
                      kernel->flushes ? "flush" : "keep", kernel->target);
    if (kernel->uses_architecture && kernel->architecture) {
        ferry_text_printf(text, "\ntarget sm_%u", kernel->architecture);
    }
    ferry_sort(kernel->items, kernel->count, sizeof *kernel->items, compare_choices);
    for (size_t i = 0, first = 0; i < kernel->count; i++) {
        const ferry_choice *choice = &kernel->items[i];
        if (i == 0 || i == first + VALUES_IN_ROW || choice->text != choice[-1].text ||
            strcmp(choice->option, choice[-1].option) != 0) {
            ferry_text_printf(text, "\n%s %08x", choice->option, choice->text);
            first = i;
        }
        ferry_text_printf(text, " %08x", choice->values);
    }
}

ferry_status ferry_choices_write(const char *path, ferry_choices *choices)
{
    ferry_text text = {0};
    ferry_text old = {0};
    ferry_text_printf(&text,
                      MARK " %d\n# How the original kernels round, from ferry build --like. Keep "
                           "this file with the source.",
                      FERRY_CHOICES_VERSION);
    ferry_sort(choices->kernels, choices->count, sizeof *choices->kernels, compare_kernels);
    for (size_t i = 0; i < choices->count; i++) {
        write_kernel(choices->kernels[i], &text);
    }
    ferry_text_add(&text, "\n\nend\n");
    ferry_status status = access(path, F_OK) == 0
                              ? ferry_file_read(path, "file of choices", FERRY_CHOICES_LIMIT, &old)
                              : FERRY_OK;
    if (status == FERRY_OK && strcmp(ferry_text_view(&old), text.data) != 0) {
        status = ferry_file_write(path, text.data, text.length);
    }
    free(old.data);
    free(text.data);
    return status;
}

void ferry_choices_free(ferry_choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        free(choices->kernels[i]->target);
        free(choices->kernels[i]->items);
        ferry_hashmap_free(&choices->kernels[i]->index);
        free(choices->kernels[i]);
    }
    free(choices->kernels);
    *choices = (ferry_choices){0};
}
