#include "replay/stage/views.h"

#include "kernel/signature.h"
#include "ptx/analysis/effects.h"

#include <stdlib.h>
#include <string.h>

static const ferry_type byte = {.kind = FERRY_TYPE_UNSIGNED, .size = 1};

static ferry_type stored_type(unsigned stores)
{
    unsigned size = stores == FERRY_STORES_F64 ? 8 : stores == FERRY_STORES_F32 ? 4 : 0;
    return size ? (ferry_type){.kind = FERRY_TYPE_FLOAT, .size = size} : byte;
}

/* The port's type if it has one, else the C++ type if that is a number, else `fallback`. */
static ferry_type choose_type(const ferry_type *ported, ferry_interface_word cpp, unsigned levels,
                              ferry_type fallback)
{
    if (ported && ported->size && ported->kind != FERRY_TYPE_OPAQUE) {
        return *ported;
    }
    return cpp.scalar.size && cpp.levels == levels ? cpp.scalar : fallback;
}

static void add_view(ferry_views *views, char *name, ferry_type element, uint64_t address,
                     uint64_t count)
{
    if (count) {
        *FERRY_APPEND(views->items, views->count) = (ferry_view){name, element, address, count, 0};
    } else {
        free(name);
    }
}

static void add_span(ferry_views *views, const char *name, ferry_type element, uint64_t address,
                     uint64_t size)
{
    uint64_t rest = size % element.size;
    add_view(views, ferry_strdup(name), element, address, size / element.size);
    add_view(views, ferry_format("%s (after)", name), byte, address + size - rest, rest);
}

static bool is_argument_into(const ferry_capture_pointer *pointer, size_t region)
{
    return pointer->holder == FERRY_CAPTURE_NO_REGION && pointer->target == region;
}

static size_t first_argument(const ferry_capture *capture)
{
    size_t first = capture->pointer_count;
    while (first && capture->pointers[first - 1].holder == FERRY_CAPTURE_NO_REGION) {
        first--;
    }
    return first;
}

/* Returns false if no argument points into the region. */
static bool add_buffers(const ferry_stage *stage, size_t region, ferry_views *views)
{
    const ferry_capture *capture = &stage->file.capture;
    const ferry_capture_pointer *first = capture->pointers + first_argument(capture);
    const ferry_capture_pointer *past = capture->pointers + capture->pointer_count;
    bool any = false;
    for (const ferry_capture_pointer *pointer = first; pointer < past; pointer++) {
        if (!is_argument_into(pointer, region)) {
            continue;
        }
        uint64_t end = capture->regions[region].size;
        bool leads = true;
        for (const ferry_capture_pointer *other = first; other < past; other++) {
            if (is_argument_into(other, region)) {
                end = other->delta > pointer->delta && other->delta < end ? other->delta : end;
                leads &= other->delta > pointer->delta ||
                         (other->delta == pointer->delta && other >= pointer);
            }
        }
        ferry_text name = {0};
        ferry_interface_word word =
            ferry_replay_word_at(capture, stage->port, pointer->offset, &name);
        ferry_type element = choose_type(word.pointee, word, 1, stored_type(pointer->stores));
        add_span(views, name.data, element, stage->bases[region] + pointer->delta,
                 end - pointer->delta);
        ferry_text_add(&name, " (before)");
        add_span(views, name.data, pointer->delta % element.size ? byte : element,
                 stage->bases[region], leads ? pointer->delta : 0);
        free(name.data);
        any = true;
    }
    return any;
}

static void add_variable(const ferry_stage *stage, size_t index, ferry_views *views)
{
    const ferry_capture_region *region = &stage->file.capture.regions[index];
    ferry_signature demangled;
    ferry_signature_parse(region->variable, &demangled);
    const ferry_type *ported = NULL;
    for (size_t i = 0; stage->port && i < stage->port->variable_count; i++) {
        const ferry_parameter *variable = &stage->port->variables[i];
        if (strcmp(variable->variable, demangled.name) == 0 ||
            strcmp(variable->variable, region->variable) == 0) {
            ported = variable->type;
        }
    }
    add_span(views, demangled.name,
             choose_type(ported, (ferry_interface_word){0}, 0, stored_type(region->stores)),
             stage->bases[index], region->size);
    ferry_signature_free(&demangled);
}

/* The type of an allocation that is a row of a `float **` argument; else `fallback`. */
static ferry_type row_type(const ferry_stage *stage, size_t region, ferry_type fallback)
{
    const ferry_capture *capture = &stage->file.capture;
    size_t arguments = first_argument(capture);
    for (size_t row = 0; row < arguments; row++) {
        const ferry_capture_pointer *pointer = &capture->pointers[row];
        for (size_t i = arguments; pointer->target == region && i < capture->pointer_count; i++) {
            if (!is_argument_into(&capture->pointers[i], pointer->holder)) {
                continue;
            }
            ferry_interface_word word =
                ferry_replay_word_at(capture, stage->port, capture->pointers[i].offset, NULL);
            bool to_pointers = word.pointee && word.pointee->kind == FERRY_TYPE_POINTER;
            ferry_type type =
                choose_type(to_pointers ? word.pointee->element : NULL, word, 2, byte);
            if (type.size > 1 && pointer->delta % type.size == 0) {
                return type;
            }
        }
    }
    return fallback;
}

void ferry_views_of_memory(const ferry_stage *stage, ferry_views *views)
{
    const ferry_capture *capture = &stage->file.capture;
    for (size_t i = 0; i < capture->region_count; i++) {
        const ferry_capture_region *region = &capture->regions[i];
        size_t first = views->count;
        bool named = add_buffers(stage, i, views);
        if (region->variable && stage->bases[i]) {
            add_variable(stage, i, views);
        } else if (!region->variable && !named) {
            char *name = ferry_format("allocation%zu", i + 1);
            add_span(views, name, row_type(stage, i, stored_type(region->stores)), stage->bases[i],
                     region->size);
            free(name);
        }
        for (; first < views->count; first++) {
            views->items[first].region = i;
        }
    }
}

void ferry_views_of_arguments(const ferry_stage *stage, ferry_views *views)
{
    const ferry_capture *capture = &stage->file.capture;
    ferry_signature signature;
    ferry_signature_parse(capture->symbol, &signature);
    for (size_t i = 0; i < capture->parameter_count; i++) {
        const ferry_parameter *ported = stage->port ? &stage->port->parameters[i] : NULL;
        ferry_interface_word cpp = ferry_interface_at(&signature, NULL, i, 0, NULL);
        ferry_type type = choose_type(ported ? ported->type : NULL, cpp, 0, byte);
        if (!cpp.levels && type.kind != FERRY_TYPE_POINTER &&
            (!ported || ported->passing == FERRY_PASS_VALUE)) {
            add_view(views,
                     ported ? ferry_strdup(ported->name) : ferry_format("parameter%zu", i + 1),
                     type, capture->parameters[i].offset, capture->parameters[i].size / type.size);
        }
    }
    ferry_signature_free(&signature);
}

void ferry_views_free(ferry_views *views)
{
    for (size_t i = 0; i < views->count; i++) {
        free(views->items[i].name);
    }
    free(views->items);
    *views = (ferry_views){0};
}
