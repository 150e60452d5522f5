#include "swap/shadow/explain.h"

#include "image/ptx_level.h"
#include "swap/faults.h"

#include <stdlib.h>
#include <string.h>

#define ORDER_ULP 16 /* the most that is put down to the order of a sum */

static const struct {
    unsigned level;
    const char *name;
} causes[] = {{FERRY_LEVEL_FUSION, "FMA fusion"},
              {FERRY_LEVEL_FLUSHING, "flush-to-zero"},
              {FERRY_LEVEL_APPROXIMATION, "approximate division or square root"}};

static CUlibrary load(ferry_bench *bench, const ferry_text *ptx, unsigned levels, const char *entry,
                      ferry_call *call)
{
    ferry_text levelled = {0};
    CUlibrary library = NULL;
    ferry_ptx_level(ptx->data, ptx->length, levels, &levelled);
    FERRY_BENCH_DO(bench, cuLibraryLoadData(&library, levelled.data, NULL, NULL, 0, NULL, NULL, 0));
    FERRY_BENCH_DO(bench, cuLibraryGetKernel((CUkernel *)&call->function, library, entry));
    free(levelled.data);
    return library;
}

/* A second load of the original's PTX has variables of its own. */
static void copy_variables(const ferry_trial *trial, CUlibrary twin, bool inward)
{
    const ferry_ptx_effects *effects =
        ferry_origin_effects(trial->origin, trial->site->original->signature.symbol);
    for (size_t i = 0; i < effects->root_count; i++) {
        const ferry_ptx_root *root = &effects->roots[i];
        ferry_range live;
        ferry_range own;
        if (root->variable && (inward || root->writes & FERRY_DEPTH_DIRECT) &&
            ferry_origin_variable(trial->origin, root->variable, &live) &&
            ferry_home_variable((ferry_home){twin, true}, root->variable, &own) == CUDA_SUCCESS) {
            FERRY_BENCH_DO(trial->bench, cuMemcpyAsync(inward ? own.start : live.start,
                                                       inward ? live.start : own.start, live.size,
                                                       trial->bench->stream));
        }
    }
}

static uint64_t count_shared_nans(const ferry_trial *trial, const ferry_piece_tally *tallies)
{
    uint64_t count = 0;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        count += tallies[i].shared_nans;
    }
    return count;
}

/* Whether the kernels agree once these causes are gone from both, and not by both breaking down. */
static bool agree_without(ferry_trial *trial, unsigned levels, uint64_t shared_nans)
{
    const ferry_site *site = trial->site;
    ferry_bench *bench = trial->bench;
    ferry_call port = *trial->port;
    ferry_call original = *site->call;
    CUlibrary libraries[] = {
        load(bench, &site->session->kernels.text, levels, site->original->port->entry, &port),
        load(bench, &trial->origin->ptx, levels, site->original->signature.symbol, &original)};
    if (!bench->error) {
        ferry_faults_connect_library(site->context, libraries[0]);
        ferry_trial_rerun(trial, &port);
        ferry_bench_copy(bench, FERRY_SIDE_OTHER, FERRY_SIDE_LIVE);
        ferry_bench_copy(bench, FERRY_SIDE_LIVE, FERRY_SIDE_BEFORE);
        copy_variables(trial, libraries[1], true);
        ferry_trial_rerun(trial, &original);
        copy_variables(trial, libraries[1], false);
    }
    bool agree = ferry_trial_same(trial, FERRY_SIDE_OTHER) &&
                 count_shared_nans(trial, trial->tallies) <= shared_nans &&
                 !ferry_trial_same(trial, FERRY_SIDE_BEFORE);
    ferry_driver.cuStreamSynchronize(bench->stream);
    char *panic = ferry_trial_take_panic(trial, libraries[0]);
    for (size_t i = 0; i < FERRY_COUNT_OF(libraries) && libraries[i]; i++) {
        ferry_driver.cuLibraryUnload(libraries[i]);
    }
    agree &= !panic && !bench->error;
    /* An experiment that the driver turns down says nothing, and harms nothing. */
    bench->error = ferry_result_is_fault(bench->error) ? bench->error : CUDA_SUCCESS;
    free(panic);
    return agree;
}

static const char *advise(const char *policy, unsigned levels, const ferry_ptx_habits *cpp,
                          const ferry_ptx_habits *rust)
{
    unsigned fast = FERRY_LEVEL_FLUSHING | FERRY_LEVEL_APPROXIMATION;
    if (levels & fast & cpp->levels & ~rust->levels) {
        return "Build the port with --float fast, as the original has --use_fast_math.";
    }
    bool strict = strcmp(policy, "strict") == 0;
    if (cpp->unfused && !strict) {
        return "Build the port with --float strict, as the original has -fmad=false.";
    }
    if ((strict && !cpp->unfused) || levels & fast & rust->levels & ~cpp->levels) {
        return "Build the port with --float contract, which matches nvcc's default.";
    }
    return "The two choose differently where to do so: write it out, as with mul_add, or give a "
           "tolerance.";
}

static char *word_causes(const ferry_trial *trial, unsigned levels, const ferry_ptx_habits *cpp,
                         const ferry_ptx_habits *rust)
{
    const ferry_kernel *kernel = trial->site->original->port->kernel;
    ferry_text text = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(causes); i++) {
        if (levels & causes[i].level) {
            ferry_text_printf(&text, "%s%s", text.length ? " and " : "differs only by ",
                              causes[i].name);
        }
    }
    ferry_text_printf(&text, ". %s",
                      advise(kernel ? kernel->float_policy : "strict", levels, cpp, rust));
    return text.data;
}

/* No experiment can show this safely, since a loop may never converge in less precision. */
static char *word_precision(const ferry_trial *trial, const ferry_piece_tally *found,
                            const ferry_ptx_habits *cpp, const ferry_ptx_habits *rust)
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

/* A function's address means nothing in a second load of its module. */
static bool can_experiment(ferry_trial *trial)
{
    const char *symbol = trial->site->original->signature.symbol;
    return trial->origin->ptx.length && !ferry_origin_effects(trial->origin, symbol)->lost;
}

/* Such a kernel may add in one order every time, and in another once an experiment has changed its
 * timing. Agreement would then be chance. */
static bool may_be_order(ferry_trial *trial, const ferry_piece_tally *found)
{
    const ferry_ptx_effects *effects =
        ferry_origin_effects(trial->origin, trial->site->original->signature.symbol);
    bool atomic = false;
    for (size_t i = 0; i < effects->root_count; i++) {
        atomic |= effects->roots[i].atomic &&
                  effects->roots[i].stores[0] & (FERRY_STORES_F32 | FERRY_STORES_F64);
    }
    for (size_t i = 0; i < trial->pieces.count; i++) {
        atomic &= !found[i].wild && found[i].worst_ulp <= ORDER_ULP;
    }
    return atomic;
}

char *ferry_explain(ferry_trial *trial, const ferry_piece_tally *found)
{
    const ferry_site *site = trial->site;
    ferry_bench_copy(trial->bench, FERRY_SIDE_OTHER, FERRY_SIDE_LIVE);
    ferry_trial_rerun(trial, site->call);
    if (!ferry_trial_same(trial, FERRY_SIDE_OTHER)) {
        return ferry_strdup(site->session->plan.shadow.noise_runs
                                ? "unexplained, and beyond the original's own noise."
                                : "the original differs from itself too. Try --tolerance noise.");
    }
    if (!can_experiment(trial)) {
        return ferry_strdup("unexplained: experiments need the original's PTX, whole and with no "
                            "calls through pointers.");
    }
    if (may_be_order(trial, found)) {
        return ferry_strdup("perhaps only the order of the original's atomic additions, which its "
                            "reruns can repeat. If those values are sums, give --ulp or --rel.");
    }
    ferry_ptx_habits cpp =
        ferry_ptx_habits_of(&trial->origin->module, site->original->signature.symbol);
    ferry_ptx_habits rust =
        ferry_ptx_habits_of(ferry_trial_port_module(site->session), site->original->port->entry);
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
