/* What ferry new and ferry port share: finding the kernels that the user names, and their profile.
 */
#include "base/log.h"
#include "cli/inspect/inspect.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool ferry_inspect_fits_glob(const ferry_program_kernel *kernel, const char *glob)
{
    ferry_strings names = {0};
    ferry_program_add_names(kernel, &names);
    bool fits = false;
    for (size_t i = 0; i < names.count; i++) {
        fits |= fnmatch(glob, names.items[i], 0) == 0;
    }
    ferry_strings_free(&names);
    return fits;
}

static ferry_status refuse(const ferry_program *program, const char *name,
                           ferry_program_kernel **found, size_t count)
{
    ferry_text text = {0};
    ferry_program_list_targets(program, found, count, &text);
    char *nearest = ferry_program_nearest(program, name);
    if (count) {
        ferry_log(
            "the name %s is ambiguous. It could mean:%s\n  Give one of those, or a glob for all.",
            name, text.data);
    } else {
        ferry_log("%s has no kernel %s\n  The nearest is %s, and ferry scan lists them all.",
                  program->objects[0]->path, name, nearest);
    }
    free(nearest);
    free(text.data);
    return FERRY_NOT_FOUND;
}

ferry_status ferry_inspect_find_kernels(const ferry_program *program, const char *name,
                                        ferry_program_kernel ***found, size_t *count)
{
    bool alone = ferry_program_match(program, name, found, count);
    for (size_t i = 0, exact = *count; !exact && i < program->kernel_count; i++) {
        if (ferry_inspect_fits_glob(program->kernels[i], name)) {
            *FERRY_APPEND(*found, *count) = program->kernels[i];
        }
    }
    return *count && alone ? FERRY_OK : refuse(program, name, *found, *count);
}

const ferry_record_kernel *ferry_inspect_launches(const ferry_usage *usage,
                                                  const ferry_program_kernel *kernel)
{
    for (size_t i = 0; i < usage->count; i++) {
        if (strcmp(usage->kernels[i].symbol, kernel->signature.symbol) == 0) {
            return &usage->kernels[i];
        }
    }
    return NULL;
}

const char *ferry_inspect_nulls(const ferry_usage *usage, const ferry_program_kernel *kernel)
{
    const ferry_record_kernel *seen = ferry_inspect_launches(usage, kernel);
    bool fits =
        seen && seen->nulls && strlen(seen->nulls) == ferry_layout_bytes(&kernel->layout) / 8;
    return fits ? seen->nulls : NULL;
}

bool ferry_inspect_along_y(const ferry_usage *usage, const ferry_program_kernel *kernel)
{
    const ferry_record_kernel *seen = ferry_inspect_launches(usage, kernel);
    bool all = seen && seen->shape_count;
    for (size_t i = 0; all && i < seen->shape_count; i++) {
        /* "8, (1, 128)" */
        const char *block = seen->shapes[i].shape + strspn(seen->shapes[i].shape, "0123456789");
        const char *height = ferry_starts_with(block, ", (1, ") ? block + strlen(", (1, ") : "";
        all = height[strspn(height, "0123456789")] == ')';
    }
    return all;
}
