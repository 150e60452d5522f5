#include "compile/like/program.h"

#include "base/log.h"
#include "compile/like/like.h"

#include <stdlib.h>

static ferry_status refuse_without_ptx(const ferry_program_kernel *kernel)
{
    unsigned newest = 0;
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        unsigned architecture = kernel->compilations[i].architecture;
        newest = architecture > newest ? architecture : newest;
    }
    return ferry_fail(
        FERRY_NOT_FOUND,
        "%s has no PTX for %s that ferry can read, and --like needs it\n"
        "  Add -gencode arch=compute_%u,code=compute_%u to nvcc's flags, and leave out "
        "-dlto. In CMake, list %u and not %u-real in CUDA_ARCHITECTURES.",
        kernel->object->path, kernel->signature.name, newest, newest, newest, newest);
}

static ferry_status find(const ferry_originals *self, const ferry_kernel *port,
                         const ferry_ptx_module **module, const ferry_ptx_function **kernel)
{
    const ferry_program *program = self->context;
    const char *target = port->replaces ? port->replaces : port->name;
    ferry_program_kernel **found = NULL;
    size_t count = 0;
    ferry_status status = FERRY_OK;
    if (!ferry_program_match(program, target, &found, &count)) {
        ferry_text names = {0};
        ferry_program_list_targets(program, found, count, &names);
        status = ferry_fail(FERRY_INVALID,
                            "%s:%u: the name %s is ambiguous. It could mean:%s\n"
                            "  Pick one, with #[kernel(replaces = \"...\")].",
                            port->file, port->line, target, names.data);
        free(names.data);
    } else if (!count) {
        ferry_warn("%s has no kernel %s, so it decides nothing about %s", self->name, target,
                   port->name);
    } else {
        *module = ferry_program_ptx(found[0]);
        *kernel = *module ? ferry_ptx_kernel_find(*module, found[0]->signature.symbol) : NULL;
        status = *kernel ? FERRY_OK : refuse_without_ptx(found[0]);
    }
    free(found);
    return status;
}

ferry_status ferry_build_like(const ferry_build_request *request, const ferry_program *program,
                              ferry_text *file)
{
    ferry_originals originals = {find, program->objects[0]->path, program};
    ferry_build_request like = *request;
    like.originals = &originals;
    return ferry_build(&like, file);
}
