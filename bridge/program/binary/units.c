#include "program/binary/units.h"

#include "program/binary/fatbin.h"
#include "ptx/module.h"

#include <stdlib.h>
#include <string.h>

#define ALIGNMENT 8     /* of a fatbin */
#define HEADER_BYTES 16 /* that ferry_fatbin_length reads */

void ferry_units_read_ptx(const void *const *units, unsigned architecture, ferry_strings *texts)
{
    for (; *units; units++) {
        ferry_text ptx = {0};
        ferry_fatbin_read_ptx("a source file", *units, ferry_fatbin_length(*units), architecture,
                              &ptx);
        if (ptx.length) {
            ferry_strings_add(texts, ptx.data);
        }
        free(ptx.data);
    }
}

static bool defines(const char *text, const char *symbol)
{
    ferry_ptx_module module = {0};
    bool found = strstr(text, symbol) &&
                 ferry_ptx_module_parse(text, strlen(text), &module) == FERRY_OK &&
                 ferry_ptx_kernel_find(&module, symbol);
    ferry_ptx_module_free(&module);
    return found;
}

size_t ferry_units_find(const ferry_strings *texts, const char *symbol)
{
    size_t index = 0;
    while (index < texts->count && !defines(texts->items[index], symbol)) {
        index++;
    }
    return index;
}

static size_t padding_after(size_t length)
{
    return -length % ALIGNMENT;
}

void ferry_units_pack(const void *fatbin, const void *const *units, ferry_text *packed)
{
    ferry_text_append(packed, fatbin, ferry_fatbin_length(fatbin));
    for (; *units; units++) {
        ferry_text_append(packed, (char[ALIGNMENT]){0}, padding_after(packed->length));
        ferry_text_append(packed, *units, ferry_fatbin_length(*units));
    }
}

const void **ferry_units_unpack(const char *packed, size_t length)
{
    const void **units = NULL;
    size_t count = 0;
    for (size_t at = 0; at + HEADER_BYTES <= length; at += padding_after(at)) {
        size_t size = ferry_fatbin_length(packed + at);
        if (!size || size > length - at) {
            break;
        }
        if (at) {
            *FERRY_APPEND(units, count) = packed + at;
        }
        at += size;
    }
    if (count) {
        *FERRY_APPEND(units, count) = NULL;
    }
    return units;
}
