#include "preload/timing/profile.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared;
} geometry;

typedef struct ferry_preload_profile {
    geometry geometries[FERRY_RECORD_SHAPES];
    ferry_record_shape shapes[FERRY_RECORD_SHAPES];
    size_t shape_count;
    char *nulls;
    void **arguments;
} ferry_preload_profile;

static void add_extent(const unsigned extent[3], ferry_text *text)
{
    if (extent[1] == 1 && extent[2] == 1) {
        ferry_text_printf(text, "%u", extent[0]);
    } else if (extent[2] == 1) {
        ferry_text_printf(text, "(%u, %u)", extent[0], extent[1]);
    } else {
        ferry_text_printf(text, "(%u, %u, %u)", extent[0], extent[1], extent[2]);
    }
}

static void note_shape(ferry_preload_profile *profile, const geometry *shape)
{
    size_t at = 0;
    while (at < profile->shape_count &&
           memcmp(&profile->geometries[at], shape, sizeof *shape) != 0) {
        at++;
    }
    if (at == profile->shape_count && at < FERRY_RECORD_SHAPES) {
        ferry_text text = {0};
        add_extent(shape->grid, &text);
        ferry_text_add(&text, ", ");
        add_extent(shape->block, &text);
        if (shape->shared) {
            ferry_text_printf(&text, ", %u", shape->shared);
        }
        profile->geometries[at] = *shape;
        profile->shapes[profile->shape_count++].shape = text.data;
    }
    if (at < profile->shape_count) {
        profile->shapes[at].launches++;
    }
}

static void note_nulls(ferry_preload_profile *profile, const ferry_layout *layout,
                       const ferry_call *call)
{
    bool whole = ferry_call_unpack(call, layout, profile->arguments);
    for (size_t i = 0; whole && i < layout->count; i++) {
        ferry_slot slot = layout->slots[i];
        for (size_t at = -slot.offset % 8; at + 8 <= slot.size; at += 8) {
            if (memcmp((char *)profile->arguments[i] + at, &(uint64_t){0}, 8) == 0) {
                profile->nulls[(slot.offset + at) / 8] = FERRY_RECORD_NULL;
            }
        }
    }
}

void ferry_preload_profile_note(ferry_session *session, ferry_original *original,
                                const ferry_call *call)
{
    geometry shape = {.shared = call->shared};
    memcpy(shape.grid, call->grid, sizeof shape.grid);
    memcpy(shape.block, call->block, sizeof shape.block);
    pthread_mutex_lock(&session->lock);
    if (!original->profile) {
        size_t words = ferry_layout_bytes(&original->layout) / 8;
        original->profile = ferry_alloc(1, sizeof *original->profile);
        original->profile->nulls = memset(ferry_alloc(words + 1, 1), '.', words);
        original->profile->arguments = ferry_alloc(original->layout.count, sizeof(void *));
    }
    note_shape(original->profile, &shape);
    note_nulls(original->profile, &original->layout, call);
    pthread_mutex_unlock(&session->lock);
}

void ferry_preload_profile_describe(const ferry_original *original, ferry_record_kernel *kernel)
{
    if (original->profile) {
        kernel->shapes = original->profile->shapes;
        kernel->shape_count = original->profile->shape_count;
        kernel->nulls = original->profile->nulls;
    }
}
