/* Finding a program's kernels by name, and names for its kernels. */
#include "program/program.h"

#include <stdlib.h>
#include <string.h>

bool ferry_program_match(const ferry_program *program, const char *target,
                         ferry_program_kernel ***kernels, size_t *count)
{
    bool alone = true;
    for (size_t i = 0; i < program->kernel_count; i++) {
        const ferry_signature *signature = &program->kernels[i]->signature;
        if (ferry_signature_matches(signature, target)) {
            *FERRY_APPEND(*kernels, *count) = program->kernels[i];
            alone &= strcmp(signature->symbol, (*kernels)[0]->signature.symbol) == 0;
        }
    }
    return alone;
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
    for (size_t i = 0; i < candidates.count; i++) {
        ferry_signature_drop_releases(candidates.items[i]);
    }
    size_t i = 0;
    while (i < candidates.count && !names_only(program, own, candidates.items[i])) {
        i++;
    }
    char *target = ferry_strdup(i < candidates.count ? candidates.items[i] : own->symbol);
    ferry_strings_free(&candidates);
    return target;
}

void ferry_program_list_targets(const ferry_program *program, ferry_program_kernel *const *kernels,
                                size_t count, ferry_text *text)
{
    for (size_t i = 0; i < count; i++) {
        char *target = ferry_program_target(program, kernels[i]);
        ferry_text_printf(text, "\n    %s", target);
        free(target);
    }
}

void ferry_program_add_names(const ferry_program_kernel *kernel, ferry_strings *names)
{
    ferry_strings_add(names, kernel->signature.name);
    ferry_strings_add(names, kernel->signature.unqualified);
    ferry_signature_lambdas(&kernel->signature, names);
}

char *ferry_program_nearest(const ferry_program *program, const char *target)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < program->kernel_count; i++) {
        ferry_program_add_names(program->kernels[i], &names);
    }
    const char *nearest = ferry_nearest(target, &names);
    char *copy = nearest ? ferry_strdup(nearest) : NULL;
    ferry_strings_free(&names);
    return copy;
}
