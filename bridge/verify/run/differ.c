#include "verify/run/differ.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "base/wording.h"
#include "guard/results.h"
#include "protocol/diff.h"
#include "protocol/document.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIG_LIMIT ((size_t)64 << 20)
#define ARGUMENT_BYTES 100000 /* well within what exec takes */
#define MOST_DETAILS ferry_wording_most(2)

static bool is_for_comparing(ferry_setting id)
{
    const unsigned both = FERRY_COMMAND_DIFF | FERRY_COMMAND_VERIFY;
    return (ferry_setting_table[id].commands & both) == both && id != FERRY_SETTING_JSON &&
           id != FERRY_SETTING_CONFIG && id != FERRY_SETTING_HELP && id != FERRY_SETTING_TEXT &&
           id != FERRY_SETTING_STDOUT;
}

/* "" if there is no such file, and for one that can be read only once. */
static char *read_config(const ferry_settings *settings)
{
    const char *path = settings->config ? settings->config : "ferry.yaml";
    ferry_text text = {0};
    if (ferry_path_is_file(path)) {
        ferry_file_read(path, "configuration", CONFIG_LIMIT, &text);
    }
    return ferry_text_take(&text);
}

void ferry_differ_add_settings(const ferry_differ *differ, ferry_verdict *verdict)
{
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        if (is_for_comparing(id) && ferry_setting_table[id].type != FERRY_VALUE_SECTION) {
            ferry_verdict_add_setting(verdict, differ->settings, id);
        }
    }
}

ferry_status ferry_differ_open(const ferry_settings *settings, ferry_differ *differ)
{
    if (settings->config && !ferry_path_is_file(settings->config) &&
        strcmp(settings->config, "/dev/null") != 0) {
        return ferry_fail(
            FERRY_INVALID,
            "--config %s is not a regular file\n  verify reads it twice; save it first.",
            settings->config);
    }
    char *program;
    ferry_status status = ferry_part_find(FERRY_DIFF_PART, &program);
    if (status != FERRY_OK) {
        return status;
    }
    *differ = (ferry_differ){settings, program, read_config(settings)};
    return FERRY_OK;
}

void ferry_differ_close(ferry_differ *differ)
{
    free(differ->program);
    free(differ->config);
    *differ = (ferry_differ){0};
}

/* Runs ferry-diff. `answer` is NULL if it left none in `path` of the given format. */
static ferry_status ask(const ferry_job *job, const char *path, const char *format, int version,
                        int *exit_status, json_t **answer)
{
    unlink(path);
    ferry_job_end end;
    ferry_status status = ferry_job_run(job, &end);
    if (status != FERRY_OK) {
        return status;
    }
    json_t *root = json_load_file(path, JSON_ALLOW_NUL, NULL);
    if (!ferry_document_says(root, "format", format) ||
        json_integer_value(json_object_get(root, "version")) != version) {
        json_decref(root);
        root = NULL;
    }
    *exit_status = end.exit_status;
    *answer = root;
    return FERRY_OK;
}

static const char *text_at(const json_t *object, const char *key)
{
    return ferry_document_get(object, key, "");
}

static uint64_t count_at(const json_t *object, const char *key)
{
    json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? (uint64_t)count : 0;
}

static void take_strings(const json_t *object, const char *key, ferry_strings *list)
{
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        ferry_strings_add(list, text ? text : "?");
    }
}

static ferry_status reach_some(const ferry_differ *differ, const char *answer_path,
                               char *const *paths, size_t count, ferry_reach *reaches)
{
    ferry_strings argv = {0};
    const char *const words[] = {differ->program, "--reach", "--json", answer_path, "--"};
    for (size_t i = 0; i < FERRY_COUNT_OF(words) + count; i++) {
        ferry_strings_add(&argv,
                          i < FERRY_COUNT_OF(words) ? words[i] : paths[i - FERRY_COUNT_OF(words)]);
    }
    int exit_status = 0;
    json_t *answer = NULL;
    ferry_status status = ask(&(ferry_job){.argv = argv.items, .quiet = true}, answer_path,
                              "ferry-reach", FERRY_DIFF_REACH_VERSION, &exit_status, &answer);
    ferry_strings_free(&argv);
    unlink(answer_path);

    const json_t *files = json_object_get(answer, "files");
    if (json_array_size(files) == count) {
        for (size_t i = 0; i < count; i++) {
            const json_t *file = json_array_get(files, i);
            take_strings(file, "reaches", &reaches[i].files);
            take_strings(file, "missing", &reaches[i].missing);
            take_strings(file, "hollow", &reaches[i].hollow);
            reaches[i].trouble =
                *text_at(file, "trouble") ? ferry_strdup(text_at(file, "trouble")) : NULL;
        }
    } else if (status == FERRY_OK && count == 1) {
        reaches->trouble =
            ferry_format("%s gave no answer, and exit status %d", differ->program, exit_status);
    } else if (status == FERRY_OK) {
        /* One damaged file can crash HDF5. The others are still worth knowing about. */
        size_t half = count / 2;
        status = reach_some(differ, answer_path, paths, half, reaches);
        if (status == FERRY_OK) {
            status = reach_some(differ, answer_path, paths + half, count - half, reaches + half);
        }
    }
    json_decref(answer);
    return status;
}

static bool fits_in_json(const char *path)
{
    json_t *string = json_string(path);
    bool fits = string != NULL;
    json_decref(string);
    return fits;
}

ferry_status ferry_differ_reach(const ferry_differ *differ, const char *scratch,
                                const ferry_strings *paths, ferry_reach **reaches)
{
    ferry_reach *found = ferry_alloc(paths->count, sizeof *found);
    char *answer_path = ferry_path_join(scratch, FERRY_PATH_OWN_PREFIX "reach.json");
    ferry_status status = FERRY_OK;
    for (size_t first = 0, end = 0; first < paths->count && status == FERRY_OK; first = end) {
        for (size_t bytes = 0; end < paths->count && bytes < ARGUMENT_BYTES; end++) {
            bytes += strlen(paths->items[end]) + 1 + sizeof(char *);
        }
        status = reach_some(differ, answer_path, paths->items + first, end - first, found + first);
    }
    free(answer_path);
    for (size_t i = 0; i < paths->count; i++) {
        if (!found[i].trouble && !fits_in_json(paths->items[i])) {
            found[i].trouble = ferry_strdup("its path is not UTF-8\n  Give it another name.");
        }
    }
    if (status == FERRY_OK) {
        *reaches = found;
    } else {
        ferry_differ_reach_free(found, paths->count);
    }
    return status;
}

void ferry_differ_reach_free(ferry_reach *reaches, size_t count)
{
    for (size_t i = 0; reaches && i < count; i++) {
        ferry_strings_free(&reaches[i].files);
        ferry_strings_free(&reaches[i].missing);
        ferry_strings_free(&reaches[i].hollow);
        free(reaches[i].trouble);
    }
    free(reaches);
}

static json_t *encode_map(const char *home, const ferry_trial *const trials[2], json_t *pairs)
{
    json_t *sides = json_array(), *shared = json_array();
    for (int side = 0; side < 2; side++) {
        const ferry_trial_files *kept = &trials[side]->kept;
        json_t *files = json_array();
        for (size_t i = 0; i < kept->count; i++) {
            json_array_append_new(files, json_pack("{so so}", "was",
                                                   ferry_document_text(kept->items[i].was), "now",
                                                   ferry_document_text(kept->items[i].now)));
        }
        json_array_append_new(
            sides, json_pack("{so so}", "folder", ferry_document_text(home), "files", files));
        for (size_t i = 0; i < trials[side]->shared.count; i++) {
            json_array_append_new(shared, ferry_document_text(trials[side]->shared.items[i]));
        }
    }
    return json_pack("{si so so sO}", "version", FERRY_DIFF_MAP_VERSION, "sides", sides, "shared",
                     shared, "pairs", pairs);
}

static json_t *encode_pair(const ferry_trial_output *baseline, const ferry_trial_output *other)
{
    static const char *const formats[] = {[FERRY_TRIAL_TEXT] = FERRY_DIFF_TEXT,
                                          [FERRY_TRIAL_PRINTED] = FERRY_DIFF_TEXT,
                                          [FERRY_TRIAL_INTERLEAVED] = FERRY_DIFF_INTERLEAVED};
    return json_pack("{so so so ss*}", "name", ferry_document_text(other->name), "a",
                     ferry_document_text(baseline->path), "b", ferry_document_text(other->path),
                     "format", formats[other->kind]);
}

/* Enters the outputs of both trials in the verdict, and lists those that both have. */
static json_t *add_pairs(const ferry_trial *const trials[2], ferry_verdict *verdict)
{
    json_t *pairs = json_array();
    for (size_t i = 0, j = 0; i < trials[0]->output_count || j < trials[1]->output_count;) {
        int order = i == trials[0]->output_count ? 1
                    : j == trials[1]->output_count
                        ? -1
                        : strverscmp(trials[0]->outputs[i].name, trials[1]->outputs[j].name);
        ferry_verdict_output *output = FERRY_APPEND(verdict->outputs, verdict->output_count);
        output->name =
            ferry_strdup(order < 0 ? trials[0]->outputs[i].name : trials[1]->outputs[j].name);
        output->text = order >= 0 && trials[1]->outputs[j].kind != FERRY_TRIAL_DATA;
        output->printed = order >= 0 && trials[1]->outputs[j].kind >= FERRY_TRIAL_PRINTED;
        output->written_ns = order ? INT64_MAX : trials[1]->outputs[j].written_ns;
        if (order) {
            ferry_strings_printf(&output->differences, "was written only by the %s run",
                                 trials[order > 0]->name);
            FERRY_APPEND(output->fields, output->field_count)->path = "";
        } else {
            json_array_append_new(pairs,
                                  encode_pair(&trials[0]->outputs[i], &trials[1]->outputs[j]));
        }
        i += order <= 0;
        j += order >= 0;
    }
    return pairs;
}

static void take_findings(const json_t *pair, const char *key, ferry_strings *list)
{
    FERRY_EACH (finding, json_object_get(pair, key)) {
        ferry_strings details = {0};
        take_strings(finding, "details", &details);
        ferry_text text = {0};
        ferry_text_add(&text, text_at(finding, "text"));
        for (size_t j = 0; j < details.count && j < MOST_DETAILS; j++) {
            ferry_text_printf(&text, "\n  %s", details.items[j]);
        }
        ferry_strings_add(list, ferry_text_view(&text));
        free(text.data);
        ferry_strings_free(&details);
    }
}

static void take_field(const json_t *finding, ferry_verdict_output *output, ferry_verdict *verdict)
{
    const json_t *worst = json_object_get(finding, "linf");
    const json_t *largest = json_object_get(finding, "largest");
    *FERRY_APPEND(output->fields, output->field_count) = (ferry_verdict_field){
        .path = ferry_verdict_keep(verdict, text_at(finding, "path")),
        .smooth = json_is_true(json_object_get(finding, "float")) && json_is_number(worst) &&
                  !count_at(finding, "not_finite"),
        .measured = json_is_number(largest),
        .failed = count_at(finding, "failed"),
        .worst = json_number_value(worst),
        .largest = json_number_value(largest),
        .line = ferry_verdict_keep(verdict, ferry_document_get(finding, "line", NULL)),
        .pattern = ferry_verdict_keep(verdict, ferry_document_get(finding, "pattern", NULL)),
        .shares_line = json_is_true(json_object_get(finding, "shares_line")),
        .timing = ferry_document_says(finding, "timing", "surely")    ? FERRY_TIMING_SURELY
                  : ferry_document_says(finding, "timing", "perhaps") ? FERRY_TIMING_PERHAPS
                                                                      : FERRY_TIMING_NO};
}

static void take_fields(const json_t *pair, ferry_verdict_output *output, ferry_verdict *verdict)
{
    FERRY_EACH (difference, json_object_get(pair, "differences")) {
        take_field(difference, output, verdict);
    }
    FERRY_EACH (note, json_object_get(pair, "notes")) {
        if (ferry_document_says(note, "kind", "within_tolerance")) {
            take_field(note, output, verdict);
        }
    }
}

/* Only the word "match" makes a match, and only with nothing listed against it. */
static bool take_pair(const json_t *pair, ferry_verdict_output *output)
{
    output->untyped = ferry_document_says(pair, "format", FERRY_DIFF_BYTES);
    output->values = count_at(pair, "values");
    output->finite = count_at(pair, "finite");
    output->shared_nonfinite = count_at(pair, "shared_nan") + count_at(pair, "shared_inf");
    output->within_tolerance = count_at(pair, "within_tolerance");
    output->ignored_lines = count_at(pair, "ignored_lines");
    output->digits[0] = (int)count_at(pair, "fewest_digits");
    output->digits[1] = (int)count_at(pair, "most_digits");
    take_findings(pair, "differences", &output->differences);
    take_findings(pair, "troubles", &output->troubles);
    take_strings(pair, "mostly_nonfinite", &output->mostly_nonfinite);
    bool match = strcmp(text_at(pair, "verdict"), "match") == 0;
    output->compared = !output->troubles.count && !count_at(pair, "unread") &&
                       (match || output->differences.count);
    return output->compared && !output->differences.count;
}

static void take_rules(const json_t *answer, ferry_verdict *verdict)
{
    ferry_strings rules = {0};
    take_strings(answer, "rules", &rules);
    for (size_t i = 0; i < rules.count; i++) {
        FERRY_APPEND(verdict->settings, verdict->setting_count)->value =
            ferry_strdup(rules.items[i]);
    }
    ferry_strings_free(&rules);
    take_strings(answer, "unused_rules", &rules);
    for (size_t i = 0; i < rules.count; i++) {
        ferry_verdict_note(verdict, "unused-rule", "%s", rules.items[i]);
    }
    ferry_strings_free(&rules);
}

static void note_untyped(ferry_verdict *verdict)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < verdict->output_count; i++) {
        if (verdict->outputs[i].untyped) {
            ferry_strings_add(&names, verdict->outputs[i].name);
        }
    }
    if (names.count) {
        char *list = ferry_wording_list(&names);
        ferry_verdict_note(verdict, "untyped-output",
                           "%s: compared by bytes, with no tolerance. Name text with --text, and "
                           "give raw data a type in ferry.yaml.",
                           list);
        free(list);
    }
    ferry_strings_free(&names);
}

/* Most ranks print nothing, and a launcher may not either. One of them stays if all are so. */
static void drop_silent(ferry_verdict *verdict)
{
    size_t kept = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        ferry_verdict_output *output = &verdict->outputs[i];
        bool silent = output->printed && output->compared && !output->values &&
                      !output->field_count && !output->ignored_lines;
        if (silent && (kept || i + 1 < verdict->output_count)) {
            free(output->name);
        } else {
            verdict->outputs[kept++] = *output;
        }
    }
    verdict->output_count = kept;
}

static ferry_status take_answer(const json_t *answer, size_t pairs, int exit_status,
                                ferry_verdict *verdict)
{
    const json_t *list = json_object_get(answer, "pairs");
    bool whole = json_array_size(list) == pairs && exit_status <= FERRY_EXIT_TROUBLE;
    bool all_match = true;
    for (size_t i = 0, next = 0; whole && i < verdict->output_count; i++) {
        if (!verdict->outputs[i].differences.count) {
            take_fields(json_array_get(list, next), &verdict->outputs[i], verdict);
            all_match &= take_pair(json_array_get(list, next++), &verdict->outputs[i]);
        }
    }
    if (!whole || (all_match && exit_status != FERRY_EXIT_MATCH)) {
        return ferry_fail(FERRY_FAILED,
                          "the outputs could not be compared: ferry-diff ended with "
                          "status %d, for the reason above",
                          exit_status);
    }
    take_rules(answer, verdict);
    note_untyped(verdict);
    drop_silent(verdict);
    return FERRY_OK;
}

static void add_settings(const ferry_settings *settings, ferry_differ_task task,
                         ferry_strings *argv)
{
    bool measuring = task == FERRY_DIFFER_MEASURE;
    if (measuring) {
        ferry_strings_add(argv, "--rel-to-max=1");
    }
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        const ferry_setting_value *given = &settings->values[id];
        bool passed = (is_for_comparing(id) || id == FERRY_SETTING_CONFIG) &&
                      given->source == FERRY_SOURCE_FLAG &&
                      !(measuring && id == FERRY_SETTING_REL_TO_MAX);
        for (size_t i = 0; passed && i < given->texts.count; i++) {
            ferry_strings_printf(argv, "--%s=%s", ferry_setting_table[id].name,
                                 given->texts.items[i]);
        }
    }
}

/* Consumes `map`. */
static ferry_status compare_pairs(const ferry_differ *differ, ferry_differ_task task,
                                  const char *folder, json_t *map, size_t pairs,
                                  ferry_verdict *verdict)
{
    char *map_path = ferry_path_join(folder, FERRY_RESULTS_DIFF_MAP);
    char *answer_path = ferry_path_join(folder, task == FERRY_DIFFER_MEASURE ? FERRY_RESULTS_SIZES
                                                                             : FERRY_RESULTS_DIFF);
    ferry_strings argv = {0};
    const char *const words[] = {differ->program, "--relocated", map_path, "--json", answer_path};
    for (size_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        ferry_strings_add(&argv, words[i]);
    }
    add_settings(differ->settings, task, &argv);
    /* Only the verdict's own comparison is drawn, and not those of further runs. */
    char *maps = ferry_path_join(folder, FERRY_RESULTS_MAPS);
    if (verdict->results && strcmp(folder, verdict->results) == 0) {
        ferry_strings_printf(&argv, "--plot=%s", maps);
    }

    int exit_status = 0;
    json_t *answer = NULL;
    ferry_status status = ferry_document_save(map, map_path, FERRY_DOCUMENT_EXACT);
    if (status == FERRY_OK) {
        status = ask(&(ferry_job){.argv = argv.items}, answer_path, "ferry-diff",
                     FERRY_DIFF_RESULT_VERSION, &exit_status, &answer);
    }
    if (status == FERRY_OK) {
        status = take_answer(answer, pairs, exit_status, verdict);
    }
    json_decref(answer);
    ferry_strings_free(&argv);
    rmdir(maps); /* only if nothing differs */
    free(maps);
    free(answer_path);
    free(map_path);
    return status;
}

ferry_status ferry_differ_compare(const ferry_differ *differ, ferry_differ_task task,
                                  const char *home, const char *folder, const ferry_trial *baseline,
                                  const ferry_trial *other, ferry_verdict *verdict)
{
    char *config = read_config(differ->settings);
    bool edited = strcmp(config, differ->config) != 0;
    free(config);
    if (edited) {
        return ferry_fail(FERRY_MISMATCH,
                          "%s changed during the runs, so the tolerance is in doubt\n"
                          "  Compare the kept outputs with ferry diff, or verify again.",
                          differ->settings->config ? differ->settings->config : "ferry.yaml");
    }
    const ferry_trial *const trials[2] = {baseline, other};
    json_t *pairs = add_pairs(trials, verdict);
    size_t count = json_array_size(pairs);
    ferry_status status =
        count ? compare_pairs(differ, task, folder, encode_map(home, trials, pairs), count, verdict)
              : FERRY_OK;
    json_decref(pairs);
    return status;
}
