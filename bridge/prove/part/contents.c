#include "prove/part/contents.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Bytes are what a view has where no type is known. */
static ferry_prove_content content_of(const ferry_type *element, uint64_t offset, uint64_t address)
{
    const ferry_type *leaf = ferry_type_leaf(element, &offset, NULL);
    if (!leaf) {
        return FERRY_PROVE_PADDING;
    }
    if (leaf->kind == FERRY_TYPE_FLOAT) {
        return (address - offset) % leaf->size ? FERRY_PROVE_UNTYPED
               : leaf->size == sizeof(double)  ? FERRY_PROVE_F64
               : leaf->size == sizeof(float)   ? FERRY_PROVE_F32
                                               : FERRY_PROVE_HALF;
    }
    bool known =
        leaf->kind <= FERRY_TYPE_POINTER && (leaf->size > 1 || leaf->kind == FERRY_TYPE_BOOL);
    return known ? FERRY_PROVE_INTEGER : FERRY_PROVE_UNTYPED;
}

/* Where views overlap, the one that lets a byte vary the most counts. */
static void mark_view(const ferry_view *view, uint8_t *contents)
{
    uint64_t size = view->element.size;
    for (uint64_t within = 0; within < size; within++) {
        ferry_prove_content content = content_of(&view->element, within, view->address + within);
        for (uint64_t at = within; at < view->count * size; at += size) {
            contents[at] = content > contents[at] ? content : contents[at];
        }
    }
}

/* The tables that compilers make are a part of the code. */
static bool is_compilers(const ferry_capture_region *region)
{
    static const char *const prefixes[] = {"__cudart_", "__const", "$", "_ZZ"};
    for (size_t i = 0; region->variable && !region->written && i < FERRY_COUNT_OF(prefixes); i++) {
        if (ferry_starts_with(region->variable, prefixes[i])) {
            return true;
        }
    }
    return false;
}

uint8_t **ferry_prove_contents(const ferry_stage *stage)
{
    const ferry_capture *capture = &stage->file.capture;
    uint8_t **contents = ferry_alloc(capture->region_count + 1, sizeof *contents);
    for (size_t i = 0; i < capture->region_count; i++) {
        contents[i] = ferry_alloc(capture->regions[i].size, 1);
        if (is_compilers(&capture->regions[i])) {
            memset(contents[i], FERRY_PROVE_FIXED, capture->regions[i].size);
        }
    }
    uint8_t *arguments = contents[capture->region_count] = ferry_alloc(capture->argument_bytes, 1);
    ferry_views views = {0};
    ferry_views_of_memory(stage, &views);
    size_t in_memory = views.count;
    ferry_views_of_arguments(stage, &views);
    for (size_t i = 0; i < views.count; i++) {
        const ferry_view *view = &views.items[i];
        mark_view(view, i < in_memory
                            ? contents[view->region] + (view->address - stage->bases[view->region])
                            : arguments + view->address);
    }
    ferry_views_free(&views);
    for (size_t i = 0; i < capture->pointer_count; i++) {
        const ferry_capture_pointer *pointer = &capture->pointers[i];
        uint8_t *holder =
            pointer->holder == FERRY_CAPTURE_NO_REGION ? arguments : contents[pointer->holder];
        memset(holder + pointer->offset, FERRY_PROVE_FIXED, sizeof(uint64_t));
    }
    return contents;
}

char *ferry_prove_element_name(const ferry_stage *stage, uint32_t region, uint64_t offset)
{
    ferry_views views = {0};
    ferry_views_of_memory(stage, &views);
    ferry_text name = {0};
    for (const ferry_view *view = views.items; view < views.items + views.count; view++) {
        uint64_t at = stage->bases[region] + offset - view->address, size = view->element.size;
        if (!name.length && view->region == region && at < view->count * size) {
            ferry_text_printf(&name, size > 1 ? "%s[%" PRIu64 "]" : "%s, at byte %" PRIu64,
                              view->name, at / size);
            ferry_type_leaf(&view->element, &(uint64_t){at % size}, &name);
        }
    }
    ferry_views_free(&views);
    return ferry_text_take(&name);
}
