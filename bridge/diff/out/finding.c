/* Findings in words and in JSON. */
#include "diff/engine/walk.h"
#include "protocol/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

ferry_diff_finding *ferry_diff_walk_say(ferry_diff_walk *walk, ferry_diff_kind kind,
                                        const char *what, const char *path, const char *format, ...)
{
    ferry_diff_job *job = walk->job;
    if ((!walk->owner && kind != FERRY_DIFF_TROUBLE) ||
        (kind == FERRY_DIFF_MATCH && !job->list_all)) {
        return NULL;
    }
    ferry_text words = {0}, details = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&words, format, arguments);
    va_end(arguments);
    const char *first = ferry_text_view(&words);
    int length = (int)strcspn(first, "\n");
    for (const char *line = first + length; *line && line[1]; line += strcspn(line, "\n")) {
        line += 1 + strspn(line + 1, " ");
        ferry_text_printf(&details, "%.*s\n", (int)strcspn(line, "\n"), line);
    }
    ferry_diff_finding *finding = FERRY_APPEND(job->findings, job->finding_count);
    *finding = (ferry_diff_finding){
        .pair = (size_t)(walk->pair - job->pairs),
        .step = walk->step,
        .sequence = job->finding_count,
        .kind = kind,
        .path = ferry_strdup(path),
        .text = ferry_format("%s%s%.*s", path, *path ? ": " : "", length, first),
        .details = ferry_strdup(ferry_text_view(&details)),
        .code = ferry_strdup(what),
        .json = ferry_strdup("")};
    free(details.data);
    free(words.data);
    return finding;
}

void ferry_diff_walk_listen(ferry_diff_walk *walk)
{
    walk->message.length = 0;
    ferry_log_redirect(ferry_diff_keep_message, &walk->message);
}

bool ferry_diff_walk_check(ferry_diff_walk *walk, const char *path, ferry_status status)
{
    if (status != FERRY_OK) {
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "unreadable", path, "%s",
                            walk->message.length ? walk->message.data : "it cannot be read");
        walk->message.length = 0;
    }
    return status == FERRY_OK;
}

void ferry_diff_walk_refuse_alias(ferry_diff_walk *walk, const char *path,
                                  const ferry_diff_file *file)
{
    ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "alias", path,
                        "both sides resolve to one file, %s, so comparing it proves nothing\n"
                        "Keep each run's files in a folder of their own or, if it is an input, "
                        "name it with --shared.",
                        file->path);
}

/* One field of one dataset or attribute. */
typedef struct {
    const ferry_diff_shape *shape;
    const ferry_diff_field *field;
    const ferry_diff_score *score;
    const char *hint;
} subject;

static uint64_t values_in(const subject *about)
{
    return about->field->per_element ? about->field->per_element * about->shape->elements
                                     : about->score->compared;
}

static bool has_lines(const subject *about)
{
    return about->shape->class == FERRY_DIFF_LINES;
}

static void add_point(const subject *about, const uint64_t *point, ferry_text *text)
{
    if (has_lines(about)) {
        ferry_text_printf(text, "line %llu, column %llu", (unsigned long long)point[0],
                          (unsigned long long)point[1]);
    } else {
        ferry_diff_point_describe(about->shape->class == FERRY_DIFF_SCALAR ? 0 : about->shape->rank,
                                  point, text);
    }
}

static void locate(const subject *about, const ferry_diff_sample *sample, uint64_t *point)
{
    if (has_lines(about)) {
        point[0] = sample->element;
        point[1] = sample->item;
    } else {
        ferry_diff_point_of(about->shape->rank, about->shape->size, sample->element, point);
    }
}

static void add_place(const subject *about, const ferry_diff_sample *sample, ferry_text *text)
{
    uint64_t point[FERRY_DIFF_MAX_RANK];
    locate(about, sample, point);
    ferry_text_add(text, "at ");
    add_point(about, point, text);
    if (about->field->per_element != 1 && !has_lines(about)) {
        ferry_text_printf(text, " item %llu", (unsigned long long)sample->item);
    }
}

/* Free it. */
static char *show_value(const subject *about, const ferry_diff_sample *sample, int side)
{
    const ferry_comparison *how = &about->field->how;
    return ferry_strdup(about->field->numeric
                            ? ferry_number_show(side ? &how->b : &how->a, sample->values[side]).text
                            : sample->values[side]);
}

static void add_values(const subject *about, const ferry_diff_sample *sample, ferry_text *text)
{
    for (int side = 0; side < 2; side++) {
        char *value = show_value(about, sample, side);
        ferry_text_add(text, side ? " against " : "");
        for (const char *at = value; *at; at++) {
            ferry_text_append(text, *at == '\n' ? "\\n" : at, *at == '\n' ? 2 : 1);
        }
        free(value);
    }
}

static void add_samples(const subject *about, const char *lead, const ferry_diff_sample *samples,
                        size_t count, ferry_text *text)
{
    for (size_t i = 0; i < count; i++) {
        ferry_text_printf(text, "\n%s ", i ? "then " : lead);
        add_place(about, &samples[i], text);
        ferry_text_add(text, ": ");
        add_values(about, &samples[i], text);
    }
}

static void add_norms(const ferry_tally *tally, ferry_text *text)
{
    ferry_text_printf(text, "L1 %.3Le, L2 %.3Le, Linf %.3e, largest relative error %.3e",
                      ferry_sum_value(&tally->sum), sqrtl(ferry_sum_value(&tally->squares)),
                      tally->worst, tally->worst_relative);
}

/* In a text, for all that is not a float. */
static void describe_words(const subject *about, ferry_text *text)
{
    const ferry_diff_score *score = about->score;
    if (score->tally.failed > 1) {
        ferry_text_printf(text, "in %s places, first ", ferry_grouped(score->tally.failed).digits);
    }
    add_place(about, score->first.items, text);
    ferry_text_add(text, ": ");
    add_values(about, score->first.items, text);
    add_samples(about, "then", score->first.items + 1, score->first.count - 1, text);
    if (about->field->how.tolerance.by_value) {
        ferry_text_add(text, "\nno tolerance applies to words and integers");
    }
}

static void describe_difference(const subject *about, ferry_text *text)
{
    const ferry_diff_score *score = about->score;
    const ferry_diff_sample *worst = score->worst.items;
    if (values_in(about) == 1 && about->field->per_element == 1) {
        add_values(about, worst, text);
        return;
    }
    if (has_lines(about) && !about->field->numeric) {
        describe_words(about, text);
        return;
    }
    ferry_text_printf(text, "%s of %s values, ", ferry_grouped(score->tally.failed).digits,
                      ferry_grouped(values_in(about)).digits);
    if (!about->field->numeric) {
        ferry_text_add(text, "first ");
    } else if (score->tally.wild) {
        ferry_text_printf(text, "%s with NaN or Inf, the first ",
                          ferry_grouped(score->tally.wild).digits);
    } else {
        ferry_text_printf(text, "worst %.1e ", worst->error);
    }
    add_place(about, worst, text);
    if (about->field->numeric && score->tally.failed > 1) {
        add_samples(about, "worst", worst, score->worst.count, text);
    }
    add_samples(about, "first", score->first.items, score->first.count, text);
    if (score->first.count > 1 && score->first.count < score->tally.failed) {
        ferry_text_printf(text, "\nand %s more; -n sets how many are listed",
                          ferry_grouped(score->tally.failed - score->first.count).digits);
    }
    if (score->tally.failed > 1) {
        ferry_text_add(text, "\nall within ");
        add_point(about, score->low, text);
        ferry_text_add(text, " to ");
        add_point(about, score->high, text);
    }
    if (about->field->numeric && score->tally.worst > 0) {
        ferry_text_add(text, "\n");
        add_norms(&score->tally, text);
    }
}

/* Unlike ferry_document_real, this keeps all digits. */
static json_t *encode_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *encode_point(const subject *about, const uint64_t *point)
{
    json_t *list = json_array();
    for (int d = 0; about->shape->class != FERRY_DIFF_SCALAR && d < about->shape->rank; d++) {
        json_array_append_new(list, ferry_document_count(point[d]));
    }
    return list;
}

static json_t *encode_samples(const subject *about, const ferry_diff_samples *samples)
{
    json_t *list = json_array();
    for (size_t i = 0; i < samples->count; i++) {
        const ferry_diff_sample *sample = &samples->items[i];
        uint64_t point[FERRY_DIFF_MAX_RANK];
        locate(about, sample, point);
        char *a = show_value(about, sample, 0), *b = show_value(about, sample, 1);
        json_array_append_new(
            list, json_pack("{so so so so so}", "at", encode_point(about, point), "item",
                            ferry_document_count(has_lines(about) ? 0 : sample->item), "a",
                            ferry_document_text(a), "b", ferry_document_text(b), "error",
                            encode_real(about->field->numeric ? sample->error : NAN)));
        free(a);
        free(b);
    }
    return list;
}

static void add_json(const subject *about, const char *plot, ferry_diff_finding *finding)
{
    const ferry_diff_score *score = about->score;
    const ferry_tally *tally = &score->tally;
    const ferry_comparison *how = &about->field->how;
    json_t *figures = json_pack("{so so so}", "values", ferry_document_count(values_in(about)),
                                "failed", ferry_document_count(tally->failed), "unequal",
                                ferry_document_count(tally->unequal));
    if (about->field->numeric) {
        const ferry_document_member norms[] = {
            {"not_finite", ferry_document_count(tally->wild)},
            {"l1", encode_real((double)ferry_sum_value(&tally->sum))},
            {"l2", encode_real((double)sqrtl(ferry_sum_value(&tally->squares)))},
            {"linf", encode_real(tally->worst)},
            {"largest_relative", encode_real(tally->worst_relative)},
            {"float", json_boolean(how->a.kind == FERRY_NUMBER_FLOAT)},
            {"largest", encode_real(how->tolerance.of_largest > 0 ? how->largest : NAN)},
        };
        json_object_update_new(figures, ferry_document_object(norms, FERRY_COUNT_OF(norms)));
    }
    if (tally->failed) {
        json_object_set_new(figures, "low", encode_point(about, score->low));
        json_object_set_new(figures, "high", encode_point(about, score->high));
        json_object_set_new(figures, "worst", encode_samples(about, &score->worst));
        json_object_set_new(figures, "first", encode_samples(about, &score->first));
    }
    if (plot) {
        json_object_set_new(figures, "plot", ferry_document_text(plot));
    }
    char *text = json_dumps(figures, JSON_COMPACT);
    free(finding->json);
    finding->json = ferry_strdup(text ? text : "");
    free(text);
    json_decref(figures);
}

/* Whether --ulp reaches from zero to the greatest float of this field. The settings refuse only
 * what is too much for a double. */
static bool ulps_span_the_type(const ferry_comparison *how)
{
    const ferry_number_format *finer = how->a.digits > how->b.digits ? &how->a : &how->b;
    int bits = finer->digits + finer->exponent_digits;
    return finer->kind == FERRY_NUMBER_FLOAT && bits < 64 && how->tolerance.ulp >> bits;
}

static void judge_field(ferry_diff_walk *walk, const char *path, const subject *about,
                        const char *plot)
{
    const ferry_tally *tally = &about->score->tally;
    ferry_text text = {0};
    ferry_diff_finding *finding = NULL;
    if (tally->failed) {
        describe_difference(about, &text);
        if (about->hint) {
            ferry_text_printf(&text, "\n%s", about->hint);
        }
        finding = ferry_diff_walk_say(walk, FERRY_DIFF_DIFFERENCE, "values", path, "%s%s%s",
                                      text.data, plot ? "\nplotted in " : "", plot ? plot : "");
    } else if (about->field->numeric && ulps_span_the_type(&about->field->how)) {
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "tolerance", path,
                            "its values are not identical, and %s ULP span the whole range of its "
                            "type\nGive this field fewer, or use --rel.",
                            ferry_grouped(about->field->how.tolerance.ulp).digits);
    } else if (tally->unequal) {
        if (about->field->how.tolerance.of_largest > 0) {
            ferry_text_printf(&text, " where the largest value is %.1e", about->field->how.largest);
        }
        ferry_text_add(&text, "\n");
        add_norms(tally, &text);
        finding =
            ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "within_tolerance", path,
                                "%s of %s values are within the tolerance, worst %.1e%s",
                                ferry_grouped(tally->unequal).digits,
                                ferry_grouped(values_in(about)).digits, tally->worst, text.data);
    }
    if (finding && walk->job->keep_json) {
        add_json(about, tally->failed ? plot : NULL, finding);
    }
    free(text.data);
}

static char *draw(ferry_diff_walk *walk, const char *path, const ferry_diff_map *map)
{
    char *title = ferry_format("%s %s", walk->pair->name, path);
    char *plot = NULL;
    walk->job->plots_left--;
    ferry_diff_walk_check(walk, path, ferry_diff_map_draw(map, walk->job->plot, title, &plot));
    free(title);
    return plot;
}

static void count_dataset(ferry_diff_walk *walk, const char *path, const ferry_tally *all,
                          uint64_t values, uint64_t unread)
{
    ferry_diff_counts *counts = &walk->pair->counts;
    counts->datasets++;
    ferry_count_add(&counts->values, values, 1);
    counts->unread += unread;
    counts->finite += all->census.finite;
    counts->shared_nan += all->census.nan;
    counts->shared_inf += all->census.infinite;
    if (all->census.nan || all->census.infinite) {
        ferry_diff_finding *note = ferry_diff_walk_say(
            walk, FERRY_DIFF_NOTE, "not_finite", path, "both hold %s NaN and %s Inf, of %s values",
            ferry_grouped(all->census.nan).digits, ferry_grouped(all->census.infinite).digits,
            ferry_grouped(values).digits);
        if (note) {
            note->blown_up = all->census.nan + all->census.infinite > all->census.finite;
        }
    }
}

void ferry_diff_walk_judge(ferry_diff_walk *walk, const char *path, bool dataset,
                           const ferry_diff_task *task, ferry_diff_outcome *outcome)
{
    if (!walk->owner) {
        return;
    }
    ferry_tally all = {0};
    for (size_t i = 0; i < outcome->count; i++) {
        ferry_tally_merge(&all, &outcome->scores[i].tally, 1);
    }
    char *plot = all.failed && task->map ? draw(walk, path, task->map) : NULL;
    uint64_t values = 0, unread = 0;
    for (size_t i = 0; i < outcome->count; i++) {
        subject about = {task->shape, &task->plan->fields[i], &outcome->scores[i], task->hint};
        values += values_in(&about);
        unread += outcome->unread * about.field->per_element;
        if (about.score->tally.unequal) {
            ferry_diff_samples_sort(&outcome->scores[i].first);
            ferry_diff_samples_sort(&outcome->scores[i].worst);
            char *name = ferry_format("%s%s", path, about.field->name);
            judge_field(walk, name, &about, plot);
            free(name);
        }
    }
    free(plot);
    if (task->plan->remark.length) {
        ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "width", path, "%s, compared by value",
                            task->plan->remark.data);
    }
    if (!all.unequal && walk->job->list_all) {
        ferry_diff_walk_say(walk, FERRY_DIFF_MATCH, "identical", path, "%s value%s identical",
                            ferry_grouped(values).digits, values == 1 ? " is" : "s are");
    }
    walk->pair->counts.within_tolerance += all.unequal - all.failed;
    if (dataset) {
        count_dataset(walk, path, &all, values, unread);
    } else {
        walk->pair->counts.attributes++;
    }
}
