/* Statuses and exit codes. */
#ifndef FERRY_BASE_STATUS_H
#define FERRY_BASE_STATUS_H

#include <ferry/ferry.h>

enum {
    FERRY_EXIT_MATCH = 0,
    FERRY_EXIT_DIFFERS = 1,
    FERRY_EXIT_TROUBLE = 2,
    FERRY_EXIT_REFUSED = 125 /* ferry stopped a program, or would not start it */
};

#define FERRY_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define FERRY_PRINTF(position, first) __attribute__((format(printf, position, first)))

#endif
