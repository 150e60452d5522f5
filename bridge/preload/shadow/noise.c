#include "preload/shadow/noise.h"

#include "numeric/noise.h"

#include <stdlib.h>

static void measure(ferry_preload_trial *trial, ferry_noise_level *noise)
{
    ferry_preload_trial_rerun(trial);
    ferry_preload_trial_compare(trial, NULL);
    for (size_t i = 0; i < trial->pieces.count; i++) {
        const ferry_preload_piece_tally *rerun = &trial->tallies[i];
        noise[i].varies |= rerun->unequal > 0;
        noise[i].wild |= (trial->pieces.items[i].tolerant ? rerun->wild : rerun->unequal) > 0;
        noise[i].worst = ferry_larger(noise[i].worst, rerun->worst_absolute);
        noise[i].largest = ferry_larger(noise[i].largest, rerun->largest);
    }
}

static ferry_noise_outcome weigh(const ferry_preload_piece_tally *port,
                                 const ferry_noise_level *noise, double cap)
{
    return port->failed ? ferry_noise_weigh(noise, !port->wild, port->worst_absolute, cap)
                        : FERRY_NOISE_WITHIN;
}

static char *describe_excess(const ferry_preload_piece *piece, const ferry_noise_level *noise,
                             double cap)
{
    if (noise->wild) {
        return ferry_format("the original differs from itself in %s%s, in %s", piece->buffer,
                            piece->field, piece->tolerant ? "NaNs or infinities" : "integers");
    }
    return ferry_format("the original differs from itself in %s%s by %.1e of its largest value, "
                        "and --noise-cap is %.1e",
                        piece->buffer, piece->field, ferry_noise_share(noise), cap);
}

void ferry_shadow_judge_noise(ferry_preload_trial *trial, ferry_preload_piece_tally *found,
                              ferry_record_shadow_record *record, bool *noisy)
{
    const ferry_protocol_shadow_plan *plan = &trial->site->session->plan.shadow;
    ferry_noise_level *noise = ferry_alloc(trial->pieces.count, sizeof *noise);
    ferry_preload_trial_set_reference(trial);
    bool open = true;
    for (uint64_t run = 0;
         run < plan->noise_runs || (open && run / FERRY_NOISE_PATIENCE < plan->noise_runs); run++) {
        measure(trial, noise);
        open = false;
        for (size_t i = 0; i < trial->pieces.count; i++) {
            open |= weigh(&found[i], &noise[i], plan->noise_cap) == FERRY_NOISE_BEYOND;
        }
    }
    for (size_t i = 0; i < trial->pieces.count; i++) {
        ferry_noise_outcome outcome = weigh(&found[i], &noise[i], plan->noise_cap);
        noisy[i] = noise[i].varies;
        record->noise = ferry_larger(record->noise, ferry_noise_share(&noise[i]));
        if (outcome != FERRY_NOISE_BEYOND) {
            found[i].failed = 0;
        }
        if (outcome == FERRY_NOISE_UNDECIDABLE && !record->too_noisy) {
            record->too_noisy =
                describe_excess(&trial->pieces.items[i], &noise[i], plan->noise_cap);
        }
    }
    free(noise);
}
