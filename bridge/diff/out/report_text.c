#include "base/wording.h"
#include "diff/out/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What fits on a screen, unless all is asked for. */
enum {
    MAX_SHOWN = 10,
    MAX_DETAILED = 2,
    MAX_NOTES = 4
};

static void add_line(ferry_text *text, const char *lead, const char *line, size_t length)
{
    ferry_text_add(text, lead);
    for (size_t i = 0; i < length; i++) {
        ferry_text_append(text, (unsigned char)line[i] < ' ' || line[i] == 127 ? "?" : line + i, 1);
    }
    ferry_text_add(text, "\n");
}

void ferry_diff_finding_show(const ferry_diff_job *job, const ferry_diff_finding *finding,
                             const char *lead, bool details, ferry_text *text)
{
    /* Trouble with a file as a whole names that file itself. */
    bool named = *finding->path || finding->kind != FERRY_DIFF_TROUBLE;
    char *line = ferry_format("%s%s%s", named ? job->pairs[finding->pair].name : "",
                              !named           ? ""
                              : *finding->path ? " "
                                               : ": ",
                              finding->text);
    add_line(text, lead, line, strlen(line));
    free(line);
    for (const char *at = finding->details; details && *at; at += strcspn(at, "\n") + 1) {
        add_line(text, "  ", at, strcspn(at, "\n"));
    }
}

const ferry_diff_pair *ferry_diff_first_divergence(const ferry_diff_job *job)
{
    for (size_t i = 0; i < job->pair_count; i++) {
        if (job->pairs[i].totals[FERRY_DIFF_DIFFERENCE]) {
            return &job->pairs[i];
        }
    }
    return NULL;
}

static void add_count(ferry_text *text, uint64_t count, const char *noun, const char *then)
{
    ferry_text_printf(text, "%s %s%s%s", ferry_grouped(count).digits, noun,
                      ferry_wording_plural(count), then);
}

/* Of the pairs that are text, or of the others. Returns how many those are. */
static size_t sum_counts(const ferry_diff_job *job, bool of_text, ferry_diff_counts *all,
                         int *digits)
{
    size_t count = 0;
    for (const ferry_diff_pair *pair = job->pairs; pair < job->pairs + job->pair_count; pair++) {
        if (ferry_diff_pair_is_text(pair) == of_text) {
#define X(name) ferry_count_add(&all->name, pair->counts.name, 1);
            FERRY_DIFF_COUNTS(X)
#undef X
            ferry_wording_widen_digits(digits, (int)pair->counts.fewest_digits,
                                       (int)pair->counts.most_digits);
            count += !pair->plain;
        }
    }
    return count;
}

static void add_datasets(const ferry_diff_counts *all, ferry_text *text)
{
    add_count(text, all->datasets, "dataset", " of ");
    add_count(text, all->values, "value", " and ");
    add_count(text, all->attributes, "attribute", ", ");
    if (all->within_tolerance) {
        ferry_text_printf(text, "%s within the tolerance and the rest identical",
                          ferry_grouped(all->within_tolerance).digits);
    } else {
        ferry_text_add(text, "all identical");
    }
}

static void add_match(const ferry_diff_job *job, ferry_text *text)
{
    ferry_diff_counts data = {0}, texts = {0};
    int digits[2] = {0};
    bool has_data = sum_counts(job, false, &data, digits),
         has_text = sum_counts(job, true, &texts, digits);
    if (job->folders[0]) {
        add_count(text, job->pair_count - job->plain_count, "file", ", ");
    }
    if (has_data) {
        add_datasets(&data, text);
    }
    if (has_text) {
        char *numbers = ferry_wording_numbers(texts.values, texts.within_tolerance, digits,
                                              texts.ignored_lines);
        ferry_text_printf(text, "%s%s", has_data ? "; in text, " : "", numbers);
        free(numbers);
    }
    if (data.excluded + texts.excluded) {
        ferry_text_printf(text, "; %s excluded",
                          ferry_grouped(data.excluded + texts.excluded).digits);
    }
    size_t plain = 0;
    for (size_t i = 0; i < job->pair_count; i++) {
        plain += job->pairs[i].plain && job->pairs[i].counts.others;
    }
    if (plain) {
        ferry_text_add(text, "; ");
        add_count(text, plain, "other file", " with the same bytes");
    }
}

/* For two files that differ, the first difference is the verdict. */
static void add_verdict(const ferry_diff_job *job, ferry_text *text)
{
    size_t troubles = 0, differing = 0;
    for (size_t i = 0; i < job->pair_count; i++) {
        troubles += job->pairs[i].totals[FERRY_DIFF_TROUBLE];
        differing += job->pairs[i].totals[FERRY_DIFF_DIFFERENCE] > 0;
    }
    ferry_text line = {0};
    if (job->folders[0]) {
        ferry_text_printf(&line, "%s and %s: ", job->folders[0], job->folders[1]);
    } else {
        ferry_text_printf(&line, "%s: ", job->pairs[0].name);
    }
    if (troubles) {
        add_count(&line, troubles, "problem", troubles == 1 ? " leaves" : " leave");
        ferry_text_add(&line, " the comparison incomplete");
        add_line(text, "TROUBLE  ", line.data, line.length);
    } else if (!differing) {
        add_match(job, &line);
        add_line(text, "MATCH    ", line.data, line.length);
    } else if (job->folders[0]) {
        ferry_text_printf(&line, "%s of ", ferry_grouped(differing).digits);
        add_count(&line, job->pair_count - job->plain_count, "file", ", first ");
        ferry_text_add(&line, ferry_diff_first_divergence(job)->name);
        add_line(text, "DIFFERS  ", line.data, line.length);
    }
    free(line.data);
}

static void add_unread(const ferry_diff_job *job, ferry_text *text)
{
    uint64_t unread = 0;
    for (size_t i = 0; i < job->pair_count; i++) {
        ferry_count_add(&unread, job->pairs[i].counts.unread, 1);
    }
    if (unread) {
        ferry_text_add(text, "note     equal as stored, and not inflated: ");
        add_count(text, unread, "value", "; --read-all looks in them for NaN and damage\n");
    }
}

/* The notes that cast doubt on a match come before those about tolerances. */
static bool is_routine(const ferry_diff_finding *finding)
{
    return finding->kind == FERRY_DIFF_NOTE && finding->details[0];
}

static void add_findings(const ferry_diff_job *job, ferry_diff_kind kind, bool routine,
                         const char *lead, ferry_text *text)
{
    size_t limit = job->list_values ? SIZE_MAX : kind == FERRY_DIFF_NOTE ? MAX_NOTES : MAX_SHOWN;
    size_t count = 0;
    for (size_t i = 0; i < job->finding_count; i++) {
        const ferry_diff_finding *finding = &job->findings[i];
        if (finding->kind == kind && is_routine(finding) == routine && count++ < limit) {
            bool details = job->list_values || (kind != FERRY_DIFF_NOTE && count <= MAX_DETAILED);
            ferry_diff_finding_show(job, finding, lead, details, text);
        }
    }
    if (count > limit) {
        ferry_text_printf(text, "  and %s more; -r lists all\n",
                          ferry_grouped(count - limit).digits);
    }
}

/* A ferry.yaml or a variable that the user has forgotten must not loosen a verdict unseen. */
static void add_leniencies(const ferry_diff_job *job, ferry_text *text)
{
    const ferry_rules *rules = &job->rules;
    for (size_t i = 0; i < job->ignores.count; i++) {
        const ferry_ignores_pattern *pattern = &job->ignores.items[i];
        if (pattern->used && !pattern->flag) {
            add_line(text, "using    ", pattern->origin, strlen(pattern->origin));
        }
    }
    for (size_t i = 0; i < rules->unseen.count; i++) {
        add_line(text, "using    ", rules->unseen.items[i], strlen(rules->unseen.items[i]));
    }
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i].used && !rules->items[i].flag) {
            add_line(text, "using    ", rules->items[i].origin, strlen(rules->items[i].origin));
        }
    }
}

void ferry_diff_report_print(const ferry_diff_job *job, bool quiet)
{
    ferry_text text = {0};
    if (!quiet) {
        add_verdict(job, &text);
        add_findings(job, FERRY_DIFF_DIFFERENCE, false, "DIFFERS  ", &text);
        add_findings(job, FERRY_DIFF_NOTE, false, "note     ", &text);
        add_findings(job, FERRY_DIFF_NOTE, true, "close    ", &text);
        add_findings(job, FERRY_DIFF_MATCH, false, "same     ", &text);
        if (job->logs) {
            ferry_text_add(&text, "note     not compared: ");
            add_count(&text, job->logs, "log", "\n");
        }
        if (ferry_diff_job_verdict(job) == FERRY_EXIT_MATCH) {
            add_unread(job, &text);
            add_leniencies(job, &text);
        }
        fputs(ferry_text_view(&text), stdout);
        fflush(stdout);
    }
    free(ferry_text_take(&text));
    add_findings(job, FERRY_DIFF_TROUBLE, false, "ferry: ", &text);
    fputs(ferry_text_view(&text), stderr);
    free(text.data);
    for (size_t i = 0; i < job->rules.count; i++) {
        if (!job->rules.items[i].used) {
            ferry_warn("%s matches nothing", job->rules.items[i].origin);
        }
    }
    for (size_t i = 0; i < job->ignores.count; i++) {
        if (!job->ignores.items[i].used && job->ignores.items[i].flag) {
            ferry_warn("%s matches nothing", job->ignores.items[i].origin);
        }
    }
}
