/* The parts of a verdict's text that only a shadow run has. */
#ifndef FERRY_VERIFY_VERDICT_SHADOW_TEXT_H
#define FERRY_VERIFY_VERDICT_SHADOW_TEXT_H

#include "verify/verdict/verdict.h"

/* For a match or a difference: the verdict's line, and the first divergence. */
void ferry_verify_shadow_text_head(const ferry_verdict *verdict, ferry_text *text);

/* What follows the place of a divergence: its values or its panic, and what explains it. */
void ferry_verify_shadow_text_divergence(const ferry_divergence *first, ferry_text *line);

/* Each kernel's counts, errors and times, with those that differ first. */
void ferry_verify_shadow_text_table(const ferry_verdict *verdict, ferry_text *text);

#endif
