#include "preload/launch/footprint.h"

#include "kernel/interface.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Pointers in memory are found as a conservative collector finds them: any aligned word that the
 * driver knows as an address is one. Only words in this range are put to the driver. */
#define LOWEST_ADDRESS (UINT64_C(1) << 16)
#define HIGHEST_ADDRESS (UINT64_C(1) << 57)
#define SEARCH_BYTES ((size_t)1 << 20)

/* A way in, and the depths below it at which something is wanted. */
typedef struct {
    ferry_root root;
    uint8_t wanted;
    uint8_t writes;
    uint8_t deeper_stores;
} lead;

typedef struct {
    ferry_footprint *footprint;
    lead *leads; /* those whose regions are still to be searched */
    size_t lead_count;
} search;

/* The first region that ends after `address`. */
static size_t position_of(const ferry_footprint *footprint, uint64_t address)
{
    size_t low = 0;
    for (size_t high = footprint->region_count; low < high;) {
        size_t middle = (low + high) / 2;
        ferry_range range = footprint->regions[middle].range;
        if (range.start + range.size <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

ferry_region *ferry_footprint_find(const ferry_footprint *footprint, uint64_t address)
{
    size_t at = position_of(footprint, address);
    bool holds = at < footprint->region_count && footprint->regions[at].range.start <= address;
    return holds ? &footprint->regions[at] : NULL;
}

/* To the driver, a variable can be part of a larger allocation. */
ferry_region *ferry_footprint_add_region(ferry_footprint *footprint, ferry_region added)
{
    size_t first = position_of(footprint, added.range.start);
    size_t end = first;
    uint64_t limit = added.range.start + added.range.size;
    for (; end < footprint->region_count && footprint->regions[end].range.start < limit; end++) {
        ferry_region *known = &footprint->regions[end];
        uint64_t known_limit = known->range.start + known->range.size;
        if (known->range.start <= added.range.start && known_limit >= limit) {
            known->variable = known->range.size == added.range.size && added.variable
                                  ? added.variable
                                  : known->variable;
            return known;
        }
        added.range.start =
            known->range.start < added.range.start ? known->range.start : added.range.start;
        limit = known_limit > limit ? known_limit : limit;
        added.written |= known->written;
        added.unplaced |= known->unplaced;
        added.own &= known->own;
    }
    added.range.size = limit - added.range.start;
    size_t after = footprint->region_count - end;
    footprint->regions =
        ferry_resize(footprint->regions, footprint->region_count + 1, sizeof added);
    memmove(&footprint->regions[first + 1], &footprint->regions[end], after * sizeof added);
    footprint->region_count = first + 1 + after;
    footprint->regions[first] = added;
    return &footprint->regions[first];
}

static bool may_be_address(uint64_t word)
{
    return word >= LOWEST_ADDRESS && word < HIGHEST_ADDRESS;
}

static ferry_region *region_at(ferry_footprint *footprint, uint64_t address)
{
    ferry_range range;
    ferry_region *known = ferry_footprint_find(footprint, address);
    if (known || !may_be_address(address) || !ferry_call_find_allocation(NULL, address, &range)) {
        return known;
    }
    return ferry_footprint_add_region(footprint, (ferry_region){.range = range});
}

bool ferry_footprint_add_written(ferry_footprint *footprint, ferry_root root)
{
    ferry_region *region = region_at(footprint, root.address);
    if (region) {
        region->written = root.written = true;
        *FERRY_APPEND(footprint->roots, footprint->root_count) = root;
    }
    return region;
}

static void follow(search *s, ferry_region *region, lead found)
{
    found.root.written = found.writes & FERRY_DEPTH_DIRECT;
    region->written |= found.root.written;
    *FERRY_APPEND(s->footprint->roots, s->footprint->root_count) = found.root;
    uint8_t asked = (found.wanted & FERRY_DEPTH_INDIRECT) | (found.writes & FERRY_DEPTH_INDIRECT)
                                                                << 3;
    if (asked & ~region->searched) {
        region->searched |= asked;
        *FERRY_APPEND(s->leads, s->lead_count) = found;
    }
}

static uint8_t one_deeper(uint8_t depths)
{
    return depths >> 1 | (depths & FERRY_DEPTH_MORE ? FERRY_DEPTH_ANY : 0);
}

static CUresult search_region(search *s, lead holder, uint64_t *words)
{
    ferry_range range = ferry_footprint_find(s->footprint, holder.root.address)->range;
    lead found = {holder.root, one_deeper(holder.wanted), one_deeper(holder.writes),
                  holder.deeper_stores};
    found.root.holder = holder.root.address;
    found.root.stores = holder.deeper_stores;
    uint64_t limit = (range.start + range.size) & ~UINT64_C(7);
    for (uint64_t at = (range.start + 7) & ~UINT64_C(7); at < limit; at += SEARCH_BYTES) {
        size_t bytes = limit - at < SEARCH_BYTES ? limit - at : SEARCH_BYTES;
        CUresult result = ferry_driver.cuMemcpyDtoH(words, at, bytes);
        if (result != CUDA_SUCCESS) {
            return result;
        }
        for (size_t i = 0; i < bytes / 8; i++) {
            ferry_region *region =
                may_be_address(words[i]) ? region_at(s->footprint, words[i]) : NULL;
            if (region) {
                found.root.address = words[i];
                found.root.place = at + 8 * i;
                follow(s, region, found);
            }
        }
    }
    return CUDA_SUCCESS;
}

static bool add_root(search *s, const ferry_footprint_source *source, const ferry_ptx_root *root,
                     bool reads_too, ferry_text *why)
{
    lead found = {{.variable = root->variable, .offset = root->offset, .stores = root->stores[0]},
                  root->writes | (reads_too ? root->reads : 0),
                  root->writes,
                  root->stores[1]};
    size_t i = ferry_layout_find(source->layout, root->offset);
    if (!found.wanted || (root->variable ? !source->origin : i == source->layout->count)) {
        return true;
    }
    ferry_region *region = NULL;
    ferry_range range;
    if (!root->variable) {
        memcpy(&found.root.address,
               (char *)source->arguments[i] + root->offset - source->layout->slots[i].offset, 8);
        region = region_at(s->footprint, found.root.address);
    } else if (ferry_origin_variable(source->origin, root->variable, &range) && range.size) {
        found.root.address = range.start;
        region = ferry_footprint_add_region(s->footprint,
                                            (ferry_region){range, .variable = root->variable});
    }
    /* An integer that is added to a pointer is a root too, but seldom one so large. */
    uint64_t address = found.root.address;
    bool is_address = address >> 32 && address < HIGHEST_ADDRESS;
    if (region) {
        follow(s, region, found);
    } else if (root->variable && root->writes && root->whole) {
        ferry_text_printf(why, "the driver cannot find the variable %s", root->variable);
    } else if (root->whole && is_address && !source->observed) {
        ferry_text_printf(why,
                          "parameter %zu holds %#" PRIx64 ", which is in no allocation that "
                          "CUDA knows",
                          i + 1, address);
    }
    return !why->length;
}

/* Where the code cannot be followed, all that the parameters' types allow may happen. */
static bool add_everything(search *s, const ferry_footprint_source *source, ferry_text *why)
{
    size_t count;
    ferry_interface_pointer *pointers =
        ferry_interface_pointers(source->signature, source->layout, &count);
    bool complete = true;
    for (size_t i = 0; i < count && complete; i++) {
        ferry_ptx_root root = {.offset = pointers[i].offset,
                               .whole = pointers[i].declared,
                               .writes = pointers[i].flat ? FERRY_DEPTH_DIRECT : FERRY_DEPTH_ANY};
        complete = add_root(s, source, &root, false, why);
    }
    free(pointers);
    for (size_t i = 0; source->origin && i < source->origin->variables.count && complete; i++) {
        ferry_ptx_root root = {source->origin->variables.items[i], .writes = FERRY_DEPTH_ANY};
        complete = add_root(s, source, &root, false, why);
    }
    return complete;
}

bool ferry_footprint_add(ferry_footprint *footprint, const ferry_footprint_source *source,
                         bool reads_too, ferry_text *why)
{
    const ferry_ptx_effects *effects = source->effects;
    if (effects->writes_opaque || (reads_too && effects->reads_opaque)) {
        ferry_text_add(why,
                       "the kernel reaches memory through a texture, a surface or a tensor map");
        return false;
    }
    search s = {footprint, NULL, 0};
    bool complete = true;
    for (size_t i = 0; i < effects->root_count && complete; i++) {
        ferry_ptx_root root = effects->roots[i];
        root.whole |= root.variable != NULL;
        complete = add_root(&s, source, &root, reads_too, why);
    }
    complete = complete && (!effects->lost || add_everything(&s, source, why));
    uint64_t *words = s.lead_count ? ferry_alloc(SEARCH_BYTES, 1) : NULL;
    for (size_t i = 0; i < s.lead_count && complete; i++) {
        CUresult result = search_region(&s, s.leads[i], words);
        complete = result == CUDA_SUCCESS;
        if (!complete) {
            ferry_text_printf(why, "its memory cannot be read (%s)", ferry_driver_error(result));
        }
    }
    free(words);
    free(s.leads);
    return complete;
}

void ferry_footprint_free(ferry_footprint *footprint)
{
    free(footprint->regions);
    free(footprint->roots);
    *footprint = (ferry_footprint){0};
}
