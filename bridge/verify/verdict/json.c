/* The verdict as JSON. Keys are only ever added. */
#include "verify/verdict/verdict.h"

#include "evidence/coverage.h"
#include "evidence/forms.h"
#include "report/runs/shadow_json.h"
#include "verify/verdict/coverage.h"

#include <string.h>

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
    return json_pack("{ss so so}", "code", finding->code, "text",
                     ferry_document_text(finding->text), "port",
                     ferry_document_text(finding->port));
}

static json_t *encode_run(const void *item)
{
    const ferry_verdict_run *run = item;
    return json_pack("{ss si sf sI}", "name", run->name, "exit_status", run->exit_status, "seconds",
                     run->seconds, "processes", (json_int_t)run->processes);
}

static json_t *encode_divergence(const ferry_verdict_kernel *kernel)
{
    const ferry_verdict_shadow *shadow = kernel ? &kernel->shadow : NULL;
    return shadow && shadow->total.first.launch
               ? ferry_report_divergence_encode(&shadow->total.first, kernel->name,
                                                shadow->first_rank, shadow->first_host)
               : json_null();
}

static json_t *encode_shadow(const ferry_verdict_kernel *kernel)
{
    json_t *shadow = ferry_report_shadow_encode(&kernel->shadow.total);
    json_object_set_new(shadow, "missed", ferry_document_count(kernel->shadow.missed));
    json_object_set_new(shadow, "first_divergence", encode_divergence(kernel));
    return shadow;
}

/* Of one launch. */
static json_t *encode_time(const ferry_verdict_kernel *kernel, int side)
{
    uint64_t ns = kernel->times[side].ns;
    return ns ? ferry_document_real((double)ns / (double)kernel->times[side].launches)
              : json_null();
}

static json_t *encode_kernel(const void *item)
{
    static const char *const states[] = {[FERRY_KERNEL_UNVERIFIED] = "unverified",
                                         [FERRY_KERNEL_EXCUSED] = "excused",
                                         [FERRY_KERNEL_TESTED] = "tested"};
    static const char *const canaries[] = {[FERRY_CANARY_UNNOTICED] = "unnoticed",
                                           [FERRY_CANARY_NOTICED] = "noticed",
                                           [FERRY_CANARY_FATAL] = "fatal"};
    static const char *const checks[] = {[FERRY_LAUNCHES_INCONCLUSIVE] = "inconclusive",
                                         [FERRY_LAUNCHES_AGREED] = "agreed",
                                         [FERRY_LAUNCHES_DIFFERED] = "differed"};
    const ferry_verdict_kernel *kernel = item;
    json_t *encoded = json_pack(
        "{so ss so so so sI sI sI so so}", "name", ferry_document_text(kernel->name), "state",
        states[kernel->state], "canary", ferry_document_text(canaries[kernel->canary]), "track",
        ferry_document_text(kernel->track), "unchecked", ferry_document_text(kernel->unchecked),
        "baseline_launches", (json_int_t)kernel->baseline_launches, "launches",
        (json_int_t)kernel->launches, "swaps", (json_int_t)kernel->swaps, "original_ns",
        encode_time(kernel, 0), "port_ns", encode_time(kernel, 1));
    if (kernel->foreign) {
        json_object_set_new(encoded, "foreign", ferry_document_text(kernel->foreign));
    }
    json_object_set_new(encoded, "after_last_output",
                        ferry_document_count(kernel->after_last_output));
    json_object_set_new(encoded, "misfit", json_boolean(kernel->misfit));
    json_object_set_new(encoded, "launch_check", ferry_document_text(checks[kernel->launch_check]));
    json_object_set_new(encoded, "coverage", ferry_coverage_encode(&kernel->shadow.total.coverage));
    if (kernel->launch_check) {
        json_object_set_new(encoded, "shadow", encode_shadow(kernel));
    }
    return encoded;
}

static json_t *encode_shadowed_kernel(const void *item)
{
    json_t *kernel = encode_kernel(item);
    json_object_set_new(kernel, "shadow", encode_shadow(item));
    return kernel;
}

/* null unless only finite floats differ. */
static json_t *encode_worst(const ferry_verdict_output *output)
{
    bool known = output->differences.count && output->field_count >= output->differences.count;
    double worst = 0;
    for (size_t i = 0; known && i < output->differences.count; i++) {
        known = output->fields[i].smooth;
        worst = output->fields[i].worst > worst ? output->fields[i].worst : worst;
    }
    return known ? ferry_document_real(worst) : json_null();
}

static json_t *encode_output(const void *item)
{
    const ferry_verdict_output *output = item;
    const char *verdict = output->differences.count ? "differs"
                          : output->compared        ? "match"
                                                    : "trouble";
    json_t *encoded = json_pack(
        "{so ss sb sI sI sI sI so so}", "name", ferry_document_text(output->name), "verdict",
        verdict, "evidence", output->evidence, "values", (json_int_t)output->values, "finite",
        (json_int_t)output->finite, "shared_nonfinite", (json_int_t)output->shared_nonfinite,
        "within_tolerance", (json_int_t)output->within_tolerance, "differences",
        ferry_document_list(&output->differences), "worst_absolute", encode_worst(output));
    if (output->text) {
        json_object_update_new(encoded, json_pack("{s[ii] so}", "digits", output->digits[0],
                                                  output->digits[1], "ignored_lines",
                                                  ferry_document_count(output->ignored_lines)));
    }
    return encoded;
}

static json_t *encode_setting(const void *item)
{
    const ferry_verdict_setting *setting = item;
    return json_pack("{ss so so}", "name", setting->name ? setting->name : "rule", "value",
                     ferry_document_text(setting->value), "origin",
                     ferry_document_text(setting->origin));
}

static json_t *encode_noise(const void *item)
{
    const ferry_verdict_noise *field = item;
    return json_pack("{so so so so}", "name", ferry_document_text(field->name), "noise",
                     ferry_document_real(field->noise), "share", ferry_document_real(field->share),
                     "error", ferry_document_real(field->error));
}

static json_t *encode_culprits(const void *item)
{
    return ferry_document_list(item);
}

static json_t *encode_evidence(const ferry_ledger *ledger)
{
    json_t *entries = json_array();
    for (size_t i = 0; i < ledger->count; i++) {
        if (ledger->entries[i].outcome >= FERRY_OUTCOME_AGREED) {
            json_array_append_new(entries, ferry_evidence_encode(&ledger->entries[i]));
        }
    }
    return entries;
}

json_t *ferry_verdict_encode(const ferry_verdict *verdict)
{
    static const char *const words[] = {"match", "differs", "trouble"};
    const ferry_document_member members[] = {
        {"format", json_string(FERRY_VERDICT_FORMAT)},
        {"version", json_integer(FERRY_VERDICT_VERSION)},
        {"verdict", json_string(words[ferry_verdict_exit_status(verdict)])},
        {"only_idle", json_boolean(ferry_verdict_is_only_idle(verdict))},
        {"method", json_string(verdict->shadowing ? "shadow" : "outputs")},
        {"first_divergence", encode_divergence(verdict->first_to_diverge)},
        {"problems", EACH(verdict->problems.items, verdict->problems.count, encode_finding)},
        {"notes", EACH(verdict->notes.items, verdict->notes.count, encode_finding)},
        {"answers", EACH(verdict->answers.items, verdict->answers.count, encode_finding)},
        {"ferry_version", json_string(ferry_version())},
        {"time",
         verdict->time.tv_sec ? ferry_document_moment(verdict->time) : ferry_document_now()},
        {"against", ferry_document_text(verdict->against)},
        {"saved_baseline", ferry_document_text(verdict->saved_baseline)},
        {"build", verdict->ports ? json_deep_copy(verdict->ports) : json_null()},
        {"command", ferry_document_list(verdict->command)},
        {"job", verdict->job ? json_deep_copy(verdict->job) : json_null()},
        {"kernel_file", ferry_document_text(verdict->kernel_file)},
        {"kernel_hash", ferry_document_text(verdict->kernel_hash)},
        {"results", ferry_document_text(verdict->results)},
        {"device", ferry_document_text(verdict->device)},
        {"gpus", ferry_document_list(&verdict->gpus)},
        {"approximate", json_boolean(verdict->cpu.approximate)},
        {"fusable", json_boolean(verdict->cpu.fusable)},
        {"ranks", json_integer(verdict->ranks)},
        {"tolerances", EACH(verdict->settings, verdict->setting_count, encode_setting)},
        {"sampling", ferry_document_list(&verdict->sampling)},
        {"runs", EACH(verdict->runs, verdict->run_count, encode_run)},
        {"kernels", EACH(verdict->kernels, verdict->kernel_count,
                         verdict->shadowing ? encode_shadowed_kernel : encode_kernel)},
        {"coverage", ferry_verdict_coverage_encode(verdict)},
        {"outputs", EACH(verdict->outputs, verdict->output_count, encode_output)},
        {"baseline_repeats", verdict->baseline == FERRY_BASELINE_UNCHECKED
                                 ? json_null()
                                 : json_boolean(verdict->baseline == FERRY_BASELINE_REPEATS)},
        {"noise", EACH(verdict->noises, verdict->noise_count, encode_noise)},
        {"culprits", EACH(verdict->culprits, verdict->culprit_count, encode_culprits)},
        {"evidence", encode_evidence(&verdict->evidence)},
        {"changed", ferry_document_list(&verdict->changed)},
    };
    return ferry_document_object(members, FERRY_COUNT_OF(members));
}

ferry_status ferry_verdict_write_json(const ferry_verdict *verdict, const char *path)
{
    return ferry_document_write(ferry_verdict_encode(verdict), path);
}
