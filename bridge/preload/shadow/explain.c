#include "preload/shadow/explain.h"

#include "preload/shadow/memory/sides.h"
#include "preload/shadow/twin/observe.h"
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

/* Returns false if the twin could not run to its end. */
static bool run_without(ferry_preload_trial *trial, const ferry_runner *runner, unsigned levels)
{
    ferry_workspace *workspace = trial->workspace;
    ferry_preload_trial_undo(trial);
    ferry_observe_reset(workspace);
    /* An experiment that the driver turns down says nothing, and harms nothing. */
    return !workspace->error && !ferry_twins_launch(runner, workspace, FERRY_RUN_WATCHED, levels) &&
           !ferry_observe_strayed(workspace) && !workspace->error &&
           !(trial->site->context->panic && trial->site->context->panic->site);
}

/* Whether the kernels agree once these causes are gone from both, and not by both breaking down. */
static bool agree_without(ferry_preload_trial *trial, unsigned levels, uint64_t shared_nans)
{
    if (!run_without(trial, &trial->rust, levels)) {
        return false;
    }
    ferry_sides_settle(trial->workspace, (ferry_settling){.save = FERRY_SIDE_OTHER});
    if (!run_without(trial, &trial->cpp, levels) || !ferry_preload_trial_same(trial)) {
        return false;
    }
    bool changed = false;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        changed |= trial->tallies[i].changed > 0;
    }
    return changed && count_shared_nans(trial, trial->tallies) <= shared_nans;
}

/* The policy that would give the port the original's traits; NULL if it has that one already. */
static const char *choose_policy(const char *policy, unsigned levels,
                                 const ferry_ptx_float_traits *cpp,
                                 const ferry_ptx_float_traits *rust, const char **reason)
{
    unsigned fast = FERRY_LEVEL_FLUSHING | FERRY_LEVEL_APPROXIMATION;
    bool strict = strcmp(policy, "strict") == 0;
    const char *chosen = NULL;
    if (levels & fast & cpp->levels & ~rust->levels) {
        chosen = "fast", *reason = "as the original has --use_fast_math";
    } else if (cpp->unfused && !strict) {
        chosen = "strict", *reason = "as the original has -fmad=false";
    } else if ((strict && !cpp->unfused) || levels & fast & rust->levels & ~cpp->levels) {
        chosen = "contract", *reason = "which matches nvcc's default";
    }
    return chosen && strcmp(chosen, policy) != 0 ? chosen : NULL;
}

/* The attribute is what always works: it overrides ferry build's --float. */
static void advise(const ferry_kernel *kernel, unsigned levels, const ferry_ptx_float_traits *cpp,
                   const ferry_ptx_float_traits *rust, ferry_text *text)
{
    const char *reason;
    const char *policy =
        choose_policy(kernel ? kernel->float_policy : "strict", levels, cpp, rust, &reason);
    if (!policy) {
        ferry_text_add(text, "The two choose differently where to do so: write it out, as with "
                             "mul_add, or give a tolerance.");
    } else if (kernel) {
        ferry_text_printf(text,
                          "Give the port #[kernel(float = \"%s\")], %s. --float %s does the same "
                          "for all kernels that have no such attribute.",
                          policy, reason, policy);
    } else {
        ferry_text_printf(text, "Build the port with ferry build --float %s, %s.", policy, reason);
    }
}

static char *word_causes(const ferry_preload_trial *trial, unsigned levels,
                         const ferry_ptx_float_traits *cpp, const ferry_ptx_float_traits *rust)
{
    const ferry_kernel *kernel = trial->site->original->port->kernel;
    ferry_text text = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(causes); i++) {
        if (levels & causes[i].level) {
            ferry_text_printf(&text, "%s%s", text.length ? " and " : "differs only by ",
                              causes[i].name);
        }
    }
    ferry_text_add(&text, ". ");
    advise(kernel, levels, cpp, rust, &text);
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

char *ferry_explain(ferry_preload_trial *trial, const ferry_preload_piece_tally *found)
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
    if (!trial->observed || trial->rust.twins->survey.obstacle) {
        return ferry_strdup("unexplained: experiments need the original's PTX, whole and with no "
                            "calls through pointers.");
    }
    ferry_ptx_float_traits cpp =
        ferry_ptx_float_traits_of(&trial->origin->module, site->original->signature.symbol);
    ferry_ptx_float_traits rust = ferry_ptx_float_traits_of(
        ferry_preload_trial_port_module(site->session), site->original->port->entry);
    uint64_t shared_nans = count_shared_nans(trial, found);
    unsigned levels = cpp.levels | rust.levels;
    if (!levels || !agree_without(trial, levels, shared_nans)) {
        char *precision = word_precision(trial, found, &cpp, &rust);
        return precision ? precision
                         : ferry_strdup("unexplained: it is not FMA fusion, flush-to-zero, or "
                                        "approximate division or square root.");
    }
    for (size_t i = FERRY_COUNT_OF(causes); i-- > 0;) {
        unsigned fewer = levels & ~causes[i].level;
        if (fewer && fewer != levels && agree_without(trial, fewer, shared_nans)) {
            levels = fewer;
        }
    }
    return word_causes(trial, levels, &cpp, &rust);
}
