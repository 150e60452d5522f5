#include "report/unlaunched.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system/helper.h"
#include "kernel/signature.h"
#include "program/inspection.h"
#include "report/rows.h"

#include <stdlib.h>
#include <string.h>

/* False unless the program and all of its libraries were read. */
static bool list_symbols(const char *program, ferry_strings *symbols)
{
    char *inspector = NULL, *rest = NULL;
    ferry_text answer = {0};
    if (ferry_path_is_file(program) &&
        ferry_part_find(FERRY_INSPECTOR_PART, &inspector) == FERRY_OK) {
        ferry_helper_run((const char *[]){inspector, "symbols", program, NULL}, true, &answer);
    }
    bool whole = false;
    for (char *line = answer.data ? strtok_r(answer.data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        whole = strcmp(line, FERRY_INSPECTOR_END) == 0;
        if (!whole) {
            ferry_strings_add(symbols, line);
        }
    }
    free(answer.data);
    free(inspector);
    return whole;
}

static void add_kernel(json_t *rows, const ferry_record *process, const char *symbol)
{
    ferry_signature signature;
    ferry_signature_parse(symbol, &signature);
    json_t *row = ferry_report_row(
        rows, process, NULL, &(ferry_record_kernel){.symbol = symbol, .name = signature.name});
    if (json_is_null(json_object_get(row, "launches"))) {
        json_object_set_new(row, "launches", json_integer(0));
    }
    ferry_signature_free(&signature);
}

static void add_file(const ferry_record *process, const char *path, json_t *rows, json_t *notes)
{
    ferry_strings symbols = {0};
    if (!list_symbols(path, &symbols)) {
        char *note = ferry_format("%s or a library of it cannot be read here, so kernels that it "
                                  "never launched may be missing.",
                                  ferry_path_shown(path));
        json_array_append_new(notes, ferry_document_text(note));
        free(note);
    }
    for (size_t i = 0; i < symbols.count; i++) {
        add_kernel(rows, process, symbols.items[i]);
    }
    ferry_strings_free(&symbols);
}

void ferry_report_add_unlaunched(const ferry_report_runs *runs, json_t *rows, json_t *notes)
{
    ferry_strings paths = {0}, builds = {0};
    for (size_t i = runs->count; i-- > 0;) {
        const ferry_record_set *set = &runs->items[i].records;
        for (const ferry_record *at = set->records; at < set->records + set->count; at++) {
            if (!ferry_strings_contain(&paths, at->program) &&
                !(at->build && ferry_strings_contain(&builds, at->build))) {
                ferry_strings_add(&paths, at->program);
                ferry_strings_add(&builds, at->build ? at->build : "");
                add_file(at, at->program, rows, notes);
            }
            /* A library that the program opened is known where it has a ported kernel. */
            for (size_t k = 0; k < at->kernel_count; k++) {
                const char *object = at->kernels[k].object;
                if (object && !ferry_strings_contain(&paths, object) &&
                    strcmp(object, at->program) != 0 && ferry_path_is_file(object)) {
                    ferry_strings_add(&paths, object);
                    add_file(at, object, rows, notes);
                }
            }
        }
    }
    ferry_strings_free(&builds);
    ferry_strings_free(&paths);
}
