#include "evidence/coverage.h"

#include "base/wording.h"

#include <math.h>
#include <stdlib.h>

/* Where nothing was measured, the counts and the share are null. */
static json_t *encode_count(ferry_branch_count count, bool measured, const ferry_strings *untested)
{
    return json_pack("{so so so so}", "taken",
                     measured ? ferry_document_count(count.taken) : json_null(), "branches",
                     measured ? ferry_document_count(count.all) : json_null(), "percent",
                     measured ? json_real(ferry_branch_count_percent(count)) : json_null(),
                     "untested", ferry_document_list(untested));
}

static json_t *encode_branches(const ferry_branches *branches)
{
    ferry_branch_count count = {0};
    ferry_strings untested = {0};
    ferry_branches_count(branches, &count);
    ferry_branches_name_untested(branches, &untested);
    json_t *encoded = encode_count(count, branches->taken, &untested);
    json_object_set_new(encoded, "ways", ferry_document_text(branches->taken));
    ferry_strings_free(&untested);
    return encoded;
}

static json_t *encode_places(const ferry_branches *branches)
{
    ferry_arena arena = {0};
    size_t count;
    const ferry_branch_place *places = ferry_branches_places(branches, &arena, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count && branches->places; i++) {
        json_array_append_new(list,
                              json_pack("{so sI sI}", "path", ferry_document_text(places[i].path),
                                        "line", (json_int_t)places[i].line, "leads_to",
                                        (json_int_t)places[i].leads_to));
    }
    ferry_arena_free(&arena);
    return list;
}

json_t *ferry_coverage_encode(const ferry_record_coverage *coverage)
{
    if (!coverage->port.taken && !coverage->original.taken && !coverage->why_not) {
        return json_null();
    }
    json_t *encoded = encode_branches(&coverage->port);
    json_t *original = encode_branches(&coverage->original);
    json_object_set_new(original, "places", encode_places(&coverage->original));
    json_object_update_new(
        encoded, json_pack("{so so so so}", "places", encode_places(&coverage->port), "launches",
                           ferry_document_count(coverage->launches), "why_not",
                           ferry_document_text(coverage->port.taken ? NULL : coverage->why_not),
                           "original", original));
    return encoded;
}

static ferry_branches decode_branches(const json_t *encoded, ferry_arena *arena)
{
    ferry_text lines = {0};
    FERRY_EACH (place, json_object_get(encoded, "places")) {
        ferry_text_printf(&lines, "%.0f %.0f %s\n", ferry_document_number(place, "line"),
                          ferry_document_number(place, "leads_to"),
                          ferry_document_get(place, "path", ""));
    }
    ferry_branches branches = {ferry_document_get(encoded, "ways", NULL),
                               lines.length ? ferry_arena_strndup(arena, lines.data, SIZE_MAX)
                                            : NULL};
    free(lines.data);
    return branches;
}

ferry_record_coverage ferry_coverage_decode(const json_t *encoded, ferry_arena *arena)
{
    return (ferry_record_coverage){
        decode_branches(encoded, arena),
        decode_branches(json_object_get(encoded, "original"), arena),
        (uint64_t)json_integer_value(json_object_get(encoded, "launches")),
        ferry_document_get(encoded, "why_not", NULL)};
}

void ferry_coverage_sum_add(ferry_coverage_sum *sum, const char *port,
                            const ferry_record_coverage *coverage)
{
    ferry_branches_count(&coverage->port, &sum->ports);
    ferry_branches_count(&coverage->original, &sum->originals);
    ferry_branches_name_untested(&coverage->port, &sum->untested);
    ferry_branches_name_untested(&coverage->original, &sum->untested_in_original);
    if (coverage->port.taken) {
        sum->measured++;
        return;
    }
    ferry_strings_add(&sum->unmeasured, port);
    if (coverage->why_not && !sum->why_not) {
        sum->why_not = ferry_strdup(coverage->why_not);
    }
}

void ferry_coverage_sum_free(ferry_coverage_sum *sum)
{
    ferry_strings_free(&sum->unmeasured);
    ferry_strings_free(&sum->untested);
    ferry_strings_free(&sum->untested_in_original);
    free(sum->why_not);
    *sum = (ferry_coverage_sum){0};
}

json_t *ferry_coverage_sum_encode(const ferry_coverage_sum *sum)
{
    if (!sum->measured && !sum->unmeasured.count) {
        return json_null();
    }
    json_t *encoded = encode_count(sum->ports, sum->measured, &sum->untested);
    json_object_update_new(
        encoded,
        json_pack("{so so so}", "unmeasured", ferry_document_list(&sum->unmeasured), "why_not",
                  ferry_document_text(sum->why_not), "original",
                  encode_count(sum->originals, sum->originals.all, &sum->untested_in_original)));
    return encoded;
}

/* Adds nothing, not even `lead`, for an empty list. */
static void add_list(const char *lead, const json_t *array, ferry_text *text)
{
    ferry_strings items = {0};
    FERRY_EACH (item, array) {
        ferry_strings_add(&items, json_is_string(item) ? json_string_value(item) : "?");
    }
    if (items.count) {
        char *list = ferry_wording_list(&items);
        ferry_text_printf(text, "%s%s", lead, list);
        free(list);
    }
    ferry_strings_free(&items);
}

void ferry_coverage_describe(const json_t *encoded, ferry_text *text)
{
    const json_t *original = json_object_get(encoded, "original");
    bool measured = json_is_number(json_object_get(encoded, "percent"));
    double branches = ferry_document_number(encoded, "branches");
    if (measured && branches > 0) {
        ferry_text_printf(text, "%.0f of %.0f branches in Rust (%.0f%%)",
                          ferry_document_number(encoded, "taken"), branches,
                          floor(ferry_document_number(encoded, "percent")));
    } else {
        ferry_text_add(text, measured ? "no branches in Rust" : "not measured in Rust");
    }
    if (ferry_document_number(original, "branches") > 0) {
        ferry_text_printf(text, ", and %.0f of %.0f in C++",
                          ferry_document_number(original, "taken"),
                          ferry_document_number(original, "branches"));
    }
    add_list("; not measured for ", measured ? json_object_get(encoded, "unmeasured") : NULL, text);
    if (ferry_document_get(encoded, "why_not", NULL)) {
        ferry_text_printf(text, ": %s", ferry_document_get(encoded, "why_not", ""));
    }
}

void ferry_coverage_describe_untested(const json_t *encoded, ferry_text *text)
{
    size_t before = text->length;
    add_list("", json_object_get(encoded, "untested"), text);
    add_list(text->length > before ? "; in C++, " : "in C++, ",
             json_object_get(json_object_get(encoded, "original"), "untested"), text);
}
