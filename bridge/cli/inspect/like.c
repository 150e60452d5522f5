/* ferry build --like. */
#include "base/log.h"
#include "cli/build.h"
#include "cli/inspect/inspect.h"
#include "compile/like/program.h"
#include "compile/resources.h"

#include <stdlib.h>

static void show_resources(const ferry_program *program, const char *source, const ferry_text *file)
{
    ferry_manifest manifest = {0};
    ferry_manifest_read(source, file->data, file->length, &manifest);
    ferry_resources *all = NULL;
    size_t count = 0;
    for (const ferry_kernel *port = manifest.kernels;
         port < manifest.kernels + manifest.kernel_count; port++) {
        ferry_program_kernel **originals = NULL;
        size_t found = 0;
        const char *target = port->replaces ? port->replaces : port->name;
        if (ferry_program_match(program, target, &originals, &found) && found) {
            *FERRY_APPEND(all, count) = (ferry_resources){.port = port, .original = originals[0]};
        }
        free(originals);
    }
    bool only_warnings = getenv(FERRY_INSPECT_ONLY_WARNINGS);
    ferry_resources_measure(file, only_warnings, all, count);
    for (size_t i = 0; i < count; i++) {
        ferry_text text = {0};
        ferry_resources_describe(&all[i], &text);
        if (text.length && !only_warnings) {
            ferry_log("%s: %s", all[i].port->name, text.data);
        }
        ferry_resources_warn(&all[i]);
        free(text.data);
    }
    ferry_resources_free(all, count);
    ferry_manifest_free(&manifest);
}

static ferry_status compile(const ferry_settings *settings, const ferry_build_request *request,
                            ferry_text *file)
{
    const char *name = ferry_setting_text(settings, FERRY_SETTING_LIKE);
    ferry_program program = {0};
    ferry_status status = ferry_program_add_linked(&program, name);
    if (status == FERRY_OK) {
        status = ferry_inspect_need_kernels(&program, name);
    }
    if (status == FERRY_OK) {
        status = ferry_build_like(request, &program, file);
    }
    if (status == FERRY_OK) {
        show_resources(&program, request->source, file);
    }
    ferry_program_free(&program);
    return status;
}

int ferry_inspect_build(const ferry_settings *settings)
{
    return ferry_cli_build_with(settings, compile);
}
