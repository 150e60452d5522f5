#include "preload/shadow/explain.h"

#include "kernel/trailer.h"
#include "preload/shadow/locate.h"
#include "preload/shadow/memory/sides.h"
#include "ptx/rewrite/level.h"

#include <stdlib.h>
#include <string.h>

#define ORDER_ULP 16    /* the most that is put down to the order of a sum */
#define NOISE_FACTOR 64 /* by which one rerun can understate the noise */

static const struct {
    unsigned level;
    const char *name;
} causes[] = {{FERRY_LEVEL_FUSION, "FMA fusion"},
              {FERRY_LEVEL_FLUSHING, "flush-to-zero"},
              {FERRY_LEVEL_APPROXIMATION, "approximate division or square root"}};

static uint64_t count_shared_nans(const ferry_preload_trial *trial,
                                  const ferry_preload_piece_tally *tallies)
{
    uint64_t count = 0;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        count += tallies[i].shared_nans;
    }
    return count;
}

/* Runs both with these causes gone, and compares them. Returns false if one could not run. */
static bool compare_without(ferry_preload_trial *trial, unsigned levels, bool *same)
{
    ferry_runner cpp = ferry_preload_trial_original(trial);
    if (!ferry_preload_trial_experiment(trial, &trial->rust, FERRY_RUN_WATCHED, levels)) {
        return false;
    }
    ferry_sides_settle(trial->workspace, (ferry_settling){.save = FERRY_SIDE_OTHER});
    bool ran = ferry_preload_trial_experiment(trial, &cpp, FERRY_RUN_WATCHED, levels);
    *same = ran && ferry_preload_trial_same(trial);
    return ran;
}

/* Whether the kernels agree once these causes are gone from both, and not by both breaking down. */
static bool agree_without(ferry_preload_trial *trial, unsigned levels, uint64_t shared_nans)
{
    bool same;
    if (!compare_without(trial, levels, &same) || !same) {
        return false;
    }
    bool changed = false;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        changed |= trial->tallies[i].changed > 0;
    }
    return changed && count_shared_nans(trial, trial->tallies) <= shared_nans;
}

/* Only what is sure to work. A policy is sure only where it leaves no choice, and stored choices
 * override it. */
static void advise(const ferry_site *site, unsigned levels, const ferry_ptx_float_traits *cpp,
                   ferry_text *text)
{
    const ferry_kernel *kernel = site->original->port->kernel;
    if (!kernel) {
        ferry_text_add(text, "Build the port with ferry build --like, or give a tolerance.");
    } else if (ferry_trailer_has_choices(&site->session->kernels, kernel->name)) {
        ferry_text_add(text, "The port has stored choices: if it or the program has changed, build "
                             "with --like again. Where that warns of a line, give a tolerance. It "
                             "never changes a mul_add: write one only where the C++ has fma.");
    } else {
        ferry_text_add(text, "Build the port with ferry build --like APP. That overrides any float "
                             "attribute.");
        if (levels == FERRY_LEVEL_FUSION && cpp->unfused && !cpp->flushed &&
            strcmp(kernel->float_policy, "strict") != 0) {
            ferry_text_add(text, " Or give it #[kernel(float = \"strict\")], as the original has "
                                 "-fmad=false.");
        }
    }
}

static char *word_causes(const ferry_preload_trial *trial, unsigned levels,
                         const ferry_ptx_float_traits *cpp)
{
    ferry_text text = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(causes); i++) {
        if (levels & causes[i].level) {
            ferry_text_printf(&text, "%s%s", text.length ? " and " : "differs only by ",
                              causes[i].name);
        }
    }
    ferry_text_add(&text, ". ");
    advise(trial->site, levels, cpp, &text);
    return text.data;
}

/* No experiment can show this safely, since a loop may never converge in less precision. */
static char *word_precision(const ferry_preload_trial *trial,
                            const ferry_preload_piece_tally *found,
                            const ferry_ptx_float_traits *cpp, const ferry_ptx_float_traits *rust)
{
    for (size_t i = 0; i < trial->pieces.count; i++) {
        if (found[i].wild || found[i].worst_absolute > found[i].largest / (1 << 18)) {
            return NULL;
        }
    }
    if (rust->narrows && !cpp->narrows) {
        ferry_text text = {0};
        ferry_text_add(&text, "probably f32 against f64 arithmetic: the errors are of f32's size, "
                              "and only the port rounds an f64 to f32");
        if (rust->narrowing_file) {
            ferry_text_printf(&text, ", at %s:%u", rust->narrowing_file, rust->narrowing_line);
        }
        ferry_text_add(&text, ". Give its temporaries the types that they have in C++.");
        return text.data;
    }
    return cpp->narrows && !rust->narrows
               ? ferry_strdup(
                     "probably f32 against f64 arithmetic: the errors are of f32's size, and "
                     "only the original rounds an f64 to f32. In C++ a literal such as 0.5 "
                     "makes an expression double: do the same in the port.")
               : NULL;
}

static bool is_within(const ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                      uint64_t ulp)
{
    bool within = true;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        within &= !found[i].wild && found[i].worst_ulp <= ulp;
    }
    return within;
}

/* Whether a rerun of the original is about as far from it as the port is, in all that failed. */
static bool is_like_noise(const ferry_preload_trial *trial, const ferry_preload_piece_tally *found)
{
    bool like = true;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        const ferry_preload_piece_tally *noise = &trial->tallies[i];
        like &= !found[i].failed || noise->wild ||
                (!found[i].wild && found[i].worst_absolute <= NOISE_FACTOR * noise->worst_absolute);
    }
    return like;
}

/* The operation at which the formulas part. Rounding would come before it, so that is taken out.
 * The value that differs first may then be another. */
static char *locate_formula(ferry_preload_trial *trial, unsigned levels, const ferry_finding *first)
{
    bool same;
    size_t piece = 0;
    if (!compare_without(trial, levels, &same) || same) {
        return NULL;
    }
    while (piece < trial->pieces.count && !trial->tallies[piece].failed) {
        piece++;
    }
    if (piece == trial->pieces.count) {
        return NULL;
    }
    ferry_finding finding = ferry_finding_at(trial, first->piece, first->index);
    if (finding.original_bits == finding.port_bits) {
        ferry_finding_free(&finding);
        finding = ferry_finding_read(trial, piece, false);
    }
    char *operation = ferry_preload_locate_operation(trial, &finding, levels);
    if (operation && finding.address != first->address) {
        char *elsewhere = ferry_format("%s, for %s", operation, finding.element);
        free(operation);
        operation = elsewhere;
    }
    ferry_finding_free(&finding);
    return operation;
}

static char *find_cause(ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                        const ferry_finding *finding, const char **operation)
{
    const ferry_site *site = trial->site;
    bool by_noise = site->session->plan.shadow.noise_runs;
    if (trial->observed) {
        ferry_preload_trial_set_reference(trial);
        ferry_preload_trial_rerun(trial);
    }
    if (trial->observed && !ferry_preload_trial_same(trial)) {
        trial->cpp.twins->differs_from_itself |= !by_noise && is_like_noise(trial, found);
        return ferry_strdup(by_noise ? "unexplained, and beyond the original's own noise."
                                     : "the original differs from itself too. Try --tolerance "
                                       "noise.");
    }
    /* Such a kernel may add in one order every time, and in another once an experiment has changed
     * its timing. Agreement would then be chance. */
    const ferry_runner *known = trial->observed ? &trial->cpp : &trial->rust;
    if (known->twins->survey.sums_floats && is_within(trial, found, ORDER_ULP)) {
        return ferry_strdup("perhaps only the order of the original's atomic additions, which its "
                            "reruns can repeat. If those values are sums, give --ulp or --rel.");
    }
    const ferry_ptx_survey *survey = &ferry_preload_trial_original(trial).twins->survey;
    if (survey->obstacle || trial->rust.twins->survey.obstacle) {
        return ferry_strdup("unexplained: experiments need the original's PTX, whole and with no "
                            "calls through pointers.");
    }
    ferry_ptx_float_traits cpp =
        ferry_ptx_float_traits_of(survey->module, site->original->signature.symbol);
    ferry_ptx_float_traits rust = ferry_ptx_float_traits_of(
        ferry_preload_trial_port_module(site->session), site->original->port->entry);
    uint64_t shared_nans = count_shared_nans(trial, found);
    unsigned levels = cpp.levels | rust.levels;
    if (!levels || !agree_without(trial, levels, shared_nans)) {
        char *precision = word_precision(trial, found, &cpp, &rust);
        *operation = locate_formula(trial, levels, finding);
        return precision ? precision
               : *operation
                   ? ferry_strdup("the formulas differ, and not only in how they round. Check that "
                                  "line, and the branches that lead to it.")
                   : ferry_strdup("unexplained: it is not FMA fusion, flush-to-zero, or "
                                  "approximate division or square root.");
    }
    for (size_t i = FERRY_COUNT_OF(causes); i-- > 0;) {
        unsigned fewer = levels & ~causes[i].level;
        if (fewer && fewer != levels && agree_without(trial, fewer, shared_nans)) {
            levels = fewer;
        }
    }
    *operation = ferry_preload_locate_operation(trial, finding, 0);
    return word_causes(trial, levels, &cpp);
}

void ferry_explain(ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                   const ferry_finding *finding, ferry_divergence *first)
{
    first->explanation = find_cause(trial, found, finding, &first->operation);
    first->thread = ferry_preload_locate_thread(trial, finding);
}
