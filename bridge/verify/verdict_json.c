/* The verdict as JSON. Keys are only ever added. */
#include "verify/verdict.h"

#include "core/file.h"
#include "core/log.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Unlike json_string, this takes NULL, and bytes that are not UTF-8. */
static json_t *string(const char *bytes)
{
    ferry_text quoted = {0};
    ferry_text_add_json(&quoted, bytes);
    json_t *value = json_loads(quoted.data, JSON_DECODE_ANY, NULL);
    free(quoted.data);
    return value;
}

static json_t *strings(const ferry_strings *list)
{
    json_t *array = json_array();
    for (size_t i = 0; list && i < list->count; i++) {
        json_array_append_new(array, string(list->items[i]));
    }
    return array;
}

typedef struct {
    const char *key;
    json_t *value;
} member;

static json_t *object(const member *members, size_t count)
{
    json_t *result = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(result, members[i].key, members[i].value);
    }
    return result;
}

static json_t *whole(uint64_t count)
{
    return json_integer(count < INT64_MAX ? (json_int_t)count : INT64_MAX);
}

/* Six digits of a number near the greatest double would round past it. */
static json_t *real(double value)
{
    return isfinite(value) ? json_real(value < 1.79769e308 ? value : 1.79769e308) : json_null();
}

static json_t *each(const void *items, size_t count, size_t size, json_t *(*encode)(const void *))
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, encode((const char *)items + i * size));
    }
    return array;
}

#define EACH(items, count, encode) each(items, count, sizeof *(items), encode)

static json_t *encode_finding(const void *item)
{
    const ferry_verdict_finding *finding = item;
    return json_pack("{ss so}", "code", finding->code, "text", string(finding->text));
}

static json_t *encode_run(const void *item)
{
    const ferry_verdict_run *run = item;
    return json_pack("{ss si sf sI}", "name", run->name, "exit_status", run->exit_status, "seconds",
                     run->seconds, "processes", (json_int_t)run->processes);
}

static json_t *encode_divergence(const ferry_verdict_kernel *kernel)
{
    if (!kernel || !kernel->shadow.total.first.launch) {
        return json_null();
    }
    const ferry_divergence *first = &kernel->shadow.total.first;
    const member members[] = {
        {"kernel", string(kernel->name)},
        {"launch", whole(first->launch)},
        {"sequence", whole(first->sequence)},
        {"rank", json_integer(kernel->shadow.first_rank)},
        {"host", string(kernel->shadow.first_host)},
        {"element", string(first->element)},
        {"original", string(first->original)},
        {"port", string(first->port)},
        {"panic", string(first->panic)},
        {"explanation", string(first->explanation)},
        {"capture", string(first->capture)},
    };
    return object(members, FERRY_COUNT_OF(members));
}

static json_t *encode_count(const void *count)
{
    return whole(*(const uint64_t *)count);
}

static json_t *encode_shadow(const ferry_verdict_kernel *kernel)
{
    const ferry_shadow_record *total = &kernel->shadow.total;
    const member members[] = {
        {"compared", whole(total->compared)},
        {"differed", whole(total->differed)},
        {"skipped", whole(total->skipped)},
        {"missed", whole(kernel->shadow.missed)},
        {"spilled", whole(total->spilled)},
        {"effective", json_boolean(total->effective)},
        {"values", whole(total->values)},
        {"unequal", whole(total->unequal)},
        {"failed", whole(total->failed)},
        {"new_nans", whole(total->new_nans)},
        {"shared_nans", whole(total->shared_nans)},
        {"worst_absolute", real(total->worst_absolute)},
        {"worst_relative", real(total->worst_relative)},
        {"worst_ulp", real(total->worst_ulp)},
        {"ulps", EACH(total->ulps, FERRY_ULP_BUCKETS, encode_count)},
        {"noise", real(total->noise)},
        {"timed", whole(total->timed)},
        {"original_ns", whole(total->original_ns)},
        {"port_ns", whole(total->port_ns)},
        {"copy_bytes", whole(total->copy_bytes)},
        {"first_divergence", encode_divergence(kernel)},
    };
    return object(members, FERRY_COUNT_OF(members));
}

static json_t *encode_kernel(const void *item)
{
    static const char *const states[] = {[FERRY_KERNEL_UNVERIFIED] = "unverified",
                                         [FERRY_KERNEL_EXCUSED] = "excused",
                                         [FERRY_KERNEL_TESTED] = "tested"};
    static const char *const canaries[] = {[FERRY_CANARY_UNNOTICED] = "unnoticed",
                                           [FERRY_CANARY_NOTICED] = "noticed",
                                           [FERRY_CANARY_FATAL] = "fatal"};
    const ferry_verdict_kernel *kernel = item;
    return json_pack("{so ss so so so sI sI sI}", "name", string(kernel->name), "state",
                     states[kernel->state], "canary", string(canaries[kernel->canary]), "track",
                     string(kernel->track), "unchecked", string(kernel->unchecked),
                     "baseline_launches", (json_int_t)kernel->baseline_launches, "launches",
                     (json_int_t)kernel->launches, "swaps", (json_int_t)kernel->swaps);
}

static json_t *encode_shadowed_kernel(const void *item)
{
    json_t *kernel = encode_kernel(item);
    json_object_set_new(kernel, "shadow", encode_shadow(item));
    return kernel;
}

static json_t *encode_output(const void *item)
{
    const ferry_verdict_output *output = item;
    const char *verdict = output->differences.count ? "differs"
                          : output->compared        ? "match"
                                                    : "trouble";
    return json_pack("{so ss sb sI sI sI sI so}", "name", string(output->name), "verdict", verdict,
                     "evidence", output->evidence, "values", (json_int_t)output->values, "finite",
                     (json_int_t)output->finite, "shared_nonfinite",
                     (json_int_t)output->shared_nonfinite, "within_tolerance",
                     (json_int_t)output->within_tolerance, "differences",
                     strings(&output->differences));
}

static json_t *encode_setting(const void *item)
{
    const ferry_verdict_setting *setting = item;
    return json_pack("{ss so so}", "name", setting->name ? setting->name : "rule", "value",
                     string(setting->value), "origin", string(setting->origin));
}

static json_t *encode_noise(const void *item)
{
    const ferry_verdict_noise *field = item;
    return json_pack("{so so so so}", "name", string(field->name), "noise", real(field->noise),
                     "share", real(field->share), "error", real(field->error));
}

static json_t *encode_culprits(const void *item)
{
    return strings(item);
}

json_t *ferry_verdict_encode(const ferry_verdict *verdict)
{
    static const char *const words[] = {"match", "differs", "trouble"};
    const member members[] = {
        {"format", json_string(FERRY_VERDICT_FORMAT)},
        {"version", json_integer(FERRY_VERDICT_VERSION)},
        {"verdict", json_string(words[ferry_verdict_exit_status(verdict)])},
        {"method", json_string(verdict->shadowing ? "shadow" : "outputs")},
        {"first_divergence", encode_divergence(verdict->first_to_diverge)},
        {"problems", EACH(verdict->problems.items, verdict->problems.count, encode_finding)},
        {"notes", EACH(verdict->notes.items, verdict->notes.count, encode_finding)},
        {"answers", EACH(verdict->answers.items, verdict->answers.count, encode_finding)},
        {"ferry_version", json_string(ferry_version())},
        {"command", strings(verdict->command)},
        {"kernel_file", string(verdict->kernel_file)},
        {"kernel_hash", string(verdict->kernel_hash)},
        {"results", string(verdict->results)},
        {"device", string(verdict->device)},
        {"gpus", strings(&verdict->gpus)},
        {"approximate", json_boolean(verdict->cpu.approximate)},
        {"fusable", json_boolean(verdict->cpu.fusable)},
        {"ranks", json_integer(verdict->ranks)},
        {"tolerances", EACH(verdict->settings, verdict->setting_count, encode_setting)},
        {"sampling", strings(&verdict->sampling)},
        {"runs", EACH(verdict->runs, verdict->run_count, encode_run)},
        {"kernels", EACH(verdict->kernels, verdict->kernel_count,
                         verdict->shadowing ? encode_shadowed_kernel : encode_kernel)},
        {"outputs", EACH(verdict->outputs, verdict->output_count, encode_output)},
        {"baseline_repeats", verdict->baseline == FERRY_BASELINE_UNCHECKED
                                 ? json_null()
                                 : json_boolean(verdict->baseline == FERRY_BASELINE_REPEATS)},
        {"noise", EACH(verdict->noises, verdict->noise_count, encode_noise)},
        {"culprits", EACH(verdict->culprits, verdict->culprit_count, encode_culprits)},
        {"changed", strings(&verdict->changed)},
    };
    return object(members, FERRY_COUNT_OF(members));
}

ferry_status ferry_verdict_write_json(const ferry_verdict *verdict, const char *path)
{
    return ferry_verdict_store(ferry_verdict_encode(verdict), path);
}

json_t *ferry_verdict_encode_text(const char *text)
{
    return string(text);
}

ferry_status ferry_verdict_store(json_t *root, const char *path)
{
    char *dump = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    json_decref(root);
    if (!dump) {
        return ferry_fail(FERRY_SYSTEM, "cannot write %s: out of memory", path);
    }
    ferry_text text = {0};
    ferry_text_printf(&text, "%s\n", dump);
    ferry_status status = ferry_file_write(path, text.data, text.length);
    free(text.data);
    free(dump);
    return status;
}

bool ferry_verdict_is_stored_at(const char *path)
{
    json_t *root = json_load_file(path, 0, NULL);
    const char *format = json_string_value(json_object_get(root, "format"));
    bool stored = format && strcmp(format, FERRY_VERDICT_FORMAT) == 0;
    json_decref(root);
    return stored;
}
