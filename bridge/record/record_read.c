#include "base/log.h"
#include "base/number.h"
#include "record/fields.h"
#include "record/json.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_json json;
    ferry_arena *arena;
    const char *bad_key; /* the first field that was missing or of the wrong type */
} reader;

static bool read_scalar(reader *from, ferry_record_field_type type, void *out)
{
    ferry_json_value value = ferry_json_read(&from->json);
    if (type == FERRY_FIELD_BOOL) {
        *(bool *)out = value.integer;
        return value.kind == FERRY_JSON_BOOL;
    }
    if (type == FERRY_FIELD_INT) {
        *(int *)out = (int)value.integer;
        return value.kind == FERRY_JSON_INTEGER && value.integer >= -1 && value.integer <= INT_MAX;
    }
    if (type == FERRY_FIELD_COUNT) {
        *(int64_t *)out = value.integer;
        return value.kind == FERRY_JSON_INTEGER && value.integer >= 0;
    }
    if (type == FERRY_FIELD_REAL) {
        *(double *)out = value.real;
        return (value.kind == FERRY_JSON_INTEGER || value.kind == FERRY_JSON_REAL) &&
               value.real >= 0;
    }
    *(const char **)out = value.string;
    return value.string || (type == FERRY_FIELD_TEXT_OR_NULL && value.kind == FERRY_JSON_NULL);
}

static bool read_histogram(reader *from, int64_t *counts)
{
    size_t count = 0;
    bool entered = ferry_json_enter(&from->json, '[');
    bool whole = entered;
    for (; entered && ferry_json_item(&from->json, count); count++) {
        whole &= read_scalar(from, FERRY_FIELD_COUNT, &counts[count % FERRY_ULP_BUCKETS]);
    }
    return whole && count == FERRY_ULP_BUCKETS;
}

static bool read_object(reader *from, const ferry_record_field *fields, void *out);

static bool read_list(reader *from, const ferry_record_field *field, void *out)
{
    char *items = NULL;
    size_t count = 0;
    bool entered = ferry_json_enter(&from->json, '[');
    bool whole = entered;
    for (size_t i = 0; entered && ferry_json_item(&from->json, i); i++) {
        if (!whole || from->bad_key) {
            ferry_json_read(&from->json);
            continue;
        }
        items = ferry_grow(items, count, field->size);
        whole = read_object(from, field->fields, items + count++ * field->size);
    }
    if (count) {
        void *kept = ferry_arena_alloc(from->arena, count, field->size);
        *(void **)out = memcpy(kept, items, count * field->size);
        ((size_t *)out)[1] = count;
    }
    free(items);
    return whole;
}

static bool read_field(reader *from, const ferry_record_field *field, void *out)
{
    if (field->type == FERRY_FIELD_OBJECT) {
        *(void **)out = ferry_arena_alloc(from->arena, 1, field->size);
        return read_object(from, field->fields, *(void **)out);
    }
    return field->type == FERRY_FIELD_LIST        ? read_list(from, field, out)
           : field->type == FERRY_FIELD_HISTOGRAM ? read_histogram(from, out)
                                                  : read_scalar(from, field->type, out);
}

/* Keys come in the table's order, unless the file was edited. */
static const ferry_record_field *find_field(const ferry_record_field *from, const char *key)
{
    while (from->key && strcmp(from->key, key) != 0) {
        from++;
    }
    return from->key ? from : NULL;
}

static bool read_object(reader *from, const ferry_record_field *fields, void *out)
{
    if (!ferry_json_enter(&from->json, '{')) {
        return false;
    }
    uint64_t seen = 0;
    const ferry_record_field *next = fields;
    for (size_t i = 0;; i++) {
        const ferry_record_field *field = next;
        if (!i || !next->key || !ferry_json_next_key_is(&from->json, next->key, next->key_length)) {
            const char *key = ferry_json_key(&from->json, i);
            if (!key) {
                break;
            }
            field = find_field(next, key);
            field = field ? field : find_field(fields, key);
        }
        if (!field) {
            ferry_json_read(&from->json);
            continue;
        }
        uint64_t bit = UINT64_C(1) << (field - fields);
        if ((!read_field(from, field, (char *)out + field->offset) || seen & bit) &&
            !from->bad_key) {
            from->bad_key = field->key;
        }
        seen |= bit;
        next = field + 1;
    }
    for (size_t i = 0; fields[i].key && !from->bad_key; i++) {
        from->bad_key = seen >> i & 1 || fields[i].optional ? NULL : fields[i].key;
    }
    return true;
}

ferry_status ferry_record_parse(const char *path, ferry_text *text, ferry_arena *arena,
                                ferry_record *record)
{
    reader from = {.json = {.at = text->data}, .arena = arena};
    *record = (ferry_record){.path = path};
    locale_t before = ferry_locale_enter();
    read_object(&from, ferry_record_fields, record);
    ferry_locale_leave(before);
    ferry_json_finish(&from.json, text->data + text->length);
    if (from.json.problem) {
        return ferry_fail(FERRY_INVALID, "run record %s is cut or damaged: line %u: %s", path,
                          from.json.line + 1, from.json.problem);
    }
    if (!record->format || strcmp(record->format, FERRY_RECORD_FORMAT) != 0 ||
        record->version < 1) {
        return ferry_fail(FERRY_INVALID, "%s is not a run record", path);
    }
    if (record->version > FERRY_RECORD_VERSION) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s is a run record of version %d, and this ferry reads up to %d\n"
                          "  Use the ferry that wrote it, or a later one.",
                          path, record->version, FERRY_RECORD_VERSION);
    }
    if (from.bad_key) {
        return ferry_fail(FERRY_INVALID, "run record %s is damaged: \"%s\" is missing or wrong",
                          path, from.bad_key);
    }
    return FERRY_OK;
}
