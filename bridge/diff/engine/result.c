#include "diff/engine/result.h"

#include <stdlib.h>
#include <string.h>

ferry_diff_pair *ferry_diff_job_add_pair(ferry_diff_job *job, const char *name, const char *a,
                                         const char *b)
{
    ferry_diff_pair *pair = FERRY_APPEND(job->pairs, job->pair_count);
    *pair = (ferry_diff_pair){.name = ferry_strdup(name),
                              .paths = {a ? ferry_strdup(a) : NULL, b ? ferry_strdup(b) : NULL}};
    return pair;
}

static void free_finding(ferry_diff_finding *finding)
{
    free(finding->path);
    free(finding->text);
    free(finding->details);
    free(finding->code);
    free(finding->json);
}

static void pack(const ferry_diff_job *job, ferry_text *bytes)
{
    for (size_t i = 0; i < job->rules.count; i++) {
        ferry_text_append(bytes, job->rules.items[i].used ? "1" : "0", 1);
    }
    for (size_t i = 0; i < job->ignores.count; i++) {
        ferry_text_append(bytes, job->ignores.items[i].used ? "1" : "0", 1);
    }
    for (size_t i = 0; i < job->pair_count; i++) {
        ferry_text_append(bytes, (const char *)&job->pairs[i].counts, sizeof job->pairs[i].counts);
        const char *format = job->pairs[i].format ? job->pairs[i].format->name : "";
        ferry_text_append(bytes, format, strlen(format) + 1);
    }
    ferry_text_append(bytes, (const char *)&job->finding_count, sizeof job->finding_count);
    for (size_t i = 0; i < job->finding_count; i++) {
        const ferry_diff_finding *finding = &job->findings[i];
        const char *texts[] = {finding->path, finding->text, finding->details, finding->code,
                               finding->json};
        ferry_text_append(bytes, (const char *)finding, sizeof *finding);
        for (size_t j = 0; j < FERRY_COUNT_OF(texts); j++) {
            ferry_text_append(bytes, texts[j], strlen(texts[j]) + 1);
        }
    }
}

static void take(const char **bytes, void *value, size_t size)
{
    memcpy(value, *bytes, size);
    *bytes += size;
}

static const char *unpack(ferry_diff_job *job, const char *bytes)
{
    for (size_t i = 0; i < job->rules.count; i++) {
        job->rules.items[i].used |= *bytes++ == '1';
    }
    for (size_t i = 0; i < job->ignores.count; i++) {
        job->ignores.items[i].used |= *bytes++ == '1';
    }
    for (size_t i = 0; i < job->pair_count; i++) {
        ferry_diff_counts counts;
        take(&bytes, &counts, sizeof counts);
#define X(name) ferry_count_add(&job->pairs[i].counts.name, counts.name, 1);
        FERRY_DIFF_COUNTS(X)
#undef X
        job->pairs[i].format = *bytes ? ferry_diff_format_named(bytes) : job->pairs[i].format;
        bytes += strlen(bytes) + 1;
    }
    size_t count;
    for (take(&bytes, &count, sizeof count); count; count--) {
        ferry_diff_finding *finding = FERRY_APPEND(job->findings, job->finding_count);
        take(&bytes, finding, sizeof *finding);
        char **texts[] = {&finding->path, &finding->text, &finding->details, &finding->code,
                          &finding->json};
        for (size_t j = 0; j < FERRY_COUNT_OF(texts); j++) {
            *texts[j] = ferry_strdup(bytes);
            bytes += strlen(bytes) + 1;
        }
    }
    return bytes;
}

/* Every rank reports the trouble that it meets, so within a step those come last, by their text. */
static int by_place(const void *first, const void *second)
{
    const ferry_diff_finding *a = first, *b = second;
    bool troubles[] = {a->kind == FERRY_DIFF_TROUBLE, b->kind == FERRY_DIFF_TROUBLE};
    if (a->pair != b->pair || a->step != b->step) {
        return (a->pair != b->pair ? a->pair < b->pair : a->step < b->step) ? -1 : 1;
    }
    if (troubles[0] || troubles[1]) {
        return troubles[0] == troubles[1] ? strcmp(a->text, b->text) : troubles[0] - troubles[1];
    }
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void put_in_order(ferry_diff_job *job)
{
    ferry_sort(job->findings, job->finding_count, sizeof *job->findings, by_place);
    size_t kept = 0;
    for (size_t i = 0; i < job->finding_count; i++) {
        ferry_diff_finding *finding = &job->findings[i];
        if (kept && finding->kind == FERRY_DIFF_TROUBLE &&
            by_place(&job->findings[kept - 1], finding) == 0) {
            free_finding(finding);
            continue;
        }
        ferry_diff_pair *pair = &job->pairs[finding->pair];
        pair->findings = pair->finding_count++ ? pair->findings : &job->findings[kept];
        pair->totals[finding->kind]++;
        job->findings[kept++] = *finding;
    }
    job->finding_count = kept;
}

/* Exclusions that leave nothing would make any two files match. Where they take objects away, the
 * attributes and links that remain are not enough. verify has a stricter rule of its own. */
static void require_something(ferry_diff_job *job)
{
    uint64_t compared = 0, values = 0, excluded = 0, objects = 0, ignored = 0;
    bool text = false;
    for (size_t i = 0; i < job->pair_count - job->plain_count; i++) {
        const ferry_diff_counts *counts = &job->pairs[i].counts;
        compared += counts->datasets + counts->attributes + counts->others;
        ferry_count_add(&values, counts->values, 1);
        excluded += counts->excluded;
        objects += counts->excluded_objects;
        ignored += counts->ignored_lines;
        text |= ferry_diff_pair_is_text(&job->pairs[i]);
    }
    bool failed = false;
    for (size_t i = 0; i < job->finding_count; i++) {
        failed |= job->findings[i].kind >= FERRY_DIFF_DIFFERENCE;
    }
    bool no_values = (objects || text) && !values && job->sides[0].mode != FERRY_DIFF_RELOCATED;
    if (!failed && (no_values || (excluded && !compared))) {
        const char *why = excluded  ? "/: the exclusions leave nothing to compare; narrow them"
                          : ignored ? "/: --ignore-lines leaves no number to compare; narrow it"
                                    : "/: the text has no number, so a match would prove nothing";
        *FERRY_APPEND(job->findings, job->finding_count) = (ferry_diff_finding){
            .step = UINT64_MAX,
            .kind = FERRY_DIFF_TROUBLE,
            .path = ferry_strdup("/"),
            .text = ferry_strdup(why),
            .details = ferry_strdup(""),
            .code = ferry_strdup(excluded || ignored ? "excluded" : "no_numbers"),
            .json = ferry_strdup("")};
    }
}

void ferry_diff_job_settle(ferry_diff_job *job, ferry_diff_team team)
{
    ferry_text bytes = {0};
    if (team.rank) {
        pack(job, &bytes);
    }
    ferry_diff_team_gather(team, UINT64_MAX, &bytes);
    const char *at = bytes.data;
    for (int rank = 1; team.rank == 0 && rank < team.size; rank++) {
        at = unpack(job, at);
    }
    free(bytes.data);
    require_something(job);
    put_in_order(job);
}

void ferry_diff_job_free(ferry_diff_job *job)
{
    for (size_t i = 0; i < job->finding_count; i++) {
        free_finding(&job->findings[i]);
    }
    for (size_t i = 0; i < job->pair_count; i++) {
        free(job->pairs[i].name);
        free(job->pairs[i].paths[0]);
        free(job->pairs[i].paths[1]);
    }
    free(job->findings);
    free(job->pairs);
    ferry_rules_free(&job->rules);
    ferry_ignores_free(&job->ignores);
    ferry_raw_layouts_free(&job->layouts);
    ferry_diff_side_free(&job->sides[0]);
    ferry_diff_side_free(&job->sides[1]);
    *job = (ferry_diff_job){0};
}

int ferry_diff_pair_verdict(const ferry_diff_pair *pair)
{
    return pair->totals[FERRY_DIFF_TROUBLE]      ? FERRY_EXIT_TROUBLE
           : pair->totals[FERRY_DIFF_DIFFERENCE] ? FERRY_EXIT_DIFFERS
                                                 : FERRY_EXIT_MATCH;
}

int ferry_diff_job_verdict(const ferry_diff_job *job)
{
    int worst = FERRY_EXIT_MATCH;
    for (size_t i = 0; i < job->pair_count; i++) {
        int verdict = ferry_diff_pair_verdict(&job->pairs[i]);
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}
