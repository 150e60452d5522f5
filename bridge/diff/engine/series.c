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
    ferry_diff_outcome outcome;
    ferry_diff_spot first;
    const ferry_diff_map *map;
    bool surveying;
};

ferry_diff_series *ferry_diff_series_open(ferry_diff_walk *walk, const char *path,
                                          const ferry_tolerance *tolerance)
{
    ferry_number_format format =
        ferry_diff_type_float(sizeof(double), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__).number;
    ferry_diff_series *series = ferry_alloc(1, sizeof *series);
    *series = (ferry_diff_series){
        .walk = walk,
        .path = ferry_strdup(path),
        .fields = {{.name = "", .numeric = true, .how = {format, format, *tolerance, 0}},
                   {.name = "", .how.tolerance = *tolerance}},
        .plan = {.fields = series->fields, .field_count = FIELDS},
        .outcome = ferry_diff_outcome_make(FIELDS, walk->job->first, walk->job->worst),
        .surveying = tolerance->of_largest > 0};
    ferry_diff_marks_add_defaults(&series->plan);
    return series;
}

void ferry_diff_series_rewind(ferry_diff_series *series, const ferry_diff_map *map)
{
    const ferry_diff_job *job = series->walk->job;
    ferry_diff_outcome_free(&series->outcome);
    series->outcome = ferry_diff_outcome_make(FIELDS, job->first, job->worst);
    series->first = (ferry_diff_spot){0};
    series->map = map;
    series->surveying = false;
}

static void note(ferry_diff_series *series, int field, const ferry_diff_sample *sample)
{
    const uint64_t point[] = {sample->element, sample->item};
    ferry_diff_score *score = &series->outcome.scores[field];
    ferry_diff_score_include(score, 2, point);
    if (ferry_diff_samples_want(&score->first, sample)) {
        ferry_diff_samples_offer(&score->first, sample);
    }
    if (ferry_diff_samples_want(&score->worst, sample)) {
        ferry_diff_samples_offer(&score->worst, sample);
    }
    ferry_diff_spot *first = &series->first;
    if (!first->line || point[0] < first->line ||
        (point[0] == first->line && point[1] < first->column)) {
        *first = (ferry_diff_spot){point[0], point[1]};
    }
    const ferry_diff_map *map = series->map;
    if (map && point[0] < map->sizes[0] && point[1] < map->sizes[1]) {
        ferry_diff_map_mark(map, point, field == WORDS ? INFINITY : sample->error);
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
    if (series->surveying) {
        const ferry_marks *marks = &series->fields[NUMBERS].marks;
        how->largest = fmax(how->largest, ferry_number_largest(&how->a, packed(a), count, marks));
        how->largest = fmax(how->largest, ferry_number_largest(&how->b, packed(b), count, marks));
        return;
    }
    double errors[FERRY_COMPARE_BLOCK];
    bool fails = ferry_compare_block(how, packed(a), packed(b), count, &score->tally, errors);
    ferry_diff_sample sample = {0};
    for (size_t i = 0; fails && i < count; i++) {
        if (errors[i] >= 0) {
            sample.element = spots[i].line;
            sample.item = spots[i].column;
            sample.error = errors[i];
            memcpy(sample.values[0], &a[i], sizeof *a);
            memcpy(sample.values[1], &b[i], sizeof *b);
            note(series, NUMBERS, &sample);
        }
    }
    score->compared += count;
}

void ferry_diff_series_same(ferry_diff_series *series, uint64_t finite)
{
    series->outcome.scores[NUMBERS].compared += finite;
    series->outcome.scores[NUMBERS].tally.census.finite += finite;
}

void ferry_diff_series_unlike(ferry_diff_series *series, ferry_diff_spot spot, const char *a,
                              const char *b)
{
    ferry_diff_sample sample = {.element = spot.line, .item = spot.column};
    memcpy(sample.values[0], a, strnlen(a, FERRY_DIFF_SERIES_SHOWN - 1));
    memcpy(sample.values[1], b, strnlen(b, FERRY_DIFF_SERIES_SHOWN - 1));
    ferry_diff_score *score = &series->outcome.scores[WORDS];
    score->compared++;
    score->tally.unequal++;
    score->tally.failed++;
    note(series, WORDS, &sample);
}

bool ferry_diff_series_tolerates(const ferry_diff_series *series)
{
    return series->fields[NUMBERS].how.tolerance.by_value;
}

ferry_diff_spot ferry_diff_series_first(const ferry_diff_series *series)
{
    return series->first;
}

double ferry_diff_series_worst_relative(const ferry_diff_series *series)
{
    return series->outcome.scores[NUMBERS].tally.worst_relative;
}

void ferry_diff_series_close(ferry_diff_series *series, bool judge, bool draw)
{
    ferry_diff_task task = {.plan = &series->plan,
                            .shape = &(ferry_diff_shape){.class = FERRY_DIFF_LINES, .rank = 2},
                            .map = draw ? series->map : NULL};
    if (judge) {
        ferry_diff_walk_judge(series->walk, series->path, true, &task, &series->outcome);
    }
    ferry_diff_outcome_free(&series->outcome);
    free(series->path);
    free(series);
}
