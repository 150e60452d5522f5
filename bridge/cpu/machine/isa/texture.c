/* Texture objects, and the tex instruction. */
#include "cpu/machine/check/check.h"
#include "cpu/machine/isa/compute.h"

#include <math.h>
#include <stdlib.h>

enum {
    CHANNELS = 4,
    AXES = 3,
    OUTSIDE = -1
};

typedef struct {
    uint64_t handle; /* first, for compare_handles */
    ferry_machine_texture texture;
} entry;

/* In order of handle, under the machine's lock. */
static entry *entries;
static size_t entry_count;
static uint64_t last_handle;

static int compare_handles(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static entry *find(uint64_t handle)
{
    return entries ? bsearch(&handle, entries, entry_count, sizeof *entries, compare_handles)
                   : NULL;
}

uint64_t ferry_machine_texture_create(const ferry_machine_texture *texture)
{
    ferry_machine_lock();
    uint64_t handle = ++last_handle;
    *FERRY_APPEND(entries, entry_count) = (entry){handle, *texture};
    ferry_machine_unlock();
    return handle;
}

bool ferry_machine_texture_destroy(uint64_t handle)
{
    ferry_machine_lock();
    entry *found = find(handle);
    if (found) {
        memmove(found, found + 1, (size_t)(entries + --entry_count - found) * sizeof *found);
    }
    ferry_machine_unlock();
    return found != NULL;
}

/* A GPU cuts a normalised coordinate to a fixed point before it scales it. A long array has more
 * digits. */
static double scale(const ferry_machine_texture *texture, size_t axis, double at)
{
    const uint32_t *size = texture->size;
    uint32_t side = axis == 2 ? 0 : size[0] > size[1] ? size[0] : size[1];
    bool is_deep = !texture->layered && size[2] >= 4096;
    int digits = side > 65536 ? 23 : side > 8192 || is_deep ? 22 : 21;
    return ldexp(floor(ldexp(at, digits)), -digits) * (size[axis] ?: 1);
}

/* The texel that a coordinate falls in, or OUTSIDE. */
static int64_t place(const ferry_machine_texture *texture, size_t axis, uint64_t row, bool is_float)
{
    double size = texture->size[axis] ?: 1;
    double at = is_float ? (double)ferry_single(ferry_single_flushed(row)) : (double)(int32_t)row;
    ferry_texture_edge edge = texture->pitch ? texture->edges[axis] : FERRY_TEXTURE_BORDER;
    bool scaled = texture->scaled_coordinates && is_float;
    at = at != at ? 0 : floor(scaled ? scale(texture, axis, at) : at);
    if (scaled && (edge == FERRY_TEXTURE_WRAP || edge == FERRY_TEXTURE_MIRROR)) {
        double period = edge == FERRY_TEXTURE_WRAP ? size : 2 * size;
        at = isinf(at) ? 0 : fmod(at, period);
        at += at < 0 ? period : 0;
        return (int64_t)(at < size ? at : period - 1 - at);
    }
    if (edge == FERRY_TEXTURE_BORDER && (at < 0 || at >= size)) {
        return OUTSIDE;
    }
    return (int64_t)(at < 0 ? 0 : at < size ? at : size - 1);
}

static uint32_t channel_value(const ferry_machine_texture *texture, const uint8_t *bytes)
{
    ferry_width width = ferry_cpu_type_width(FERRY_TYPE(texture->kind, 8 * texture->channel_bytes));
    uint64_t value = 0;
    memcpy(&value, bytes, texture->channel_bytes);
    if (texture->kind == 'f') {
        return width.bits == 16 ? ferry_half_to_single(value) : value;
    }
    value = ferry_extend(width, value);
    float most = (float)(width.sign ? width.sign - 1 : width.mask);
    return texture->scaled_values ? ferry_single_bits(fmaxf((float)(int64_t)value / most, -1))
                                  : value;
}

/* The border is cut to what a texel could hold. */
static uint32_t border_value(const ferry_machine_texture *texture, size_t channel)
{
    if (texture->kind == 'f' && texture->channel_bytes == 2) {
        return ferry_half_to_single(
            ferry_single_to_half(texture->border[channel], FERRY_PTX_ROUND_ZERO));
    }
    if (!texture->scaled_values || texture->kind == 'f') {
        return channel_value(texture, (const uint8_t *)&texture->border[channel]);
    }
    bool is_signed = texture->kind == 's';
    float most = (float)((1U << (8 * texture->channel_bytes - is_signed)) - 1);
    float value = fminf(fmaxf(ferry_single(texture->border[channel]), is_signed ? -1 : 0), 1);
    return ferry_single_bits(truncf(value * most) / most);
}

/* Gives false after a fault. op->offset says whether the fetch has three axes. Unless the texture
 * agrees, it gives zeros. */
static bool sample(ferry_warp *warp, const ferry_op *op, unsigned lane, uint32_t texel[CHANNELS])
{
    const entry *found = find(ferry_warp_row(warp, op->in[0])[lane]);
    if (!found) {
        return ferry_warp_fault(warp, op, lane, FERRY_FAULT_ADDRESS,
                                "a fetch from a texture object that does not exist");
    }
    const ferry_machine_texture *texture = &found->texture;
    if (op->offset != (texture->size[2] && !texture->layered)) {
        return true;
    }
    int64_t at[AXES] = {0};
    for (size_t axis = 0; axis < AXES; axis++) {
        uint64_t given = ferry_warp_row(warp, op->in[1 + axis])[lane];
        if (axis == AXES - 1 && texture->layered) {
            at[axis] =
                (uint32_t)given < texture->size[axis] ? (uint32_t)given : texture->size[axis] - 1;
        } else if (texture->size[axis] || (axis == 1 && texture->pitch)) {
            at[axis] = place(texture, axis, given, op->mode);
        }
    }
    if (at[0] == OUTSIDE || at[1] == OUTSIDE || at[2] == OUTSIDE) {
        for (size_t i = 0; i < texture->channels; i++) {
            texel[i] = border_value(texture, i);
        }
        return true;
    }
    unsigned size = texture->channels * texture->channel_bytes;
    uint64_t row = (uint64_t)at[2] * (texture->size[1] ?: 1) + (uint64_t)at[1];
    uint64_t address = texture->base + row * texture->pitch + (uint64_t)at[0] * size;
    ferry_check_access access = {.op = op,
                                 .lane = lane,
                                 .use = FERRY_READ,
                                 .address = address,
                                 .size = size,
                                 .region =
                                     ferry_cpu_region_find(warp, op, FERRY_PTX_GLOBAL, address)};
    uint64_t offset = address - access.region.start;
    if (offset >= access.region.size || size > access.region.size - offset) {
        bool logged = false;
        return (warp->run->races && ferry_check_stray(warp, &access, &logged)) ||
               ferry_warp_fault(warp, op, lane, FERRY_FAULT_ADDRESS,
                                logged ? NULL
                                       : "a fetch from a texture whose memory is not allocated");
    }
    for (unsigned i = 0; i < texture->channels; i++) {
        if (warp->run->races) {
            ferry_check_element(warp, &access, i, texture->channel_bytes);
        }
        texel[i] = channel_value(texture, access.region.host + offset + i * texture->channel_bytes);
    }
    return true;
}

static const ferry_op *fetch(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        uint32_t texel[CHANNELS] = {0};
        if (!sample(warp, op, lane, texel)) {
            return NULL;
        }
        for (size_t i = 0; i < CHANNELS; i++) {
            ferry_cpu_path_row(warp, warp->path, op->out[i])[lane] = texel[i];
        }
    }
    return op + 1;
}

static void lower_fetch(ferry_decoder *decoder)
{
    /* Where x, y and the depth or layer are among the coordinates, from 1; and their number. */
    static const char *const names[] = {".1d", ".2d", ".3d", ".a1d", ".a2d", NULL};
    static const struct {
        uint8_t places[AXES], count;
    } shapes[] = {{{1}, 1}, {{1, 2}, 2}, {{1, 2, 3}, 4}, {{2, 0, 1}, 2}, {{2, 3, 1}, 4}};
    unsigned shape = ferry_decode_choice(decoder, names, 0);
    const ferry_ptx_operand *targets = ferry_decode_elements(decoder, decoder->operands, CHANNELS);
    const ferry_ptx_operand *address = ferry_decode_elements(decoder, &decoder->operands[1], 2);
    const ferry_ptx_operand *at =
        address ? ferry_decode_elements(decoder, &address[1], shapes[shape].count) : NULL;
    if (!targets || !at) {
        return;
    }
    if (address->kind != FERRY_PTX_REGISTER) {
        ferry_decode_lacks(decoder, "instruction", "tex on a texture reference");
    }
    ferry_op op = {.execute = fetch,
                   .mode = decoder->type.kind == 'f',
                   .offset = ferry_decode_has(decoder, ".3d")};
    op.in[0] = ferry_decode_value(decoder, address, FERRY_TYPE('u', 64));
    for (size_t axis = 0; axis < AXES; axis++) {
        unsigned position = shapes[shape].places[axis];
        op.in[1 + axis] = position ? ferry_decode_value(decoder, &at[position - 1], decoder->type)
                                   : ferry_decode_constant(decoder, 0);
    }
    for (size_t i = 0; i < CHANNELS; i++) {
        op.out[i] = ferry_decode_target(decoder, &targets[i]);
    }
    ferry_decode_emit(decoder, op);
}

const ferry_form ferry_texture_forms[] = {
    {"tex .1d .v4 .u32|.s32|.f32 .s32", 2, lower_fetch, NULL},
    {"tex .1d|.2d|.3d|.a1d|.a2d .v4 .u32|.s32|.f32 .f32", 2, lower_fetch, NULL},
    {0},
};
