#include "base/system/toolkit.h"

#include "base/file.h"
#include "base/log.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

static void list_roots(ferry_strings *roots)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
    for (size_t i = 0; i < FERRY_COUNT_OF(variables); i++) {
        const char *root = getenv(variables[i]);
        if (root) {
            ferry_strings_add(roots, root);
        }
    }
    ferry_strings compilers = {0};
    ferry_path_search("nvcc", &compilers);
    for (size_t i = 0; i < compilers.count; i++) {
        char *nvcc = realpath(compilers.items[i], NULL);
        char *folder = ferry_path_parent(nvcc ? nvcc : compilers.items[i]);
        ferry_strings_printf(roots, "%s/..", folder);
        free(folder);
        free(nvcc);
    }
    ferry_strings_free(&compilers);
    ferry_strings_add(roots, FERRY_CUDA_ROOT);
    ferry_strings_add(roots, "/usr/local/cuda");
    ferry_strings_add(roots, "/usr/lib/cuda");
}

ferry_status ferry_toolkit_find(const char *relative, const char *purpose, char **path)
{
    ferry_strings roots = {0};
    list_roots(&roots);
    struct utsname system;
    uname(&system);
    char *found = NULL;
    /* conda keeps the headers in a folder for each kind of host. */
    for (size_t i = 0; i < 3 * roots.count && !found; i++) {
        const char *root = roots.items[i / 3];
        char *candidate = i % 3 ? ferry_format("%s/targets/%s-linux/%s", root,
                                               i % 3 == 1 ? system.machine : "sbsa", relative)
                                : ferry_format("%s/%s", root, relative);
        found = access(candidate, R_OK) == 0 ? candidate : NULL;
        free(found ? NULL : candidate);
    }
    ferry_strings_free(&roots);
    if (!found) {
        return ferry_fail(
            FERRY_NOT_FOUND,
            "%s needs the CUDA toolkit's %s\n  Put nvcc on the PATH, or set CUDA_HOME.", purpose,
            relative);
    }
    *path = found;
    return FERRY_OK;
}
