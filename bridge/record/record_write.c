#include "record/fields.h"
#include "record/record.h"

#include <inttypes.h>

const ferry_record_field ferry_record_process_fields[] = {
    {"ferry", FERRY_FIELD_TEXT, offsetof(ferry_record, ferry_version)},
    {"rank", FERRY_FIELD_INT, offsetof(ferry_record, rank)},
    {"world", FERRY_FIELD_INT, offsetof(ferry_record, world)},
    {"job", FERRY_FIELD_TEXT, offsetof(ferry_record, job)},
    {"host", FERRY_FIELD_TEXT, offsetof(ferry_record, host)},
    {"pid", FERRY_FIELD_INT, offsetof(ferry_record, pid)},
    {"program", FERRY_FIELD_TEXT, offsetof(ferry_record, program)},
    {"device", FERRY_FIELD_TEXT, offsetof(ferry_record, device)},
    {"driver", FERRY_FIELD_INT, offsetof(ferry_record, driver_version)},
    {"kernel_file", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record, kernel_file)},
    {"kernel_hash", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record, kernel_hash)},
    {"swapping", FERRY_FIELD_BOOL, offsetof(ferry_record, swapping)},
    {"finished", FERRY_FIELD_BOOL, offsetof(ferry_record, finished)},
    {"trouble", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record, trouble)},
    {"cpu_approximate", FERRY_FIELD_BOOL, offsetof(ferry_record, cpu.approximate)},
    {"cpu_fusable", FERRY_FIELD_BOOL, offsetof(ferry_record, cpu.fusable)},
    {"cpu_findings", FERRY_FIELD_COUNT, offsetof(ferry_record, cpu.findings)},
    {0},
};

const ferry_record_field ferry_record_gpu_fields[] = {
    {"uuid", FERRY_FIELD_TEXT, offsetof(ferry_record_gpu, uuid)},
    {"name", FERRY_FIELD_TEXT, offsetof(ferry_record_gpu, name)},
    {0},
};

const ferry_record_field ferry_record_kernel_fields[] = {
    {"name", FERRY_FIELD_TEXT, offsetof(ferry_record_kernel, name)},
    {"symbol", FERRY_FIELD_TEXT, offsetof(ferry_record_kernel, symbol)},
    {"launches", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, launches)},
    {"swaps", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, swaps)},
    {"specialized", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, specialized)},
    {"errors", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, errors)},
    {"first_swap_ns", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, first_swap_ns)},
    {"port", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, port)},
    {"track", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, track)},
    {"checked", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, checked)},
    {"unchecked", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, unchecked)},
    {"refusal", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, refusal)},
    {0},
};

static void add_fields(ferry_text *text, const ferry_record_field *fields, const void *object,
                       const char *separator)
{
    for (const ferry_record_field *field = fields; field->key; field++) {
        const void *value = (const char *)object + field->offset;
        ferry_text_printf(text, "%s\"%s\": ", field == fields ? "" : separator, field->key);
        if (field->type == FERRY_FIELD_BOOL) {
            ferry_text_add(text, *(const bool *)value ? "true" : "false");
        } else if (field->type == FERRY_FIELD_INT) {
            ferry_text_printf(text, "%d", *(const int *)value);
        } else if (field->type == FERRY_FIELD_COUNT) {
            ferry_text_printf(text, "%" PRId64, *(const int64_t *)value);
        } else {
            ferry_text_add_json(text, *(const char *const *)value);
        }
    }
}

static void add_list(ferry_text *text, const char *key, const ferry_record_field *fields,
                     const void *items, size_t count, size_t size)
{
    ferry_text_printf(text, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        ferry_text_add(text, i ? ",\n    {" : "\n    {");
        add_fields(text, fields, (const char *)items + i * size, ", ");
        ferry_text_add(text, "}");
    }
    ferry_text_add(text, count ? "\n  ]" : "]");
}

void ferry_record_format(const ferry_record *record, ferry_text *text)
{
    ferry_text_printf(text, "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  ", FERRY_RECORD_FORMAT,
                      FERRY_RECORD_VERSION);
    add_fields(text, ferry_record_process_fields, record, ",\n  ");
    add_list(text, "gpus", ferry_record_gpu_fields, record->gpus, record->gpu_count,
             sizeof *record->gpus);
    add_list(text, "kernels", ferry_record_kernel_fields, record->kernels, record->kernel_count,
             sizeof *record->kernels);
    ferry_text_add(text, "\n}\n");
}
