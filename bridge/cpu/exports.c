/* Gives every function of CUDA's a weak definition that refuses by name, so that a program loads
 * whatever it imports. A definition anywhere else in the stand-in takes its place. The build lists
 * the names in exports.def, sorted. */
#include "cpu/api.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT(name)                                                                               \
    FERRY_CUDA_API __attribute__((weak)) int name(void)                                            \
    {                                                                                              \
        ferry_cpu_refuse(#name);                                                                   \
    }
#include "exports.def"
#undef EXPORT

static const ferry_cpu_export exports[] = {
#define EXPORT(name) {#name, name},
#include "exports.def"
#undef EXPORT
};

static int compare_name(const void *name, const void *export)
{
    return strcmp(name, ((const ferry_cpu_export *)export)->name);
}

const ferry_cpu_export *ferry_cpu_export_find(const char *name)
{
    return bsearch(name, exports, FERRY_COUNT_OF(exports), sizeof *exports, compare_name);
}
