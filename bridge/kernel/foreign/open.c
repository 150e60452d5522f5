/* Where commands meet mappings. This needs libyaml, so libferry.so calls nothing here. */
#include "kernel/foreign/foreign.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "kernel/foreign/adapt.h"
#include "kernel/selection.h"
#include "kernel/trailer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".ferry.ptx"

/* Leaves `adapted` empty if the settings have no mapping. */
static ferry_status adapt_by(const ferry_settings *settings, const ferry_kernel_file *bare,
                             ferry_text *adapted)
{
    ferry_config_node section = {0};
    ferry_status status = ferry_setting_given(settings, FERRY_SETTING_FOREIGN)
                              ? ferry_config_section(settings, FERRY_SETTING_FOREIGN, &section)
                              : FERRY_OK;
    if (status == FERRY_OK && section.count) {
        status = ferry_foreign_adapt(bare, &section, settings->config, adapted);
    }
    ferry_config_free(&section);
    return status;
}

ferry_status ferry_foreign_build(const ferry_settings *settings, const char *path,
                                 ferry_text *adapted)
{
    ferry_kernel_file bare = {0}, read = {0};
    ferry_status status = ferry_kernel_file_read(path, &bare);
    if (status == FERRY_OK && bare.manifest.version) {
        status = ferry_fail(FERRY_INVALID,
                            "%s is a kernel file already\n  Build its source instead.", path);
    }
    status = status == FERRY_OK ? adapt_by(settings, &bare, adapted) : status;
    if (status == FERRY_OK && !adapted->length) {
        status = ferry_fail(FERRY_INVALID,
                            "%s is PTX, and ferry.yaml has no mapping for it\n"
                            "  Add a foreign section. ferry scan APP --kernels %s suggests one.",
                            path, path);
    }
    if (status == FERRY_OK) {
        status = ferry_kernel_file_parse(path, adapted->data, adapted->length, &read);
    }
    ferry_kernel_file_free(&read);
    ferry_kernel_file_free(&bare);
    return status;
}

/* Beside the mappings, since several jobs may map one PTX in their own ways; else beside the PTX.
 */
static char *adapted_path(const char *settings_path, const char *path)
{
    char *folder = ferry_path_parent(settings_path);
    bool is_usable = !ferry_path_is_stream(settings_path) && access(folder, W_OK) == 0;
    free(folder);
    const char *beside = is_usable ? settings_path : path, *name = ferry_path_name(path);
    return ferry_format("%.*s%.*s" SUFFIX, (int)(ferry_path_name(beside) - beside), beside,
                        (int)(strlen(name) - (ferry_ends_with(name, ".ptx") ? 4 : 0)), name);
}

/* A file that is right already is left alone: many ranks may be here at once. */
static ferry_status store(const ferry_kernel_file *adapted)
{
    ferry_hash stored;
    if (ferry_path_is_file(adapted->path) && ferry_hash_file(adapted->path, &stored) == FERRY_OK &&
        strcmp(stored.hex, adapted->hash.hex) == 0) {
        return FERRY_OK;
    }
    if (ferry_file_is_foreign(adapted->path, 0, FERRY_MANIFEST_START)) {
        return ferry_fail(FERRY_INVALID,
                          "%s is not ferry's, and the mapped kernels would be written there\n"
                          "  Rename that file.",
                          adapted->path);
    }
    ferry_status status = ferry_file_write(adapted->path, adapted->text.data, adapted->text.length);
    if (status != FERRY_OK) {
        ferry_log("the job reads the mapped kernels from that file\n"
                  "  Write them elsewhere with ferry build -o, and give that file to --kernels.");
    }
    return status;
}

static ferry_status open_kernels(const ferry_settings *settings, const char *path,
                                 ferry_kernel_file *file)
{
    ferry_text text = {0};
    ferry_status status = ferry_kernel_file_read(path, file);
    if (status == FERRY_OK && !file->manifest.version) {
        status = adapt_by(settings, file, &text);
    }
    if (status == FERRY_OK && text.length) {
        char *stored = adapted_path(settings->config, path);
        ferry_kernel_file_free(file);
        status = ferry_kernel_file_parse(stored, text.data, text.length, file);
        status = status == FERRY_OK ? store(file) : status;
        free(stored);
    }
    free(text.data);
    return status;
}

ferry_status ferry_selection_read(const ferry_settings *settings, ferry_kernel_file *file,
                                  ferry_strings *selected)
{
    const char *path = ferry_setting_text(settings, FERRY_SETTING_KERNELS);
    if (path) {
        ferry_status status = open_kernels(settings, path, file);
        return status == FERRY_OK ? ferry_selection_choose(settings, file, selected) : status;
    }
    if (ferry_setting_given(settings, FERRY_SETTING_ONLY) ||
        ferry_setting_given(settings, FERRY_SETTING_EXCEPT)) {
        return ferry_fail(FERRY_INVALID, "--only and --except choose from a kernel file\n"
                                         "  Name one with --kernels K.ptx.");
    }
    return FERRY_OK;
}

static ferry_status adapt_again(const char *path, const char *settings_path,
                                ferry_kernel_file *file)
{
    ferry_text yaml = {0}, text = {0};
    ferry_config_node root = {0};
    ferry_kernel_file bare = {0}, fresh = {0};
    ferry_status status =
        ferry_file_read(settings_path, "settings file", FERRY_CONFIG_MAX_BYTES, &yaml);
    if (status == FERRY_OK) {
        status = ferry_config_parse(settings_path, yaml.data, yaml.length, &root);
    }
    const ferry_config_node *section = ferry_config_find_key(&root, "foreign");
    status = status == FERRY_OK && section && section->count ? ferry_config_check_foreign(section)
                                                             : FERRY_INVALID;
    status = status == FERRY_OK ? ferry_kernel_file_read(path, &bare) : status;
    status = status == FERRY_OK && bare.manifest.version ? FERRY_INVALID : status;
    status =
        status == FERRY_OK ? ferry_foreign_adapt(&bare, section, settings_path, &text) : status;
    if (status == FERRY_OK) {
        status = ferry_kernel_file_parse(file->path, text.data, text.length, &fresh);
    }
    if (status == FERRY_OK) {
        ferry_kernel_file_free(file);
        *file = fresh;
    }
    ferry_kernel_file_free(&bare);
    ferry_config_free(&root);
    free(text.data);
    free(yaml.data);
    return status;
}

static void drop_message(void *context, const char *message)
{
    (void)context;
    (void)message;
}

char *ferry_foreign_update(ferry_kernel_file *file)
{
    ferry_arena arena = {0};
    ferry_strings sources = {0};
    const char *mappings = ferry_trailer_mappings(file, &arena);
    ferry_trailer_sources(file, &sources);
    char *why = NULL;
    if (mappings && sources.count && access(mappings, R_OK) == 0 &&
        access(sources.items[0], R_OK) == 0) {
        ferry_log_hook before = ferry_log_redirect(drop_message, NULL);
        if (adapt_again(sources.items[0], mappings, file) != FERRY_OK) {
            why = ferry_format("the mappings in %s no longer fit %s", mappings, sources.items[0]);
        }
        ferry_log_redirect(before.sink, before.context);
    }
    ferry_strings_free(&sources);
    ferry_arena_free(&arena);
    return why;
}
