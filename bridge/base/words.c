#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool ferry_words_split(const char *line, ferry_strings *words)
{
    char quote = '\0';
    for (const char *at = line; *(at += strspn(at, " \t\r\n"));) {
        ferry_text word = {0};
        for (; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
            if (*at == quote || (!quote && (*at == '"' || *at == '\''))) {
                quote = quote ? '\0' : *at;
                continue;
            }
            if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])))) {
                at++;
            }
            ferry_text_append(&word, at, 1);
        }
        ferry_strings_add(words, ferry_text_view(&word));
        free(word.data);
    }
    return !quote;
}

void ferry_words_join(const ferry_strings *words, ferry_text *line)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const char *odd = word;
        while (*odd && (isalnum((unsigned char)*odd) || strchr("%+,-./:=@_", *odd))) {
            odd++;
        }
        const char *quote = *odd || !*word ? "'" : "";
        ferry_text_printf(line, "%s%s", i ? " " : "", quote);
        for (const char *at = word; *at; at++) {
            ferry_text_append(line, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        }
        ferry_text_add(line, quote);
    }
}
