/* ferry port: chooses the kernels, has them translated, and writes and builds the crate. */
#include "base/log.h"
#include "base/path.h"
#include "base/system/process.h"
#include "cli/inspect/inspect.h"
#include "generate/crate.h"
#include "port/crate/blame.h"
#include "port/crate/cxx.h"
#include "port/crate/summary.h"
#include "program/source/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_program_kernel *kernel;
    bool asked; /* for, and not merely part of the crate */
} choice;

typedef struct {
    const ferry_settings *settings;
    ferry_program program;
    ferry_record_set records; /* a profile's */
    ferry_usage usage;
    ferry_crate crate;
    ferry_port_files files;
    choice *chosen;
    size_t chosen_count;
    ferry_cxx_tree tree;
    ferry_port_kernel *kernels;       /* those of the chosen whose C++ was found */
    ferry_program_kernel **originals; /* of each of them */
    size_t count;
    ferry_port_summary summary;
    ferry_arena arena;
} porter;

static const json_t *entry_of(const porter *self, const ferry_program_kernel *kernel)
{
    return ferry_port_state_kernel(self->files.state, kernel->signature.symbol,
                                   self->files.feature);
}

static void choose(porter *self, ferry_program_kernel *kernel, bool asked)
{
    const ferry_signature *signature = &kernel->signature;
    for (size_t i = 0; i < self->chosen_count; i++) {
        if (strcmp(self->chosen[i].kernel->signature.symbol, signature->symbol) == 0) {
            self->chosen[i].asked |= asked;
            return;
        }
    }
    const char *file = ferry_crate_find(&self->crate, signature);
    if (file && !entry_of(self, kernel) &&
        !ferry_port_state_kernel(self->files.state, signature->symbol, NULL)) {
        ferry_port_summary_keep(&self->summary, signature->name, file);
    } else {
        *FERRY_APPEND(self->chosen, self->chosen_count) = (choice){kernel, asked};
    }
}

static ferry_program_kernel *find_symbol(const ferry_program *program, const char *symbol)
{
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (strcmp(program->kernels[i]->signature.symbol, symbol) == 0) {
            return program->kernels[i];
        }
    }
    return NULL;
}

/* A module is written whole, so the kernels that the crate has are translated again, and first:
 * they then keep their names. */
static void choose_earlier(porter *self)
{
    FERRY_EACH (entry, json_object_get(self->files.state, "kernels")) {
        const char *feature = ferry_document_get(entry, "feature", NULL);
        ferry_program_kernel *kernel =
            find_symbol(&self->program, ferry_document_get(entry, "symbol", ""));
        if (kernel && (!feature || ferry_same_text(feature, self->files.feature))) {
            choose(self, kernel, false);
        }
        self->files.partial |= !kernel && ferry_same_text(feature, self->files.feature) &&
                               !ferry_document_says(entry, "track", "stub");
    }
}

static ferry_status choose_asked(porter *self)
{
    const ferry_strings *operands = &self->settings->operands;
    ferry_status status = FERRY_OK;
    for (size_t i = 1; i < operands->count && status == FERRY_OK; i++) {
        ferry_program_kernel **found = NULL;
        size_t count = 0;
        status = ferry_inspect_find_kernels(&self->program, operands->items[i], &found, &count);
        for (size_t j = 0; j < count && status == FERRY_OK; j++) {
            choose(self, found[j], true);
        }
        free(found);
    }
    for (size_t i = 0; operands->count == 1 && i < self->usage.count; i++) {
        ferry_program_kernel *kernel = find_symbol(&self->program, self->usage.kernels[i].symbol);
        if (kernel) {
            choose(self, kernel, true);
        }
    }
    bool all = operands->count == 1 && !self->usage.count;
    for (size_t i = 0; all && i < self->program.kernel_count; i++) {
        choose(self, self->program.kernels[i], true);
    }
    return status;
}

static ferry_status read_profile(porter *self)
{
    const char *folder = ferry_setting_text(self->settings, FERRY_SETTING_PORT_PROFILE);
    ferry_status status = folder ? ferry_record_set_merge(folder, &self->records) : FERRY_OK;
    ferry_usage_add_up(&self->records, &self->usage);
    if (status == FERRY_OK && folder && !self->usage.count) {
        return ferry_fail(FERRY_NOT_FOUND,
                          "%s has no kernel's launches\n"
                          "  Give --profile the results of ferry profile.",
                          folder);
    }
    return status;
}

/* NULL if the program has none that ferry can read. */
static const char *code_of(porter *self, const ferry_program_kernel *kernel)
{
    char *hash = ferry_program_code_list(kernel);
    const char *code = hash ? ferry_arena_strndup(&self->arena, hash, SIZE_MAX) : NULL;
    free(hash);
    return code;
}

/* What an earlier attempt has learnt holds until the C++ or ferry changes. */
static void set_caution(porter *self, const choice *chosen, ferry_port_kernel *kernel)
{
    const json_t *entry = entry_of(self, chosen->kernel);
    if (ferry_document_says(entry, "code", code_of(self, chosen->kernel)) &&
        ferry_document_says(entry, "ferry_version", ferry_version())) {
        const char *reason = ferry_document_get(entry, "caution_reason", NULL);
        kernel->caution = reason
                              ? ferry_port_caution_named(ferry_document_get(entry, "caution", ""))
                              : FERRY_PORT_INFERRED;
        kernel->caution_reason =
            reason ? ferry_arena_strndup(&self->arena, reason, SIZE_MAX) : NULL;
    }
    if (chosen->asked && ferry_setting_on(self->settings, FERRY_SETTING_ASSUME_LESS)) {
        ferry_port_caution used =
            ferry_port_caution_named(ferry_document_get(entry, "caution", ""));
        kernel->caution = used < FERRY_PORT_RAW ? used + 1 : used;
        kernel->caution_reason = "a safer translation did not fit the program's launches";
    }
}

static void set_launches(const porter *self, const ferry_program_kernel *original,
                         ferry_port_kernel *kernel)
{
    const ferry_record_kernel *seen = ferry_inspect_launches(&self->usage, original);
    kernel->nulls = ferry_inspect_nulls(&self->usage, original);
    for (size_t i = 0; seen && i < seen->shape_count; i++) {
        unsigned grid[3], block[3];
        ferry_record_shape_sizes(&seen->shapes[i], grid, block);
        for (size_t axis = 0; axis < FERRY_COUNT_OF(block); axis++) {
            kernel->grid[axis] = grid[axis] > kernel->grid[axis] ? grid[axis] : kernel->grid[axis];
            kernel->block[axis] =
                block[axis] > kernel->block[axis] ? block[axis] : kernel->block[axis];
        }
    }
}

/* An earlier translation of it stays, and then no module may be replaced. */
static void miss(porter *self, const ferry_program_kernel *original, const char *reason)
{
    const json_t *entry = entry_of(self, original);
    if (entry && !ferry_document_says(entry, "track", "stub")) {
        self->files.partial = true;
    } else {
        ferry_port_note note = {.kind = FERRY_PORT_NOTE_STUB, .text = reason};
        ferry_port_state_enter(self->files.state, self->files.folder, original->signature.symbol,
                               self->files.feature, NULL,
                               &(ferry_port_kernel){.replaces = original->signature.name,
                                                    .track = FERRY_PORT_TRACK_STUB,
                                                    .notes = &note,
                                                    .note_count = 1});
    }
    ferry_port_summary_miss(&self->summary, original->signature.name, reason);
}

static void add_kernel(porter *self, const choice *chosen, const ferry_cxx_kernel *found)
{
    ferry_program_kernel *original = chosen->kernel;
    ferry_cxx_decl *function = found->function;
    if (original->nested) {
        miss(self, original,
             "device code can launch it, and ferry can swap only the host's launches");
        return;
    }
    if (ferry_program_has_twins(original)) {
        miss(self, original,
             "source files have different kernels with this one symbol: rename all but one");
        return;
    }
    if (!function || !function->body) {
        miss(self, original, found->problem ? found->problem : "--source does not define it");
        return;
    }
    char *target = ferry_program_target(&self->program, original);
    ferry_port_kernel *kernel = &self->kernels[self->count];
    self->originals[self->count++] = original;
    kernel->function = function;
    kernel->replaces = ferry_arena_strndup(&self->arena, target, SIZE_MAX);
    kernel->cxx =
        ferry_port_cxx_describe(self->files.folder, self->files.state, found, &self->arena);
    set_caution(self, chosen, kernel);
    set_launches(self, original, kernel);
    free(target);
}

/* An entry tells of the Rust that is in the crate, so one whose translation is still to be merged
 * keeps the hash of the C++ that it came from. */
static void enter_kernels(porter *self)
{
    ferry_port_files *files = &self->files;
    for (size_t i = 0; i < self->count; i++) {
        char *path = ferry_port_files_path(files, self->kernels[i].file);
        const char *code = code_of(self, self->originals[i]);
        if (ferry_strings_contain(&files->beside, path)) {
            code = ferry_document_get(entry_of(self, self->originals[i]), "code", NULL);
        }
        json_t *entry = ferry_port_state_enter(files->state, files->folder,
                                               self->originals[i]->signature.symbol, files->feature,
                                               code, &self->kernels[i]);
        json_object_set_new(entry, "file", ferry_document_text(path));
        json_object_set_new(entry, "edited",
                            json_boolean(ferry_strings_contain(&files->edited, path)));
        free(path);
    }
}

static ferry_status build(const porter *self, ferry_text *printed, bool *built)
{
    char *ferry;
    ferry_status status = ferry_part_find("bin/ferry", &ferry);
    if (status != FERRY_OK) {
        return status;
    }
    const char *feature = self->files.feature;
    char *out = ferry_port_kernel_file(self->files.folder, feature);
    ferry_strings command = {0};
    ferry_strings_add(&command, ferry);
    ferry_strings_add(&command, "build");
    ferry_strings_printf(&command, "--out=%s", out);
    ferry_strings_printf(&command, "--like=%s", self->settings->operands.items[0]);
    if (feature) {
        ferry_strings_printf(&command, "--features=%s", feature);
    }
    ferry_strings_add(&command, "--");
    ferry_strings_add(&command, self->files.folder);
    int exit_status = 0;
    setenv(FERRY_INSPECT_ONLY_WARNINGS, "1", true);
    status = ferry_process_run(
        &(ferry_process){.argv = command.items, .output = printed, .merge_errors = true},
        &exit_status);
    *built = status == FERRY_OK && exit_status == 0;
    ferry_strings_free(&command);
    free(out);
    free(ferry);
    return status;
}

static bool has_ports(const porter *self)
{
    bool any = self->summary.kept || self->files.edited.count;
    for (size_t i = 0; i < self->count; i++) {
        any |= self->kernels[i].track != FERRY_PORT_TRACK_STUB;
    }
    return any;
}

/* `again` tells that the build failed, and that some kernels now have another level to try. */
static ferry_status attempt(porter *self, bool *again)
{
    ferry_port_crate translation = {0};
    ferry_port_translate(&self->tree, self->kernels, self->count, &translation);
    ferry_status status = ferry_port_files_write(&self->files, &translation);
    ferry_text printed = {0};
    bool built = false, wanted = has_ports(self);
    if (status == FERRY_OK) {
        enter_kernels(self);
        status = wanted ? build(self, &printed, &built) : FERRY_OK;
        json_object_set_new(self->files.state, "built", json_boolean(built));
        json_object_set_new(self->files.state, "nvidia_libraries",
                            json_boolean(self->program.passed_over.count));
    }
    if (status == FERRY_OK) {
        status = ferry_port_state_write(self->files.folder, self->files.state);
    }
    bool failed = status == FERRY_OK && wanted && !built;
    *again = failed && !self->files.beside.count &&
             ferry_port_blame(&self->files, ferry_text_view(&printed), self->kernels, self->count,
                              &self->arena);
    if (status == FERRY_OK && !*again) {
        fputs(ferry_text_view(&printed), stderr);
        ferry_port_summary_print(&self->summary, &self->files, self->kernels, self->count, built);
    }
    if (failed && !*again) {
        status = ferry_fail(FERRY_FAILED, "%s is written, and does not build: see above",
                            self->files.folder);
    }
    free(printed.data);
    /* The next round reads the reasons, and the translation holds some of them. */
    for (size_t i = 0; i < self->count; i++) {
        const char **reason = &self->kernels[i].caution_reason;
        *reason = *reason ? ferry_arena_strndup(&self->arena, *reason, SIZE_MAX) : NULL;
    }
    ferry_port_crate_free(&translation);
    return status;
}

static ferry_status check_request(const porter *self)
{
    const char *feature = self->files.feature;
    const char *letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    if (feature && (!*feature || feature[strspn(feature, letters)])) {
        return ferry_fail(FERRY_INVALID,
                          "--feature: '%s' is no name for a Cargo feature\n"
                          "  Use letters, digits, _ and -.",
                          feature);
    }
    if (feature && !json_array_size(json_object_get(self->files.state, "kernels"))) {
        return ferry_fail(FERRY_INVALID,
                          "%s has no translation for --feature to add to\n"
                          "  Port the usual build of the program first, without that flag.",
                          self->files.folder);
    }
    if (ferry_setting_on(self->settings, FERRY_SETTING_ASSUME_LESS) &&
        self->settings->operands.count == 1) {
        return ferry_fail(FERRY_INVALID, "name the kernels that --assume-less is for");
    }
    return FERRY_OK;
}

static ferry_status prepare(porter *self)
{
    const char *program = self->settings->operands.items[0];
    ferry_status status =
        ferry_crate_open(ferry_setting_text(self->settings, FERRY_SETTING_CRATE), &self->crate);
    self->files.folder = self->crate.folder;
    self->files.feature = ferry_setting_text(self->settings, FERRY_SETTING_FEATURE);
    if (status == FERRY_OK) {
        status = ferry_port_state_read(self->crate.folder, &self->files.state);
    }
    if (status == FERRY_OK) {
        status = check_request(self);
    }
    if (status == FERRY_OK) {
        status = ferry_program_add_linked(&self->program, program);
    }
    if (status == FERRY_OK) {
        status = ferry_inspect_need_kernels(&self->program, program);
    }
    if (status == FERRY_OK) {
        status = read_profile(self);
    }
    if (status == FERRY_OK) {
        choose_earlier(self);
        status = choose_asked(self);
    }
    return status;
}

static ferry_status read_sources(porter *self)
{
    size_t count = self->chosen_count;
    ferry_cxx_kernel *found = ferry_alloc(count, sizeof *found);
    for (size_t i = 0; i < count; i++) {
        found[i] = ferry_cxx_kernel_of(self->chosen[i].kernel);
    }
    ferry_status status = ferry_cxx_read(ferry_setting_list(self->settings, FERRY_SETTING_SOURCE),
                                         found, count, &self->tree);
    if (status == FERRY_OK) {
        status = ferry_port_cxx_enter_calls(
            self->files.state, ferry_setting_list(self->settings, FERRY_SETTING_CALL), &self->tree);
    }
    self->kernels = ferry_alloc(count, sizeof *self->kernels);
    self->originals = ferry_alloc(count, sizeof(ferry_program_kernel *));
    ferry_strings doubts = {0};
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        add_kernel(self, &self->chosen[i], &found[i]);
        if (found[i].function && found[i].problem) {
            ferry_strings_add_once(&doubts, found[i].problem);
        }
    }
    for (size_t i = 0; i < doubts.count; i++) {
        ferry_warn("%s", doubts.items[i]);
    }
    ferry_strings_free(&doubts);
    free(found);
    if (status == FERRY_OK && !self->count && !self->summary.kept) {
        fputs(ferry_text_view(&self->summary.lines), stderr);
        return ferry_fail(FERRY_NOT_FOUND,
                          "--source has none of these kernels of %s\n  Give it the files that "
                          "define them, or best the build's compile_commands.json.",
                          self->settings->operands.items[0]);
    }
    return status;
}

int ferry_inspect_port(const ferry_settings *settings)
{
    porter self = {.settings = settings};
    ferry_status status = prepare(&self);
    if (status == FERRY_OK) {
        status = read_sources(&self);
    }
    for (bool again = true; again && status == FERRY_OK;) {
        status = attempt(&self, &again);
    }
    int exit_status = status != FERRY_OK   ? FERRY_EXIT_TROUBLE
                      : self.summary.stubs ? FERRY_EXIT_DIFFERS
                                           : EXIT_SUCCESS;
    ferry_arena_free(&self.arena);
    free(self.summary.lines.data);
    free(self.originals);
    free(self.kernels);
    ferry_cxx_tree_free(&self.tree);
    free(self.chosen);
    json_decref(self.files.state);
    ferry_port_files_free(&self.files);
    ferry_crate_close(&self.crate);
    ferry_usage_free(&self.usage);
    ferry_record_set_free(&self.records);
    ferry_program_free(&self.program);
    return exit_status;
}
