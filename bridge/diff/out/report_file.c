/* JSON and JUnit. */
#include "base/escape.h"
#include "base/file.h"
#include "diff/out/report.h"
#include "protocol/diff.h"
#include "protocol/document.h"

#include <stdlib.h>
#include <string.h>

static const char json_format[] = "ferry-diff";
static const char junit_start[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ferry diff\"";
static const char *const verdicts[] = {"match", "differs", "trouble"};

/* Either kind of report may take the place of the other. */
static ferry_status check_ours(const char *path)
{
    return ferry_file_is_foreign(path, 0, junit_start) &&
                   ferry_document_is_foreign(path, json_format)
               ? ferry_file_check_ours(path, "diff", junit_start)
               : FERRY_OK;
}

ferry_status ferry_diff_report_prepare(const char *path)
{
    ferry_status status = path ? check_ours(path) : FERRY_OK;
    return path && status == FERRY_OK ? ferry_file_remove_regular(path) : status;
}

static json_t *encode_finding(const ferry_diff_finding *finding)
{
    json_t *details = json_array();
    for (const char *at = finding->details; *at; at += strcspn(at, "\n") + 1) {
        char *line = ferry_strndup(at, strcspn(at, "\n"));
        json_array_append_new(details, ferry_document_text(line));
        free(line);
    }
    json_t *encoded =
        json_pack("{so so so ss}", "path", ferry_document_text(finding->path), "text",
                  ferry_document_text(finding->text), "details", details, "kind", finding->code);
    if (*finding->json) {
        json_object_update_new(encoded, json_loads(finding->json, 0, NULL));
    }
    return encoded;
}

static json_t *encode_pair(const ferry_diff_pair *pair)
{
    json_t *blown_up = json_array();
    json_t *lists[] = {[FERRY_DIFF_NOTE] = json_array(),
                       [FERRY_DIFF_DIFFERENCE] = json_array(),
                       [FERRY_DIFF_TROUBLE] = json_array()};
    for (size_t i = 0; i < pair->finding_count; i++) {
        const ferry_diff_finding *finding = &pair->findings[i];
        if (finding->kind != FERRY_DIFF_MATCH) {
            json_array_append_new(lists[finding->kind], encode_finding(finding));
        }
        if (finding->blown_up) {
            json_array_append_new(blown_up, ferry_document_text(finding->path));
        }
    }
#define X(name) {#name, ferry_document_count(pair->counts.name)},
    const ferry_document_member members[] = {
        {"name", ferry_document_text(pair->name)},
        {"a", ferry_document_text(pair->paths[0])},
        {"b", ferry_document_text(pair->paths[1])},
        {"verdict", json_string(verdicts[ferry_diff_pair_verdict(pair)])},
        FERRY_DIFF_COUNTS(X){"unfollowed", json_integer(0)},
        {"hdf5", json_boolean(!pair->plain && (!pair->format || pair->format == &ferry_diff_hdf5))},
        {"format", ferry_document_text(pair->format ? pair->format->name : NULL)},
        {"mostly_nonfinite", blown_up},
        {"differences", lists[FERRY_DIFF_DIFFERENCE]},
        {"troubles", lists[FERRY_DIFF_TROUBLE]},
        {"notes", lists[FERRY_DIFF_NOTE]},
    };
#undef X
    return ferry_document_object(members, FERRY_COUNT_OF(members));
}

static json_t *encode_rules(const ferry_diff_job *job, bool used)
{
    const ferry_rules *rules = &job->rules;
    json_t *list = json_array();
    for (size_t i = 0; i < job->ignores.count && !used; i++) {
        if (!job->ignores.items[i].used) {
            char *text = ferry_format("%s matches nothing", job->ignores.items[i].origin);
            json_array_append_new(list, ferry_document_text(text));
            free(text);
        }
    }
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i].used == used) {
            char *text =
                ferry_format("%s%s", rules->items[i].origin, used ? "" : " matches nothing");
            json_array_append_new(list, ferry_document_text(text));
            free(text);
        }
    }
    return list;
}

ferry_status ferry_diff_report_json(const ferry_diff_job *job, const char *path)
{
    ferry_status status = check_ours(path);
    if (status != FERRY_OK) {
        return status;
    }
    const ferry_diff_pair *first = ferry_diff_first_divergence(job);
    json_t *pairs = json_array();
    for (size_t i = 0; i < job->pair_count; i++) {
        json_array_append_new(pairs, encode_pair(&job->pairs[i]));
    }
    json_t *root = json_pack(
        "{ss si ss so so so so}", "format", json_format, "version", FERRY_DIFF_RESULT_VERSION,
        "verdict", verdicts[ferry_diff_job_verdict(job)], "first_divergence",
        ferry_document_text(first ? first->name : NULL), "rules", encode_rules(job, true),
        "unused_rules", encode_rules(job, false), "pairs", pairs);
    return ferry_document_save(root, path, FERRY_DOCUMENT_EXACT);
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
    ferry_status status = check_ours(path);
    status = status == FERRY_OK ? ferry_file_write(path, xml.data, xml.length) : status;
    free(xml.data);
    return status;
}
