/* Turning what a comparison found into a kernel's record, and into messages. */
#ifndef FERRY_PRELOAD_SHADOW_FINDINGS_H
#define FERRY_PRELOAD_SHADOW_FINDINGS_H

#include "preload/shadow/trial.h"

/* One value from each kernel. Free the three strings. */
typedef struct {
    char *element;
    char *original;
    char *port;
    size_t piece;
    uint64_t index;
    uint64_t address;
    uint64_t original_bits;
    uint64_t port_bits;
} ferry_finding;

/* The first value of a piece that failed, or its worst. The port's results must still be there. */
ferry_finding ferry_finding_read(ferry_preload_trial *trial, size_t piece, bool worst);
ferry_finding ferry_finding_at(ferry_preload_trial *trial, size_t piece, uint64_t index);
void ferry_finding_free(ferry_finding *finding);

/* Adds one compared launch, with its times. */
void ferry_findings_add(const ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                        ferry_record_shadow_record *record);

/* Adds what comparing that launch again has `found`, with another version of the port or on
 * poisoned memory. It still counts as one. Only the latter can have `passed`. */
void ferry_findings_add_again(const ferry_record_shadow_record *found, bool passed,
                              ferry_record_shadow_record *record);

void ferry_findings_announce(const ferry_original *original, const ferry_divergence *first);

#endif
