#include "base/number.h"
#include "record/fields.h"

#include <float.h>
#include <inttypes.h>

static void add_real(ferry_text *text, double value)
{
    locale_t before = ferry_locale_enter();
    ferry_text_printf(text, value == 0 ? "%.1f" : "%.16e", value < DBL_MAX ? value : DBL_MAX);
    ferry_locale_leave(before);
}

static void add_histogram(ferry_text *text, const uint64_t *counts)
{
    for (int i = 0; i < FERRY_ULP_BUCKETS; i++) {
        ferry_text_printf(text, "%s%" PRIu64, i ? ", " : "[", counts[i]);
    }
    ferry_text_add(text, "]");
}

static bool is_zero(const ferry_record_field *field, const void *value)
{
    return field->type == FERRY_FIELD_INT     ? !*(const int *)value
           : field->type == FERRY_FIELD_COUNT ? !*(const int64_t *)value
           : field->type == FERRY_FIELD_LIST  ? !((const size_t *)value)[1]
                                              : !*(const void *const *)value;
}

static void add_object(ferry_text *text, const ferry_record_field *fields, const void *object);

/* The record's own lists have a line for each item. */
static void add_list(ferry_text *text, const ferry_record_field *field, const void *value,
                     bool outermost)
{
    size_t count = ((const size_t *)value)[1];
    ferry_text_add(text, "[");
    for (size_t i = 0; i < count; i++) {
        ferry_text_printf(text, "%s%s", i ? "," : "", outermost ? "\n    " : i ? " " : "");
        add_object(text, field->fields, *(const char *const *)value + i * field->size);
    }
    ferry_text_add(text, count && outermost ? "\n  ]" : "]");
}

static void add_value(ferry_text *text, const ferry_record_field *field, const void *value,
                      bool outermost)
{
    if (field->type == FERRY_FIELD_BOOL) {
        ferry_text_add(text, *(const bool *)value ? "true" : "false");
    } else if (field->type == FERRY_FIELD_INT) {
        ferry_text_printf(text, "%d", *(const int *)value);
    } else if (field->type == FERRY_FIELD_COUNT) {
        ferry_text_printf(text, "%" PRId64, *(const int64_t *)value);
    } else if (field->type == FERRY_FIELD_REAL) {
        add_real(text, *(const double *)value);
    } else if (field->type == FERRY_FIELD_HISTOGRAM) {
        add_histogram(text, value);
    } else if (field->type == FERRY_FIELD_OBJECT) {
        add_object(text, field->fields, *(const void *const *)value);
    } else if (field->type == FERRY_FIELD_LIST) {
        add_list(text, field, value, outermost);
    } else {
        ferry_text_add_json(text, *(const char *const *)value);
    }
}

static void add_object(ferry_text *text, const ferry_record_field *fields, const void *object)
{
    bool outermost = fields == ferry_record_fields;
    for (const ferry_record_field *field = fields; field->key; field++) {
        const void *value = (const char *)object + field->offset;
        if (!field->optional || !is_zero(field, value)) {
            const char *space = outermost ? "\n  " : field == fields ? "" : " ";
            ferry_text_printf(text, "%s%s\"%s\": ", field == fields ? "{" : ",", space, field->key);
            add_value(text, field, value, outermost);
        }
    }
    ferry_text_add(text, outermost ? "\n}\n" : "}");
}

void ferry_record_format(const ferry_record *record, ferry_text *text)
{
    ferry_record stamped = *record;
    stamped.format = FERRY_RECORD_FORMAT;
    stamped.version = FERRY_RECORD_VERSION;
    add_object(text, ferry_record_fields, &stamped);
}
