/* Writing HTML in which all that comes from a run stays text. */
#ifndef FERRY_REPORT_OUT_MARKUP_H
#define FERRY_REPORT_OUT_MARKUP_H

#include "report/out/phrases.h"

/* Adds `markup`, with each @ in it replaced by the next of `texts`, escaped. */
void ferry_markup_add(ferry_text *html, const char *markup, const char *const *texts);

#define ADD(html, markup, ...) ferry_markup_add(html, markup, (const char *const[]){__VA_ARGS__})
#define TEXT(object, key) ferry_document_get(object, key, "")
#define COUNT(object, key) ferry_phrase_number(object, key).digits

/* The class that gives a kernel its colour. */
static inline const char *ferry_markup_tone(const json_t *kernel)
{
    return ferry_document_says(kernel, "result", "differs")       ? "differs"
           : ferry_document_says(kernel, "result", "trouble")     ? "trouble"
           : ferry_document_says(kernel, "state", "outputs only") ? "ported"
                                                                  : TEXT(kernel, "state");
}

/* The table of the kernels, and a card for each that has more to tell. */
void ferry_markup_kernels(const json_t *report, ferry_text *html);

/* The share of branches that were taken, and the source round those that were not. */
void ferry_markup_coverage(const json_t *report, ferry_text *html);

#endif
