/* Text as a format: the passes over two files, and what is said of them. */
#include "diff/readers/text/pairing.h"

#include "base/words.h"
#include "diff/readers/reader.h"
#include "protocol/diff.h"
#include "protocol/document.h"

#include <stdlib.h>
#include <string.h>

/* No clock repeats so closely, and rounding seldom errs so much. */
#define LEAST_JITTER 1e-6

/* A series, with what is known of it. */
typedef struct {
    ferry_diff_series *series;
    const ferry_diff_text_field *field; /* NULL for the words */
    ferry_diff_spot first;              /* where it first differs; line 0 if it does not */
} entry;

static int by_first_difference(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    uint64_t places[2][3] = {
        {a->first.line - 1, a->first.column, a->field ? a->field->caption.line_number : 0},
        {b->first.line - 1, b->first.column, b->field ? b->field->caption.line_number : 0}};
    for (size_t i = 0; i < FERRY_COUNT_OF(*places); i++) {
        if (places[0][i] != places[1][i]) {
            return places[0][i] < places[1][i] ? -1 : 1;
        }
    }
    return a->field && b->field ? strverscmp(a->field->path, b->field->path)
                                : !!a->field - !!b->field;
}

/* Free them. */
static entry *list_series(const ferry_diff_pairing *self, size_t *count)
{
    entry *entries = ferry_alloc(self->layout.count + 1, sizeof *entries);
    entries[0].series = self->words;
    *count = 1;
    for (size_t i = 0; i < self->layout.count; i++) {
        const ferry_diff_text_values *values = self->layout.fields[i]->user;
        entries[*count] = (entry){.series = values->series, .field = self->layout.fields[i]};
        *count += values->series != NULL;
    }
    for (size_t i = 0; i < *count; i++) {
        entries[i].first = ferry_diff_series_first(entries[i].series);
    }
    qsort(entries, *count, sizeof *entries, by_first_difference);
    return entries;
}

/* Returns whether any series differed. */
static bool rewind_all(const ferry_diff_pairing *self, const ferry_diff_map *map,
                       bool only_if_differs)
{
    size_t count;
    entry *entries = list_series(self, &count);
    bool differs = entries[0].first.line;
    for (size_t i = 0; i < count && (differs || !only_if_differs); i++) {
        ferry_diff_series_rewind(entries[i].series, map);
    }
    free(entries);
    return differs;
}

static bool needs_survey(const ferry_rules *rules)
{
    bool needs = rules->fallback.of_largest > 0;
    for (size_t i = 0; i < rules->count; i++) {
        needs |= rules->items[i].tolerance.of_largest > 0;
    }
    return needs;
}

/* --rel-to-max takes a pass before the comparison, and a map one after it. */
static ferry_status make_passes(ferry_diff_pairing *self, bool by_rank, ferry_diff_map *map)
{
    ferry_status status = FERRY_OK;
    self->surveying = needs_survey(&self->walk->job->rules);
    if (self->surveying) {
        status = ferry_diff_pairing_pass(self, by_rank);
        rewind_all(self, NULL, false);
        self->surveying = false;
    }
    status = status == FERRY_OK ? ferry_diff_pairing_pass(self, by_rank) : status;
    if (status == FERRY_OK && self->walk->job->plots_left && rewind_all(self, map, true)) {
        *map = ferry_diff_map_make(
            &(ferry_diff_shape){.class = FERRY_DIFF_LINES,
                                .rank = 2,
                                .size = {self->sides[0].number + 2, self->seen.widest + 2}});
        status = ferry_diff_pairing_pass(self, by_rank);
    }
    return status;
}

static bool shares_line(const ferry_diff_layout *layout, const ferry_diff_text_field *field)
{
    for (size_t i = 0; i < layout->count; i++) {
        const ferry_diff_text_field *other = layout->fields[i];
        if (other != field && other->real && !other->caption.timing &&
            other->caption.line_number == field->caption.line_number) {
            return true;
        }
    }
    return false;
}

static void add_detail(ferry_diff_finding *finding, const char *detail)
{
    char *details = ferry_format("%s%s\n", finding->details, detail);
    free(finding->details);
    finding->details = details;
}

static void suggest_ignoring(ferry_diff_finding *finding, const char *pattern)
{
    ferry_text detail = {0};
    ferry_text_add(&detail, "if it is a timing, leave it out with ");
    char *words[] = {pattern ? "--ignore-lines" : "--exclude-path",
                     pattern ? (char *)pattern : finding->path, NULL};
    ferry_words_join(&(ferry_strings){words, 2}, &detail);
    add_detail(finding, detail.data);
    free(detail.data);
}

static void explain_words(const ferry_diff_pairing *self, const entry *about,
                          ferry_diff_finding *finding)
{
    const struct ferry_diff_text_seen *seen = &self->seen;
    if (seen->run_together) {
        add_detail(finding, "if those are numbers that touch, ferry cannot tell where each ends, "
                            "and no tolerance applies: print a blank between them");
    } else if (seen->other_line != about->first.line) {
        char *detail = ferry_format("in the second file, that is line %s",
                                    ferry_grouped(seen->other_line).digits);
        add_detail(finding, detail);
        free(detail);
    }
}

/* Adds what verify needs in order to tell timings, and hints for people. */
static void annotate(const ferry_diff_pairing *self, const entry *about, bool jitters,
                     ferry_diff_finding *finding)
{
    static const char *const timings[] = {NULL, "perhaps", "surely"};
    const ferry_diff_caption *caption = about->field ? &about->field->caption : &self->seen.caption;
    const ferry_diff_text_values *values = about->field ? about->field->user : NULL;
    ferry_diff_timing timing = jitters ? caption->timing : FERRY_DIFF_NO_TIMING;
    bool shares = about->field && shares_line(&self->layout, about->field);
    json_t *figures = json_loads(finding->json, 0, NULL);
    if (figures) {
        json_object_update_new(
            figures, json_pack("{so so sb so}", "line", ferry_document_text(caption->line),
                               "pattern", ferry_document_text(caption->pattern), "shares_line",
                               shares, "timing", ferry_document_text(timings[timing])));
        char *text = json_dumps(figures, JSON_COMPACT);
        free(finding->json);
        finding->json = ferry_strdup(text ? text : "");
        free(text);
    }
    json_decref(figures);
    if (finding->kind != FERRY_DIFF_DIFFERENCE) {
        return;
    }
    if (!values) {
        explain_words(self, about, finding);
    } else if (timing && self->walk->job->sides[0].mode != FERRY_DIFF_RELOCATED) {
        suggest_ignoring(finding, shares ? NULL : caption->pattern);
    }
}

/* The first difference in the text is the first finding, and has the map. */
static void close_all(const ferry_diff_pairing *self, bool judge)
{
    ferry_diff_job *job = self->walk->job;
    size_t count;
    entry *entries = list_series(self, &count);
    for (size_t i = 0; i < count; i++) {
        size_t before = job->finding_count;
        const ferry_diff_text_values *values = entries[i].field ? entries[i].field->user : NULL;
        bool jitters = values && (values->integers_differ || ferry_diff_series_worst_relative(
                                                                 entries[i].series) > LEAST_JITTER);
        ferry_diff_series_close(entries[i].series, judge && (values || entries[i].first.line),
                                i == 0);
        for (size_t j = before; j < job->finding_count; j++) {
            annotate(self, &entries[i], jitters, &job->findings[j]);
        }
    }
    free(entries);
}

static void sum_up(const ferry_diff_pairing *self)
{
    const struct ferry_diff_text_seen *seen = &self->seen;
    ferry_diff_walk *walk = self->walk;
    ferry_diff_counts *counts = &walk->pair->counts;
    counts->ignored_lines = seen->ignored[0];
    counts->fewest_digits = (uint64_t)seen->digits[0];
    counts->most_digits = (uint64_t)seen->digits[1];
    if (seen->ignored[0] != seen->ignored[1]) {
        ferry_diff_walk_say(
            walk, FERRY_DIFF_NOTE, "ignored", "", "the lines that are ignored are %s against %s",
            ferry_grouped(seen->ignored[0]).digits, ferry_grouped(seen->ignored[1]).digits);
    }
    if (seen->overflows) {
        ferry_diff_walk_say(
            walk, FERRY_DIFF_TROUBLE, "overflow", "",
            "%s has asterisks at line %llu, column %llu, as the other side has: a number that "
            "overflowed its format cannot be compared\n"
            "Widen the format. If they are no number, leave the line out with --ignore-lines.",
            walk->job->sides[0].mode == FERRY_DIFF_RELOCATED ? "of the baseline"
                                                             : self->sides[0].path,
            (unsigned long long)seen->overflow.line, (unsigned long long)seen->overflow.column);
    }
}

static void compare(ferry_diff_walk *walk, ferry_diff_file *const *files, bool by_rank)
{
    if (walk->job->objects[0]) {
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "format", "",
                            "%s is text, which has no objects to choose from\nGive two files only. "
                            "--exclude-path leaves parts out.",
                            files[0]->path);
        return;
    }
    ferry_diff_pairing *self = ferry_alloc(1, sizeof *self);
    ferry_diff_map map = {0};
    self->walk = walk;
    self->words = ferry_diff_series_open(walk, "", &walk->job->rules.fallback);
    ferry_status status = FERRY_OK;
    for (int side = 0; side < 2 && status == FERRY_OK; side++) {
        status = ferry_diff_lines_open(files[side]->path, (uint64_t)files[side]->size,
                                       &walk->job->ignores, &self->sides[side]);
    }
    ferry_diff_library_wait(true); /* HDF5 has no part in this */
    status = status == FERRY_OK ? make_passes(self, by_rank, &map) : status;
    ferry_diff_library_wait(false);
    bool sound = ferry_diff_walk_check(walk, "", status);
    close_all(self, sound);
    if (sound) {
        sum_up(self);
    }
    for (size_t i = 0; i < self->layout.count; i++) {
        ferry_diff_text_values *values = self->layout.fields[i]->user;
        free(values->batch);
        free(values);
    }
    ferry_diff_layout_free(&self->layout);
    ferry_diff_caption_free(&self->seen.caption);
    ferry_diff_lines_close(&self->sides[0]);
    ferry_diff_lines_close(&self->sides[1]);
    free(map.errors);
    free(self);
}

static void compare_in_order(ferry_diff_walk *walk, ferry_diff_file *const *files)
{
    compare(walk, files, false);
}

static void compare_by_rank(ferry_diff_walk *walk, ferry_diff_file *const *files)
{
    compare(walk, files, true);
}

const ferry_diff_format ferry_diff_text = {
    .name = FERRY_DIFF_TEXT, .noun = "text", .compare = compare_in_order};
const ferry_diff_format ferry_diff_interleaved = {
    .name = FERRY_DIFF_INTERLEAVED, .noun = "text", .compare = compare_by_rank};
