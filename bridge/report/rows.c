#include "report/rows.h"

#include "base/file.h"
#include "kernel/signature.h"

static json_t *add_row(json_t *rows)
{
    static const char *const keys[] = {"name",
                                       "symbol",
                                       "program",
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

/* A kernel keeps its row when its parameters change. A namesake in another program has its own. */
static bool fits(const json_t *row, const char *target, const char *symbol, const char *program)
{
    const char *own_symbol = ferry_document_get(row, "symbol", NULL);
    const char *own_target = ferry_document_get(row, "replaces", NULL);
    if (target && own_target) {
        return ferry_document_says(row, "replaces", target) &&
               (!symbol || !own_symbol || ferry_document_says(row, "program", program));
    }
    return symbol ? !own_symbol && own_target && is_named(symbol, own_target)
                  : own_symbol && is_named(own_symbol, target);
}

json_t *ferry_report_row(json_t *rows, const ferry_report_run *run, const char *target,
                         const ferry_record_kernel *seen)
{
    const char *symbol = seen && !seen->replaces ? seen->symbol : NULL;
    const char *path = ferry_report_run_record(run)->program;
    const char *program = path ? ferry_path_name(path) : NULL;
    target = seen && seen->replaces ? seen->replaces : target;
    json_t *row = symbol ? ferry_document_find(rows, "symbol", symbol) : NULL;
    FERRY_EACH (other, row ? NULL : rows) {
        row = fits(other, target, symbol, program) ? other : row;
    }
    row = row ? row : add_row(rows);
    if (symbol) {
        json_object_set_new(row, "symbol", ferry_document_text(symbol));
    }
    if (symbol && program) {
        json_object_set_new(row, "program", ferry_document_text(program));
    }
    if (symbol || !ferry_document_get(row, "name", NULL)) {
        json_object_set_new(row, "name", ferry_document_text(symbol ? seen->name : target));
    }
    if (target) {
        json_object_set_new(row, "replaces", ferry_document_text(target));
    }
    return row;
}
