#include "ptx/edit.h"

#include <stdlib.h>

struct ferry_ptx_edit {
    ferry_ptx_span span;
    ferry_text text;
    size_t number;
};

ferry_text *ferry_ptx_replace(ferry_ptx_edits *edits, ferry_ptx_span span)
{
    struct ferry_ptx_edit *edit = FERRY_APPEND(edits->items, edits->count);
    *edit = (struct ferry_ptx_edit){.span = span, .number = edits->count};
    return &edit->text;
}

/* An insertion comes before a replacement that starts at the same place, and after insertions that
 * were made there earlier. */
static int compare_edits(const void *left, const void *right)
{
    const struct ferry_ptx_edit *first = left;
    const struct ferry_ptx_edit *second = right;
    ferry_ptx_span a = first->span;
    ferry_ptx_span b = second->span;
    return a.start != b.start ? (a.start > b.start) - (a.start < b.start)
           : a.end != b.end   ? (a.end > b.end) - (a.end < b.end)
                              : (first->number > second->number) - (first->number < second->number);
}

void ferry_ptx_edits_apply(ferry_ptx_edits *edits, const char *text, size_t length, ferry_text *out)
{
    size_t copied = 0;
    if (edits->count) {
        qsort(edits->items, edits->count, sizeof *edits->items, compare_edits);
    }
    for (size_t i = 0; i < edits->count; i++) {
        ferry_text_append(out, text + copied, edits->items[i].span.start - copied);
        ferry_text_add(out, ferry_text_view(&edits->items[i].text));
        copied = edits->items[i].span.end;
        free(edits->items[i].text.data);
    }
    ferry_text_append(out, text + copied, length - copied);
    free(edits->items);
    *edits = (ferry_ptx_edits){0};
}

void ferry_ptx_drop_other_kernels(ferry_ptx_edits *edits, const ferry_ptx_module *module,
                                  const ferry_ptx_function *kept)
{
    for (size_t i = 0; i < module->function_count; i++) {
        if (module->functions[i].kernel && &module->functions[i] != kept) {
            ferry_ptx_replace(edits, module->functions[i].span);
        }
    }
}

void ferry_ptx_edits_make(ferry_ptx_edits *edits, ferry_text *text)
{
    ferry_text edited = {0};
    ferry_ptx_edits_apply(edits, text->data, text->length, &edited);
    free(text->data);
    *text = edited;
}
