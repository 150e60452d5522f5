/* What a kernel's printf would have printed, from the log that its twin kept. */
#ifndef FERRY_PRELOAD_SHADOW_TWIN_PRINTS_H
#define FERRY_PRELOAD_SHADOW_TWIN_PRINTS_H

#include "preload/shadow/memory/workspace.h"

#define FERRY_PRINTS_LIMIT ((size_t)16 << 20) /* bytes of formats and values, in one launch */

/* The text of each thread that printed, in the order of the threads. Starts as {0}. */
typedef struct {
    ferry_strings threads;
} ferry_prints;

/* Reads the log. Adds to `why` if it was too long. */
void ferry_prints_take(ferry_workspace *workspace, ferry_prints *prints, ferry_text *why);
void ferry_prints_free(ferry_prints *prints);

/* The first line that differs. Free both texts, which are quoted. */
typedef struct {
    uint64_t line; /* from 1; 0 if none does */
    char *original;
    char *port;
} ferry_print_difference;

/* CUDA prints the threads' texts in any order, so which thread has which text does not matter.
 * Numbers with a point or an exponent are held to the tolerance, if there is one. */
ferry_print_difference ferry_prints_compare(const ferry_prints *original, const ferry_prints *port,
                                            const ferry_tolerance *tolerance);

#endif
