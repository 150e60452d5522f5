/* Finding a program's kernels by name, and names for its kernels. */
#include "image/program/program.h"

#include <stdlib.h>
#include <string.h>

void ferry_program_match(const ferry_program *program, const char *target,
                         ferry_program_kernel ***kernels, size_t *count)
{
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (ferry_signature_matches(&program->kernels[i]->signature, target)) {
            *FERRY_APPEND(*kernels, *count) = program->kernels[i];
        }
    }
}

static bool names_only(const ferry_program *program, const ferry_signature *own, const char *target)
{
    bool alone = ferry_signature_matches(own, target);
    for (size_t i = 0; i < program->kernel_count && alone; i++) {
        const ferry_signature *other = &program->kernels[i]->signature;
        alone = strcmp(other->symbol, own->symbol) == 0 || !ferry_signature_matches(other, target);
    }
    return alone;
}

/* A template's instance is always given in full, since the next build may have another. */
char *ferry_program_target(const ferry_program *program, const ferry_program_kernel *kernel)
{
    const ferry_signature *own = &kernel->signature;
    ferry_strings candidates = {0};
    ferry_signature_lambdas(own, &candidates);
    ferry_strings_add(&candidates, own->name);
    ferry_strings_printf(&candidates, "::%s", own->name);
    char *spelt = ferry_signature_spell(own);
    ferry_strings_add(&candidates, spelt);
    ferry_strings_printf(&candidates, "::%s", spelt);
    free(spelt);
    size_t i = 0;
    while (i < candidates.count && !names_only(program, own, candidates.items[i])) {
        i++;
    }
    char *target = ferry_strdup(i < candidates.count ? candidates.items[i] : own->symbol);
    ferry_strings_free(&candidates);
    return target;
}

char *ferry_program_nearest(const ferry_program *program, const char *target)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < program->kernel_count; i++) {
        ferry_strings_add(&names, program->kernels[i]->signature.name);
        ferry_strings_add(&names, program->kernels[i]->signature.unqualified);
        ferry_signature_lambdas(&program->kernels[i]->signature, &names);
    }
    const char *nearest = ferry_nearest(target, &names);
    char *copy = nearest ? ferry_strdup(nearest) : NULL;
    ferry_strings_free(&names);
    return copy;
}
