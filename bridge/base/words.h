/* Command lines as text. */
#ifndef FERRY_BASE_WORDS_H
#define FERRY_BASE_WORDS_H

#include "base/text.h"

/* Adds the words of `line`, with a shell's quotes and backslashes, and nothing expanded. Returns
 * false if a quote is left open. */
bool ferry_words_split(const char *line, ferry_strings *words);

/* Adds the words as a shell would take them. */
void ferry_words_join(const ferry_strings *words, ferry_text *line);

#endif
