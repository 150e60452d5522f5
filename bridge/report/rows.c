#include "report/rows.h"

#include "base/file.h"
#include "base/path.h"
#include "kernel/signature.h"

#include <stdlib.h>

static json_t *add_row(json_t *rows)
{
    static const char *const keys[] = {"name",
                                       "symbol",
                                       "program",
                                       "path",
                                       "build",
                                       "code",
                                       "label",
                                       "port",
                                       "replaces",
                                       "state",
                                       "result",
                                       "reason",
                                       "folder",
                                       "method",
                                       "identical",
                                       "text",
                                       "track",
                                       "atomic",
                                       "unordered",
                                       "calls",
                                       "foreign",
                                       "unchecked",
                                       "percent",
                                       "launches",
                                       "original_ns",
                                       "port_ns",
                                       "slowdown",
                                       "registers",
                                       "port_registers",
                                       "shadow",
                                       "first_divergence",
                                       "known_to_differ",
                                       "cpp_changed",
                                       "evidence",
                                       "coverage"};
    json_t *row = json_object();
    for (size_t i = 0; i < FERRY_COUNT_OF(keys); i++) {
        json_object_set_new(row, keys[i], json_null());
    }
    json_object_set_new(row, "state", json_string("cpp"));
    json_array_append_new(rows, row);
    return row;
}

static bool is_named(const char *symbol, const char *target)
{
    ferry_signature signature;
    ferry_signature_parse(symbol, &signature);
    bool matches = ferry_signature_matches(&signature, target);
    ferry_signature_free(&signature);
    return matches;
}

/* A program that is linked with its ports goes on with the rows of the one that it was made from.
 * What a replay shows belongs to no program. */
static bool has_configuration(const ferry_record *process)
{
    return process->program && !process->linked_hash;
}

/* 2 for a row of the process's configuration, 1 where either has none, and else 0. */
static int nearness(const json_t *row, const ferry_record *process)
{
    if (!has_configuration(process) || !ferry_document_get(row, "path", NULL)) {
        return 1;
    }
    return 2 * (ferry_document_says(row, "path", process->program) ||
                (process->build && ferry_document_says(row, "build", process->build)));
}

/* A kernel keeps its row when its parameters change. */
static bool fits(const json_t *row, const char *target, const char *symbol)
{
    const char *own_symbol = ferry_document_get(row, "symbol", NULL);
    const char *own_target = ferry_document_get(row, "replaces", NULL);
    if (target && own_target) {
        return ferry_document_says(row, "replaces", target);
    }
    return symbol ? !own_symbol && own_target && is_named(symbol, own_target)
                  : own_symbol && is_named(own_symbol, target);
}

static json_t *find_row(json_t *rows, const ferry_record *process, const char *target,
                        const char *symbol)
{
    json_t *found = NULL;
    int best = 1;
    FERRY_EACH (row, rows) {
        int near = nearness(row, process);
        int worth = !near                                                  ? 0
                    : symbol && ferry_document_says(row, "symbol", symbol) ? 2 + near
                    : fits(row, target, symbol)                            ? near
                                                                           : 0;
        if (worth >= best) {
            found = row;
            best = worth;
        }
    }
    return found;
}

json_t *ferry_report_row(json_t *rows, const ferry_record *process, const char *target,
                         const ferry_record_kernel *seen)
{
    const char *symbol = seen && !seen->replaces ? seen->symbol : NULL;
    const char *program = process->program ? ferry_path_name(process->program) : NULL;
    target = seen && seen->replaces ? seen->replaces : target;
    json_t *row = find_row(rows, process, target, symbol);
    row = row ? row : add_row(rows);
    if (symbol) {
        json_object_set_new(row, "symbol", ferry_document_text(symbol));
    }
    if (symbol && program) {
        json_object_set_new(row, "program", ferry_document_text(program));
    }
    if (has_configuration(process)) {
        json_object_set_new(row, "path", ferry_document_text(process->program));
        json_object_set_new(row, "build", ferry_document_text(process->build));
    }
    if (symbol || !ferry_document_get(row, "name", NULL)) {
        json_object_set_new(row, "name", ferry_document_text(symbol ? seen->name : target));
    }
    if (target) {
        json_object_set_new(row, "replaces", ferry_document_text(target));
    }
    return row;
}

/* A kernel that has a port in one configuration is unverified in another, and no longer to port. */
static void borrow_port(json_t *row, const json_t *other)
{
    const char *symbol = ferry_document_get(row, "symbol", NULL);
    if (ferry_document_says(row, "state", "cpp") && ferry_document_get(other, "port", NULL) &&
        symbol && ferry_document_says(other, "symbol", symbol)) {
        json_object_set_new(row, "state", json_string("ported"));
        json_object_set(row, "port", json_object_get(other, "port"));
        json_object_set_new(row, "reason", json_string("no verify has run this configuration"));
    }
}

void ferry_report_rows_label(json_t *rows)
{
    json_t *namesakes = json_object();
    FERRY_EACH (row, rows) {
        const char *name = ferry_document_get(row, "name", "");
        if (!json_object_get(namesakes, name)) {
            json_object_set_new(namesakes, name, json_array());
        }
        json_array_append(json_object_get(namesakes, name), row);
    }
    FERRY_EACH (row, rows) {
        const char *name = ferry_document_get(row, "name", "");
        const char *path = ferry_document_get(row, "path", NULL);
        bool elsewhere = false;
        FERRY_EACH (other, path ? json_object_get(namesakes, name) : NULL) {
            if (ferry_document_get(other, "path", NULL) &&
                !ferry_document_says(other, "path", path)) {
                elsewhere = true;
                borrow_port(row, other);
            }
        }
        char *label =
            elsewhere ? ferry_format("%s in %s", name, ferry_path_shown(path)) : ferry_strdup(name);
        json_object_set_new(row, "label", ferry_document_text(label));
        free(label);
    }
    json_decref(namesakes);
}
