#include "port/crate/cxx.h"

#include "base/log.h"
#include "base/path.h"
#include "generate/crate.h"
#include "port/external/external.h"
#include "program/source/flags.h"

#include <stdlib.h>
#include <string.h>

#define KEY "calls"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static void read_calls(const json_t *state, ferry_strings *names)
{
    FERRY_EACH (name, json_object_get(state, KEY)) {
        if (json_is_string(name)) {
            ferry_strings_add(names, json_string_value(name));
        }
    }
}

static ferry_status check_name(const char *name, const ferry_cxx_tree *tree)
{
    ferry_strings others = {0};
    bool found = false;
    for (size_t i = 0; i < tree->decl_count && !found; i++) {
        const ferry_cxx_decl *decl = tree->decls[i];
        found = ferry_port_external_is_named(decl, name);
        if (!decl->is_system && decl->name && ferry_port_external_is_named(decl, decl->name)) {
            ferry_strings_add(&others, decl->qualified);
        }
    }
    const char *near = found ? NULL : ferry_nearest(name, &others);
    ferry_status status =
        found ? FERRY_OK
              : ferry_fail(FERRY_NOT_FOUND,
                           "--call: these kernels call no function %s\n"
                           "  Give a __device__ function's name with no parameters%s%s.",
                           name, near ? ", such as " : "", near ? near : "");
    ferry_strings_free(&others);
    return status;
}

ferry_status ferry_port_cxx_enter_calls(json_t *state, const ferry_strings *names,
                                        const ferry_cxx_tree *tree)
{
    ferry_strings all = {0};
    read_calls(state, &all);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < names->count && status == FERRY_OK; i++) {
        status = ferry_strings_contain(&all, names->items[i]) ? FERRY_OK
                                                              : check_name(names->items[i], tree);
        ferry_strings_add_once(&all, names->items[i]);
    }
    if (status == FERRY_OK && all.count) {
        json_t *list = json_array();
        for (size_t i = 0; i < all.count; i++) {
            json_array_append_new(list, ferry_document_text(all.items[i]));
        }
        json_object_set_new(state, KEY, list);
    }
    ferry_strings_free(&all);
    return status;
}

/* Consumes `list`. */
static ferry_strings keep(ferry_strings *list, ferry_arena *arena)
{
    ferry_strings kept = {ferry_arena_alloc(arena, list->count + 1, sizeof(char *)), list->count};
    for (size_t i = 0; i < list->count; i++) {
        kept.items[i] = ferry_arena_strndup(arena, list->items[i], SIZE_MAX);
    }
    ferry_strings_free(list);
    return kept;
}

static const char *crate_name(const char *at, ferry_arena *arena)
{
    char *name = ferry_arena_strndup(arena, at, strspn(at, NAME_LETTERS));
    for (char *dash = name; (dash = strchr(dash, '-'));) {
        *dash = '_';
    }
    return name;
}

/* A form that this misses costs only a call by way of C++. */
static void read_manifest(const char *crate, ferry_port_cxx *cxx, ferry_arena *arena)
{
    char *path = ferry_path_join(crate, "Cargo.toml");
    ferry_text text = {0};
    ferry_strings dependencies = {0};
    if (ferry_path_is_file(path)) {
        ferry_file_read(path, "crate's manifest", FERRY_CRATE_SOURCE_LIMIT, &text);
    }
    const char *section = "";
    for (const char *line = ferry_text_view(&text); *line; line += strspn(line, " \t\r\n")) {
        section = *line == '[' ? line : section;
        if (ferry_starts_with(section, "[package]") && ferry_starts_with(line, "name = \"")) {
            cxx->crate = crate_name(strchr(line, '"') + 1, arena);
        } else if (ferry_starts_with(section, "[dependencies]")) {
            ferry_strings_add(&dependencies, crate_name(line, arena));
        }
        line += strcspn(line, "\n");
    }
    cxx->dependencies = keep(&dependencies, arena);
    free(text.data);
    free(path);
}

ferry_port_cxx ferry_port_cxx_describe(const char *crate, const json_t *state,
                                       const ferry_cxx_kernel *kernel, ferry_arena *arena)
{
    char *source = ferry_path_join(crate, "src");
    char *file = ferry_source_path_near(kernel->file, source);
    ferry_strings flags = {0}, calls = {0};
    ferry_source_flags_for_nvcc(&kernel->flags, source, &flags);
    read_calls(state, &calls);
    ferry_port_cxx cxx = {.file = ferry_arena_strndup(arena, file, SIZE_MAX),
                          .flags = keep(&flags, arena),
                          .architecture = kernel->architecture,
                          .calls = keep(&calls, arena)};
    read_manifest(crate, &cxx, arena);
    free(file);
    free(source);
    return cxx;
}
