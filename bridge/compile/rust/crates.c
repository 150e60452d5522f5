#include "compile/rust/crates.h"

#include "base/file.h"
#include "base/log.h"
#include "compile/rust/cargo.h"
#include "kernel/trailer.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)1 << 30)

typedef struct {
    const ferry_compile_rust *rust;
    const ferry_strings *features;
    ferry_crates *crates;
    char *last;          /* the archive that was added last */
    ferry_strings found; /* flags by which rustc finds what cargo has built */
    bool debug;
} compilation;

static ferry_status add_archive(compilation *self, const char *path)
{
    free(self->last);
    self->last = ferry_strdup(path);
    ferry_text *archive = FERRY_APPEND(self->crates->archives, self->crates->count);
    return ferry_file_read(path, "compiled crate", FILE_LIMIT, archive);
}

/* Only cargo knows how it lays out its folder, and whether an archive holds its own metadata. */
static void add_flags(compilation *self, const char *crate, const char *file)
{
    if (strcmp(crate, "ferry") == 0) {
        ferry_strings_printf(&self->found, "--extern=ferry=%s", file);
    } else {
        char *folder = ferry_path_parent(file);
        ferry_strings_printf(&self->found, "-Ldependency=%s", folder);
        free(folder);
    }
}

/* Only the crate that cargo was asked for has no hash in its file's name. */
static bool is_own_archive(const char *file)
{
    return !strchr(strrchr(file, '/'), '-');
}

/* One line of cargo's report. A small crate may be finished before one that it depends on, so the
 * archive of that which was asked for is not added, but named in `own`. */
static ferry_status read_message(compilation *self, const char *line, size_t length, char **own)
{
    json_t *message = json_loadb(line, length, 0, NULL);
    const char *name;
    const char *source;
    json_t *files = NULL;
    json_unpack(message, "{s:{s:s,s:s},s:o}", "target", "name", &name, "src_path", &source,
                "filenames", &files);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < json_array_size(files) && status == FERRY_OK; i++) {
        const char *file = json_string_value(json_array_get(files, i));
        if (file) {
            add_flags(self, name, file);
        }
        if (file && strstr(file, "/" FERRY_RUST_TARGET "/") && ferry_ends_with(file, ".rlib")) {
            if (is_own_archive(file)) {
                free(*own);
                *own = ferry_strdup(file);
            } else {
                status = add_archive(self, file);
            }
            if (strcmp(name, "ferry") == 0 && !self->crates->device_source) {
                self->crates->device_source = ferry_path_parent(source);
            }
        }
    }
    json_decref(message);
    return status;
}

/* `problem` is what the crate does wrong, and `action` says where the right line goes. */
static ferry_status advise_dependency(const char *folder, const char *problem, const char *action)
{
    char *kernels = NULL;
    ferry_part_find("share/ferry/kernels", &kernels);
    ferry_log("the crate in %s %s\n  %s: ferry = { path = \"%s/ferry\" }", folder, problem, action,
              kernels ? kernels : "...");
    free(kernels);
    return FERRY_INVALID;
}

static ferry_status advise_adding(const char *folder)
{
    return advise_dependency(folder, "does not depend on ferry", "Add this to its [dependencies]");
}

/* After cargo has failed. A crate names ferry by a path, which a move or an upgrade leaves behind.
 */
static void explain_manifest(const char *folder)
{
    static const char start[] = "\nferry = { path = \"";
    char *path = ferry_format("%s/Cargo.toml", folder);
    ferry_text text = {0};
    if (ferry_file_read(path, "crate's manifest", FILE_LIMIT, &text) == FERRY_OK &&
        !strstr(text.data, "ferry")) {
        advise_adding(folder);
    }
    const char *named = strstr(ferry_text_view(&text), start);
    if (named) {
        named += strlen(start);
        char *device = ferry_format("%s/%.*s/Cargo.toml", *named == '/' ? "" : folder,
                                    (int)strcspn(named, "\""), named);
        if (access(device, R_OK) != 0) {
            advise_dependency(folder, "depends on a ferry that has moved, or is on another machine",
                              "Change that line of its Cargo.toml to");
        }
        free(device);
    }
    free(text.data);
    free(path);
}

static ferry_status run_cargo(compilation *self, const char *folder, const ferry_strings *features)
{
    ferry_strings command = {0};
    if (ferry_compile_cargo_command(self->rust, folder, self->debug, &command) != FERRY_OK) {
        return FERRY_INVALID;
    }
    for (size_t i = 0; features && i < features->count; i++) {
        ferry_strings_printf(&command, "--features=%s", features->items[i]);
    }
    ferry_text report = {0};
    char *own = NULL;
    ferry_status status = ferry_compile_rust_run(self->rust, &command, folder, &report);
    for (const char *line = ferry_text_view(&report); *line && status == FERRY_OK;) {
        size_t length = strcspn(line, "\n");
        status = read_message(self, line, length, &own);
        line += length + (line[length] != '\0');
    }
    if (status == FERRY_OK && own) {
        status = add_archive(self, own);
    }
    free(own);
    if (status != FERRY_OK) {
        explain_manifest(folder);
    } else if (!self->crates->device_source) {
        status = advise_adding(folder);
    }
    free(report.data);
    ferry_strings_free(&command);
    return status;
}

static int compare_hashes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(ferry_hash));
}

/* `folder` is the one that holds ferry's crates. */
static bool is_ferrys(const char *path, const char *folder)
{
    const char *rest = ferry_starts_with(path, folder) ? path + strlen(folder) : "";
    return ferry_starts_with(rest, "/ferry/") || ferry_starts_with(rest, "/ferry-macros/");
}

ferry_status ferry_crates_prerequisites(const char *makefile, ferry_strings *names)
{
    ferry_text rules = {0};
    ferry_status status = ferry_file_read(makefile, "list of sources", FILE_LIMIT, &rules);
    const char *at = strstr(ferry_text_view(&rules), ": ");
    for (at = at ? at + 1 : ""; *at == ' ' || ferry_starts_with(at, "\\\n");) {
        ferry_text name = {0};
        at += *at == ' ' ? 1 : 2;
        for (; *at && *at != ' ' && *at != '\n' && !ferry_starts_with(at, "\\\n"); at++) {
            at += at[0] == '\\' && at[1] == ' ';
            ferry_text_append(&name, at, 1);
        }
        if (name.length) {
            ferry_strings_add(names, name.data);
        }
        free(name.data);
    }
    free(rules.data);
    return status;
}

/* Hashes the files that rustc has read, wherever they lie. */
static ferry_status hash_sources(const char *archive, ferry_crates *crates)
{
    char *device = ferry_path_parent(crates->device_source);
    *strrchr(device, '/') = '\0';
    char *path = ferry_format("%.*s.d", (int)(strlen(archive) - strlen(".rlib")), archive);
    ferry_strings names = {0};
    ferry_status status = ferry_crates_prerequisites(path, &names);
    ferry_hash *hashes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < names.count && status == FERRY_OK; i++) {
        struct stat file;
        if (stat(names.items[i], &file) == 0 && S_ISREG(file.st_mode)) {
            status = ferry_hash_file(names.items[i], FERRY_APPEND(hashes, count));
            char *whole = ferry_path_absolute(names.items[i]);
            if (!is_ferrys(whole, device)) {
                ferry_trailer_add_source(whole, hashes[count - 1], &crates->sources);
            }
            free(whole);
        }
    }
    ferry_sort(hashes, count, sizeof *hashes, compare_hashes);
    crates->source_hash = ferry_hash_bytes(hashes, count * sizeof *hashes);
    free(device);
    free(hashes);
    ferry_strings_free(&names);
    free(path);
    return status;
}

static void add_features(const ferry_strings *features, ferry_strings *command)
{
    for (size_t i = 0; i < features->count; i++) {
        for (const char *at = features->items[i]; *(at += strspn(at, ", "));) {
            int length = (int)strcspn(at, ", ");
            ferry_strings_printf(command, "--cfg=feature=\"%.*s\"", length, at);
            at += length;
        }
    }
}

/* A lone file is a no_std crate whose one dependency is ferry. */
static ferry_status run_rustc(compilation *self, const char *source)
{
    const char *cache = self->rust->cache;
    char *archive = ferry_format("%s/libkernels.rlib", cache);
    ferry_strings command = {0};
    ferry_compile_rust_command(self->rust, &command);
    ferry_compile_command_add(&command, "--edition=2021", "--crate-name=kernels",
                              "-Zcrate-attr=no_std", "-Aunused-attributes", NULL);
    ferry_strings_printf(&command, "--emit=link=%s", archive);
    ferry_strings_printf(&command, "--emit=dep-info=%s/libkernels.d", cache);
    ferry_strings_printf(&command, "--out-dir=%s", cache);
    for (size_t i = 0; i < self->found.count; i++) {
        ferry_strings_add(&command, self->found.items[i]);
    }
    add_features(self->features, &command);
    ferry_compile_command_add(&command, "--", source, NULL);
    ferry_status status = ferry_compile_rust_run(self->rust, &command, NULL, NULL);
    if (status == FERRY_OK) {
        status = add_archive(self, archive);
    }
    ferry_strings_free(&command);
    free(archive);
    return status;
}

static ferry_status compile_file(compilation *self, const char *source)
{
    char *device = NULL;
    ferry_status status = ferry_part_find("share/ferry/kernels/ferry", &device);
    if (status == FERRY_OK) {
        status = run_cargo(self, device, NULL);
    }
    free(device);
    return status == FERRY_OK ? run_rustc(self, source) : status;
}

ferry_status ferry_crates_compile(const ferry_compile_rust *rust,
                                  const ferry_build_request *request, ferry_crates *crates)
{
    *crates = (ferry_crates){0};
    compilation self = {
        .rust = rust, .features = request->features, .crates = crates, .debug = request->debug};
    /* The lock lasts until the archives are read, since the next build may replace them. */
    int lock;
    ferry_status status = ferry_compile_rust_lock(rust, &lock);
    if (status != FERRY_OK) {
        return status;
    }
    struct stat source;
    status = stat(request->source, &source) == 0 && S_ISDIR(source.st_mode)
                 ? run_cargo(&self, request->source, request->features)
                 : compile_file(&self, request->source);
    if (status == FERRY_OK && self.last) {
        status = hash_sources(self.last, crates);
    }
    close(lock);
    free(self.last);
    ferry_strings_free(&self.found);
    return status;
}

void ferry_crates_free(ferry_crates *crates)
{
    for (size_t i = 0; i < crates->count; i++) {
        free(crates->archives[i].data);
    }
    free(crates->archives);
    free(crates->device_source);
    free(crates->sources.data);
    *crates = (ferry_crates){0};
}
