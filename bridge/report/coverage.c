#include "report/coverage.h"

#include "base/file.h"
#include "base/hash.h"
#include "evidence/coverage.h"
#include "kernel/trailer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The path and the hash of each source of the kernel file that a run had. */
static void list_sources(const ferry_report_run *run, ferry_strings *sources)
{
    FERRY_EACH (source, json_object_get(json_object_get(run->verdict, "build"), "sources")) {
        ferry_strings_add(sources, ferry_document_get(source, "path", ""));
        ferry_strings_add(sources, ferry_document_get(source, "hash", ""));
    }
    const ferry_record *record = ferry_report_run_record(run);
    ferry_kernel_file file = {0};
    if (!run->verdict && record->kernel_file && access(record->kernel_file, R_OK) == 0 &&
        ferry_kernel_file_read(record->kernel_file, &file) == FERRY_OK) {
        if (ferry_same_text(file.hash.hex, record->kernel_hash)) {
            ferry_trailer_sources(&file, sources);
        }
        ferry_kernel_file_free(&file);
    }
}

/* Whether the file at `path` is as it was when the run in `folder` measured it. */
static bool is_unchanged(const ferry_report_runs *runs, const char *folder, const char *path)
{
    ferry_strings sources = {0};
    for (size_t i = 0; i < runs->count; i++) {
        if (ferry_same_text(runs->items[i].folder, folder)) {
            list_sources(&runs->items[i], &sources);
        }
    }
    char *real = ferry_path_resolve(path, NULL);
    bool same = false;
    for (size_t i = 0; i + 1 < sources.count && !same; i += 2) {
        char *other = ferry_path_resolve(sources.items[i], NULL);
        ferry_hash now;
        same = strcmp(real, other) == 0 && access(real, R_OK) == 0 &&
               ferry_hash_file(real, &now) == FERRY_OK &&
               strcmp(now.hex, sources.items[i + 1]) == 0;
        free(other);
    }
    free(real);
    ferry_strings_free(&sources);
    return same;
}

/* Adds one port's ways to the files that they are in. */
static void add_ways(const ferry_report_runs *runs, const json_t *kernel,
                     const ferry_branches *branches, json_t *files)
{
    const char *folder = ferry_document_get(json_object_get(kernel, "coverage"), "folder", NULL);
    ferry_arena arena = {0};
    size_t count;
    const ferry_branch_place *places = ferry_branches_places(branches, &arena, &count);
    for (const ferry_branch_place *at = places; at < places + count && *at->path; at++) {
        json_t *file = ferry_document_find(files, "path", at->path);
        if (!file) {
            file = json_pack("{so sb s[]}", "path", ferry_document_text(at->path), "unchanged",
                             true, "ways");
            json_array_append_new(files, file);
        }
        if ((at == places || strcmp(at[-1].path, at->path) != 0) &&
            !is_unchanged(runs, folder, at->path)) {
            json_object_set_new(file, "unchanged", json_false());
        }
        json_array_append_new(json_object_get(file, "ways"),
                              json_pack("{sO sI sI sb}", "port", json_object_get(kernel, "port"),
                                        "line", (json_int_t)at->line, "leads_to",
                                        (json_int_t)at->leads_to, "taken", at->taken));
    }
    ferry_arena_free(&arena);
}

void ferry_report_add_coverage(const ferry_report_runs *runs, json_t *report)
{
    ferry_coverage_sum sum = {0};
    ferry_arena arena = {0};
    json_t *files = json_array();
    FERRY_EACH (kernel, json_object_get(report, "kernels")) {
        const json_t *own = json_object_get(kernel, "coverage");
        ferry_record_coverage coverage = ferry_coverage_decode(own, &arena);
        if (json_is_object(own) || ferry_document_says(kernel, "result", "match")) {
            ferry_coverage_sum_add(&sum, ferry_document_get(kernel, "port", ""), &coverage);
            add_ways(runs, kernel, &coverage.port, files);
        }
    }
    json_t *encoded = ferry_coverage_sum_encode(&sum);
    json_object_set_new(encoded, "files", files);
    json_object_set_new(report, "coverage", encoded);
    ferry_arena_free(&arena);
    ferry_coverage_sum_free(&sum);
}
