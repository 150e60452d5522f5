#include "report/out/phrases.h"

#include "base/wording.h"
#include "evidence/coverage.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define SAY(phrase, ...) snprintf((phrase).text, sizeof(phrase).text, __VA_ARGS__)

ferry_phrase ferry_phrase_percent(double percent)
{
    ferry_phrase phrase;
    bool all = percent > 100 - 1e-9;
    SAY(phrase,
        all || !percent  ? "%.0f%%"
        : percent < 0.05 ? "<0.1%%"
                         : "%.1f%%",
        all || percent < 99.9 ? percent : 99.9);
    return phrase;
}

const char *ferry_phrase_time(const json_t *report)
{
    return ferry_document_says(report, "timed_on", "cpu") ? "the kernel time on the CPU device"
                                                          : "the GPU time";
}

ferry_grouped_count ferry_phrase_number(const json_t *object, const char *key)
{
    json_int_t count = json_integer_value(json_object_get(object, key));
    return ferry_grouped(count > 0 ? (uint64_t)count : 0);
}

ferry_phrase ferry_phrase_verdict(const json_t *report)
{
    ferry_phrase phrase;
    SAY(phrase, "%s", ferry_document_get(report, "verdict", ""));
    for (char *at = phrase.text; *at; at++) {
        *at = (char)toupper((unsigned char)*at);
    }
    return phrase;
}

ferry_phrase_row ferry_phrase_kernel(const json_t *kernel)
{
    ferry_phrase_row row = {0};
    SAY(row.state, "%s%s",
        ferry_document_says(kernel, "state", "cpp") ? "C++"
                                                    : ferry_document_get(kernel, "state", ""),
        ferry_document_says(kernel, "result", "differs") ? ", differs" : "");
    if (json_is_number(json_object_get(kernel, "percent"))) {
        row.share = ferry_phrase_percent(ferry_document_number(kernel, "percent"));
    }
    if (json_is_number(json_object_get(kernel, "launches"))) {
        SAY(row.launches, "%s", ferry_phrase_number(kernel, "launches").digits);
    }
    if (ferry_document_number(kernel, "slowdown")) {
        SAY(row.speed, "%.2f", ferry_document_number(kernel, "slowdown"));
    }
    double cpp = ferry_document_number(kernel, "registers");
    double rust = ferry_document_number(kernel, "port_registers");
    if (cpp || rust) {
        SAY(row.registers,
            cpp && rust ? "%.0f / %.0f"
            : rust      ? "%.0f / -"
                        : "%.0f",
            rust ? rust : cpp, cpp);
    }
    return row;
}

void ferry_phrase_evidence(const json_t *kernel, ferry_text *text)
{
    const json_t *shadow = json_object_get(kernel, "shadow");
    double compared = ferry_document_number(shadow, "compared");
    const char *launches = compared == 1 ? "launch" : "launches";
    bool identical = json_is_true(json_object_get(kernel, "identical"));
    const json_t *as_text = json_object_get(kernel, "text");
    if (ferry_document_says(kernel, "result", "differs") && compared) {
        ferry_text_printf(text, "%s of %s %s differed",
                          ferry_phrase_number(shadow, "differed").digits,
                          ferry_phrase_number(shadow, "compared").digits, launches);
    } else if (ferry_document_says(kernel, "result", "differs")) {
        ferry_text_add(text, ferry_document_get(kernel, "method", NULL) ? "outputs differ"
                                                                        : "it differed");
    } else if (ferry_document_says(kernel, "result", "match") && compared) {
        ferry_text_printf(text, "%s %s, ", ferry_phrase_number(shadow, "compared").digits,
                          launches);
        ferry_text_printf(text, identical ? "bit-identical" : "worst %.3g ULP",
                          ferry_document_number(shadow, "worst_ulp"));
    } else if (ferry_document_says(kernel, "result", "match") && json_is_object(as_text)) {
        ferry_text_printf(text, "text outputs %s, up to %.0f digits",
                          json_is_true(json_object_get(as_text, "equal")) ? "equal"
                                                                          : "within the tolerance",
                          ferry_document_number(as_text, "digits"));
    } else if (ferry_document_says(kernel, "result", "match")) {
        ferry_text_add(text, identical ? "outputs bit-identical" : "outputs within the tolerance");
    } else if (!ferry_document_says(kernel, "state", "cpp")) {
        ferry_text_add(text, ferry_document_get(kernel, "reason", "no verify has selected it"));
    } else if (json_is_number(json_object_get(kernel, "launches")) &&
               !ferry_document_number(kernel, "launches")) {
        ferry_text_add(text, "never launched");
    }
}

void ferry_phrase_entries(const json_t *kernel, ferry_strings *lines)
{
    const json_t *entries = json_object_get(kernel, "evidence");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        bool repeated = false;
        for (size_t j = i + 1; j < json_array_size(entries); j++) {
            const json_t *later = json_array_get(entries, j);
            repeated |= ferry_document_says(later, "kind", ferry_document_get(entry, "kind", "")) &&
                        ferry_document_says(later, "outcome", "match");
        }
        if (!repeated || ferry_document_says(entry, "outcome", "differs")) {
            ferry_strings_add(lines, ferry_document_get(entry, "text", ""));
        }
    }
    static const char *const accesses[] = {"atomic", "unordered"};
    for (size_t i = 0; i < FERRY_COUNT_OF(accesses); i++) {
        const char *names = ferry_document_get(kernel, accesses[i], NULL);
        if (names) {
            ferry_strings_printf(lines, "%s, so scheduling may matter: %s", accesses[i], names);
        }
    }
    const char *calls = ferry_document_get(kernel, "calls", NULL);
    if (calls) {
        ferry_strings_printf(lines, "still C++: %s", calls);
    }
    const char *foreign = ferry_document_get(kernel, "foreign", NULL);
    if (foreign) {
        ferry_strings_printf(lines, "from %s; ferry has not checked its safety", foreign);
    }
    const json_t *coverage = json_object_get(kernel, "coverage");
    if (json_is_object(coverage)) {
        ferry_text share = {0}, untested = {0};
        ferry_coverage_describe(coverage, &share);
        ferry_coverage_describe_untested(coverage, &untested);
        ferry_strings_printf(lines, "coverage: %s%s%s", share.data,
                             untested.length ? "; untested: " : "", ferry_text_view(&untested));
        free(untested.data);
        free(share.data);
    }
}

void ferry_phrase_ulps(const json_t *kernel, ferry_text *text)
{
    const json_t *ulps = json_object_get(json_object_get(kernel, "shadow"), "ulps");
    const char *separator = "";
    for (size_t i = 0; i < json_array_size(ulps); i++) {
        uint64_t count = (uint64_t)json_integer_value(json_array_get(ulps, i));
        bool is_last = i + 1 == json_array_size(ulps);
        if (count) {
            ferry_text_printf(text, "%s%s %s %s", separator, ferry_grouped(count).digits,
                              is_last ? "over" : "up to", ferry_phrase_ulp_bucket(i - is_last));
            separator = "; ";
        }
    }
}

void ferry_phrase_judging(const json_t *run, ferry_text *text)
{
    const json_t *settings = json_object_get(run, "settings");
    ferry_text_add(text, json_array_size(settings) ? "with " : "bit for bit");
    for (size_t i = 0; i < json_array_size(settings); i++) {
        ferry_text_printf(text, "%s%s", i ? ", " : "",
                          json_string_value(json_array_get(settings, i)));
    }
}

void ferry_phrase_count(const json_t *report, ferry_text *text)
{
    const json_t *kernels = json_object_get(report, "kernels");
    size_t verified = 0;
    size_t differing = 0, stale = 0, outputs_only = 0, others = 0;
    FERRY_EACH (kernel, kernels) {
        bool differs = ferry_document_says(kernel, "result", "differs");
        verified += ferry_document_says(kernel, "state", "verified");
        stale += ferry_document_says(kernel, "state", "stale");
        differing += differs;
        others += !differs && ferry_document_says(kernel, "state", "ported");
        outputs_only += ferry_document_says(kernel, "state", "outputs only");
    }
    ferry_text_printf(text, "%zu of %zu kernel%s %s verified in Rust", verified,
                      json_array_size(kernels), ferry_wording_plural(json_array_size(kernels)),
                      verified == 1 || json_array_size(kernels) == 1 ? "is" : "are");
    const struct {
        size_t count;
        const char *one, *several;
    } parts[] = {{differing, "port failed", "ports failed"},
                 {stale, "verdict is stale", "verdicts are stale"},
                 {outputs_only, "port has outputs only", "ports have outputs only"},
                 {others, "port is unverified", "ports are unverified"}};
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        if (parts[i].count) {
            ferry_text_printf(text, "; %zu %s", parts[i].count,
                              parts[i].count == 1 ? parts[i].one : parts[i].several);
        }
    }
}

void ferry_phrase_divergence(const json_t *divergence, ferry_text *text)
{
    ferry_text_printf(text, "launch %s", ferry_phrase_number(divergence, "launch").digits);
    if (ferry_document_number(divergence, "rank") >= 0) {
        ferry_text_printf(text, ", rank %.0f", ferry_document_number(divergence, "rank"));
    }
    const char *panic = ferry_document_get(divergence, "panic", NULL);
    if (panic) {
        ferry_text_printf(text, ": %s", panic);
    } else {
        ferry_text_printf(text, ": %s  C++ %s  Rust %s",
                          ferry_document_get(divergence, "element", "?"),
                          ferry_document_get(divergence, "original", "?"),
                          ferry_document_get(divergence, "port", "?"));
    }
}

void ferry_phrase_machine(const json_t *run, ferry_text *text)
{
    uint64_t processes = (uint64_t)ferry_document_number(run, "processes");
    ferry_text_printf(text, "%s process%s", ferry_grouped(processes).digits,
                      processes == 1 ? "" : "es");
    if (ferry_document_says(run, "device", "cpu")) {
        ferry_text_add(text, " on the CPU device");
        return;
    }
    const char *separator = " on ";
    FERRY_EACH (gpu, json_object_get(run, "gpus")) {
        ferry_text_printf(text, "%s%s", separator, json_string_value(gpu));
        separator = " and ";
    }
    if (ferry_document_get(run, "driver", NULL)) {
        ferry_text_printf(text, ", CUDA %s", ferry_document_get(run, "driver", ""));
    }
}

const char *ferry_phrase_ulp_bucket(size_t index)
{
    static const char *const names[] = {"1", "2", "4", "16", "256", "2^16", "2^32"};
    return index < FERRY_COUNT_OF(names) ? names[index] : "more";
}
