#include "record/shadow.h"

void ferry_divergence_describe(const ferry_divergence *first, ferry_text *text)
{
    if (first->panic) {
        ferry_text_add(text, first->panic);
    } else {
        ferry_text_printf(text, "%s  C++ %s  Rust %s", first->element, first->original,
                          first->port);
    }
    if (first->thread) {
        ferry_text_printf(text, "\n  written by %s", first->thread);
    }
    if (first->operation) {
        ferry_text_printf(text, "\n  %s", first->operation);
    }
    if (first->explanation) {
        ferry_text_printf(text, "\n  %s", first->explanation);
    }
}
