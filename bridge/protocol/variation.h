/* What passes between a command and ferry-replay-vary, which runs variations of a capture.
 *
 *   ferry-replay-vary search N SEED FOLDER CAPTURE    makes N variations itself
 *   ferry-replay-vary given N FILE FOLDER CAPTURE     takes them from FILE
 *
 * FILE has the changes of each in turn, after their count as a uint64_t. A variation that differs
 * is saved in FOLDER. The result is the key "result" of a document in the plan's `records`. */
#ifndef FERRY_PROTOCOL_VARIATION_H
#define FERRY_PROTOCOL_VARIATION_H

#include "protocol/document.h"

#define FERRY_VARIATION_PART "libexec/ferry/ferry-replay-vary"
#define FERRY_VARIATION_RESULT "variations.result"
#define FERRY_VARIATION_FORMAT "ferry-variations"
#define FERRY_VARIATION_VERSION 1

/* A new value for one float. */
typedef struct {
    uint32_t region; /* of the capture; FERRY_CAPTURE_NO_REGION for its arguments */
    uint32_t size;   /* 4 or 8 */
    uint64_t offset; /* in bytes, from the start of that */
    uint64_t bits;
} ferry_variation_change;

/* Strings that do not apply are NULL. */
typedef struct {
    uint64_t floats;      /* that could be changed */
    uint64_t compared;    /* variations that both kernels ran */
    uint64_t effective;   /* of those that agreed: the original changed its finite input */
    uint64_t dropped;     /* the original faulted, did not end, or differed from itself */
    char *why_dropped;    /* the first such */
    char *taken;          /* the branches that they took, as in ferry_branches: of the port, */
    char *original_taken; /* and of the original */

    /* The variation that differed. */
    uint64_t number; /* from 1; 0 if none did */
    bool nonfinite;  /* it needs NaN or Inf as input */
    bool doubtful;   /* it may be only the order of atomics */
    char *capture;   /* the file that it is saved in */
    char *element;   /* "f[17].mass" */
    char *original;  /* the two values */
    char *port;
    char *failure;   /* instead of those three: how the port panicked, faulted or did not end */
    uint64_t failed; /* values */
    double worst_absolute, worst_relative; /* infinite unless only finite floats differ */
} ferry_variation_result;

/* A new reference. */
json_t *ferry_variation_result_encode(const ferry_variation_result *result);
void ferry_variation_result_decode(const json_t *encoded, ferry_variation_result *result);
void ferry_variation_result_free(ferry_variation_result *result);

#endif
