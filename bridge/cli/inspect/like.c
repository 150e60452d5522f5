/* ferry build --like. */
#include "cli/build.h"
#include "cli/inspect/inspect.h"
#include "compile/like/program.h"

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
    ferry_program_free(&program);
    return status;
}

int ferry_inspect_build(const ferry_settings *settings)
{
    return ferry_cli_build_with(settings, compile);
}
