#include "replay/vary/worker.h"

#include "base/log.h"
#include "protocol/cpu_environment.h"
#include "protocol/variation.h"
#include "ptx/rewrite/nan_casts.h"
#include "replay/vary/mutate.h"
#include "replay/vary/variables.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A kernel's time limit is so many seconds, and so many times what the original took. A port gets
 * far more, since for it the limit is a verdict. */
#define ORIGINAL_SECONDS 0.5
#define ORIGINAL_TIMES 20
#define PORT_SECONDS 5
#define PORT_TIMES 200

#define NONFINITE_SHARE 8 /* the last eighth of a search has NaN and infinities */
#define RERUNS 2          /* of the original, to see whether it differs from itself */
#define NOISE_MARGIN 16

#define KEEP(buffer, ...) snprintf(buffer, sizeof(buffer), __VA_ARGS__)

typedef struct {
    const ferry_vary_task *task;
    ferry_vary_progress *progress;
    ferry_stage stage;
    ferry_staged_port port;
    ferry_kernel_arguments arguments;
    ferry_guide guide;
    ferry_mutator mutator;
    bool depends_on_order; /* of atomics */
    ferry_text zeroing;    /* the original with Rust's casts of NaN; empty if it has those */
    ferry_image captured, input, expected, actual;
    size_t parent; /* of the input */
    bool nonfinite;
} worker;

double ferry_vary_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Takes what the kernels' PTX tells, as far as there is any. */
static void study_kernels(worker *self, const char *entry)
{
    ferry_text cpp = {0};
    ferry_stage_read_ptx(&self->stage, &cpp);
    const ferry_text *texts[] = {&cpp, &ferry_replay_kernel_file()->text};
    const char *names[] = {self->stage.file.capture.symbol, entry};
    for (size_t i = 0; i < FERRY_COUNT_OF(texts); i++) {
        ferry_ptx_module module = {0};
        if (texts[i]->length) {
            ferry_ptx_module_parse(texts[i]->data, texts[i]->length, &module);
        }
        ferry_ptx_survey survey = ferry_ptx_survey_of(&module, names[i]);
        ferry_mutator_add_thresholds(&self->mutator, &survey);
        if (texts[i] == &cpp || !cpp.length) {
            self->depends_on_order = survey.sums_floats || survey.takes_turns;
        }
        if (texts[i] == &cpp) {
            ferry_ptx_nan_casts_zero(&survey, &cpp, &self->zeroing);
            ferry_vary_variables_add(&survey, &self->captured, &self->mutator.fields);
        }
        if (texts[i] == &cpp && !self->task->given) {
            ferry_guide_open(&self->stage, entry, &cpp, &survey, &self->guide);
        }
        ferry_ptx_survey_free(&survey);
        ferry_ptx_module_free(&module);
    }
    free(cpp.data);
}

static ferry_status set_up(worker *self)
{
    ferry_stage *stage = &self->stage;
    ferry_status status = ferry_stage_open(self->task->capture, NULL, stage);
    const char *entry = status == FERRY_OK ? ferry_replay_entry(&stage->file.capture) : NULL;
    if (status == FERRY_OK && !entry) {
        return ferry_fail(FERRY_MISMATCH, "cannot vary %s: no port takes its kernel's parameters",
                          self->task->capture);
    }
    ferry_image *images[] = {&self->captured, &self->input, &self->expected, &self->actual};
    for (size_t i = 0; i < FERRY_COUNT_OF(images) && status == FERRY_OK; i++) {
        status = ferry_image_make(stage, images[i]);
    }
    status = status == FERRY_OK ? ferry_image_read(stage, &self->captured) : status;
    if (status == FERRY_OK) {
        status = ferry_staged_port_load(stage, ferry_replay_kernel_file()->text.data, entry,
                                        &self->port);
    }
    if (status != FERRY_OK) {
        return status;
    }
    self->mutator = (ferry_mutator){.seed = self->task->seed, .fields = ferry_image_fields(stage)};
    study_kernels(self, entry);
    self->progress->floats = 0;
    for (size_t i = 0; i < self->mutator.fields.count; i++) {
        self->progress->floats += self->mutator.fields.items[i].count;
    }
    return FERRY_OK;
}

static void start_from(worker *self, size_t parent)
{
    if (!parent) {
        ferry_image_copy(&self->captured, &self->input);
        return;
    }
    const ferry_vary_parent *own = &self->progress->parents[parent - 1];
    start_from(self, own->parent);
    ferry_mutate(&self->mutator, own->number, &self->input);
}

/* NaN goes only into an input that has passed, so a difference then needs it. */
static void make_input(worker *self, uint64_t number)
{
    const ferry_vary_task *task = self->task;
    size_t parents = self->progress->parent_count;
    uint64_t chance = ferry_mutate_hash(task->seed, number, parents);
    self->nonfinite = number > task->count - task->count / NONFINITE_SHARE;
    bool inherits = parents && (self->nonfinite || chance % 4 == 0);
    self->parent = inherits ? 1 + chance / 4 % parents : 0;
    start_from(self, self->parent);
    (self->nonfinite ? ferry_mutate_nonfinite : ferry_mutate)(&self->mutator, number, &self->input);
}

static bool apply_change(worker *self, const char *bytes)
{
    const ferry_capture *capture = self->input.capture;
    ferry_variation_change change;
    memcpy(&change, bytes, sizeof change);
    size_t part = change.region == FERRY_CAPTURE_NO_REGION ? capture->region_count : change.region;
    uint64_t size = part <= capture->region_count ? ferry_image_part_size(capture, part) : 0;
    if ((change.size != sizeof(uint16_t) && change.size != sizeof(float) &&
         change.size != sizeof(double)) ||
        change.offset > size || change.size > size - change.offset) {
        return false;
    }
    memcpy(self->input.parts[part] + change.offset, &change.bits, change.size);
    ferry_vary_field field = {part, change.offset, 0, 1, change.size, false};
    self->nonfinite |= !isfinite(ferry_image_get(&self->input, &field, 0));
    return true;
}

static ferry_status take_input(worker *self, uint64_t number)
{
    const size_t each = sizeof(ferry_variation_change);
    const char *at = self->task->given->data, *end = at + self->task->given->length;
    uint64_t count = 0;
    bool valid = true;
    for (uint64_t i = 0; i < number && valid; i++) {
        at += count * each;
        valid = (size_t)(end - at) >= sizeof count;
        if (valid) {
            memcpy(&count, at, sizeof count);
            at += sizeof count;
            valid = count <= (size_t)(end - at) / each;
        }
    }
    ferry_image_copy(&self->captured, &self->input);
    self->nonfinite = false;
    for (uint64_t i = 0; i < count && valid; i++) {
        valid = apply_change(self, at + i * each);
    }
    return valid ? FERRY_OK
                 : ferry_fail(FERRY_INVALID, "cannot vary %s: a change lies outside it",
                              self->task->capture);
}

static void enter(worker *self, ferry_vary_phase phase, double seconds)
{
    self->progress->deadline = seconds ? ferry_vary_now() + seconds : 0;
    self->progress->phase = phase;
}

static double original_limit(const worker *self)
{
    return self->progress->number ? ORIGINAL_SECONDS + ORIGINAL_TIMES * self->progress->seconds : 0;
}

static ferry_status run_original(worker *self, ferry_stage *stage, ferry_image *output,
                                 double *seconds)
{
    ferry_status status = ferry_image_upload(&self->input, stage);
    if (status != FERRY_OK) {
        return status;
    }
    double start = ferry_vary_now();
    enter(self, self->progress->number ? FERRY_VARY_ORIGINAL : FERRY_VARY_NOTHING,
          original_limit(self));
    status = ferry_stage_launch(stage);
    if (status != FERRY_OK) {
        return status;
    }
    enter(self, FERRY_VARY_NOTHING, 0);
    *seconds = ferry_vary_now() - start;
    return ferry_image_download(stage, output);
}

static void drop(ferry_vary_progress *progress, const char *why)
{
    if (!progress->dropped++) {
        KEEP(progress->why_dropped, "%s", why);
    }
}

static ferry_status report(worker *self, const ferry_image_difference *difference,
                           const char *failure)
{
    ferry_vary_progress *progress = self->progress;
    char *path;
    ferry_status status = ferry_image_save(
        &self->input, self->nonfinite ? FERRY_CAPTURE_NONFINITE : FERRY_CAPTURE_VARIED,
        progress->number, self->task->folder, &path);
    if (status == FERRY_OK) {
        progress->compared++;
        progress->found.number = progress->number;
        progress->found.nonfinite =
            self->nonfinite || self->input.capture->variety == FERRY_CAPTURE_NONFINITE;
        progress->found.doubtful = !failure && self->depends_on_order;
        progress->found.difference = failure ? (ferry_image_difference){.worst_absolute = INFINITY,
                                                                        .worst_relative = INFINITY}
                                             : *difference;
        KEEP(progress->found.failure, "%s", failure ? failure : "");
        KEEP(progress->found.capture, "%s", path);
        free(path);
    }
    return status;
}

/* A GPU lets the original stray a little way from its buffers without a fault. */
static ferry_status judge_panic(worker *self)
{
    const ferry_manifest *manifest = &ferry_replay_kernel_file()->manifest;
    const ferry_panic_report *panic = self->port.panic;
    if (panic->site <= manifest->panic_site_count &&
        manifest->panic_sites[panic->site - 1].has_index && !getenv(FERRY_CPU_DEVICES_VARIABLE)) {
        drop(self->progress, "an index left its buffer; --device cpu tells if the original's did");
        return FERRY_OK;
    }
    ferry_text text = {0};
    ferry_panic_describe(manifest, panic, &text);
    ferry_status status = report(self, NULL, text.data);
    free(text.data);
    return status;
}

/* Whether the original gives the port's results once its casts of NaN give 0, as C++ allows. */
static ferry_status blame_casts(worker *self, bool *to_blame)
{
    ferry_stage stage;
    ferry_image output = {0};
    double seconds;
    ferry_status status = ferry_stage_open(self->task->capture, self->zeroing.data, &stage);
    status = status == FERRY_OK ? ferry_image_make(&self->stage, &output) : status;
    status = status == FERRY_OK ? run_original(self, &stage, &output, &seconds) : status;
    if (status == FERRY_OK) {
        ferry_image_relocate(&output, &self->stage);
        *to_blame = !ferry_image_compare(&self->stage, &output, &self->actual,
                                         ferry_replay_plan()->shadow.tolerance)
                         .failed;
        ferry_stage_close(&stage);
    }
    ferry_image_free(&output);
    return status;
}

/* Data may make threads race that never did, or make the order of a sum count for more. */
static ferry_status judge_difference(worker *self, const ferry_image_difference *difference)
{
    bool explained = false;
    ferry_status status = self->zeroing.length ? blame_casts(self, &explained) : FERRY_OK;
    if (explained) {
        drop(self->progress, "the original cast NaN to an integer, which C++ leaves undefined");
        return FERRY_OK;
    }
    for (int i = 0; i < RERUNS && status == FERRY_OK && !explained; i++) {
        double seconds;
        status = run_original(self, &self->stage, &self->actual, &seconds);
        ferry_image_difference noise =
            ferry_image_compare(&self->stage, &self->expected, &self->actual, (ferry_tolerance){0});
        explained =
            noise.failed && difference->worst_absolute <= NOISE_MARGIN * noise.worst_absolute;
    }
    if (status == FERRY_OK && explained) {
        drop(self->progress, "the original differed from itself");
    }
    return status == FERRY_OK && !explained ? report(self, difference, NULL) : status;
}

static ferry_status measure(worker *self)
{
    ferry_vary_progress *progress = self->progress;
    bool any_new = false;
    enter(self, FERRY_VARY_PROBES, PORT_SECONDS + PORT_TIMES * progress->seconds);
    ferry_status status =
        ferry_guide_measure(&self->guide, &self->input, &progress->taken, &any_new);
    if (status == FERRY_OK) {
        enter(self, FERRY_VARY_NOTHING, 0);
    }
    if (any_new && progress->number && !self->nonfinite &&
        progress->parent_count < FERRY_VARY_MOST_PARENTS) {
        progress->parents[progress->parent_count++] =
            (ferry_vary_parent){progress->number, self->parent};
    }
    return status;
}

static ferry_status run_port(worker *self, double limit, bool *ran)
{
    ferry_text why = {0};
    ferry_status status = ferry_image_upload(&self->input, &self->stage);
    *ran = status == FERRY_OK && ferry_staged_port_check(&self->stage, &why, &self->arguments);
    if (why.length) {
        drop(self->progress, why.data);
    }
    free(why.data);
    if (!*ran) {
        return status;
    }
    enter(self, FERRY_VARY_PORT, limit);
    status = ferry_staged_port_launch(&self->stage, &self->port, &self->arguments);
    if (status != FERRY_OK) {
        return status;
    }
    enter(self, FERRY_VARY_NOTHING, 0);
    return ferry_image_download(&self->stage, &self->actual);
}

static ferry_status run_both(worker *self)
{
    double seconds = 0;
    bool ran = false;
    ferry_status status = run_original(self, &self->stage, &self->expected, &seconds);
    if (status == FERRY_OK) {
        status = run_port(self, PORT_SECONDS + PORT_TIMES * seconds, &ran);
    }
    if (status != FERRY_OK || !ran) {
        return status;
    }
    if (self->port.panic && self->port.panic->site) {
        return judge_panic(self);
    }
    ferry_image_difference difference = ferry_image_compare(
        &self->stage, &self->expected, &self->actual, ferry_replay_plan()->shadow.tolerance);
    if (difference.failed) {
        return judge_difference(self, &difference);
    }
    self->progress->compared++;
    self->progress->effective +=
        !self->nonfinite && ferry_image_compare(&self->stage, &self->expected, &self->input,
                                                ferry_replay_plan()->shadow.tolerance)
                                .failed;
    return measure(self);
}

/* Accounts for the variation at which the last worker ended. */
static ferry_status take_over(worker *self, ferry_vary_phase phase, bool timed_out)
{
    if (phase == FERRY_VARY_ORIGINAL) {
        drop(self->progress, timed_out ? "the original did not end" : "the original faulted");
    }
    return phase != FERRY_VARY_PORT
               ? FERRY_OK
               : report(self, NULL,
                        timed_out ? "the port did not end, and the original did"
                                  : "the port faulted, and the original did not");
}

static ferry_status run_variation(worker *self, ferry_vary_phase lost)
{
    ferry_vary_progress *progress = self->progress;
    if (!progress->number) {
        start_from(self, 0);
        ferry_status status =
            lost ? FERRY_OK : run_original(self, &self->stage, &self->expected, &progress->seconds);
        return status == FERRY_OK && !lost ? measure(self) : status;
    }
    ferry_status status = FERRY_OK;
    if (self->task->given) {
        status = take_input(self, progress->number);
    } else {
        make_input(self, progress->number);
    }
    if (status != FERRY_OK || (self->nonfinite && progress->found.number)) {
        return status;
    }
    return lost ? take_over(self, lost, progress->timed_out) : run_both(self);
}

static bool is_done(const worker *self)
{
    const ferry_vary_progress *progress = self->progress;
    return progress->number > self->task->count || (!progress->floats && !self->task->given) ||
           (progress->found.number && !progress->found.nonfinite);
}

ferry_status ferry_vary_work(const ferry_vary_task *task, ferry_vary_progress *progress)
{
    static worker self; /* it lasts as long as the process, whose CUDA context may be ruined */
    self.task = task;
    self.progress = progress;
    ferry_vary_phase lost = progress->phase;
    enter(&self, FERRY_VARY_NOTHING, 0);
    ferry_status status = set_up(&self);
    while (status == FERRY_OK && !is_done(&self)) {
        status = run_variation(&self, lost);
        progress->number += status == FERRY_OK;
        lost = FERRY_VARY_NOTHING;
    }
    return status;
}
