/* The file of stored choices. docs/reference/formats.md describes it. */
#ifndef FERRY_COMPILE_LIKE_CHOICES_H
#define FERRY_COMPILE_LIKE_CHOICES_H

#include "base/hashmap.h"
#include "base/text.h"

enum {
    FERRY_CHOICES_VERSION = 1,
    FERRY_CHOICES_LIMIT = 64 << 20
};

/* An operation is known by two hashes, so that an edit which changes one leaves the other. */
typedef struct {
    const char *option; /* one of ferry_like_option_names */
    uint32_t text;      /* of its source */
    uint32_t values;    /* of its operands in a walk */
} ferry_choice;

typedef struct {
    char *target;       /* the C++ kernel, as the port names it */
    const char *policy; /* "contract", "strict" or "fast" */
    bool flushes;
    unsigned architecture;  /* of the original, as 80 for sm_80; or 0 */
    bool uses_architecture; /* the port's code depends on it, so it is stored */
    ferry_choice *items;
    size_t count;
    ferry_hashmap index;
} ferry_choices_list;

/* Starts as {0}. */
typedef struct {
    ferry_choices_list **kernels;
    size_t count;
} ferry_choices;

/* Where the choices of a crate's folder or a .rs file are kept. Free it. */
char *ferry_choices_path(const char *source);

/* A missing file has no choices. Free them whatever the result. */
ferry_status ferry_choices_read(const char *path, ferry_choices *choices);

/* Leaves a file that has these contents as it is. */
ferry_status ferry_choices_write(const char *path, ferry_choices *choices);

void ferry_choices_free(ferry_choices *choices);

/* NULL if that kernel has none. */
ferry_choices_list *ferry_choices_find(const ferry_choices *choices, const char *target);

/* Gives that kernel a policy, and no choices. */
ferry_choices_list *ferry_choices_begin(ferry_choices *choices, const char *target,
                                        const char *policy, bool flushes);

void ferry_choices_add(ferry_choices_list *kernel, ferry_choice choice);

/* Whether there is such a choice. A hash of 0 stands for any. */
bool ferry_choices_have(const ferry_choices_list *kernel, ferry_choice choice);

#endif
