#include "verify/sources.h"

#include "base/log.h"
#include "base/path.h"
#include "base/system/build_id.h"
#include "kernel/selection.h"
#include "program/inspection.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_source_answer {
    char *build;
    ferry_text text;
} answer;

static ferry_status ask(const ferry_launch *launch, ferry_record_object object,
                        ferry_verify_source_checks *checks, const ferry_text **text)
{
    size_t at = 0;
    while (at < checks->count && strcmp(checks->answers[at].build, object.build) != 0) {
        at++;
    }
    if (at == checks->count) {
        answer *added = FERRY_APPEND(checks->answers, checks->count);
        added->build = ferry_strdup(object.build);
        char *entries = ferry_selection_entries(&launch->kernels, &launch->selected);
        ferry_inspection_ask(
            &(ferry_inspection){launch->inspector, object.path, object.build, launch->kernels.path,
                                entries,
                                ferry_setting_list(launch->settings, FERRY_SETTING_SOURCE)},
            &added->text);
        free(entries);
    }
    *text = &checks->answers[at].text;
    return (*text)->length
               ? FERRY_OK
               : ferry_fail(FERRY_FAILED, "the ports could not be checked against --source");
}

static bool is_wanted(const ferry_launch *launch)
{
    return launch->kernels.path && ferry_setting_given(launch->settings, FERRY_SETTING_SOURCE);
}

bool ferry_sources_is_program(const char *path)
{
    char magic[SELFMAG];
    FILE *file = ferry_path_is_file(path) ? fopen(path, "rbe") : NULL;
    bool is_elf = file && fread(magic, SELFMAG, 1, file) && memcmp(magic, ELFMAG, SELFMAG) == 0;
    if (file) {
        fclose(file);
    }
    return is_elf;
}

ferry_status ferry_sources_check_command(const ferry_launch *launch,
                                         ferry_verify_source_checks *checks)
{
    const ferry_strings *command = &launch->settings->operands;
    ferry_status status = FERRY_OK;
    for (size_t i = 0; is_wanted(launch) && i < command->count && status == FERRY_OK; i++) {
        char *path = ferry_path_resolve(command->items[i], NULL);
        char *build = ferry_sources_is_program(path) ? ferry_elf_id_of_file(path) : NULL;
        const ferry_text *text = NULL;
        status = build ? ask(launch, (ferry_record_object){path, build}, checks, &text) : FERRY_OK;
        const char *symbol;
        const char *mismatch = text ? ferry_inspection_first_mismatch(text, &symbol) : NULL;
        if (mismatch) {
            ferry_signature signature;
            ferry_signature_parse(symbol, &signature);
            status = ferry_fail(FERRY_MISMATCH, "cannot swap %s: %s", signature.name, mismatch);
            ferry_signature_free(&signature);
        }
        free(build);
        free(path);
    }
    return status;
}

static void apply(const ferry_text *text, const char *symbol, ferry_verdict_kernel *kernel,
                  ferry_verdict *verdict)
{
    ferry_fit fit = {0};
    ferry_text_add(&fit.unchecked, kernel->unchecked ? kernel->unchecked : "");
    if (!ferry_inspection_apply(text, symbol, &fit) && !kernel->refusal) {
        kernel->refusal = ferry_text_take(&fit.mismatch);
        kernel->state = FERRY_KERNEL_UNVERIFIED;
        ferry_verdict_port_problem(verdict, kernel, "refused", "%s is unverified: %s", kernel->name,
                                   kernel->refusal);
    }
    free(kernel->unchecked);
    kernel->unchecked = fit.unchecked.length ? ferry_text_take(&fit.unchecked) : NULL;
    free(fit.unchecked.data);
    free(fit.mismatch.data);
}

ferry_status ferry_sources_check_trial(const ferry_launch *launch, const ferry_trial *trial,
                                       ferry_verify_source_checks *checks, ferry_verdict *verdict)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; is_wanted(launch) && i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (size_t j = 0; j < record->kernel_count * record->object_count && status == FERRY_OK;
             j++) {
            const ferry_record_kernel *seen = &record->kernels[j / record->object_count];
            ferry_record_object object = record->objects[j % record->object_count];
            ferry_verdict_kernel *kernel = ferry_verdict_find_kernel(verdict, seen->port);
            const ferry_text *text;
            if (kernel && seen->object && strcmp(seen->object, object.path) == 0 &&
                (status = ask(launch, object, checks, &text)) == FERRY_OK) {
                apply(text, seen->symbol, kernel, verdict);
            }
        }
    }
    return status;
}

void ferry_verify_source_checks_free(ferry_verify_source_checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        free(checks->answers[i].build);
        free(checks->answers[i].text.data);
    }
    free(checks->answers);
}
