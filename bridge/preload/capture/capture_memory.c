#include "preload/capture/capture_memory.h"

#include "kernel/interface.h"

#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)

typedef struct {
    const ferry_footprint_source *kernel;
    ferry_footprint footprint;
    ferry_capture *capture;
} survey;

/* Adds the memory behind `roots`, as if the kernel read it. Consumes them. */
static bool add_as_read(survey *s, ferry_ptx_effects roots, ferry_text *why)
{
    ferry_footprint_source source = *s->kernel;
    source.effects = &roots;
    bool added = ferry_footprint_add(&s->footprint, &source, true, why);
    free(roots.roots);
    return added;
}

static ferry_ptx_effects all_variables(const ferry_origin *origin)
{
    ferry_ptx_effects all = {0};
    for (size_t i = 0; i < origin->variables.count; i++) {
        *FERRY_APPEND(all.roots, all.root_count) =
            (ferry_ptx_root){.variable = origin->variables.items[i], .reads = FERRY_DEPTH_DIRECT};
    }
    return all;
}

/* The words of the arguments that can be addresses. Those that are declared so are `whole`. */
static ferry_ptx_effects possible_pointers(const ferry_footprint_source *kernel)
{
    size_t count;
    ferry_interface_pointer *pointers =
        ferry_interface_pointers(kernel->signature, kernel->layout, &count);
    ferry_ptx_effects words = {0};
    for (size_t i = 0; i < count; i++) {
        if (!pointers[i].integer) {
            *FERRY_APPEND(words.roots, words.root_count) =
                (ferry_ptx_root){.offset = pointers[i].offset,
                                 .whole = pointers[i].declared,
                                 .reads = FERRY_DEPTH_DIRECT};
        }
    }
    free(pointers);
    return words;
}

static uint32_t region_at(const survey *s, uint64_t address)
{
    const ferry_region *region = ferry_footprint_find(&s->footprint, address);
    return region ? (uint32_t)(region - s->footprint.regions) : FERRY_CAPTURE_NO_REGION;
}

static void add_pointer(survey *s, ferry_capture_pointer pointer)
{
    *FERRY_APPEND(s->capture->pointers, s->capture->pointer_count) = pointer;
}

/* Returns false if a variable was found only as part of something larger. */
static bool add_root(survey *s, const ferry_root *root)
{
    ferry_capture_region *regions = s->capture->regions;
    uint32_t target = region_at(s, root->address);
    regions[target].stores |= root->stores;
    if (root->variable && !root->place) {
        return regions[target].variable;
    }
    uint32_t holder = root->place ? region_at(s, root->place) : FERRY_CAPTURE_NO_REGION;
    add_pointer(s, (ferry_capture_pointer){
                       .holder = holder,
                       .target = target,
                       .offset = root->place ? root->place - regions[holder].address : root->offset,
                       .delta = root->address - regions[target].address,
                       .stores = root->stores,
                   });
    return true;
}

/* A pointer that the kernel does not follow can be the end of a range, which it compares. Where one
 * allocation ends and the next begins there is no telling which it means, so those stay together.
 */
static void add_unfollowed(survey *s, const ferry_ptx_root *word, size_t followed)
{
    ferry_capture *capture = s->capture;
    for (size_t i = 0; i < followed; i++) {
        if (capture->pointers[i].holder == FERRY_CAPTURE_NO_REGION &&
            capture->pointers[i].offset == word->offset) {
            return;
        }
    }
    uint64_t address;
    memcpy(&address, capture->arguments + word->offset, sizeof address);
    uint32_t inside = region_at(s, address), before = region_at(s, address - 1);
    uint32_t target = inside != FERRY_CAPTURE_NO_REGION ? inside : before;
    if (target == FERRY_CAPTURE_NO_REGION) {
        return;
    }
    ferry_capture_region *region = &capture->regions[target];
    if (before != FERRY_CAPTURE_NO_REGION && before != target) {
        region->joined = !region->variable && !capture->regions[before].variable;
    }
    add_pointer(s, (ferry_capture_pointer){.holder = FERRY_CAPTURE_NO_REGION,
                                           .target = target,
                                           .offset = word->offset,
                                           .delta = address - region->address,
                                           .guess = !word->whole});
}

/* Tables of device functions, and of virtual ones, get their addresses from whoever loads them. */
static void add_function_pointers(survey *s, const ferry_ptx_variable *variable)
{
    ferry_range range;
    if (!variable->relocation_count ||
        !ferry_origin_variable(s->kernel->origin, variable->name, &range)) {
        return;
    }
    uint32_t holder = region_at(s, range.start);
    for (size_t i = 0; i < variable->relocation_count && holder != FERRY_CAPTURE_NO_REGION; i++) {
        const ferry_ptx_relocation *place = &variable->relocations[i];
        if (place->target.kind == FERRY_PTX_FUNCTION && !place->shift &&
            place->offset + WORD <= range.size) {
            add_pointer(s, (ferry_capture_pointer){.holder = holder,
                                                   .target = FERRY_CAPTURE_NO_REGION,
                                                   .offset = place->offset});
        }
    }
}

static int compare_pointers(const void *left, const void *right)
{
    const ferry_capture_pointer *a = left, *b = right;
    int order = (a->holder > b->holder) - (a->holder < b->holder);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

/* A pointer can have been reached in several ways. */
static void sort_pointers(ferry_capture *capture)
{
    ferry_capture_pointer *pointers = capture->pointers;
    if (!pointers) {
        return;
    }
    qsort(pointers, capture->pointer_count, sizeof *pointers, compare_pointers);
    ferry_capture_pointer *last = pointers;
    for (size_t i = 1; i < capture->pointer_count; i++) {
        if (last->holder == pointers[i].holder && last->offset + WORD > pointers[i].offset) {
            last->stores |= pointers[i].stores;
        } else {
            *++last = pointers[i];
        }
    }
    capture->pointer_count = (size_t)(last - pointers) + 1;
}

static bool describe(survey *s, size_t roots, ferry_text *why)
{
    ferry_capture *capture = s->capture;
    for (size_t i = 0; i < s->footprint.region_count; i++) {
        const ferry_region *region = &s->footprint.regions[i];
        *FERRY_APPEND(capture->regions, capture->region_count) =
            (ferry_capture_region){.address = region->range.start,
                                   .size = region->range.size,
                                   .variable = region->variable,
                                   .written = region->written};
    }
    for (size_t i = 0; i < roots; i++) {
        if (!add_root(s, &s->footprint.roots[i])) {
            ferry_text_printf(why, "the variable %s overlaps other memory",
                              s->footprint.roots[i].variable);
            return false;
        }
    }
    ferry_ptx_effects words = possible_pointers(s->kernel);
    for (size_t i = 0, followed = capture->pointer_count; i < words.root_count; i++) {
        add_unfollowed(s, &words.roots[i], followed);
    }
    free(words.roots);
    const ferry_ptx_module *module = &s->kernel->origin->module;
    for (size_t i = 0; i < module->variable_count; i++) {
        add_function_pointers(s, &module->variables[i]);
    }
    sort_pointers(capture);
    return true;
}

bool ferry_preload_capture_survey(const ferry_footprint_source *kernel, ferry_capture *capture,
                                  ferry_text *why)
{
    survey s = {.kernel = kernel, .capture = capture};
    /* Variables come first, or a pointer to one would lead to the driver's allocation around it. */
    bool found = add_as_read(&s, all_variables(kernel->origin), why) &&
                 ferry_footprint_add(&s.footprint, kernel, true, why);
    size_t roots = s.footprint.root_count;
    ferry_ptx_effects words = possible_pointers(kernel);
    for (size_t i = 0; i < words.root_count; i++) {
        words.roots[i].whole = false; /* one that leads nowhere is no fault */
    }
    found = add_as_read(&s, words, why) && found && describe(&s, roots, why);
    ferry_footprint_free(&s.footprint);
    return found;
}
