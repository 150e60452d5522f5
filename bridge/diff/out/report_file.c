/* JSON and JUnit. */
#include "base/escape.h"
#include "base/file.h"
#include "diff/out/report.h"
#include "protocol/diff.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char json_start[] = "{\"format\": \"ferry-diff\"";
static const char junit_start[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ferry diff\"";
static const char *const verdicts[] = {"match", "differs", "trouble"};

/* Either kind of report may take the place of the other. */
static ferry_status check_ours(const char *path)
{
    return ferry_file_is_foreign(path, 0, junit_start)
               ? ferry_file_check_ours(path, "diff", json_start)
               : FERRY_OK;
}

ferry_status ferry_diff_report_prepare(const char *path)
{
    ferry_status status = path ? check_ours(path) : FERRY_OK;
    return path && status == FERRY_OK ? ferry_file_remove_regular(path) : status;
}

static ferry_status save(const char *path, ferry_text *text)
{
    ferry_status status = check_ours(path);
    if (status == FERRY_OK) {
        status = ferry_file_write(path, text->data, text->length);
    }
    free(text->data);
    return status;
}

static void add_member(ferry_text *json, const char *before, const char *key, const char *value)
{
    ferry_text_printf(json, "%s\"%s\": ", before, key);
    ferry_text_add_json(json, value);
}

static void add_findings(const ferry_diff_pair *pair, ferry_diff_kind kind, const char *key,
                         ferry_text *json)
{
    ferry_text_printf(json, ",\n   \"%s\": [", key);
    for (size_t i = 0, added = 0; i < pair->finding_count; i++) {
        const ferry_diff_finding *finding = &pair->findings[i];
        if (finding->kind != kind) {
            continue;
        }
        add_member(json, added++ ? ",\n    {" : "\n    {", "path", finding->path);
        add_member(json, ", ", "text", finding->text);
        ferry_text_add(json, ", \"details\": [");
        for (const char *at = finding->details; *at; at += strcspn(at, "\n") + 1) {
            char *line = ferry_strndup(at, strcspn(at, "\n"));
            ferry_text_add(json, at == finding->details ? "" : ", ");
            ferry_text_add_json(json, line);
            free(line);
        }
        ferry_text_printf(json, "]%s}", finding->json);
    }
    ferry_text_add(json, "]");
}

static void add_blown_up(const ferry_diff_pair *pair, ferry_text *json)
{
    ferry_text_add(json, ", \"mostly_nonfinite\": [");
    for (size_t i = 0, added = 0; i < pair->finding_count; i++) {
        if (pair->findings[i].blown_up) {
            ferry_text_add(json, added++ ? ", " : "");
            ferry_text_add_json(json, pair->findings[i].path);
        }
    }
    ferry_text_add(json, "]");
}

static void add_rules(const ferry_rules *rules, bool used, ferry_text *json)
{
    ferry_text_printf(json, ",\n \"%s\": [", used ? "rules" : "unused_rules");
    for (size_t i = 0, added = 0; i < rules->count; i++) {
        if (rules->items[i].used == used) {
            char *text =
                ferry_format("%s%s", rules->items[i].origin, used ? "" : " matches nothing");
            ferry_text_add(json, added++ ? ", " : "");
            ferry_text_add_json(json, text);
            free(text);
        }
    }
    ferry_text_add(json, "]");
}

ferry_status ferry_diff_report_json(const ferry_diff_job *job, const char *path)
{
    const ferry_diff_pair *first = ferry_diff_first_divergence(job);
    ferry_text json = {0};
    ferry_text_printf(&json, "%s, \"version\": %d", json_start, FERRY_DIFF_RESULT_VERSION);
    add_member(&json, ",\n ", "verdict", verdicts[ferry_diff_job_verdict(job)]);
    add_member(&json, ",\n ", "first_divergence", first ? first->name : NULL);
    add_rules(&job->rules, true, &json);
    add_rules(&job->rules, false, &json);
    ferry_text_add(&json, ",\n \"pairs\": [");
    for (size_t i = 0; i < job->pair_count; i++) {
        const ferry_diff_pair *pair = &job->pairs[i];
        add_member(&json, i ? ",\n  {" : "\n  {", "name", pair->name);
        add_member(&json, ", ", "a", pair->paths[0]);
        add_member(&json, ", ", "b", pair->paths[1]);
        add_member(&json, ", ", "verdict", verdicts[ferry_diff_pair_verdict(pair)]);
#define X(name)                                                                                    \
    ferry_text_printf(&json, ", \"" #name "\": %llu", (unsigned long long)pair->counts.name);
        FERRY_DIFF_COUNTS(X)
#undef X
        ferry_text_printf(&json, ", \"unfollowed\": 0, \"hdf5\": %s",
                          pair->plain ? "false" : "true");
        add_blown_up(pair, &json);
        add_findings(pair, FERRY_DIFF_DIFFERENCE, "differences", &json);
        add_findings(pair, FERRY_DIFF_TROUBLE, "troubles", &json);
        add_findings(pair, FERRY_DIFF_NOTE, "notes", &json);
        ferry_text_add(&json, "}");
    }
    ferry_text_add(&json, "]}\n");
    return save(path, &json);
}

static void add_case(const ferry_diff_job *job, const ferry_diff_pair *pair, ferry_text *xml)
{
    static const char *const tags[] = {"system-out", "failure", "error"};
    static const ferry_diff_kind kinds[] = {FERRY_DIFF_NOTE, FERRY_DIFF_DIFFERENCE,
                                            FERRY_DIFF_TROUBLE};
    int verdict = ferry_diff_pair_verdict(pair);
    const char *message = NULL;
    ferry_text body = {0};
    for (size_t i = 0; i < pair->finding_count; i++) {
        const ferry_diff_finding *finding = &pair->findings[i];
        message = message || finding->kind != kinds[verdict] ? message : finding->text;
        ferry_diff_finding_show(job, finding, "", true, &body);
    }
    ferry_text_add(xml, "    <testcase classname=\"ferry.diff\" name=\"");
    ferry_escape_markup(xml, pair->name);
    ferry_text_printf(xml, "\">\n      <%s", tags[verdict]);
    if (verdict != FERRY_EXIT_MATCH && message) {
        ferry_text_add(xml, " message=\"");
        ferry_escape_markup(xml, message);
        ferry_text_add(xml, "\"");
    }
    ferry_text_add(xml, ">");
    ferry_escape_markup(xml, ferry_text_view(&body));
    ferry_text_printf(xml, "</%s>\n    </testcase>\n", tags[verdict]);
    free(body.data);
}

ferry_status ferry_diff_report_junit(const ferry_diff_job *job, const char *path)
{
    size_t counts[FERRY_COUNT_OF(verdicts)] = {0};
    for (size_t i = 0; i < job->pair_count; i++) {
        counts[ferry_diff_pair_verdict(&job->pairs[i])]++;
    }
    ferry_text xml = {0};
    ferry_text_printf(&xml,
                      "%s>\n  <testsuite name=\"ferry diff\" tests=\"%zu\" failures=\"%zu\" "
                      "errors=\"%zu\">\n",
                      junit_start, job->pair_count, counts[FERRY_EXIT_DIFFERS],
                      counts[FERRY_EXIT_TROUBLE]);
    for (size_t i = 0; i < job->pair_count; i++) {
        add_case(job, &job->pairs[i], &xml);
    }
    ferry_text_add(&xml, "  </testsuite>\n</testsuites>\n");
    return save(path, &xml);
}
