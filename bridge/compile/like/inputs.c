#include "compile/like/inputs.h"

#include "compile/like/evaluate.h"
#include "kernel/signature.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_VARIABLE = 16, /* the regions of the module's variables, and then those of buffers */
    FIRST_BUFFER = 1 << 18,
    REST_LENGTH = 1 << 30
};

/* A pointer points to the middle of its region, since kernels also index backwards. */
#define MIDDLE (FERRY_LIKE_REGION(1) / 2)

/* Sizes and indices: some runs take every loop's remainder, and others its unrolled body. */
static const struct {
    uint64_t least;
    uint64_t spread;
} sizes[] = {{5, 16}, {64, 512}, {1, 5}, {16, 48}, {8, 8}, {256, 1024}, {2, 10}, {3, 30}};

static uint64_t draw(const ferry_like_inputs *inputs, uint64_t place)
{
    return ferry_hash_mix(ferry_hash_mix(place) + inputs->run);
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++) {
        hash = ferry_hash_mix(hash + (unsigned char)*name);
    }
    return hash;
}

static uint64_t make_size(const ferry_like_inputs *inputs, uint64_t hash)
{
    size_t row = inputs->run % FERRY_COUNT_OF(sizes);
    return sizes[row].least + hash % sizes[row].spread;
}

/* Two runs in three keep to positive numbers near 1, which most formulas can take. */
static uint64_t make_real(const ferry_like_inputs *inputs, uint64_t hash, unsigned width)
{
    double real = ferry_like_real(ferry_like_any_real(hash >> 11 | hash << 53), 64);
    real += ldexp((double)(hash >> 53), -32);
    if (inputs->run % 3 == 2) {
        real = ldexp(hash & 8 ? -real : real, (int)(hash & 7) - 4);
    }
    return ferry_like_bits(real, width);
}

static uint64_t make_pointer(ferry_like_inputs *inputs, uint64_t place, const ferry_type *element)
{
    uint64_t region = FIRST_BUFFER + ferry_hash_mix(place) % FIRST_BUFFER;
    const ferry_type **known =
        ferry_hashmap_enter(&inputs->types, &region, sizeof region, sizeof *known);
    *known = element;
    return FERRY_LIKE_REGION(region) + MIDDLE;
}

/* The byte at `offset` in a value of `type`, which starts at `place`. */
static uint8_t make_byte(ferry_like_inputs *inputs, const ferry_type *type, uint64_t place,
                         uint64_t offset, bool is_parameter)
{
    place += offset;
    const ferry_type *leaf = ferry_type_leaf(type, &offset, NULL);
    place -= offset;
    uint64_t hash = draw(inputs, place);
    uint64_t value = 0;
    if (!leaf || offset >= 8) {
        return 0;
    }
    if (leaf->kind == FERRY_TYPE_FLOAT) {
        value =
            make_real(inputs, hash, leaf->is_bfloat ? FERRY_LIKE_BF16 : 8 * (unsigned)leaf->size);
    } else if (leaf->kind == FERRY_TYPE_POINTER) {
        value = make_pointer(inputs, place, leaf->element);
    } else if (leaf->kind == FERRY_TYPE_BOOL) {
        value = hash & 1;
    } else if (ferry_type_is_number(leaf)) {
        value = is_parameter || hash >> 63 ? make_size(inputs, hash) : hash % 4;
    } else {
        value = ferry_like_any_real(hash);
    }
    return (uint8_t)(value >> 8 * offset);
}

/* The entry's parameters go on with the lengths of #[len(rest)] buffers, and then the variables. */
static uint8_t parameter_byte(ferry_like_inputs *inputs, size_t slot, uint64_t offset)
{
    const ferry_kernel *port = inputs->port;
    size_t first_variable = ferry_kernel_entry_parameters(port) - port->variable_count;
    uint64_t place = (slot + 1) << 32;
    uint64_t value = REST_LENGTH;
    if (slot < port->parameter_count) {
        const ferry_parameter *parameter = &port->parameters[slot];
        if (parameter->passing == FERRY_PASS_VALUE) {
            return make_byte(inputs, parameter->type, place, offset, true);
        }
        value = offset < 8 ? make_pointer(inputs, place, parameter->type)
                           : make_size(inputs, draw(inputs, place));
    } else if (slot >= first_variable && slot - first_variable < port->variable_count) {
        const ferry_parameter *variable = &port->variables[slot - first_variable];
        value = make_pointer(inputs, hash_name(variable->variable), variable->type);
    }
    return (uint8_t)(value >> 8 * (offset % 8));
}

uint64_t ferry_like_any_word(const ferry_like_inputs *inputs, uint64_t hash)
{
    uint64_t word = ferry_like_any_real(hash);
    const ferry_parameter *parameter;
    for (size_t i = 0; (parameter = ferry_kernel_parameter(inputs->port, i)); i++) {
        if (parameter->type->kind == FERRY_TYPE_FLOAT && parameter->type->size == 2) {
            return (word & ~UINT64_C(0x0000fc000000fc00)) | UINT64_C(0x00003c0000003c00);
        }
    }
    return word;
}

static uint8_t byte_at(ferry_like_inputs *inputs, uint64_t address)
{
    uint64_t region = address >> FERRY_LIKE_REGION_BITS;
    uint64_t offset = address - FERRY_LIKE_REGION(region);
    for (size_t i = 0; region == FERRY_LIKE_PARAMETERS && i < inputs->entry->slot_count; i++) {
        const ferry_ptx_slot *slot = &inputs->entry->slots[i];
        if (offset - slot->offset < slot->size) {
            return parameter_byte(inputs, i, offset - slot->offset);
        }
    }
    if (region - FIRST_VARIABLE < inputs->module->variable_count) {
        const ferry_text *initial = &inputs->module->variables[region - FIRST_VARIABLE].initial;
        return offset - MIDDLE < initial->length ? (uint8_t)initial->data[offset - MIDDLE] : 0;
    }
    const ferry_type **type = ferry_hashmap_find(&inputs->types, &region, sizeof region);
    if (!type || !*type || !(*type)->size) {
        return (uint8_t)(ferry_like_any_word(inputs, draw(inputs, address / 8)) >>
                         8 * (address % 8));
    }
    uint64_t size = (*type)->size;
    uint64_t within = (offset + size - MIDDLE % size) % size;
    return make_byte(inputs, *type, address - within, within, false);
}

uint64_t ferry_like_word(ferry_like_inputs *inputs, uint64_t address)
{
    uint64_t word = 0;
    for (unsigned i = 0; i < 8; i++) {
        word |= (uint64_t)byte_at(inputs, address + i) << 8 * i;
    }
    return word;
}

static uint64_t place_variable(ferry_like_inputs *inputs, uint32_t index)
{
    const ferry_ptx_variable *variable = &inputs->module->variables[index];
    if (variable->space == FERRY_PTX_SHARED) {
        return (uint64_t)(index % 2047 + 1) << FERRY_LIKE_SHARED_BITS;
    }
    uint64_t address = FERRY_LIKE_REGION(FIRST_VARIABLE + index) + MIDDLE;
    ferry_signature name = {0};
    ferry_signature_parse(variable->name, &name);
    for (size_t i = 0; i < inputs->port->variable_count; i++) {
        const ferry_parameter *taken = &inputs->port->variables[i];
        if (ferry_same_text(taken->variable, name.name) ||
            ferry_same_text(taken->variable, variable->name)) {
            address = make_pointer(inputs, hash_name(taken->variable), taken->type);
        }
    }
    ferry_signature_free(&name);
    return address;
}

uint64_t ferry_like_variable(ferry_like_inputs *inputs, uint32_t index)
{
    uint64_t *known = ferry_hashmap_enter(&inputs->variables, &index, sizeof index, sizeof *known);
    *known = *known ? *known : place_variable(inputs, index);
    return *known;
}

uint64_t ferry_like_special(const ferry_like_inputs *inputs, const char *name)
{
    const char *dot = strchr(name, '.');
    unsigned axis = dot && dot[1] >= 'x' && dot[1] <= 'z' ? (unsigned)(dot[1] - 'x') : 0;
    bool flat = inputs->port->max_threads[axis] == 1;
    uint64_t threads = inputs->port->block[axis] ? inputs->port->block[axis]
                       : flat                    ? 1
                       : axis                    ? 4 / axis
                                                 : 32;
    /* Most threads lie inside the made-up sizes, and off their edges. */
    uint64_t room = make_size(inputs, 0);
    uint64_t thread = draw(inputs, axis) % (room < threads ? room : threads);
    if (FERRY_PTX_NAMED(name, "%tid", "%laneid")) {
        return strcmp(name, "%laneid") == 0 ? thread % 32 : thread;
    }
    if (FERRY_PTX_NAMED(name, "%ctaid")) {
        return !flat && room >= 2 * threads ? draw(inputs, 3 + axis) % 2 : 0;
    }
    return FERRY_PTX_NAMED(name, "%ntid")     ? threads
           : FERRY_PTX_NAMED(name, "%nctaid") ? (flat ? 1 : 3)
           : FERRY_PTX_NAMED(name, "WARP_SZ") ? 32
                                              : 1 << 16;
}

void ferry_like_inputs_free(ferry_like_inputs *inputs)
{
    ferry_hashmap_free(&inputs->types);
    ferry_hashmap_free(&inputs->variables);
}
