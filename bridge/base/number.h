/* Numbers as users type them. Independent of the locale. */
#ifndef FERRY_BASE_NUMBER_H
#define FERRY_BASE_NUMBER_H

#include <locale.h>
#include <stdint.h>

/* Each returns NULL, or what is wrong with `text` and how to write it. */

/* A finite number that is not negative: 0.5, 1e-12, 1E-12, or Fortran's 1.0d-12. */
const char *ferry_parse_real(const char *text, double *value);

/* A whole number that is not negative. */
const char *ferry_parse_count(const char *text, uint64_t *value);

/* Between these, the calling thread prints numbers with a decimal point, whatever locale the
 * program that ferry is a guest in has chosen. */
locale_t ferry_locale_enter(void);
void ferry_locale_leave(locale_t before);

#endif
