/* Makes libferry.so's copies for repeated launches wrong: they round one conversion upwards. */
#include "base/text.h"

#include <string.h>

void spoil(ferry_text *ptx) __asm__("__wrap_ferry_ptx_group_stores");

void spoil(ferry_text *ptx)
{
    char *conversion = strstr(ptx->data, "cvt.rzi.");
    if (conversion) {
        conversion[strlen("cvt.r")] = 'p';
    }
}
