#include "core/number.h"
#include "record/fields.h"
#include "record/record.h"

#include <float.h>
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
    {"shadowing", FERRY_FIELD_BOOL, offsetof(ferry_record, shadowing)},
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
    {"perturbed", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, perturbed)},
    {"capturable", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, capturable)},
    {"captured", FERRY_FIELD_COUNT, offsetof(ferry_record_kernel, captured)},
    {"port", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, port)},
    {"track", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, track)},
    {"checked", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, checked)},
    {"unchecked", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, unchecked)},
    {"refusal", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_record_kernel, refusal)},
    {0},
};

const ferry_record_field ferry_record_shadow_fields[] = {
    {"compared", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, compared)},
    {"differed", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, differed)},
    {"spilled", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, spilled)},
    {"skipped", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, skipped)},
    {"why_not", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, why_not)},
    {"effective", FERRY_FIELD_BOOL, offsetof(ferry_shadow_record, effective)},
    {"values", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, values)},
    {"unequal", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, unequal)},
    {"failed", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, failed)},
    {"new_nans", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, new_nans)},
    {"shared_nans", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, shared_nans)},
    {"worst_absolute", FERRY_FIELD_REAL, offsetof(ferry_shadow_record, worst_absolute)},
    {"worst_relative", FERRY_FIELD_REAL, offsetof(ferry_shadow_record, worst_relative)},
    {"worst_ulp", FERRY_FIELD_REAL, offsetof(ferry_shadow_record, worst_ulp)},
    {"ulps", FERRY_FIELD_HISTOGRAM, offsetof(ferry_shadow_record, ulps)},
    {"noise", FERRY_FIELD_REAL, offsetof(ferry_shadow_record, noise)},
    {"too_noisy", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, too_noisy)},
    {"timed", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, timed)},
    {"original_ns", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, original_ns)},
    {"port_ns", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, port_ns)},
    {"copy_bytes", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, copy_bytes)},
    {"first_launch", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, first.launch)},
    {"first_sequence", FERRY_FIELD_COUNT, offsetof(ferry_shadow_record, first.sequence)},
    {"first_element", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, first.element)},
    {"first_original", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, first.original)},
    {"first_port", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, first.port)},
    {"first_panic", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, first.panic)},
    {"first_explanation", FERRY_FIELD_TEXT_OR_NULL,
     offsetof(ferry_shadow_record, first.explanation)},
    {"first_capture", FERRY_FIELD_TEXT_OR_NULL, offsetof(ferry_shadow_record, first.capture)},
    {0},
};

static void add_real(ferry_text *text, double value)
{
    locale_t before = ferry_locale_enter();
    ferry_text_printf(text, "%.16e", value < DBL_MAX ? value : DBL_MAX);
    ferry_locale_leave(before);
}

static void add_histogram(ferry_text *text, const uint64_t *counts)
{
    for (int i = 0; i < FERRY_ULP_BUCKETS; i++) {
        ferry_text_printf(text, "%s%" PRIu64, i ? ", " : "[", counts[i]);
    }
    ferry_text_add(text, "]");
}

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
        } else if (field->type == FERRY_FIELD_REAL) {
            add_real(text, *(const double *)value);
        } else if (field->type == FERRY_FIELD_HISTOGRAM) {
            add_histogram(text, value);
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
        const ferry_record_kernel *kernels = fields == ferry_record_kernel_fields ? items : NULL;
        if (kernels && kernels[i].shadow) {
            ferry_text_add(text, ",\n     \"shadow\": {");
            add_fields(text, ferry_record_shadow_fields, kernels[i].shadow, ", ");
            ferry_text_add(text, "}");
        }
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
