/* Putting bytes into formats that are text. */
#ifndef FERRY_BASE_ESCAPE_H
#define FERRY_BASE_ESCAPE_H

#include "base/text.h"

/* For the content or an attribute of XML or HTML. What neither allows becomes a question mark. */
void ferry_escape_markup(ferry_text *text, const char *string);

void ferry_base64_encode(ferry_text *text, const void *bytes, size_t length);

/* Stops at the first character that is no digit of it. */
void ferry_base64_decode(ferry_text *bytes, const char *text);

#endif
