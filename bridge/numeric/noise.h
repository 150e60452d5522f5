/* The rule of --tolerance noise, for a field of an output and a buffer of a launch alike: a port
 * passes if it is off by little more than the original is from itself. */
#ifndef FERRY_NUMERIC_NOISE_H
#define FERRY_NUMERIC_NOISE_H

#include <stdbool.h>

/* The original is rerun up to so many times --noise-runs before a port fails. */
#define FERRY_NOISE_PATIENCE 8

/* A port may be off by so many times the noise. */
#define FERRY_NOISE_MARGIN 8

/* How the original differs from itself in one place, over all reruns. Starts as {0}. */
typedef struct {
    bool varies;    /* in finite floats */
    bool wild;      /* in any other way, such as integers or NaNs */
    double worst;   /* absolute error */
    double largest; /* magnitude */
} ferry_noise_level;

typedef enum {
    FERRY_NOISE_WITHIN,
    FERRY_NOISE_BEYOND,
    FERRY_NOISE_UNDECIDABLE /* too much noise passes nothing: neither a match nor a difference */
} ferry_noise_outcome;

/* The worst error, over the largest magnitude. */
double ferry_noise_share(const ferry_noise_level *noise);

/* Judges a port that differs there by at most `worst`. It is `smooth` if it differs in finite
 * floats alone. `cap` is the greatest share that can excuse anything. */
ferry_noise_outcome ferry_noise_weigh(const ferry_noise_level *noise, bool smooth, double worst,
                                      double cap);

#endif
