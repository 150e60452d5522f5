#include "verify/probe/timings.h"

#include "base/log.h"
#include "base/wording.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINES = 8
};

/* How to leave some fields out. Starts as {0}. */
typedef struct {
    ferry_strings outputs;
    ferry_strings lines;
    ferry_strings patterns;
    ferry_strings covered; /* the line of each */
    ferry_strings paths;   /* of those that share their lines with other numbers */
} advice;

static void advise(advice *self, const ferry_verdict_output *output,
                   const ferry_verdict_field *field)
{
    ferry_strings_add_once(&self->outputs, output->name);
    /* One pattern is enough for a line, and one line for a pattern. */
    if (!field->pattern) {
        ferry_strings_add_once(&self->lines, field->line);
    } else if (!ferry_strings_contain(&self->patterns, field->pattern) &&
               !ferry_strings_contain(&self->covered, field->line)) {
        ferry_strings_add_once(&self->lines, field->line);
        ferry_strings_add(&self->covered, field->line);
        ferry_strings_add(&self->patterns, field->pattern);
    }
    if ((field->shares_line || !field->pattern) && *field->path) {
        ferry_strings_add_once(&self->paths, field->path);
    }
}

static void add_flag(ferry_text *text, const char *flag, const char *value)
{
    ferry_text_add(text, " ");
    ferry_words_join(&(ferry_strings){(char *[]){(char *)flag, (char *)value, NULL}, 2}, text);
}

static void add_lines(const advice *self, ferry_text *text)
{
    for (size_t i = 0; i < self->lines.count && i < MOST_LINES; i++) {
        ferry_text_printf(text, "\n    %s", self->lines.items[i]);
    }
    if (self->lines.count > MOST_LINES) {
        ferry_text_printf(text, "\n    and %zu more", self->lines.count - MOST_LINES);
    }
}

static void add_flags(const advice *self, const char *lead, ferry_text *text)
{
    ferry_text all = {0};
    for (size_t i = 0; i < self->patterns.count; i++) {
        ferry_text_printf(&all, "%s%s", i ? "|" : "", self->patterns.items[i]);
    }
    if (all.length) {
        ferry_text_printf(text, "\n  %s", lead);
        add_flag(text, "--ignore-lines", all.data);
    }
    if (self->paths.count) {
        ferry_text_printf(text, "\n  %s",
                          all.length ? "Other numbers share some of those lines. To keep them, use"
                                     : lead);
    }
    for (size_t i = 0; i < self->paths.count; i++) {
        add_flag(text, "--exclude-path", self->paths.items[i]);
    }
    free(all.data);
}

static void free_advice(advice *self)
{
    ferry_strings_free(&self->outputs);
    ferry_strings_free(&self->lines);
    ferry_strings_free(&self->patterns);
    ferry_strings_free(&self->covered);
    ferry_strings_free(&self->paths);
}

/* A timing that happens to repeat goes by the others of its line, and by those of other ranks. */
static bool is_timing(const ferry_verdict *verdict, const ferry_verdict_field *field)
{
    return field->timing == FERRY_TIMING_SURELY ||
           (field->timing == FERRY_TIMING_PERHAPS &&
            ferry_strings_contain(&verdict->timings,
                                  field->pattern ? field->pattern : field->path));
}

/* `taken` may be NULL. */
static void take_timings(const ferry_verdict *verdict, ferry_verdict_output *output, advice *taken)
{
    ferry_strings standing = {0};
    size_t kept = 0;
    for (size_t i = 0; i < output->field_count; i++) {
        bool differs = i < output->differences.count;
        if (differs && is_timing(verdict, &output->fields[i])) {
            if (taken) {
                advise(taken, output, &output->fields[i]);
                output->compared = false;
                output->undecided = true;
            }
            continue;
        }
        if (differs) {
            ferry_strings_add(&standing, output->differences.items[i]);
        }
        output->fields[kept++] = output->fields[i];
    }
    output->field_count = kept;
    ferry_strings_free(&output->differences);
    output->differences = standing;
}

void ferry_timings_drop(const ferry_verdict *verdict, ferry_verdict *found)
{
    for (size_t i = 0; i < found->output_count; i++) {
        take_timings(verdict, &found->outputs[i], NULL);
    }
}

static bool may_differ_in_timings(const ferry_verdict *verdict)
{
    for (size_t i = 0; i < verdict->output_count; i++) {
        for (size_t j = 0; j < verdict->outputs[i].differences.count; j++) {
            if (verdict->outputs[i].fields[j].timing) {
                return true;
            }
        }
    }
    return false;
}

/* Enters the timings in which the baseline differs from itself. */
static ferry_status find_varying(const ferry_inquiry *inquiry, advice *found)
{
    ferry_verify_session *session = inquiry->session;
    ferry_log("what looks like timings differs; running the baseline again to find them");
    ferry_probe probe;
    bool sound;
    ferry_status status = ferry_probe_run_job(inquiry, inquiry->launch, FERRY_LAUNCH_BASELINE,
                                              "timings", 1, &probe, &sound);
    if (sound) {
        status =
            ferry_differ_compare(session->differ, FERRY_DIFFER_JUDGE, session->home,
                                 probe.trial.folder, inquiry->baseline, &probe.trial, &probe.found);
    }
    for (size_t i = 0; i < probe.found.output_count && status == FERRY_OK; i++) {
        const ferry_verdict_output *output = &probe.found.outputs[i];
        for (size_t j = 0; j < output->differences.count; j++) {
            const ferry_verdict_field *field = &output->fields[j];
            if (field->timing) {
                ferry_strings_add_once(&session->verdict->timings,
                                       field->pattern ? field->pattern : field->path);
                advise(found, output, field);
            }
        }
    }
    ferry_probe_free(&probe);
    return status;
}

ferry_status ferry_timings_set_aside(const ferry_inquiry *inquiry)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    if (!may_differ_in_timings(verdict)) {
        return FERRY_OK;
    }
    advice found = {0};
    ferry_status status = ferry_setting_on(inquiry->session->settings, FERRY_SETTING_NO_RERUN)
                              ? FERRY_OK
                              : find_varying(inquiry, &found);
    for (size_t i = 0; i < verdict->output_count; i++) {
        take_timings(verdict, &verdict->outputs[i], &found);
    }
    if (found.lines.count) {
        ferry_text text = {0};
        add_lines(&found, &text);
        add_flags(&found, "If they hold no results, leave them out with", &text);
        char *outputs = ferry_wording_list(&found.outputs);
        ferry_verdict_problem(
            verdict, "timings", "%s: these lines look like timings, and %s:%s", outputs,
            verdict->timings.count ? "the baseline differs from itself in them" : "differ",
            text.data);
        free(outputs);
        free(text.data);
    }
    free_advice(&found);
    return status;
}

void ferry_timings_suggest(const ferry_verdict *rerun, ferry_text *text)
{
    advice found = {0};
    for (size_t i = 0; i < rerun->output_count; i++) {
        const ferry_verdict_output *output = &rerun->outputs[i];
        for (size_t j = 0; j < output->differences.count; j++) {
            if (output->fields[j].line) {
                advise(&found, output, &output->fields[j]);
            }
        }
    }
    if (found.patterns.count || found.paths.count) {
        add_lines(&found, text);
        add_flags(&found, "Only if such lines hold no results, leave them out with", text);
    }
    free_advice(&found);
}
