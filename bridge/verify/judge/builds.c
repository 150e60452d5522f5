/* Judging two runs of which the baseline had no part in this verify's kernel file: a saved one, or
 * the old program of --against. */
#include "verify/judge/judge.h"

#include "base/file.h"
#include "base/path.h"
#include "base/wording.h"
#include "kernel/signature.h"
#include "protocol/tracker.h"

#include <stdlib.h>
#include <string.h>

/* The driver loads its compilers only when its cache misses, and libc its name services when asked.
 * ferry's own libraries, the CPU device among them, change with each release. */
static bool is_incidental(const char *path)
{
    static const char *const starts[] = {"libferry.so", FERRY_TRACKER_NAME, "libnvidia-",
                                         "libcudadebugger.", "libnss_"};
    for (size_t i = 0; i < FERRY_COUNT_OF(starts); i++) {
        if (ferry_starts_with(ferry_path_name(path), starts[i])) {
            return true;
        }
    }
    return strstr(path, "/lib/ferry/cpu/") != NULL;
}

void ferry_judge_list_objects(const ferry_record_set *records, ferry_strings *objects)
{
    for (size_t i = 0; i < records->count; i++) {
        const ferry_record *record = &records->records[i];
        for (size_t j = 0; j < record->object_count; j++) {
            char *line = ferry_format("%s %s", record->objects[j].build, record->objects[j].path);
            if (!is_incidental(record->objects[j].path) && !ferry_paths_contain(objects, line)) {
                ferry_strings_add(objects, line);
                ferry_paths_sort(objects);
            }
            free(line);
        }
    }
}

/* The path of the first of `some` whose build is not among `others`, or NULL. */
static const char *first_unmatched(const ferry_strings *some, const ferry_strings *others)
{
    for (size_t i = 0; i < some->count; i++) {
        size_t length = strcspn(some->items[i], " ") + 1;
        size_t j = 0;
        while (j < others->count && strncmp(some->items[i], others->items[j], length) != 0) {
            j++;
        }
        if (j == others->count) {
            return ferry_path_shown(some->items[i] + length);
        }
    }
    return NULL;
}

bool ferry_judge_same_builds(const ferry_trial *saved, const ferry_trial *swapped,
                             ferry_verdict *verdict)
{
    ferry_strings before = {0}, now = {0};
    ferry_judge_list_objects(&saved->records, &before);
    ferry_judge_list_objects(&swapped->records, &now);
    const char *added = first_unmatched(&now, &before);
    const char *gone = first_unmatched(&before, &now);
    if (added || gone) {
        ferry_verdict_problem(
            verdict, "other-baseline",
            "the saved baseline is not of this job: only %s loaded that build of %s\n"
            "  Leave out --baseline, and this verify will make a new one.",
            added ? "the swapped run" : "the baseline", added ? added : gone);
    }
    bool same = !added && !gone;
    ferry_strings_free(&now);
    ferry_strings_free(&before);
    return same;
}

void ferry_judge_assign(const ferry_strings *ports, const ferry_strings *targets,
                        ferry_trial *baseline)
{
    for (size_t i = 0; i < baseline->records.count; i++) {
        const ferry_record *record = &baseline->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            ferry_record_kernel *kernel = (ferry_record_kernel *)&record->kernels[j];
            ferry_signature signature;
            ferry_signature_parse(kernel->symbol, &signature);
            kernel->port = NULL;
            for (size_t k = 0; k < ports->count; k++) {
                if (kernel->replaces ? strcmp(kernel->replaces, targets->items[k]) == 0
                                     : ferry_signature_matches(&signature, targets->items[k])) {
                    kernel->port =
                        ferry_arena_strndup(&baseline->records.arena, ports->items[k], SIZE_MAX);
                }
            }
            ferry_signature_free(&signature);
        }
    }
}

static void list_linked(const ferry_record_set *records, ferry_strings *ports,
                        ferry_strings *targets)
{
    for (size_t i = 0; i < records->count; i++) {
        for (const char *at = records->records[i].linked_ports; at && *at; at += *at == ',') {
            char *name = ferry_strndup(at, strcspn(at, ","));
            ferry_strings_add_once(ports, name);
            at += strlen(name);
            free(name);
        }
    }
    for (size_t k = 0; k < ports->count; k++) {
        const char *target = ports->items[k];
        for (size_t i = 0; i < records->count; i++) {
            const ferry_record *record = &records->records[i];
            for (size_t j = 0; j < record->kernel_count; j++) {
                const ferry_record_kernel *kernel = &record->kernels[j];
                bool is_it =
                    kernel->replaces && kernel->port && strcmp(kernel->port, ports->items[k]) == 0;
                target = is_it ? kernel->replaces : target;
            }
        }
        ferry_strings_add(targets, target);
    }
}

static bool ran_as(const ferry_record_set *records, bool rust, const char *port)
{
    for (size_t i = 0; i < records->count; i++) {
        const ferry_record *record = &records->records[i];
        for (const ferry_record_kernel *kernel = record->kernels;
             kernel < record->kernels + record->kernel_count; kernel++) {
            if (kernel->port && strcmp(kernel->port, port) == 0 &&
                (kernel->replaces != NULL) == rust) {
                return true;
            }
        }
    }
    return false;
}

/* Two ports that agree say nothing about the C++. A port that never ran stays, to be missed. */
static void choose_compared(const ferry_strings *ports, const ferry_trial *old,
                            const ferry_trial *new, ferry_strings *compared, ferry_verdict *verdict)
{
    ferry_strings others = {0};
    for (size_t i = 0; i < ports->count; i++) {
        const char *port = ports->items[i];
        bool counts = !ran_as(&old->records, true, port) &&
                      (ran_as(&old->records, false, port) || !ran_as(&new->records, true, port));
        ferry_strings_add(counts ? compared : &others, port);
    }
    char *list = ferry_wording_list(&others);
    if (others.count && compared->count) {
        ferry_verdict_note(verdict, "not-cpp-before",
                           "%s: not run as C++ by the old program, so unverified here", list);
    }
    free(list);
    ferry_strings_free(&others);
}

bool ferry_judge_against(ferry_trial *old, const ferry_trial *new, ferry_verdict *verdict)
{
    ferry_strings ports = {0}, targets = {0}, compared = {0};
    list_linked(&new->records, &ports, &targets);
    ferry_judge_assign(&ports, &targets, old);
    choose_compared(&ports, old, new, &compared, verdict);
    bool sound = compared.count;
    if (!ports.count) {
        ferry_verdict_problem(verdict, "not-linked",
                              "the new program is linked with no ports\n"
                              "  Give --against the old command, and put the new one after --.");
    } else if (!sound) {
        ferry_verdict_problem(verdict, "same-ports",
                              "the old program ran none of the ported kernels as C++, so a match "
                              "would prove nothing\n"
                              "  Give --against the program that has the C++ kernels.");
    } else {
        ferry_judge_enter(&compared, old, verdict);
    }
    ferry_strings_free(&compared);
    ferry_strings_free(&targets);
    ferry_strings_free(&ports);
    return sound;
}
