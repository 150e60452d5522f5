#include "port/crate/files.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/path.h"
#include "base/system/process.h"
#include "generate/crate.h"
#include "port/crate/modules.h"

#include <stdlib.h>
#include <string.h>

/* Below the crate, so that its rustfmt.toml applies. */
#define STAGE "target/translation"

/* The text is empty if there is no such file. */
static ferry_status load(const char *folder, const char *relative, ferry_text *text)
{
    char *path = ferry_path_join(folder, relative);
    ferry_status status = ferry_path_taken(path)
                              ? ferry_file_read(path, "Rust source", FERRY_CRATE_SOURCE_LIMIT, text)
                              : FERRY_OK;
    free(path);
    return status;
}

static ferry_status store(const char *folder, const char *relative, const char *text)
{
    char *path = ferry_path_join(folder, relative);
    char *parent = ferry_path_parent(path);
    ferry_text before = {0};
    ferry_status status = load(folder, relative, &before);
    if (status == FERRY_OK) {
        status = ferry_folder_make(parent);
    }
    if (status == FERRY_OK && strcmp(ferry_text_view(&before), text) != 0) {
        status = ferry_file_write(path, text, strlen(text));
    }
    free(before.data);
    free(parent);
    free(path);
    return status;
}

/* A file that rustfmt cannot parse stays as it is, and the build then names the fault. */
static ferry_status format(const char *stage, const ferry_port_crate *translation)
{
    ferry_strings command = {0};
    ferry_strings_add(&command, "rustfmt");
    ferry_strings_add(&command, "--edition=2021");
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < translation->file_count && status == FERRY_OK; i++) {
        status = store(stage, translation->files[i].path, translation->files[i].text);
        ferry_strings_add(&command, translation->files[i].path);
    }
    ferry_text output = {0};
    int exit_status;
    if (status == FERRY_OK && ferry_process_run(&(ferry_process){.argv = command.items,
                                                                 .folder = stage,
                                                                 .output = &output,
                                                                 .merge_errors = true},
                                                &exit_status) != FERRY_OK) {
        status = ferry_fail(FERRY_NOT_FOUND,
                            "ferry port needs rustfmt\n  Install it, as with: rustup component "
                            "add rustfmt. conda-forge's rust has it, and Debian's is rustfmt.");
    }
    free(output.data);
    ferry_strings_free(&command);
    return status;
}

/* A checkout on Windows turns line ends into CRLF, which is no edit. */
static ferry_hash hash_of(const ferry_text *text)
{
    ferry_text plain = {0};
    for (size_t i = 0; i < text->length; i++) {
        if (text->data[i] != '\r') {
            ferry_text_append(&plain, &text->data[i], 1);
        }
    }
    ferry_hash hash = ferry_hash_bytes(ferry_text_view(&plain), plain.length);
    free(plain.data);
    return hash;
}

static bool was_written(const ferry_port_files *files, const char *path, const ferry_text *text)
{
    return ferry_document_says(json_object_get(files->state, "files"), path, hash_of(text).hex);
}

static void remember(ferry_port_files *files, const char *path, const ferry_text *text)
{
    json_object_set_new(json_object_get(files->state, "files"), path,
                        json_string(hash_of(text).hex));
}

/* Once FILE.new is gone, it counts as merged, and is offered again only if it changes. */
static ferry_status put_beside(ferry_port_files *files, const char *path, const ferry_text *text)
{
    char *beside = ferry_format("%s" FERRY_PORT_BESIDE, path);
    ferry_text earlier = {0};
    ferry_status status = load(files->folder, beside, &earlier);
    bool changed = !was_written(files, path, text);
    if (status == FERRY_OK && changed && earlier.length && !was_written(files, path, &earlier)) {
        status = ferry_fail(FERRY_BUSY,
                            "%s/%s has been edited, and the translation has changed again\n"
                            "  Finish merging it into %s, and delete it.",
                            files->folder, beside, path);
    }
    if (status == FERRY_OK && changed) {
        status = store(files->folder, beside, text->data);
    }
    ferry_strings_add(&files->edited, path);
    if (changed || earlier.length) {
        ferry_strings_add(&files->beside, path);
    }
    free(earlier.data);
    free(beside);
    return status;
}

static ferry_status put(ferry_port_files *files, const char *path, const ferry_text *text)
{
    ferry_text before = {0};
    ferry_status status = load(files->folder, path, &before);
    bool same = strcmp(hash_of(&before).hex, hash_of(text).hex) == 0;
    bool replaceable = !before.length || (was_written(files, path, &before) && !files->partial);
    if (status == FERRY_OK && (same || replaceable)) {
        status = same ? FERRY_OK : store(files->folder, path, text->data);
        ferry_strings_add(&files->current, path);
    } else if (status == FERRY_OK) {
        status = put_beside(files, path, text);
    }
    if (status == FERRY_OK) {
        remember(files, path, text);
    }
    free(before.data);
    return status;
}

static char *variant_of(const char *path, const char *feature)
{
    return ferry_format("%.*s.%s.rs", (int)(strlen(path) - strlen(".rs")), path, feature);
}

static bool is_known(const ferry_port_files *files, const char *path)
{
    return json_object_get(json_object_get(files->state, "files"), path);
}

char *ferry_port_files_path(const ferry_port_files *files, const char *path)
{
    char *variant = files->feature ? variant_of(path, files->feature) : NULL;
    if (variant && is_known(files, variant)) {
        return variant;
    }
    free(variant);
    return ferry_strdup(path);
}

static ferry_status put_module(ferry_port_files *files, const char *path, const ferry_text *text,
                               ferry_text *library)
{
    if (!files->feature) {
        ferry_port_module_declare(library, path);
        return put(files, path, text);
    }
    char *variant = variant_of(path, files->feature);
    ferry_status status = FERRY_OK;
    if (is_known(files, variant) || !was_written(files, path, text)) {
        ferry_port_module_vary(library, path, files->feature, variant, !is_known(files, path));
        status = put(files, variant, text);
    }
    free(variant);
    return status;
}

static bool has_features(const json_t *state)
{
    FERRY_EACH (entry, json_object_get(state, "kernels")) {
        if (ferry_document_get(entry, "feature", NULL)) {
            return true;
        }
    }
    return false;
}

/* Modules that the translation no longer has, and that nobody has edited. */
static ferry_status remove_outdated(ferry_port_files *files, ferry_text *library)
{
    json_t *known = json_object_get(files->state, "files"), *hash;
    const char *path;
    void *next;
    ferry_status status = FERRY_OK;
    json_object_foreach_safe(known, next, path, hash)
    {
        ferry_text text = {0};
        bool outdated = ferry_starts_with(path, "src/") && !strchr(path + strlen("src/"), '/') &&
                        !ferry_strings_contain(&files->current, path);
        if (status == FERRY_OK && outdated) {
            status = load(files->folder, path, &text);
        }
        if (status == FERRY_OK && text.length && was_written(files, path, &text)) {
            char *whole = ferry_path_join(files->folder, path);
            status = ferry_file_remove_regular(whole);
            free(whole);
            ferry_port_module_remove(library, path);
            json_object_del(known, path);
        }
        free(text.data);
    }
    return status;
}

static ferry_status declare_feature(const ferry_port_files *files)
{
    ferry_text manifest = {0};
    ferry_status status = load(files->folder, "Cargo.toml", &manifest);
    if (status == FERRY_OK) {
        ferry_port_feature_declare(&manifest, files->feature);
        status = store(files->folder, "Cargo.toml", manifest.data);
    }
    free(manifest.data);
    return status;
}

/* A crate that exists keeps its own style. */
static ferry_status choose_style(const char *folder)
{
    char *manifest = ferry_path_join(folder, "Cargo.toml");
    char *style = ferry_path_join(folder, "rustfmt.toml");
    bool chosen = ferry_path_taken(manifest) || ferry_path_taken(style);
    free(style);
    free(manifest);
    return chosen
               ? FERRY_OK
               : store(
                     folder, "rustfmt.toml",
                     "style_edition = \"2024\"\nmax_width = 120\nuse_small_heuristics = \"Max\"\n");
}

/* Or else no kernel would build, and each would be blamed for it. */
static ferry_status check_dependency(const char *folder)
{
    ferry_text manifest = {0};
    ferry_status status = load(folder, "Cargo.toml", &manifest);
    if (status == FERRY_OK && !strstr(ferry_text_view(&manifest), "ferry")) {
        status = ferry_fail(FERRY_INVALID,
                            "%s is a crate that does not depend on ferry\n"
                            "  Give -o a new folder, or add that dependency to its Cargo.toml.",
                            folder);
    }
    free(manifest.data);
    return status;
}

static ferry_status start(const ferry_port_files *files, const char *stage)
{
    ferry_crate crate;
    ferry_text library = {0};
    ferry_status status = ferry_crate_open(files->folder, &crate);
    if (status == FERRY_OK && !crate.exists) {
        status = load(stage, "src/lib.rs", &library);
        status = status == FERRY_OK ? ferry_crate_start(&crate, ferry_text_view(&library)) : status;
    }
    if (status == FERRY_OK && crate.exists) {
        status = check_dependency(files->folder);
    }
    free(library.data);
    ferry_crate_close(&crate);
    return status;
}

ferry_status ferry_port_files_write(ferry_port_files *files, const ferry_port_crate *translation)
{
    ferry_port_files_free(files);
    char *stage = ferry_path_join(files->folder, STAGE);
    ferry_text library = {0};
    ferry_status status = choose_style(files->folder);
    if (status == FERRY_OK) {
        status = format(stage, translation);
    }
    if (status == FERRY_OK) {
        status = start(files, stage);
    }
    if (status == FERRY_OK) {
        status = load(files->folder, "src/lib.rs", &library);
    }
    if (status != FERRY_OK) {
        goto out;
    }
    for (size_t i = 1; i < translation->file_count && status == FERRY_OK; i++) {
        ferry_text text = {0};
        status = load(stage, translation->files[i].path, &text);
        if (status == FERRY_OK) {
            status = put_module(files, translation->files[i].path, &text, &library);
        }
        free(text.data);
    }
    /* An edited module, or another feature's, may still use any other. */
    if (status == FERRY_OK && !files->partial && !files->edited.count && !files->feature &&
        !has_features(files->state)) {
        status = remove_outdated(files, &library);
    }
    if (status == FERRY_OK) {
        status = store(files->folder, "src/lib.rs", ferry_text_view(&library));
    }
    if (status == FERRY_OK && files->feature) {
        status = declare_feature(files);
    }
    /* Also after a failure, or the files that were written would count as edited. */
    ferry_status saved = ferry_port_state_write(files->folder, files->state);
    status = status == FERRY_OK ? saved : status;
out:
    free(library.data);
    free(stage);
    return status;
}

void ferry_port_files_free(ferry_port_files *files)
{
    ferry_strings_free(&files->current);
    ferry_strings_free(&files->edited);
    ferry_strings_free(&files->beside);
}
