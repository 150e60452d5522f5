#include "report/out/markup.h"

#include "base/escape.h"

#include <string.h>

void ferry_markup_add(ferry_text *html, const char *markup, const char *const *texts)
{
    for (const char *at = markup; *at;) {
        size_t length = strcspn(at, "@");
        ferry_text_append(html, at, length);
        if (at[length]) {
            ferry_escape_markup(html, *texts++);
        }
        at += length + (at[length] != '\0');
    }
}
