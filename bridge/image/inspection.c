#include "image/inspection.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The program's preloads and profilers have no business in the inspector. */
static void pass_environment(ferry_strings *environment)
{
    static const char *const kept[] = {
        "LD_LIBRARY_PATH=", "PATH=", "CUDA_", "CPATH=", "FERRY_LIBCLANG=", "CPLUS_INCLUDE_PATH="};
    ferry_strings_add(environment, "LC_ALL=C");
    for (char **entry = environ; entry && *entry; entry++) {
        for (size_t i = 0; i < FERRY_COUNT_OF(kept); i++) {
            if (ferry_starts_with(*entry, kept[i])) {
                ferry_strings_add(environment, *entry);
            }
        }
    }
}

static pid_t start(const ferry_inspection *question, int output)
{
    ferry_strings argv = {0};
    ferry_strings environment = {0};
    const char *const words[] = {question->inspector,   "layouts",
                                 question->object,      question->build,
                                 question->kernel_file, question->entries};
    for (size_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        ferry_strings_add(&argv, words[i]);
    }
    for (size_t i = 0; question->sources && i < question->sources->count; i++) {
        ferry_strings_add(&argv, question->sources->items[i]);
    }
    pass_environment(&environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!question->sources) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    pid_t child;
    int error = posix_spawn(&child, argv.items[0], &actions, NULL, argv.items, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    ferry_strings_free(&environment);
    ferry_strings_free(&argv);
    return error ? -1 : child;
}

/* The next of an answer's strings; NULL if it is cut. */
static const char *take(const ferry_text *answer, size_t *at)
{
    const char *end =
        *at < answer->length ? memchr(answer->data + *at, 0, answer->length - *at) : 0;
    const char *start = end ? answer->data + *at : NULL;
    *at = end ? (size_t)(end + 1 - answer->data) : answer->length;
    return start;
}

/* Gives the symbol, or "" at the proper end, or NULL. */
static const char *take_kernel(const ferry_text *answer, size_t *at, const char *said[2])
{
    const char *symbol = take(answer, at);
    for (int i = 0; i < 2 && symbol && *symbol; i++) {
        said[i] = take(answer, at);
        symbol = said[i] ? symbol : NULL;
    }
    return symbol;
}

bool ferry_inspection_ask(const ferry_inspection *question, ferry_text *answer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    pid_t child = start(question, ends[1]);
    close(ends[1]);
    char piece[4096];
    for (ssize_t length; (length = read(ends[0], piece, sizeof piece)) != 0;) {
        if (length < 0 && errno != EINTR) {
            break;
        }
        ferry_text_append(answer, piece, length > 0 ? (size_t)length : 0);
    }
    close(ends[0]);
    /* The program may reap the child itself, so the answer's end stands for its exit status. */
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    size_t at = 0;
    const char *said[2];
    const char *symbol;
    do {
        symbol = take_kernel(answer, &at, said);
    } while (symbol && *symbol);
    if (!symbol) {
        free(ferry_text_take(answer));
    }
    return symbol;
}

const char *ferry_inspection_first_mismatch(const ferry_text *answer, const char **symbol)
{
    size_t at = 0;
    const char *said[2];
    while ((*symbol = take_kernel(answer, &at, said)) && **symbol) {
        if (*said[0]) {
            return said[0];
        }
    }
    return NULL;
}

bool ferry_inspection_apply(const ferry_text *answer, const char *symbol, ferry_fit *fit)
{
    size_t at = 0;
    const char *said[2];
    for (const char *next; (next = take_kernel(answer, &at, said)) && *next;) {
        if (strcmp(next, symbol) == 0) {
            free(ferry_text_take(&fit->unchecked));
            if (*said[0] || *said[1]) {
                ferry_text_add(*said[0] ? &fit->mismatch : &fit->unchecked, said[!*said[0]]);
            }
            return !*said[0];
        }
    }
    if (!answer->length) {
        ferry_text_add(&fit->unchecked, "; ferry-inspect did not run, and ferry doctor says why");
    }
    return true;
}
