/* Numbers as users type them. Independent of the locale. */
#ifndef FERRY_CORE_NUMBER_H
#define FERRY_CORE_NUMBER_H

#include <stdint.h>

/* Each returns NULL, or what is wrong with `text` and how to write it. */

/* A finite number that is not negative: 0.5, 1e-12, 1E-12, or Fortran's 1.0d-12. */
const char *ferry_number_parse_real(const char *text, double *value);

/* A whole number that is not negative. */
const char *ferry_number_parse_count(const char *text, uint64_t *value);

#endif
