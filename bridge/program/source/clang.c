#include "program/source/clang.h"

#include "base/file.h"
#include "base/log.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum {
    OLDEST = 16,
    NEWEST_TRIED = 40,
    OPTIONAL_FUNCTIONS = 2
};

ferry_clang_table clang;

static const struct {
    const char *symbol;
    size_t offset;
} functions[] = {
#define ENTRY(result, name, parameters) {"clang_" #name, offsetof(ferry_clang_table, name)},
    FERRY_CLANG_FUNCTIONS(ENTRY)
#undef ENTRY
};

const char *ferry_clang_keep(ferry_arena *arena, cx_string string)
{
    const char *text = clang.getCString(string);
    text = ferry_arena_strndup(arena, text ? text : "", SIZE_MAX);
    clang.disposeString(string);
    return text;
}

/* Unlike clang, the library does not find its own headers. */
static char *find_headers(const char *library, long version)
{
    static const char *const places[] = {"%s/clang/%ld", "%s/../llvm-%ld/lib/clang/*",
                                         "%s/../lib/clang/%ld"};
    char *folder = ferry_path_parent(library);
    char *found = NULL;
    for (size_t i = 0; i < FERRY_COUNT_OF(places) && !found; i++) {
        char *place = ferry_format(places[i], folder, version);
        char *pattern = ferry_format("%s/include/__clang_cuda_runtime_wrapper.h", place);
        glob_t matches;
        if (glob(pattern, 0, NULL, &matches) == 0) {
            *strstr(matches.gl_pathv[0], "/include/__clang") = '\0';
            found = ferry_strdup(matches.gl_pathv[0]);
        }
        globfree(&matches);
        free(pattern);
        free(place);
    }
    free(folder);
    return found;
}

static bool try_library(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    struct link_map *map = NULL;
    bool whole = library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0;
    for (size_t i = 0; whole && i < FERRY_COUNT_OF(functions); i++) {
        void *function = dlsym(library, functions[i].symbol);
        *(void **)((char *)&clang + functions[i].offset) = function;
        whole = function || i + OPTIONAL_FUNCTIONS >= FERRY_COUNT_OF(functions);
    }
    if (whole) {
        ferry_arena arena = {0};
        const char *version = strstr(ferry_clang_keep(&arena, clang.getClangVersion()), "version ");
        long major = version ? strtol(version + strlen("version "), NULL, 10) : 0;
        clang.headers = major >= OLDEST ? find_headers(map->l_name, major) : NULL;
        clang.path = clang.headers ? map->l_name : NULL;
        ferry_arena_free(&arena);
    }
    if (library && !clang.path) {
        dlclose(library);
    }
    return clang.path;
}

/* As a module or a conda environment has it. */
static bool try_beside(const char *program)
{
    ferry_strings paths = {0};
    ferry_path_search(program, &paths);
    for (size_t i = 0; i < paths.count && !clang.path; i++) {
        char *folder = ferry_path_parent(paths.items[i]);
        char *library = ferry_format("%s/../lib/libclang.so.13", folder);
        if (!try_library(library)) {
            *strrchr(library, '.') = '\0';
            try_library(library);
        }
        free(library);
        free(folder);
    }
    ferry_strings_free(&paths);
    return clang.path;
}

ferry_status ferry_clang_load(void)
{
    const char *chosen = getenv("FERRY_LIBCLANG");
    if (clang.path || (chosen && try_library(chosen))) {
        return FERRY_OK;
    }
    for (int version = NEWEST_TRIED; !chosen && version >= OLDEST && !clang.path; version--) {
        char *name = ferry_format("libclang-%d.so.%d", version, version);
        if (!try_library(name)) {
            memcpy(strrchr(name, '.'), ".1", sizeof ".1");
            try_library(name);
        }
        free(name);
    }
    if (!chosen && (clang.path || try_beside("clang") || try_library("libclang.so.13") ||
                    try_library("libclang.so"))) {
        return FERRY_OK;
    }
    return ferry_fail(
        FERRY_NOT_FOUND,
        "reading C++ needs libclang %d or later with its headers, and %s is not that\n"
        "  Install it (on Debian 12: libclang1-22 and libclang-common-22-dev), or set "
        "FERRY_LIBCLANG to its path.",
        OLDEST, chosen ? chosen : "what is installed");
}
