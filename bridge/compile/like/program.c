#include "compile/like/program.h"

#include "base/log.h"
#include "compile/like/like.h"
#include "ptx/rewrite/link.h"

#include <stdlib.h>
#include <string.h>

static unsigned newest_architecture(const ferry_program_kernel *kernel)
{
    unsigned newest = 0;
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        unsigned architecture = kernel->compilations[i].architecture;
        newest = architecture > newest ? architecture : newest;
    }
    return newest;
}

static ferry_status refuse_without_ptx(const ferry_program_kernel *kernel)
{
    unsigned newest = newest_architecture(kernel);
    return ferry_fail(
        FERRY_NOT_FOUND,
        "%s has no PTX for %s that ferry can read, and --like needs it\n"
        "  Add -gencode arch=compute_%u,code=compute_%u to nvcc's flags, and leave out "
        "-dlto. In CMake, list %u and not %u-real in CUDA_ARCHITECTURES.",
        kernel->object->path, kernel->signature.name, newest, newest, newest, newest);
}

/* The source files that have been asked for. */
typedef struct {
    const ferry_program *program;
    ferry_hashmap by_code;
    ferry_like_unit **items;
    size_t count;
    ferry_strings relocatable; /* the PTX of all that have -rdc, once one of them is asked for */
} units;

static ferry_like_unit *open_unit(units *all, const ferry_program_kernel *kernel)
{
    ferry_like_unit *unit =
        ferry_hashmap_enter(&all->by_code, &kernel->code, sizeof(void *), sizeof *unit);
    if (unit->text) {
        return unit;
    }
    *FERRY_APPEND(all->items, all->count) = unit;
    unit->text = ferry_program_ptx_text(kernel, &unit->relocatable);
    unit->architecture = newest_architecture(kernel);
    ferry_text linked = {0};
    if (unit->relocatable) {
        if (!all->relocatable.count) {
            ferry_program_relocatable_ptx(all->program, &all->relocatable);
        }
        ferry_ptx_link(unit->text, &all->relocatable, &linked);
    }
    const char *text = unit->relocatable ? linked.data : unit->text;
    ferry_ptx_module_parse(text, strlen(text), &unit->module);
    free(linked.data);
    return unit;
}

static ferry_status find(const ferry_originals *self, const ferry_kernel *port,
                         ferry_like_unit **unit, const ferry_ptx_function **kernel)
{
    const ferry_program *program = ((units *)self->context)->program;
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
        *unit = found[0]->code ? open_unit(self->context, found[0]) : NULL;
        *kernel =
            *unit ? ferry_ptx_kernel_find(&(*unit)->module, found[0]->signature.symbol) : NULL;
        status = *kernel ? FERRY_OK : refuse_without_ptx(found[0]);
    }
    free(found);
    return status;
}

ferry_status ferry_build_like(const ferry_build_request *request, const ferry_program *program,
                              ferry_text *file)
{
    units all = {.program = program};
    ferry_originals originals = {find, program->objects[0]->path, &all};
    ferry_build_request like = *request;
    like.originals = &originals;
    ferry_status status = ferry_build(&like, file);
    for (size_t i = 0; i < all.count; i++) {
        ferry_like_unit_free(all.items[i]);
    }
    free(all.items);
    ferry_hashmap_free(&all.by_code);
    ferry_strings_free(&all.relocatable);
    return status;
}
