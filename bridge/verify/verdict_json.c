/* The verdict as JSON. Keys are only ever added. */
#include "verify/verdict.h"

#include "core/file.h"
#include "core/log.h"

#include <jansson.h>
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

static json_t *encode_kernel(const void *item)
{
    static const char *const states[] = {[FERRY_KERNEL_UNVERIFIED] = "unverified",
                                         [FERRY_KERNEL_EXCUSED] = "excused",
                                         [FERRY_KERNEL_TESTED] = "tested"};
    const ferry_verdict_kernel *kernel = item;
    return json_pack("{so ss so so sI sI sI}", "name", string(kernel->name), "state",
                     states[kernel->state], "track", string(kernel->track), "unchecked",
                     string(kernel->unchecked), "baseline_launches",
                     (json_int_t)kernel->baseline_launches, "launches",
                     (json_int_t)kernel->launches, "swaps", (json_int_t)kernel->swaps);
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

static json_t *encode_verdict(const ferry_verdict *verdict)
{
    static const char *const words[] = {"match", "differs", "trouble"};
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"format", json_string(FERRY_VERDICT_FORMAT)},
        {"version", json_integer(FERRY_VERDICT_VERSION)},
        {"verdict", json_string(words[ferry_verdict_exit_status(verdict)])},
        {"problems", EACH(verdict->problems.items, verdict->problems.count, encode_finding)},
        {"notes", EACH(verdict->notes.items, verdict->notes.count, encode_finding)},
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
        {"runs", EACH(verdict->runs, verdict->run_count, encode_run)},
        {"kernels", EACH(verdict->kernels, verdict->kernel_count, encode_kernel)},
        {"outputs", EACH(verdict->outputs, verdict->output_count, encode_output)},
        {"changed", strings(&verdict->changed)},
    };
    json_t *root = json_object();
    for (size_t i = 0; i < FERRY_COUNT_OF(members); i++) {
        json_object_set_new(root, members[i].key, members[i].value);
    }
    return root;
}

ferry_status ferry_verdict_write_json(const ferry_verdict *verdict, const char *path)
{
    json_t *root = encode_verdict(verdict);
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
