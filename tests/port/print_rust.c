/* Translates every kernel of some sources, with no program to say how they are launched.
 *
 *   print_rust SOURCE... [-DNAME] [-IFOLDER]
 *
 * The modules go to standard output, and each kernel's track and notes to standard error. */
#include "port/crate/state.h"
#include "port/translate.h"
#include "program/program.h"
#include "program/source/sources.h"

#include <stdlib.h>
#include <string.h>

static void print_findings(const ferry_port_kernel *kernel)
{
    fprintf(stderr, "%s: %s\n", kernel->name, ferry_port_track_name(kernel->track));
    for (size_t i = 0; i < kernel->note_count; i++) {
        fprintf(stderr, "  line %u: %s\n", kernel->notes[i].place.line, kernel->notes[i].text);
    }
}

/* Names the originals as `ferry port` would, in a program that has just these. */
static void name_originals(ferry_port_kernel *kernels, size_t count, ferry_arena *arena)
{
    ferry_program program = {0};
    for (size_t i = 0; i < count; i++) {
        ferry_program_declare(&program, NULL, kernels[i].function->symbol);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (strcmp(program.kernels[at]->signature.symbol, kernels[i].function->symbol) != 0) {
            at++;
        }
        char *target = ferry_program_target(&program, program.kernels[at]);
        kernels[i].replaces = ferry_arena_strndup(arena, target, SIZE_MAX);
        free(target);
    }
    ferry_program_free(&program);
}

int main(int argc, char **argv)
{
    ferry_cxx_tree tree = {0};
    if (ferry_cxx_read_all(&(ferry_strings){argv + 1, (size_t)argc - 1}, &tree) != FERRY_OK) {
        return 2;
    }
    ferry_port_kernel *kernels = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tree.decl_count; i++) {
        ferry_cxx_decl *decl = tree.decls[i];
        if (decl->kind == FERRY_CXX_DECL_FUNCTION && decl->role == FERRY_CXX_FUNCTION_KERNEL &&
            !decl->is_system) {
            *FERRY_APPEND(kernels, count) = (ferry_port_kernel){.function = decl};
        }
    }
    name_originals(kernels, count, &tree.arena);
    ferry_port_crate crate;
    ferry_port_translate(&tree, kernels, count, &crate);
    /* As after a build that failed, the tree that has been rewritten is translated again. */
    ferry_port_crate first = crate;
    ferry_port_translate(&tree, kernels, count, &crate);
    ferry_port_crate_free(&first);
    for (size_t i = 0; i < crate.file_count; i++) {
        printf("//// %s\n%s", crate.files[i].path, crate.files[i].text);
    }
    for (size_t i = 0; i < count; i++) {
        print_findings(&kernels[i]);
    }
    ferry_port_crate_free(&crate);
    ferry_cxx_tree_free(&tree);
    free(kernels);
    return 0;
}
