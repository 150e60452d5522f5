#include "report/notes.h"

#include "report/stale.h"

#include <stdlib.h>
#include <string.h>

/* Consumes `text`. */
static void add_note(json_t *report, char *text)
{
    json_t *notes = json_object_get(report, "notes");
    if (!ferry_document_has(notes, text)) {
        json_array_append_new(notes, ferry_document_text(text));
    }
    free(text);
}

static void add_notes(const ferry_report_run *run, json_t *report)
{
    FERRY_EACH (answer, json_object_get(run->verdict, "answers")) {
        add_note(report, ferry_format("%s: %s", ferry_document_get(answer, "code", ""),
                                      ferry_document_get(answer, "text", "")));
    }
    FERRY_EACH (note, json_object_get(run->verdict, "notes")) {
        /* The table shows which ports are unverified. */
        if (!ferry_document_says(note, "code", "not-selected")) {
            add_note(report, ferry_strdup(ferry_document_get(note, "text", "")));
        }
    }
    if (ferry_report_run_is(run, "match") &&
        !ferry_stale_can_tell(json_object_get(run->verdict, "build"))) {
        add_note(report, ferry_format("The sources of the ports in %s were not found, so a change "
                                      "to them would not show.",
                                      run->folder));
    }
}

static void note_other_build(const ferry_report_runs *runs, size_t index, json_t *report)
{
    const ferry_report_run *run = &runs->items[index];
    const ferry_record *then = ferry_report_run_record(run);
    bool changed = false;
    for (size_t i = index + 1; then->build && i < runs->count; i++) {
        const ferry_record *now = ferry_report_run_record(&runs->items[i]);
        if (now->build && strcmp(now->program, then->program) == 0) {
            changed = strcmp(now->build, then->build) != 0;
        }
    }
    if (changed && ferry_report_run_is(run, "match")) {
        add_note(report, ferry_format("%s has been built again since the match in %s.",
                                      then->program, run->folder));
    }
}

static void note_unseen_file(const ferry_report_runs *runs, const ferry_report_run *run,
                             json_t *report)
{
    const char *hash = run->verdict ? NULL : ferry_report_run_hash(run);
    bool any_match = false, seen = !hash;
    for (size_t i = 0; !seen && i < runs->count; i++) {
        const char *other = ferry_report_run_hash(&runs->items[i]);
        if (ferry_report_run_is(&runs->items[i], "match")) {
            any_match = true;
            seen = other && strcmp(other, hash) == 0;
        }
    }
    if (any_match && !seen) {
        add_note(report, ferry_format("The %s in %s had a kernel file that passed no verify here.",
                                      run->kind, run->folder));
    }
}

void ferry_report_note_counting(const ferry_report_runs *runs, size_t index, json_t *report)
{
    add_notes(&runs->items[index], report);
    note_other_build(runs, index, report);
    note_unseen_file(runs, &runs->items[index], report);
}

void ferry_report_note_left_behind(const ferry_report_runs *runs, size_t index, json_t *report)
{
    const ferry_report_run *run = &runs->items[index];
    bool differs = ferry_report_run_is(run, "differs");
    bool open = differs || ferry_report_run_is(run, "trouble");
    for (size_t i = index + 1; i < runs->count; i++) {
        open &= !ferry_report_run_repeats(&runs->items[i], run);
    }
    if (open) {
        add_note(report,
                 ferry_format("The %s in %s %s, and that job has not been run since.", run->kind,
                              run->folder, differs ? "found a difference" : "had trouble"));
    }
}
