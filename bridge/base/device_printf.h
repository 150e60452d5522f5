/* Formatting as a GPU's printf does. */
#ifndef FERRY_BASE_DEVICE_PRINTF_H
#define FERRY_BASE_DEVICE_PRINTF_H

#include "base/text.h"

/* Where the values of one call come from. */
typedef struct {
    uint64_t (*next)(void *context, size_t size);     /* of 4 or 8 bytes */
    char *(*string)(void *context, uint64_t address); /* that was just taken; to be freed */
    void *context;
} ferry_printf_values;

/* Any format is safe. One that it does not know is copied. */
void ferry_printf_format(const char *format, const ferry_printf_values *values, ferry_text *text);

#endif
