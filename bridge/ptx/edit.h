/* Changes to a PTX text, at the spans that the parser gives. All else stays byte for byte. */
#ifndef FERRY_PTX_EDIT_H
#define FERRY_PTX_EDIT_H

#include "ptx/module.h"

/* The arguments of "%.*s" for a span of `text`. */
#define FERRY_PTX_SPAN(text, span) (int)((span).end - (span).start), (text) + (span).start

/* Starts as {0}. Edits may be made in any order, and must not overlap. */
typedef struct {
    struct ferry_ptx_edit *items;
    size_t count;
} ferry_ptx_edits;

/* Gives the empty text that takes the place of `span`, to be filled before the next edit. */
ferry_text *ferry_ptx_replace(ferry_ptx_edits *edits, ferry_ptx_span span);

/* Takes out every kernel but `kept`. */
void ferry_ptx_drop_other_kernels(ferry_ptx_edits *edits, const ferry_ptx_module *module,
                                  const ferry_ptx_function *kept);

/* Adds the edited text to `out`, and frees the edits. */
void ferry_ptx_edits_apply(ferry_ptx_edits *edits, const char *text, size_t length,
                           ferry_text *out);

/* Likewise in place. */
void ferry_ptx_edits_make(ferry_ptx_edits *edits, ferry_text *text);

#endif
