#include "base/number.h"

#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char negative[] = "it cannot be negative; leave the sign out";

const char *ferry_parse_real(const char *text, double *value)
{
    if (strchr(text, ',')) {
        return "it has a comma; write a decimal point, as in 0.5";
    }
    /* ferry's commands never call setlocale, so strtod reads a decimal point. */
    char *copy = ferry_strdup(text);
    char *exponent = strpbrk(copy, "dD");
    if (exponent) {
        *exponent = 'e';
    }
    char *end;
    double parsed = strtod(copy, &end);
    bool whole = end != copy && !*end && !copy[strspn(copy, "0123456789+-.eE")];
    free(copy);
    if (!whole || !isfinite(parsed)) {
        return "it is not a finite number; write one like 0.5 or 1e-12";
    }
    if (parsed < 0) {
        return negative;
    }
    *value = fabs(parsed);
    return NULL;
}

const char *ferry_parse_count(const char *text, uint64_t *value)
{
    if (*text == '-') {
        return negative;
    }
    if (!*text || text[strspn(text, "0123456789")]) {
        return "it is not a whole number; write digits only";
    }
    errno = 0;
    unsigned long long parsed = strtoull(text, NULL, 10);
    if (errno) {
        return "it does not fit in 64 bits";
    }
    *value = parsed;
    return NULL;
}

locale_t ferry_locale_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

void ferry_locale_leave(locale_t before)
{
    freelocale(uselocale(before));
}
