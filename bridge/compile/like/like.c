#include "compile/like/like.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "compile/like/halves.h"
#include "compile/like/names.h"
#include "compile/like/pair.h"
#include "compile/like/rewrite.h"
#include "kernel/trailer.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

/* One kernel that has choices. */
typedef struct {
    const ferry_kernel *kernel;
    ferry_choices_list *choices;
    ferry_like_original *original; /* NULL if they are the stored ones */
    ferry_like_sites sites;
    size_t missing; /* the original's fused sums that it lacks */
} task;

static const char *target_of(const ferry_kernel *kernel)
{
    return kernel->replaces ? kernel->replaces : kernel->name;
}

ferry_status ferry_like_open(const ferry_build_request *request, ferry_like *like)
{
    *like = (ferry_like){.request = request, .path = ferry_choices_path(request->source)};
    return ferry_choices_read(like->path, &like->choices);
}

ferry_status ferry_like_find_originals(ferry_like *like, const ferry_manifest *manifest)
{
    const ferry_originals *program = like->request->originals;
    like->originals = ferry_alloc(manifest->kernel_count, sizeof *like->originals);
    like->original_count = manifest->kernel_count;
    ferry_status status = FERRY_OK;
    size_t found = 0;
    for (size_t i = 0; program && i < manifest->kernel_count && status == FERRY_OK; i++) {
        ferry_like_unit *unit = NULL;
        const ferry_ptx_function *kernel = NULL;
        status = program->find(program, &manifest->kernels[i], &unit, &kernel);
        if (kernel) {
            ferry_like_original *original = &like->originals[i];
            *original = ferry_like_original_open(unit, kernel);
            bool flushes;
            const char *policy = ferry_like_original_policy(original, &flushes);
            ferry_choices_list *choices = ferry_choices_begin(
                &like->choices, target_of(&manifest->kernels[i]), policy, flushes);
            unsigned target = ferry_ptx_target_read(unit->text);
            choices->architecture = target < FERRY_PTX_OLDEST_TARGET   ? FERRY_PTX_OLDEST_TARGET
                                    : target > FERRY_PTX_NEWEST_TARGET ? FERRY_PTX_NEWEST_TARGET
                                                                       : target;
            found++;
        }
    }
    if (status == FERRY_OK && program && !found) {
        return ferry_fail(FERRY_NOT_FOUND,
                          "%s has none of the kernels of %s\n"
                          "  Give --like the program or the library that they replace kernels of.",
                          program->name, like->request->source);
    }
    return status;
}

ferry_choices_list *ferry_like_choices_of(const ferry_like *like, const ferry_kernel *kernel)
{
    return like ? ferry_choices_find(&like->choices, target_of(kernel)) : NULL;
}

static bool has_choice(const ferry_like_site *site)
{
    return ferry_like_site_options(site) != 1U << FERRY_LIKE_ROUND;
}

/* Where nothing else says, a sum does as it does with the products that reach it on other paths. If
 * there are none it fuses, as the compilers mostly do, unless they would have folded it. */
static unsigned usual_choice(const ferry_like_site *site, const ferry_choices_list *choices)
{
    if (site->role != FERRY_LIKE_SUM) {
        return ferry_like_form_of(site->function->ptx->instructions[site->index].opcode);
    }
    bool rounds = strcmp(choices->policy, "strict") == 0 || (site->seen && !site->varies);
    for (const ferry_like_site *other = site->sibling; other != site; other = other->sibling) {
        unsigned side = other->choice == FERRY_LIKE_FUSE_RIGHT;
        if (other->chosen && other->choice != FERRY_LIKE_ROUND &&
            other->products[side] == site->products[side]) {
            return other->choice;
        }
        rounds |= other->chosen;
    }
    return rounds              ? FERRY_LIKE_ROUND
           : site->products[0] ? FERRY_LIKE_FUSE_LEFT
                               : FERRY_LIKE_FUSE_RIGHT;
}

/* Whether the usual choice may give other bits than the original's. */
static bool is_in_doubt(const ferry_like_site *site, const ferry_choices_list *choices)
{
    if (site->role != FERRY_LIKE_SUM) {
        return strcmp(choices->policy, "fast") == 0;
    }
    return strcmp(choices->policy, "strict") != 0 &&
           (!site->seen || (site->inexact && site->varies));
}

/* A site that no event paired may be a copy of one that was, as in an unrolled loop. */
static void store(task *self, ferry_like_sources *sources)
{
    ferry_like_site **sites = self->sites.items;
    for (size_t i = 0; i < self->sites.count; i++) {
        if (sites[i]->chosen && has_choice(sites[i])) {
            ferry_like_remember(sources, sites[i], self->choices);
        }
    }
    for (size_t i = 0; i < self->sites.count; i++) {
        ferry_like_site *site = sites[i];
        if (!site->chosen && has_choice(site) &&
            !ferry_like_recall(sources, site, self->choices, &site->choice)) {
            site->choice = usual_choice(site, self->choices);
            site->problem = is_in_doubt(site, self->choices)
                                ? "no operation of the original was found to pair it with"
                                : NULL;
        }
    }
    for (size_t i = 0; i < self->sites.count; i++) {
        if (!sites[i]->chosen && has_choice(sites[i])) {
            ferry_like_remember(sources, sites[i], self->choices);
        }
    }
}

/* A build with --like also goes by what it has stored, so that later builds give the same code. */
static void recall(task *self, ferry_like_sources *sources)
{
    for (size_t i = 0; i < self->sites.count; i++) {
        ferry_like_site *site = self->sites.items[i];
        unsigned wanted = site->choice;
        site->chosen =
            !has_choice(site) || ferry_like_recall(sources, site, self->choices, &site->choice);
        if (!site->chosen) {
            site->choice = usual_choice(site, self->choices);
        }
        if (self->original && site->choice != wanted && is_in_doubt(site, self->choices)) {
            site->problem = FERRY_LIKE_SEVERAL_WAYS;
        } else if (!self->original && !site->chosen && is_in_doubt(site, self->choices)) {
            site->problem = "no stored choice applies to it";
        }
    }
}

static int compare_sites(const void *left, const void *right)
{
    const ferry_like_site *a = *(ferry_like_site *const *)left;
    const ferry_like_site *b = *(ferry_like_site *const *)right;
    uint64_t keys[2][4] = {{(uintptr_t)a->function, a->index, a->products[0], a->products[1]},
                           {(uintptr_t)b->function, b->index, b->products[0], b->products[1]}};
    size_t i = 0;
    while (i < 3 && keys[0][i] == keys[1][i]) {
        i++;
    }
    return (keys[0][i] > keys[1][i]) - (keys[0][i] < keys[1][i]);
}

/* Kernels may share a function, so all their sites are rewritten together. */
static void rewrite(const task *tasks, size_t task_count, const char *text, ferry_ptx_edits *edits)
{
    ferry_like_site **sites = NULL;
    size_t count = 0;
    for (size_t t = 0; t < task_count; t++) {
        for (size_t i = 0; i < tasks[t].sites.count; i++) {
            *FERRY_APPEND(sites, count) = tasks[t].sites.items[i];
        }
    }
    ferry_sort(sites, count, sizeof *sites, compare_sites);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || sites[end]->function != sites[first]->function) {
            ferry_like_rewrite(text, sites + first, end - first, edits);
            first = end;
        }
    }
    free(sites);
}

static int compare_lines(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void warn(const task *self, const ferry_ptx_module *module)
{
    ferry_strings lines = {0};
    for (size_t i = 0; i < self->sites.count; i++) {
        const ferry_like_site *site = self->sites.items[i];
        const ferry_ptx_function *function = site->function->ptx;
        const char *path = self->kernel->file;
        uint32_t line = self->kernel->line;
        if (site->problem) {
            ferry_ptx_source_find(module, function, &function->instructions[site->index], &path,
                                  &line);
            char *text = ferry_format("%s:%u: a %s: %s", ferry_path_shown(path), line,
                                      site->role == FERRY_LIKE_SUM    ? "sum"
                                      : site->role == FERRY_LIKE_ROOT ? "square root"
                                                                      : "quotient",
                                      site->problem);
            ferry_strings_add_once(&lines, text);
            free(text);
        }
    }
    ferry_sort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    if (self->missing && !lines.count) {
        ferry_strings_printf(&lines, "%s:%u: it lacks %zu of the sums that the original fuses",
                             self->kernel->file, self->kernel->line, self->missing);
    }
    ferry_text text = {0};
    for (size_t i = 0; i < lines.count; i++) {
        ferry_text_printf(&text, "\n  %s", lines.items[i]);
    }
    if (lines.count) {
        ferry_warn("%s may not round as its original does%s\n  %s", self->kernel->name, text.data,
                   self->original
                       ? "Check the formula from the first of these lines on. ferry verify "
                         "--shadow shows whether the bits differ."
                       : "Build with --like again, to pair what has been edited.");
    }
    free(text.data);
    ferry_strings_free(&lines);
}

static ferry_status choose(task *tasks, size_t count, ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_status status = ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_like_code code = {.module = &module};
    ferry_like_sources sources = {.module = &module};
    for (task *self = tasks; self < tasks + count; self++) {
        ferry_like_port port = {self->kernel, &code,
                                ferry_ptx_kernel_find(&module, self->kernel->name)};
        self->sites.fuses_quotients = self->choices->flushes;
        self->missing = ferry_like_pair(&port, self->original, &self->sites);
        if (self->original) {
            store(self, &sources);
        }
        recall(self, &sources);
    }
    ferry_ptx_edits edits = {0};
    rewrite(tasks, count, ptx->data, &edits);
    ferry_ptx_edits_make(&edits, ptx);
    for (task *self = tasks; self < tasks + count; self++) {
        warn(self, &module);
        ferry_like_sites_free(&self->sites);
    }
    ferry_like_sources_free(&sources);
    ferry_like_code_free(&code);
    ferry_ptx_module_free(&module);
    return FERRY_OK;
}

/* For nvcc -ftz=true alone. The fast policy has flushed already. */
static ferry_status flush(const task *self, ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_status status = ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_ptx_edits edits = {0};
    size_t count;
    const ferry_ptx_function **functions =
        ferry_like_reach(&module, ferry_ptx_kernel_find(&module, self->kernel->name), &count);
    for (size_t i = 0; i < count; i++) {
        ferry_like_flush(ptx->data, functions[i], &edits);
    }
    ferry_ptx_edits_make(&edits, ptx);
    free(functions);
    ferry_ptx_module_free(&module);
    return FERRY_OK;
}

ferry_status ferry_like_apply(ferry_like *like, const ferry_manifest *manifest, ferry_text *ptx)
{
    task *tasks = NULL;
    size_t count = 0;
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < manifest->kernel_count && status == FERRY_OK; i++) {
        ferry_choices_list *choices = ferry_like_choices_of(like, &manifest->kernels[i]);
        if (choices) {
            task *added = FERRY_APPEND(tasks, count);
            *added = (task){&manifest->kernels[i], choices,
                            .original = like->originals[i].kernel ? &like->originals[i] : NULL};
            status = choices->flushes && strcmp(choices->policy, "fast") != 0 ? flush(added, ptx)
                                                                              : FERRY_OK;
        }
    }
    if (status == FERRY_OK && count) {
        status = choose(tasks, count, ptx);
    }
    if (status == FERRY_OK) {
        status = ferry_like_halves_settle(like, manifest, ptx);
    }
    for (size_t i = 0; i < count; i++) {
        ferry_trailer_add_choices(tasks[i].kernel->name, ptx);
    }
    free(tasks);
    return status;
}

ferry_status ferry_like_finish(ferry_like *like, ferry_text *sources)
{
    ferry_hash hash;
    ferry_status status =
        like->request->originals ? ferry_choices_write(like->path, &like->choices) : FERRY_OK;
    if (status == FERRY_OK && like->choices.count &&
        (status = ferry_hash_file(like->path, &hash)) == FERRY_OK) {
        char *whole = ferry_path_absolute(like->path);
        ferry_trailer_add_source(whole, hash, sources);
        free(whole);
    }
    return status;
}

void ferry_like_free(ferry_like *like)
{
    for (size_t i = 0; i < like->original_count; i++) {
        ferry_like_original_free(&like->originals[i]);
    }
    free(like->originals);
    ferry_choices_free(&like->choices);
    free(like->path);
}
