#include "report/runs/run_json.h"

#include "base/file.h"
#include "base/words.h"
#include "record/results.h"

#include <stdlib.h>
#include <string.h>

static json_t *encode_command(const ferry_report_run *run, const ferry_record *first)
{
    const json_t *given = json_object_get(run->verdict, "command");
    ferry_strings words = {0};
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *word = json_string_value(json_array_get(given, i));
        ferry_strings_add(&words, word ? word : "");
    }
    ferry_text line = {0};
    ferry_words_join(&words, &line);
    json_t *command = ferry_document_text(line.data ? line.data : first->command);
    free(line.data);
    ferry_strings_free(&words);
    return command;
}

json_t *ferry_report_run_encode(const ferry_report_run *run)
{
    const ferry_record *first = ferry_report_run_record(run);
    json_t *settings = json_array();
    const json_t *tolerances = json_object_get(run->verdict, "tolerances");
    for (size_t i = 0; i < json_array_size(tolerances); i++) {
        const json_t *setting = json_array_get(tolerances, i);
        json_array_append_new(settings,
                              json_sprintf("%s %s", ferry_document_get(setting, "name", ""),
                                           ferry_document_get(setting, "value", "")));
    }
    FERRY_EACH (sampling, json_object_get(run->verdict, "sampling")) {
        json_array_append(settings, json_is_string(sampling) ? sampling : NULL);
    }
    const struct {
        const char *key;
        const char *text;
    } texts[] = {
        {"folder", run->folder},
        {"kind", run->kind},
        {"time", run->time},
        {"verdict", ferry_report_run_outcome(run)},
        {"method", ferry_document_get(run->verdict, "method", NULL)},
        {"against", ferry_document_get(run->verdict, "against", NULL)},
        {"program", first->program},
        {"build", first->build},
        {"kernel_file", ferry_document_get(run->verdict, "kernel_file", first->kernel_file)},
        {"kernel_hash", ferry_report_run_hash(run)},
        {"ferry_version", ferry_document_get(run->verdict, "ferry_version", first->ferry_version)},
        {"device", ferry_document_get(run->verdict, "device", first->device)},
    };
    json_t *encoded = json_object();
    for (size_t i = 0; i < FERRY_COUNT_OF(texts); i++) {
        json_object_set_new(encoded, texts[i].key, ferry_document_text(texts[i].text));
    }
    size_t processes =
        run->records.count + json_array_size(json_object_get(run->verdict, "captures"));
    int driver = run->usage.on_cpu ? 0 : first->driver_version;
    json_object_update_new(
        encoded,
        json_pack("{so so so sI so}", "command", encode_command(run, first), "gpus",
                  ferry_document_list(&run->usage.gpus), "driver",
                  driver ? json_sprintf("%d.%d", driver / 1000, driver % 1000 / 10) : json_null(),
                  "processes", (json_int_t)processes, "settings", settings));
    return encoded;
}

json_t *ferry_report_ranks_encode(const ferry_report_run *run)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < run->records.count; i++) {
        const ferry_record *record = &run->records.records[i];
        bool has_gpu = record->gpu_count && strcmp(record->device, "cpu") != 0;
        const char *trouble = record->trouble    ? record->trouble
                              : record->finished ? NULL
                                                 : "it did not finish";
        const ferry_document_member members[] = {
            {"rank", json_integer(record->rank)},
            {"host", ferry_document_text(record->host)},
            {"gpu", ferry_document_text(has_gpu ? record->gpus[0].uuid : NULL)},
            {"launches", ferry_document_count(record->total.launches)},
            {"swaps", ferry_document_count(record->total.swaps)},
            {"compared", ferry_document_count(record->total.compared)},
            {"differed", ferry_document_count(record->total.differed)},
            {"gpu_ns", ferry_document_count(record->total.gpu_ns)},
            {"trouble", ferry_document_text(trouble)},
        };
        json_array_append_new(ranks, ferry_document_object(members, FERRY_COUNT_OF(members)));
    }
    return ranks;
}

/* The folder may have been moved, so only a map's own name counts. */
json_t *ferry_report_maps_encode(const ferry_report_run *run)
{
    json_t *maps = json_array();
    char *path = ferry_format("%s/" FERRY_RESULTS_DIFF, run->folder);
    json_t *diff = run->verdict ? json_load_file(path, JSON_ALLOW_NUL, NULL) : NULL;
    const json_t *pairs = json_object_get(diff, "pairs");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const json_t *differences = json_object_get(pair, "differences");
        const char *last = "";
        for (size_t j = 0; j < json_array_size(differences); j++) {
            const json_t *difference = json_array_get(differences, j);
            const char *plot = ferry_document_get(difference, "plot", last);
            char *title = ferry_format("%s %s", ferry_document_get(pair, "name", ""),
                                       ferry_document_get(difference, "text", ""));
            char *file =
                ferry_format("%s/" FERRY_RESULTS_MAPS "/%s", run->folder, ferry_path_name(plot));
            if (strcmp(plot, last) != 0) {
                json_array_append_new(maps,
                                      json_pack("{so so}", "title", ferry_document_text(title),
                                                "path", ferry_document_text(file)));
            }
            last = plot;
            free(file);
            free(title);
        }
    }
    json_decref(diff);
    free(path);
    return maps;
}
