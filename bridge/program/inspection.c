#include "program/inspection.h"

#include "base/system/helper.h"

#include <stdlib.h>
#include <string.h>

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
    ferry_strings argv = {0};
    const char *const words[] = {question->inspector,   "layouts",
                                 question->object,      question->build,
                                 question->kernel_file, question->entries};
    for (size_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        ferry_strings_add(&argv, words[i]);
    }
    for (size_t i = 0; question->sources && i < question->sources->count; i++) {
        ferry_strings_add(&argv, question->sources->items[i]);
    }
    ferry_helper_run((const char *const *)argv.items, !question->sources, answer);
    ferry_strings_free(&argv);
    /* The answer's end stands for the exit status. */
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
