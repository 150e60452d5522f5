#include "kernel/foreign/mapping.h"

#include <stdlib.h>

bool ferry_foreign_refuse(ferry_foreign_mapping *mapping, const char *format, ...)
{
    if (!mapping->problem.length) {
        va_list arguments;
        va_start(arguments, format);
        ferry_text_vprintf(&mapping->problem, format, arguments);
        va_end(arguments);
    }
    return false;
}

const char *ferry_foreign_format(ferry_foreign_mapping *mapping, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kept = ferry_arena_vformat(&mapping->arena, format, arguments);
    va_end(arguments);
    return kept;
}

void ferry_foreign_mapping_free(ferry_foreign_mapping *mapping)
{
    free(mapping->problem.data);
    free(mapping->parameters);
    free(mapping->arguments);
    free(mapping->pieces);
    free(mapping->ranges);
    ferry_arena_free(&mapping->arena);
}
