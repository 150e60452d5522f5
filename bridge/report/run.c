#include "report/run.h"

#include "core/file.h"
#include "core/log.h"
#include "core/words.h"
#include "record/results.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void keep_problem(void *problems, const char *message)
{
    ferry_strings_add(problems, message);
}

static char *time_of(const char *path)
{
    struct stat about = {0};
    stat(path, &about);
    return ferry_document_time(about.st_mtim);
}

static bool holds(const char *folder, const char *name)
{
    char *path = ferry_format("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static void read_verify(ferry_report_run *run)
{
    char *path = ferry_format("%s/" FERRY_RESULTS_VERDICT, run->folder);
    char *records =
        ferry_format("%s/%s/records", run->folder,
                     holds(run->folder, FERRY_RESULTS_SHADOW)    ? FERRY_RESULTS_SHADOW
                     : holds(run->folder, FERRY_RESULTS_SWAPPED) ? FERRY_RESULTS_SWAPPED
                                                                 : FERRY_RESULTS_BASELINE);
    if (ferry_document_read(path, FERRY_VERDICT_FORMAT, FERRY_VERDICT_VERSION, &run->verdict) !=
        FERRY_OK) {
        run->verdict = json_object();
    }
    ferry_record_set_merge(records, &run->records);
    const char *time = ferry_document_get(run->verdict, "time", NULL);
    run->time = time ? ferry_strdup(time)
                     : time_of(holds(run->folder, FERRY_RESULTS_VERDICT) ? path : run->folder);
    run->kind = "verify";
    free(records);
    free(path);
}

/* Only the first is told, as the table of ranks has the others. */
static void find_trouble(ferry_report_run *run)
{
    const ferry_record *all = run->records.records;
    for (size_t i = 0, in_job = 1; i < run->records.count && !run->problems.count; i++, in_job++) {
        const ferry_record *record = &all[i];
        bool ends_job = i + 1 == run->records.count || strcmp(all[i + 1].job, record->job) != 0;
        if (record->trouble || !record->finished) {
            ferry_strings_printf(&run->problems, "%s, on %s: %s", record->path, record->host,
                                 record->trouble ? record->trouble
                                                 : "the process was killed, or still runs");
        } else if (ends_job && in_job < (size_t)record->world) {
            ferry_strings_printf(&run->problems, "%s has records of only %zu of %d ranks",
                                 run->folder, in_job, record->world);
        } else if (record->kernel_hash && i && strcmp(all[i - 1].job, record->job) == 0 &&
                   *record->job && all[i - 1].kernel_hash &&
                   strcmp(all[i - 1].kernel_hash, record->kernel_hash) != 0) {
            ferry_strings_printf(&run->problems, "the ranks in %s loaded different kernel files",
                                 run->folder);
        }
        in_job = ends_job ? 0 : in_job;
    }
}

static void read_records(ferry_report_run *run)
{
    ferry_record_set_merge(run->folder, &run->records);
    run->time = time_of(run->records.count ? run->records.records[0].path : run->folder);
    run->kind = "run";
    for (size_t i = 0; i < run->records.count; i++) {
        run->kind = run->records.records[i].total.gpu_ns ? "profile" : run->kind;
    }
    find_trouble(run);
}

static void free_run(ferry_report_run *run)
{
    free(run->folder);
    free(run->time);
    json_decref(run->verdict);
    ferry_usage_free(&run->usage);
    ferry_record_set_free(&run->records);
    ferry_strings_free(&run->problems);
}

/* Returns false if the folder has no results. */
static bool add_run(const char *folder, ferry_report_runs *runs)
{
    ferry_report_run run = {.folder = ferry_strdup(folder)};
    ferry_log_redirect(keep_problem, &run.problems);
    bool is_verify = holds(folder, FERRY_RESULTS_VERDICT) || holds(folder, FERRY_RESULTS_MARK);
    (is_verify ? read_verify : read_records)(&run);
    ferry_log_redirect(NULL, NULL);
    ferry_usage_add_up(&run.records, &run.usage);
    *FERRY_APPEND(runs->items, runs->count) = run;
    if (!is_verify && !run.records.count && !run.problems.count) {
        free_run(&runs->items[--runs->count]);
        return false;
    }
    return true;
}

static ferry_status add_folder(const char *folder, ferry_report_runs *runs)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        return ferry_fail(FERRY_NOT_FOUND, "cannot read the results folder %s: %s", folder,
                          strerror(errno));
    }
    size_t before = runs->count;
    bool is_one = add_run(folder, runs);
    for (int i = 0; i < count; i++) {
        char *path = ferry_format("%s%s%s", folder, ferry_ends_with(folder, "/") ? "" : "/",
                                  entries[i]->d_name);
        if (!is_one && entries[i]->d_name[0] != '.' && holds(path, ".")) {
            add_run(path, runs);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
    return runs->count > before
               ? FERRY_OK
               : ferry_fail(
                     FERRY_NOT_FOUND,
                     "%s holds no results of ferry's\n"
                     "  Name the --results of a verify, a profile or a run, or ferry-results.",
                     folder);
}

static int by_time(const void *left, const void *right)
{
    const ferry_report_run *a = left;
    const ferry_report_run *b = right;
    int order = strcmp(a->time, b->time);
    return order ? order : strcmp(a->folder, b->folder);
}

ferry_status ferry_report_runs_read(const ferry_strings *folders, ferry_report_runs *runs)
{
    *runs = (ferry_report_runs){0};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < folders->count && status == FERRY_OK; i++) {
        status = add_folder(folders->items[i], runs);
    }
    if (runs->count) {
        qsort(runs->items, runs->count, sizeof *runs->items, by_time);
    }
    return status;
}

void ferry_report_runs_free(ferry_report_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        free_run(&runs->items[i]);
    }
    free(runs->items);
}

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
    const ferry_record *first = run->records.count ? run->records.records : &(ferry_record){0};
    json_t *settings = json_array();
    const json_t *tolerances = json_object_get(run->verdict, "tolerances");
    for (size_t i = 0; i < json_array_size(tolerances); i++) {
        const json_t *setting = json_array_get(tolerances, i);
        json_array_append_new(settings,
                              json_sprintf("%s %s", ferry_document_get(setting, "name", ""),
                                           ferry_document_get(setting, "value", "")));
    }
    json_array_extend(settings, json_object_get(run->verdict, "sampling"));
    const struct {
        const char *key;
        const char *text;
    } texts[] = {
        {"folder", run->folder},
        {"kind", run->kind},
        {"time", run->time},
        {"verdict", run->verdict ? ferry_document_get(run->verdict, "verdict", "trouble") : NULL},
        {"method", ferry_document_get(run->verdict, "method", NULL)},
        {"against", ferry_document_get(run->verdict, "against", NULL)},
        {"program", first->program},
        {"build", first->build},
        {"kernel_file", ferry_document_get(run->verdict, "kernel_file", first->kernel_file)},
        {"kernel_hash",
         ferry_document_get(run->verdict, "kernel_hash",
                            first->linked_hash ? first->linked_hash : first->kernel_hash)},
        {"ferry_version", ferry_document_get(run->verdict, "ferry_version", first->ferry_version)},
        {"device", ferry_document_get(run->verdict, "device", first->device)},
    };
    json_t *encoded = json_object();
    for (size_t i = 0; i < FERRY_COUNT_OF(texts); i++) {
        json_object_set_new(encoded, texts[i].key, ferry_document_text(texts[i].text));
    }
    int driver = first->driver_version;
    json_object_update_new(
        encoded,
        json_pack("{so so so sI so}", "command", encode_command(run, first), "gpus",
                  ferry_document_list(&run->usage.gpus), "driver",
                  driver ? json_sprintf("%d.%d", driver / 1000, driver % 1000 / 10) : json_null(),
                  "processes", (json_int_t)run->records.count, "settings", settings));
    return encoded;
}

json_t *ferry_report_ranks_encode(const ferry_report_run *run)
{
    json_t *ranks = json_array();
    for (size_t i = 0; i < run->records.count; i++) {
        const ferry_record *record = &run->records.records[i];
        json_array_append_new(
            ranks, json_pack("{si so so sI sI sI sI so}", "rank", record->rank, "host",
                             ferry_document_text(record->host), "gpu",
                             ferry_document_text(record->gpu_count ? record->gpus[0].uuid : NULL),
                             "launches", (json_int_t)record->total.launches, "swaps",
                             (json_int_t)record->total.swaps, "differed",
                             (json_int_t)record->total.differed, "gpu_ns",
                             (json_int_t)record->total.gpu_ns, "trouble",
                             ferry_document_text(record->trouble    ? record->trouble
                                                 : record->finished ? NULL
                                                                    : "it did not finish")));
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
