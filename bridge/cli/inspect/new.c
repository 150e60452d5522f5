#include "base/log.h"
#include "base/wording.h"
#include "cli/inspect/inspect.h"
#include "generate/crate.h"
#include "generate/stub.h"
#include "report/profile.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_settings *settings;
    ferry_program program;
    ferry_crate crate;
    ferry_program_kernel **kernels; /* those that get a stub */
    size_t count;
    ferry_record_set records; /* a profile's */
    ferry_usage usage;
    ferry_text report;
} maker;

static void choose(maker *self, ferry_program_kernel *kernel)
{
    const char *file = ferry_crate_find(&self->crate, &kernel->signature);
    bool chosen = false;
    for (size_t i = 0; i < self->count; i++) {
        chosen |= strcmp(self->kernels[i]->signature.symbol, kernel->signature.symbol) == 0;
    }
    if (file) {
        ferry_wording_line(&self->report, "kept     ", "%s, which has the port of %s", file,
                           kernel->signature.name);
    } else if (kernel->nested) {
        ferry_wording_line(
            &self->report, "skipped  ",
            "%s: device code can launch it, and ferry can swap only the host's launches",
            kernel->signature.name);
    } else if (!chosen) {
        *FERRY_APPEND(self->kernels, self->count) = kernel;
    }
}

static ferry_status choose_named(maker *self, const char *name)
{
    ferry_program_kernel **found = NULL;
    size_t count = 0;
    ferry_status status = ferry_inspect_find_kernels(&self->program, name, &found, &count);
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        choose(self, found[i]);
    }
    free(found);
    return status;
}

static ferry_status read_profile(maker *self)
{
    const char *folder = ferry_setting_text(self->settings, FERRY_SETTING_PROFILE);
    glob_t found = {0};
    if (!folder && glob("ferry-results/*" FERRY_PROFILE_SUFFIX, 0, NULL, &found) == 0) {
        folder = found.gl_pathv[found.gl_pathc - 1];
    }
    ferry_status status = folder ? ferry_record_set_merge(folder, &self->records) : FERRY_OK;
    ferry_usage_add_up(&self->records, &self->usage);
    bool useful = false;
    for (size_t i = 0; i < self->count; i++) {
        useful |= ferry_inspect_nulls(&self->usage, self->kernels[i]) != NULL;
    }
    if (useful) {
        ferry_wording_line(&self->report, "read     ", "%s, for the pointers that are null",
                           folder);
    } else if (status == FERRY_OK && self->count && folder && !found.gl_pathc) {
        status = ferry_fail(FERRY_NOT_FOUND,
                            "%s is not a profile in which these kernels ran\n"
                            "  Give --profile the results of ferry profile.",
                            folder);
    }
    globfree(&found);
    return status;
}

static void add_stub(maker *self, const ferry_declaration *declaration)
{
    const ferry_program_kernel *kernel = declaration->kernel;
    char *name = ferry_crate_name(&self->crate, &kernel->signature);
    char *target = ferry_program_target(&self->program, kernel);
    ferry_text text = {0};
    ferry_strings lacks = {0};
    ferry_stub_write(&(ferry_stub){&self->program, declaration, name, target,
                                   ferry_inspect_nulls(&self->usage, kernel),
                                   ferry_setting_on(self->settings, FERRY_SETTING_RAW),
                                   ferry_inspect_along_y(&self->usage, kernel)},
                     &self->crate.types, &text, &lacks);
    ferry_strings_add(&self->crate.added, name);
    ferry_strings_add(&self->crate.added, text.data);
    ferry_wording_line(&self->report, "wrote    ", "%s/src/%s.rs, for %s", self->crate.folder, name,
                       target);
    for (size_t i = 0; i < lacks.count; i++) {
        ferry_wording_line(&self->report, "  it lacks ", "%s", lacks.items[i]);
    }
    ferry_strings_free(&lacks);
    free(text.data);
    free(target);
    free(name);
}

int ferry_inspect_new(const ferry_settings *settings)
{
    const ferry_strings *operands = &settings->operands;
    maker self = {.settings = settings};
    ferry_status status =
        ferry_crate_open(ferry_setting_text(settings, FERRY_SETTING_CRATE), &self.crate);
    if (status == FERRY_OK) {
        status = ferry_program_add_linked(&self.program, operands->items[0]);
    }
    if (status == FERRY_OK) {
        status = ferry_inspect_need_kernels(&self.program, operands->items[0]);
    }
    for (size_t i = 1; i < operands->count && status == FERRY_OK; i++) {
        status = choose_named(&self, operands->items[i]);
    }
    if (status == FERRY_OK) {
        status = read_profile(&self);
    }
    ferry_declaration *declarations = NULL;
    if (status == FERRY_OK) {
        status = ferry_declarations_read(&self.program, self.kernels, self.count,
                                         ferry_setting_list(settings, FERRY_SETTING_SOURCE),
                                         &declarations);
    }
    for (size_t i = 0; i < self.count && status == FERRY_OK; i++) {
        add_stub(&self, &declarations[i]);
    }
    if (status == FERRY_OK) {
        status = ferry_crate_save(&self.crate);
    }
    if (status == FERRY_OK) {
        fputs(ferry_text_view(&self.report), stdout);
    }
    ferry_declarations_free(declarations, self.count);
    free(self.report.data);
    free(self.kernels);
    ferry_usage_free(&self.usage);
    ferry_record_set_free(&self.records);
    ferry_crate_close(&self.crate);
    ferry_program_free(&self.program);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
