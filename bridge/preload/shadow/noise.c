#include "preload/shadow/noise.h"

#include <stdlib.h>

enum {
    MARGIN = 8,  /* times the noise that a port may be off by */
    PATIENCE = 8 /* times --noise-runs that are made before a port fails */
};

static bool is_covered(const ferry_piece_tally *port, const ferry_piece_tally *noise)
{
    return noise->unequal && !noise->wild && !port->wild &&
           port->worst_absolute <= MARGIN * noise->worst_absolute;
}

static void measure(ferry_trial *trial, ferry_piece_tally *noise)
{
    ferry_trial_rerun(trial);
    ferry_trial_compare(trial, NULL);
    for (size_t i = 0; i < trial->pieces.count; i++) {
        const ferry_piece_tally *rerun = &trial->tallies[i];
        noise[i].unequal += rerun->unequal;
        noise[i].wild += trial->pieces.items[i].tolerant ? rerun->wild : rerun->unequal;
        noise[i].worst_absolute = ferry_larger(noise[i].worst_absolute, rerun->worst_absolute);
        noise[i].largest = ferry_larger(noise[i].largest, rerun->largest);
    }
}

static char *find_excess(const ferry_piece *piece, const ferry_piece_tally *noise, double share,
                         double cap)
{
    if (noise->wild) {
        return ferry_format("the original differs from itself in %s%s, in %s", piece->buffer,
                            piece->field, piece->tolerant ? "NaNs or infinities" : "integers");
    }
    return share <= cap ? NULL
                        : ferry_format("the original differs from itself in %s%s by %.1e of its "
                                       "largest value, and --noise-cap is %.1e",
                                       piece->buffer, piece->field, share, cap);
}

void ferry_noise_judge(ferry_trial *trial, ferry_piece_tally *found, ferry_shadow_record *record,
                       bool *noisy)
{
    const ferry_shadow_plan *plan = &trial->site->session->plan.shadow;
    ferry_piece_tally *noise = ferry_alloc(trial->pieces.count, sizeof *noise);
    ferry_trial_set_reference(trial);
    bool open = true;
    for (uint64_t run = 0; run < plan->noise_runs || (open && run / PATIENCE < plan->noise_runs);
         run++) {
        measure(trial, noise);
        open = false;
        for (size_t i = 0; i < trial->pieces.count; i++) {
            open |= found[i].failed && !noise[i].wild && !is_covered(&found[i], &noise[i]);
        }
    }
    for (size_t i = 0; i < trial->pieces.count; i++) {
        double share = noise[i].worst_absolute ? noise[i].worst_absolute / noise[i].largest : 0;
        char *excess = found[i].failed
                           ? find_excess(&trial->pieces.items[i], &noise[i], share, plan->noise_cap)
                           : NULL;
        noisy[i] = noise[i].unequal;
        record->noise = ferry_larger(record->noise, share);
        /* Too much noise passes nothing: the launch is then neither a match nor a difference. */
        if (is_covered(&found[i], &noise[i]) || (excess && noise[i].wild)) {
            found[i].failed = 0;
        }
        if (record->too_noisy || found[i].failed) {
            free(excess);
        } else {
            record->too_noisy = excess;
        }
    }
    free(noise);
}
