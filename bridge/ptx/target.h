/* Which GPUs can run each kernel of a PTX text. A text has one .target, which is that of its most
 * demanding kernel. For an older GPU, the kernels that it cannot run are emptied.
 *
 * An architecture is a number: 80 for sm_80. The text is read by its outline, so nothing fails. */
#ifndef FERRY_PTX_TARGET_H
#define FERRY_PTX_TARGET_H

#include "base/text.h"

/* The oldest and the newest that ferry build writes code for. */
enum {
    FERRY_PTX_OLDEST_TARGET = 70,
    FERRY_PTX_NEWEST_TARGET = 90
};

/* A comment in a function that asks for an architecture. Its number follows. */
#define FERRY_PTX_TARGET_MARK "// ferry-target: sm_"

/* The oldest architecture that has an opcode, a special register or a directive. */
unsigned ferry_ptx_target_of_word(const char *word, size_t length);

/* What the text's .target says; 0 if it has none. */
unsigned ferry_ptx_target_read(const char *text);

typedef struct {
    char *name;
    unsigned architecture;
    char *reason; /* the word that needs it; NULL if it was asked for, or is the oldest */
} ferry_ptx_target;

/* Gives each kernel's architecture, with all that it calls. Returns their number. */
size_t ferry_ptx_targets_find(const char *text, ferry_ptx_target **targets);
void ferry_ptx_targets_free(ferry_ptx_target *targets, size_t count);

/* Raises the .target to what the text's instructions need. */
void ferry_ptx_target_raise(ferry_text *text);

/* The text as a GPU of `architecture` can load it; free it. NULL if it can load the text as it is,
 * or is older than any target. A kernel that the GPU cannot run keeps its name and parameters, and
 * only traps. Lines keep their numbers. */
char *ferry_ptx_target_fit(const char *text, unsigned architecture);

#endif
