#include "generate/crate.h"

#include "base/file.h"
#include "base/log.h"
#include "generate/rust_names.h"

#include <ctype.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *identifier_at(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') {
        length++;
    }
    return ferry_strndup(at, length);
}

/* Adds the name after each `keyword`. Names in comments do no harm. */
static void add_names(const char *text, const char *keyword, ferry_strings *names)
{
    for (const char *at = text; (at = strstr(at, keyword)); at++) {
        char *name = identifier_at(at + strlen(keyword));
        ferry_strings_add(names, name);
        free(name);
    }
}

static bool is_commented(const char *text, const char *at)
{
    const char *line = at;
    while (line > text && line[-1] != '\n') {
        line--;
    }
    return memmem(line, (size_t)(at - line), "//", 2);
}

static void add_ports(ferry_crate *crate, const char *path, const char *text)
{
    for (const char *at = text; (at = strstr(at, "#[kernel")); at++) {
        const char *function = strstr(at, " fn ");
        size_t count = crate->ports.count;
        if (!function || is_commented(text, at)) {
            continue;
        }
        for (const char *option = at;
             (option = strstr(option + 1, "replaces")) && option < function;) {
            const char *target = strchrnul(option, '"');
            target += *target != '\0';
            ferry_strings_printf(&crate->ports, "%.*s", (int)strcspn(target, "\""), target);
            ferry_strings_add(&crate->ports, path);
        }
        if (count == crate->ports.count) {
            char *name = identifier_at(function + strlen(" fn "));
            ferry_strings_add(&crate->ports, name);
            ferry_strings_add(&crate->ports, path);
            free(name);
        }
    }
}

static void add_shared_types(ferry_rust_types *types, const char *text)
{
    add_names(text, "struct ", &types->taken);
    for (const char *at = text; (at = strstr(at, FERRY_RUST_TYPE_MARK));) {
        at += strlen(FERRY_RUST_TYPE_MARK);
        const char *definition = strstr(at, "pub struct ");
        if (definition) {
            char *name = identifier_at(definition + strlen("pub struct "));
            ferry_strings_printf(&types->known, "%.*s", (int)strcspn(at, "`\n"), at);
            const char *layout = strstr(at, FERRY_RUST_LAYOUT_MARK);
            layout = layout && layout < definition ? layout + strlen(FERRY_RUST_LAYOUT_MARK) : "";
            ferry_strings_printf(&types->known, "%.*s", FERRY_RUST_LAYOUT_DIGITS, layout);
            ferry_strings_add(&types->known, name);
            free(name);
        }
    }
}

static ferry_status read_sources(ferry_crate *crate)
{
    char *root = ferry_format("%s/src", crate->folder);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    ferry_status status = FERRY_OK;
    for (FTSENT *entry; walk && status == FERRY_OK && (entry = fts_read(walk));) {
        char *module = identifier_at(entry->fts_name);
        ferry_strings_add(&crate->names, module);
        free(module);
        ferry_text text = {0};
        if (entry->fts_info == FTS_F && ferry_ends_with(entry->fts_name, ".rs")) {
            status =
                ferry_file_read(entry->fts_path, "Rust source", FERRY_CRATE_SOURCE_LIMIT, &text);
        }
        add_ports(crate, entry->fts_path, ferry_text_view(&text));
        add_names(ferry_text_view(&text), " fn ", &crate->names);
        add_names(ferry_text_view(&text), "mod ", &crate->names);
        if (entry->fts_level == 1 && strcmp(entry->fts_name, "types.rs") == 0) {
            add_shared_types(&crate->types, ferry_text_view(&text));
        }
        free(text.data);
    }
    if (walk) {
        fts_close(walk);
    }
    free(root);
    return status;
}

static bool has(const ferry_crate *crate, const char *relative)
{
    char *path = ferry_format("%s/%s", crate->folder, relative);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

ferry_status ferry_crate_open(const char *folder, ferry_crate *crate)
{
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/') {
        length--;
    }
    *crate = (ferry_crate){.folder = ferry_strndup(folder, length)};
    static const char *const special[] = {"lib", "main", "types", "ferry", "core"};
    for (size_t i = 0; i < FERRY_COUNT_OF(special); i++) {
        ferry_strings_add(&crate->names, special[i]);
    }
    struct stat about;
    crate->exists = has(crate, "Cargo.toml");
    if ((stat(folder, &about) == 0 && !S_ISDIR(about.st_mode)) ||
        (crate->exists ? !has(crate, "src/lib.rs") : has(crate, "src"))) {
        return ferry_fail(FERRY_INVALID,
                          "%s exists, and is not a crate with a src/lib.rs\n"
                          "  Give -o a new folder.",
                          folder);
    }
    return read_sources(crate);
}

const char *ferry_crate_find(const ferry_crate *crate, const ferry_signature *kernel)
{
    for (size_t i = 0; i < crate->ports.count; i += 2) {
        if (ferry_signature_matches(kernel, crate->ports.items[i])) {
            return crate->ports.items[i + 1];
        }
    }
    return NULL;
}

/* A lambda's kernel is named after the function that holds it: solve_2. */
char *ferry_crate_name(ferry_crate *crate, const ferry_signature *kernel)
{
    ferry_strings lambdas = {0};
    ferry_signature_lambdas(kernel, &lambdas);
    const char *lambda = lambdas.count ? lambdas.items[0] : NULL;
    char *stem = lambda ? ferry_format("%.*s %s", (int)(strstr(lambda, "::{") - lambda), lambda,
                                       strrchr(lambda, '#') ? strrchr(lambda, '#') : "")
                        : ferry_strdup(kernel->name);
    char *name = ferry_rust_name(stem, FERRY_CASE_SNAKE, &crate->names);
    free(stem);
    ferry_strings_free(&lambdas);
    return name;
}

/* Adds `more` to the end of a file, which begins with `start` if it is new. */
static ferry_status append(const ferry_crate *crate, const char *relative, const char *start,
                           const char *more)
{
    char *path = ferry_format("%s/%s", crate->folder, relative);
    char *real = realpath(path, NULL);
    ferry_text text = {0};
    ferry_status status =
        real ? ferry_file_read(real, "Rust source", FERRY_CRATE_SOURCE_LIMIT, &text) : FERRY_OK;
    ferry_text_add(&text, !real                                               ? start
                          : text.length && text.data[text.length - 1] != '\n' ? "\n"
                                                                              : "");
    ferry_text_add(&text, more);
    if (status == FERRY_OK) {
        status = ferry_file_write(real ? real : path, text.data, text.length);
    }
    free(text.data);
    free(real);
    free(path);
    return status;
}

ferry_status ferry_crate_start(const ferry_crate *crate, const char *library)
{
    char *device;
    ferry_status status = ferry_part_find("share/ferry/kernels/ferry", &device);
    if (status != FERRY_OK) {
        return status;
    }
    char *source = ferry_format("%s/src", crate->folder);
    status = ferry_folder_make(source);
    char *real = realpath(crate->folder, NULL);
    ferry_strings taken = {0};
    ferry_strings_add(&taken, "ferry");
    ferry_strings_add(&taken, "core");
    char *name = ferry_rust_name(ferry_path_name(real ? real : "port"), FERRY_CASE_SNAKE, &taken);
    ferry_text manifest = {0};
    ferry_text_printf(&manifest,
                      "[package]\nname = \"%s\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
                      "publish = false\n\n[dependencies]\nferry = { path = ",
                      name);
    ferry_text_add_json(&manifest, device);
    ferry_text_add(&manifest, " }\n\n[workspace]\n");
    if (status == FERRY_OK) {
        status = append(crate, "src/lib.rs", library, "");
    }
    if (status == FERRY_OK) {
        status = append(crate, "Cargo.toml", manifest.data, "");
    }
    if (status == FERRY_OK && !has(crate, ".gitignore")) {
        status = append(crate, ".gitignore", "/target\n", "");
    }
    free(manifest.data);
    free(name);
    ferry_strings_free(&taken);
    free(real);
    free(source);
    free(device);
    return status;
}

ferry_status ferry_crate_save(const ferry_crate *crate)
{
    const char *library = "//! Rust ports of CUDA C++ kernels, a module each.\n#![no_std]\n\n";
    ferry_status status =
        crate->exists || !crate->added.count ? FERRY_OK : ferry_crate_start(crate, library);
    ferry_text modules = {0};
    if (status == FERRY_OK && crate->types.shared.length) {
        ferry_text_add(&modules, has(crate, "src/types.rs") ? "" : "pub mod types;\n\n");
        status = append(crate, "src/types.rs",
                        "//! The C++ types that the kernels take.\n\nuse ferry::prelude::*;\n",
                        crate->types.shared.data);
    }
    for (size_t i = 0; i < crate->added.count && status == FERRY_OK; i += 2) {
        char *relative = ferry_format("src/%s.rs", crate->added.items[i]);
        status = append(crate, relative, "", crate->added.items[i + 1]);
        ferry_text_printf(&modules, "pub mod %s;\n", crate->added.items[i]);
        free(relative);
    }
    if (status == FERRY_OK && modules.length) {
        status = append(crate, "src/lib.rs", "", modules.data);
    }
    free(modules.data);
    return status;
}

void ferry_crate_close(ferry_crate *crate)
{
    free(crate->folder);
    ferry_strings_free(&crate->ports);
    ferry_strings_free(&crate->names);
    ferry_strings_free(&crate->added);
    ferry_rust_types_free(&crate->types);
}
