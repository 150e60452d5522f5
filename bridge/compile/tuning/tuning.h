/* The forms that ferry tune has chosen, as they are stored with the source, and putting them in a
 * kernel file. docs/reference/formats.md describes the file. */
#ifndef FERRY_COMPILE_TUNING_TUNING_H
#define FERRY_COMPILE_TUNING_TUNING_H

#include "kernel/forms.h"

enum {
    FERRY_TUNING_VERSION = 1
};

typedef struct {
    char *port;
    unsigned architecture;
    ferry_hash code; /* of the plain port that was tuned */
    ferry_ptx_form form;
} ferry_tuning_choice;

/* Starts as {0}. */
typedef struct {
    char *path;
    ferry_tuning_choice *choices;
    size_t count;
} ferry_tuning;

/* Where the choices of a crate's folder or a .rs file are kept. Free it. */
char *ferry_tuning_path(const char *source);

/* A missing file has no choices. Free them whatever the result. */
ferry_status ferry_tuning_read(const char *path, ferry_tuning *tuning);

/* Makes no file that would have no choice. */
ferry_status ferry_tuning_write(ferry_tuning *tuning);

void ferry_tuning_free(ferry_tuning *tuning);

/* Removes the choice for that port, architecture, block and kind of launch, and those that were
 * made on that architecture for other code of the port. */
void ferry_tuning_forget(ferry_tuning *tuning, const ferry_tuning_choice *like);

void ferry_tuning_add(ferry_tuning *tuning, const ferry_tuning_choice *choice);

/* Adds to the empty `tuned` a kernel file like `file`, with the chosen forms and no others, and
 * with machine code for those architectures. Warns of each choice that is stale. */
ferry_status ferry_tuning_apply(const ferry_tuning *tuning, const ferry_kernel_file *file,
                                const ferry_strings *architectures, ferry_text *tuned);

#endif
