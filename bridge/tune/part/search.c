/* Each round times its candidates beside the best so far. A faster one must keep the plain port's
 * bits to take its place, and must then beat the plain port in fresh runs to be chosen. */
#include "tune/part/search.h"

#include "base/log.h"
#include "protocol/document.h"
#include "tune/part/bench.h"
#include "tune/part/candidates.h"
#include "tune/result.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEAD 0.01       /* by which a candidate must beat the best so far */
#define LONG_ENOUGH 0.3 /* seconds of timing, after which more runs tell little */
#define FIRST_SHARE 0.6 /* of the time; the rest is for repeated launches */
#define TIME_RAN_OUT "the time ran out. Give a higher --time-limit"
enum {
    MOST_COMPILERS = 16,
    QUICK_RUNS = 7,
    FEWEST_RUNS = 3, /* to tell a gain from noise */
    MOST_PASSES = 3
};

typedef struct {
    ferry_tune_bench bench;
    double deadline;
    double run_seconds; /* of one run of the plain port, with all that goes with it */
    const char *path;
    json_t *whole;
    json_t *result; /* the part of that for the kind of launch that is being searched */
    ferry_tune_facts facts;
    ferry_strings seen; /* hashes of the forms' code */
    ferry_tune_contender *best;
    const ferry_tune_contender *chosen;
} searcher;

typedef struct {
    const ferry_tune_bench *bench;
    ferry_tune_contender **contenders; /* NULL for one that the driver refuses */
    ferry_strings modules;
    atomic_size_t next;
} batch;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static ferry_status save(const searcher *self)
{
    return ferry_document_save(json_pack("{ss si sO}", "format", FERRY_TUNE_RESULT_FORMAT,
                                         "version", FERRY_TUNE_VERSION, "result", self->whole),
                               self->path, 6);
}

static json_t *words_of(const ferry_tune_contender *contender)
{
    ferry_text words = {0};
    ferry_ptx_form_print(&contender->form.form, &words);
    json_t *text = ferry_document_text(words.data);
    free(words.data);
    return text;
}

/* The cause of a failure goes to ferry tune. Progress goes to the user. */
#define TELL(...)                                                                                  \
    do {                                                                                           \
        ferry_log_hook before = ferry_log_redirect(NULL, NULL);                                    \
        ferry_log(__VA_ARGS__);                                                                    \
        ferry_log_redirect(before.sink, before.context);                                           \
    } while (0)

static void ignore(void *context, const char *message)
{
    (void)context, (void)message;
}

static void *compile_some(void *argument)
{
    batch *all = argument;
    ferry_log_hook before = ferry_log_redirect(ignore, NULL);
    for (size_t i; (i = all->next++) < all->modules.count;) {
        if (ferry_tune_bench_load(all->bench, all->modules.items[i], all->contenders[i])) {
            all->contenders[i] = NULL;
        }
    }
    ferry_log_redirect(before.sink, before.context);
    return NULL;
}

/* Gives how many the driver took, which then come first. */
static size_t compile(batch *all)
{
    pthread_t threads[MOST_COMPILERS];
    size_t count = 0;
    while (count < MOST_COMPILERS && count + 1 < all->modules.count &&
           (long)count + 1 < sysconf(_SC_NPROCESSORS_ONLN) &&
           pthread_create(&threads[count], NULL, compile_some, all) == 0) {
        count++;
    }
    compile_some(all);
    while (count) {
        pthread_join(threads[--count], NULL);
    }
    for (size_t i = 0; i < all->modules.count; i++) {
        all->contenders[count] = all->contenders[i];
        count += all->contenders[i] != NULL;
    }
    return count;
}

/* A choice that changes nothing about this kernel gives code that has been seen. */
static void add_candidate(searcher *self, const ferry_ptx_form *form, batch *all)
{
    ferry_tune_contender *contender = ferry_arena_alloc(&self->bench.arena, 1, sizeof *contender);
    ferry_text ptx = {0};
    if (ferry_tune_bench_write(&self->bench, form, &ptx, contender)) {
        const char *code = strstr(strstr(ptx.data, contender->form.entry), "\n");
        ferry_hash hash = ferry_hash_bytes(code, strlen(code));
        if (!ferry_strings_contain(&self->seen, hash.hex)) {
            ferry_strings_add(&self->seen, hash.hex);
            all->contenders[all->modules.count] = contender;
            ferry_strings_add(&all->modules, ptx.data);
        }
    }
    free(ptx.data);
}

/* How many runs each of so many kernels can have in that share of the time that is left. */
static size_t affordable_runs(const searcher *self, size_t kernels, double share, size_t most)
{
    double runs = (self->deadline - now()) * share / (self->run_seconds * (double)kernels);
    return runs >= (double)most ? most : runs >= 1 ? (size_t)runs : 0;
}

/* Likewise for timing them. A long kernel has little noise, and needs few runs. */
static size_t worthwhile_runs(const searcher *self, size_t kernels, double share, size_t most)
{
    double enough =
        1e6 * LONG_ENOUGH / (ferry_tune_median(&self->best->times) * (double)kernels + 1);
    return affordable_runs(self, kernels, share, enough < (double)most ? (size_t)enough : most);
}

static int compare_medians(const void *left, const void *right)
{
    double a = ferry_tune_median(&(*(ferry_tune_contender *const *)left)->times);
    double b = ferry_tune_median(&(*(ferry_tune_contender *const *)right)->times);
    return (a > b) - (a < b);
}

static void set_time(searcher *self, const char *key, const ferry_tune_contender *contender)
{
    json_object_set_new(self->result, key, json_real(ferry_tune_median(&contender->times)));
}

static ferry_status confirm(searcher *self)
{
    ferry_tune_bench *bench = &self->bench;
    ferry_tune_contender *all[] = {self->best, &bench->plain, &bench->original};
    size_t runs = worthwhile_runs(self, FERRY_COUNT_OF(all), 0.1, FERRY_TUNE_MOST_RUNS);
    /* The earlier times of a long kernel still hold. */
    size_t count =
        runs < FEWEST_RUNS && bench->plain.times.count >= FEWEST_RUNS ? 1 : FERRY_COUNT_OF(all);
    ferry_status status =
        ferry_tune_bench_time(bench, all, count, runs > FEWEST_RUNS ? runs : FEWEST_RUNS);
    if (status == FERRY_OK && ferry_tune_is_faster(&self->best->times, &bench->plain.times)) {
        self->chosen = self->best;
        json_object_set_new(self->result, "form", words_of(self->best));
        json_object_set_new(self->result, "reason", json_null());
        set_time(self, "original_us", &bench->original);
        set_time(self, "plain_us", &bench->plain);
        set_time(self, "tuned_us", self->best);
    }
    return status;
}

/* `timed` are in order of speed. */
static ferry_status take_best(searcher *self, ferry_tune_contender *const *timed, size_t count)
{
    double target = (1 - LEAD) * ferry_tune_median(&self->best->times);
    ferry_status status = FERRY_OK;
    bool taken = false;
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        double time = ferry_tune_median(&timed[i]->times);
        json_t *words = words_of(timed[i]);
        bool checked = !taken && time < target;
        status = checked ? ferry_tune_bench_check(&self->bench, timed[i], &taken) : FERRY_OK;
        if (checked && status == FERRY_OK && !taken) {
            TELL("  rejected %s: its bits differ", json_string_value(words));
        }
        self->best = checked && taken ? timed[i] : self->best;
        json_array_append_new(json_object_get(self->result, "tried"),
                              json_pack("{so sf so}", "form", words, "us", time, "same_bits",
                                        checked ? json_boolean(taken) : json_null()));
    }
    return status == FERRY_OK && taken ? confirm(self) : status;
}

static void tell_round(const searcher *self, const char *name, size_t count)
{
    double plain = ferry_document_number(self->result, "plain_us");
    if (self->chosen) {
        TELL("  %s: %zu tried; %.2f of the plain time with %s", name, count,
             ferry_document_number(self->result, "tuned_us") / plain,
             ferry_document_get(self->result, "form", ""));
    } else {
        TELL("  %s: %zu tried; no gain so far", name, count);
    }
}

/* Frees the candidates. */
static ferry_status try_candidates(searcher *self, const char *name, ferry_tune_candidates found)
{
    batch all = {&self->bench, .contenders = ferry_alloc(found.count + 1, sizeof *all.contenders)};
    for (size_t i = 0; i < found.count && affordable_runs(self, all.modules.count + 2, 0.5, 1);
         i++) {
        add_candidate(self, &found.forms[i], &all);
    }
    size_t count = compile(&all);
    all.contenders[count] = self->best;
    size_t runs = worthwhile_runs(self, count + 1, 0.05, QUICK_RUNS);
    ferry_status status = FERRY_OK;
    if (count) {
        status = ferry_tune_bench_time(&self->bench, all.contenders, count + 1, runs ? runs : 1);
        ferry_sort(all.contenders, count, sizeof *all.contenders, compare_medians);
        status = status == FERRY_OK ? take_best(self, all.contenders, count) : status;
        status = status == FERRY_OK ? save(self) : status;
        tell_round(self, name, count);
    }
    ferry_strings_free(&all.modules);
    free(all.contenders);
    free(found.forms);
    return status;
}

static ferry_status play_round(searcher *self, const ferry_tune_round *round)
{
    const ferry_capture *capture = &self->bench.captures->stage.file.capture;
    int registers = 0;
    ferry_stage_driver.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                                          self->best->loaded.function);
    self->facts.registers = (unsigned)registers;
    ferry_tune_candidates found = {0};
    round->list(self->best->kind == FERRY_TUNE_FORM ? self->best->form.form
                                                    : ferry_ptx_form_plain(capture->block),
                &self->facts, &found);
    return try_candidates(self, round->name, found);
}

static ferry_status measure_start(searcher *self)
{
    ferry_tune_bench *bench = &self->bench;
    int processors = 0;
    ferry_stage_driver.cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                            ferry_stage_driver.device);
    self->facts.processors = processors > 0 ? (unsigned)processors : 1;
    for (size_t i = 0; i < bench->count; i++) {
        const ferry_capture *capture = &bench->captures[i].stage.file.capture;
        for (int axis = 0; axis < 3; axis++) {
            uint64_t threads = (uint64_t)capture->grid[axis] * capture->block[axis];
            self->facts.threads[axis] =
                threads > self->facts.threads[axis] ? threads : self->facts.threads[axis];
        }
    }
    ferry_tune_contender *both[] = {&bench->plain, &bench->original};
    self->best = &bench->plain;
    double start = now();
    ferry_status status = ferry_tune_bench_time(bench, both, 2, 1);
    self->run_seconds = (now() - start) / 2;
    size_t runs = worthwhile_runs(self, 2, 0.02, QUICK_RUNS);
    status = status == FERRY_OK && runs ? ferry_tune_bench_time(bench, both, 2, runs) : status;
    set_time(self, "original_us", &bench->original);
    set_time(self, "plain_us", &bench->plain);
    return status;
}

/* One gain can open the way to another, so the rounds repeat while the choice changes. `start`,
 * unless it is NULL, is tried first. */
static ferry_status search(searcher *self, const ferry_tune_contender *start, int passes)
{
    ferry_status status = measure_start(self);
    if (status == FERRY_OK && start) {
        ferry_tune_candidates found = {0};
        *FERRY_APPEND(found.forms, found.count) = start->form.form;
        status = try_candidates(self, "the same form", found);
    }
    const ferry_tune_contender *before = NULL;
    for (int pass = 0; pass < passes && (!pass || self->chosen != before); pass++) {
        before = self->chosen;
        for (int i = 0; i < FERRY_TUNE_ROUNDS && status == FERRY_OK; i++) {
            status = play_round(self, &ferry_tune_rounds[i]);
        }
    }
    if (!self->chosen && json_array_size(json_object_get(self->result, "tried"))) {
        json_object_set_new(self->result, "reason",
                            json_string("no form beats it beyond the noise"));
    }
    return status;
}

static json_t *empty_result(void)
{
    return json_pack("{sn ss s[]}", "form", "reason", TIME_RAN_OUT, "tried");
}

/* A repeated launch has fewer checks, so another form may be the fastest, or none. */
static ferry_status search_repeated(searcher *self)
{
    const ferry_tune_contender *first = self->chosen;
    bool found, fewer_checks;
    ferry_status status = ferry_tune_bench_repeat(&self->bench, &found, &fewer_checks);
    if (status != FERRY_OK || !found || !(first || fewer_checks)) {
        return status;
    }
    TELL("  for repeated launches:");
    self->result = empty_result();
    json_object_set_new(self->whole, "repeated", self->result);
    self->chosen = NULL;
    ferry_strings_free(&self->seen);
    self->seen = (ferry_strings){0};
    return search(self, first, fewer_checks);
}

ferry_status ferry_tune_search(char *const *captures, size_t count, double seconds,
                               const char *path)
{
    double start = now();
    searcher self = {.deadline = start + FIRST_SHARE * seconds, .path = path};
    self.whole = self.result = empty_result();
    ferry_status status = save(&self);
    status = status == FERRY_OK ? ferry_tune_bench_open(captures, count, &self.bench) : status;
    const char *dependence = self.bench.writer.dependence;
    json_object_set_new(self.result, "threads_kept", ferry_document_text(dependence));
    if (status == FERRY_OK && self.bench.obstacle) {
        json_object_set_new(self.result, "reason", json_string(self.bench.obstacle));
    } else if (status == FERRY_OK) {
        if (dependence) {
            TELL("  its threads and blocks stay as they are, since %s", dependence);
        }
        status = search(&self, NULL, MOST_PASSES);
        status = status == FERRY_OK ? save(&self) : status;
        self.deadline = start + seconds;
        status = status == FERRY_OK ? search_repeated(&self) : status;
    }
    status = status == FERRY_OK ? save(&self) : status;
    ferry_strings_free(&self.seen);
    json_decref(self.whole);
    return status;
}
