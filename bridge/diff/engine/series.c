#include "diff/engine/series.h"

#include "diff/engine/marks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The fields. A sample's element is its line, and its item its column. */
enum {
    NUMBERS,
    WORDS,
    FIELDS
};

struct ferry_diff_series {
    ferry_diff_walk *walk;
    char *path;
    ferry_diff_field fields[FIELDS];
    ferry_diff_plan plan;
    ferry_diff_shape shape; /* as far as a survey saw */
    ferry_diff_outcome outcome;
    ferry_diff_map map;
    bool surveying;
};

ferry_diff_series *ferry_diff_series_open(ferry_diff_walk *walk, const char *path)
{
    const ferry_tolerance *tolerance = ferry_diff_walk_rules(walk, path, NULL);
    if (!tolerance) {
        return NULL;
    }
    ferry_number_format format =
        ferry_diff_type_float(sizeof(double), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__).number;
    ferry_diff_series *series = ferry_alloc(1, sizeof *series);
    *series = (ferry_diff_series){
        .walk = walk,
        .path = ferry_strdup(path),
        .fields = {{.name = "", .numeric = true, .how = {format, format, *tolerance, 0}},
                   {.name = ""}},
        .plan = {.fields = series->fields, .field_count = FIELDS},
        .shape = {.class = FERRY_DIFF_LINES, .rank = 2, .size = {1, 1}},
        .outcome = ferry_diff_outcome_make(FIELDS, walk->job->first, walk->job->worst),
        .surveying = tolerance->of_largest > 0 || walk->job->plots_left};
    ferry_diff_marks_add_defaults(&series->plan);
    return series;
}

bool ferry_diff_series_needs_survey(const ferry_diff_series *series)
{
    return series->surveying;
}

void ferry_diff_series_rewind(ferry_diff_series *series)
{
    const ferry_diff_job *job = series->walk->job;
    ferry_diff_outcome_free(&series->outcome);
    series->outcome = ferry_diff_outcome_make(FIELDS, job->first, job->worst);
    if (series->surveying && job->plots_left) {
        series->map = ferry_diff_map_make(&series->shape);
    }
    series->surveying = false;
}

static void stretch_to(ferry_diff_shape *shape, ferry_diff_spot spot)
{
    shape->size[0] = spot.line < shape->size[0] ? shape->size[0] : spot.line + 1;
    shape->size[1] = spot.column < shape->size[1] ? shape->size[1] : spot.column + 1;
}

static void note(ferry_diff_series *series, int field, const ferry_diff_sample *sample)
{
    const uint64_t point[] = {sample->element, sample->item};
    ferry_diff_score *score = &series->outcome.scores[field];
    ferry_diff_score_include(score, 2, point);
    ferry_diff_samples_offer(&score->first, sample);
    ferry_diff_samples_offer(&score->worst, sample);
    if (series->map.errors && point[0] < series->shape.size[0] &&
        point[1] < series->shape.size[1]) {
        ferry_diff_map_mark(&series->map, point, field == WORDS ? INFINITY : sample->error);
    }
}

static ferry_strided packed(const double *numbers)
{
    return (ferry_strided){(const char *)numbers, sizeof *numbers};
}

void ferry_diff_series_numbers(ferry_diff_series *series, const double *a, const double *b,
                               const ferry_diff_spot *spots, size_t count)
{
    ferry_comparison *how = &series->fields[NUMBERS].how;
    ferry_diff_score *score = &series->outcome.scores[NUMBERS];
    ferry_diff_library_tick();
    if (series->surveying) {
        const ferry_marks *marks = &series->fields[NUMBERS].marks;
        how->largest =
            fmax(how->largest, fmax(ferry_number_largest(&how->a, packed(a), count, marks),
                                    ferry_number_largest(&how->b, packed(b), count, marks)));
        for (size_t i = 0; i < count; i++) {
            stretch_to(&series->shape, spots[i]);
        }
        return;
    }
    double errors[FERRY_COMPARE_BLOCK];
    for (size_t done = 0; done < count; done += FERRY_COMPARE_BLOCK) {
        size_t some = count - done < FERRY_COMPARE_BLOCK ? count - done : FERRY_COMPARE_BLOCK;
        bool fails = ferry_compare_block(how, packed(a + done), packed(b + done), some,
                                         &score->tally, errors);
        for (size_t i = done; fails && i < done + some; i++) {
            if (errors[i - done] >= 0) {
                ferry_diff_sample sample = {spots[i].line, spots[i].column, errors[i - done], {""}};
                memcpy(sample.values[0], &a[i], sizeof *a);
                memcpy(sample.values[1], &b[i], sizeof *b);
                note(series, NUMBERS, &sample);
            }
        }
    }
    score->compared += count;
}

void ferry_diff_series_same(ferry_diff_series *series, uint64_t finite)
{
    ferry_diff_library_tick();
    series->outcome.scores[NUMBERS].compared += finite;
    series->outcome.scores[NUMBERS].tally.census.finite += finite;
}

void ferry_diff_series_words(ferry_diff_series *series, ferry_diff_spot spot, const char *a,
                             size_t a_length, const char *b, size_t b_length)
{
    ferry_diff_library_tick();
    if (series->surveying) {
        stretch_to(&series->shape, spot);
    }
    ferry_diff_sample sample = {.element = spot.line, .item = spot.column};
    ferry_diff_sample_quote(&sample, (ferry_diff_span[]){{a, a_length}, {b, b_length}}, "\"");
    ferry_diff_score *score = &series->outcome.scores[WORDS];
    score->compared++;
    score->tally.unequal++;
    score->tally.failed++;
    note(series, WORDS, &sample);
}

void ferry_diff_series_close(ferry_diff_series *series, bool judge)
{
    ferry_diff_task task = {
        .plan = &series->plan,
        .shape = &series->shape,
        .map = series->map.errors && series->walk->job->plots_left ? &series->map : NULL};
    if (judge) {
        ferry_diff_walk_check(
            series->walk, series->path,
            series->surveying
                ? ferry_fail(FERRY_INVALID, "its values were surveyed, and never compared")
                : FERRY_OK);
        ferry_diff_walk_judge(series->walk, series->path, true, &task, &series->outcome);
    }
    ferry_diff_outcome_free(&series->outcome);
    free(series->map.errors);
    free(series->path);
    free(series);
}
