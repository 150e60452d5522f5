#include "preload/shadow/memory/pieces.h"

#include "kernel/interface.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEAF_LIMIT 256 /* an element with more numbers than this is compared as plain words */

enum {
    HALVES = FERRY_STORES_F16 | FERRY_STORES_BF16,
    FLOATS = FERRY_STORES_F32 | FERRY_STORES_F64 | HALVES,
    UNTYPED = FERRY_STORES_BITS | FERRY_STORES_COUNTS
};

/* What a way into a region leads to. */
typedef struct {
    uint64_t address;
    const char *name;
    const ferry_type *type;          /* NULL if the port does not say */
    ferry_type scalar;               /* from the C++ signature; of size 0 if that does not say */
    const ferry_parameter *declared; /* the port's buffer, if it is one */
    int64_t length;                  /* in elements, where that has one; else -1 */
    const ferry_preload_piece_shape *shape;
    bool untyped; /* C++ has no struct there, whose padding the port's could stand for */
    bool checked; /* the port's types have been held to the original's */
    uint8_t stores;
    int rank;     /* of several at one address, the highest names it */
    size_t order; /* among the ways in, which begin with the parameters */
    uint64_t start, end;
} buffer;

static const char *keep(ferry_pieces *pieces, ferry_text *text)
{
    const char *kept = ferry_arena_strndup(&pieces->arena, ferry_text_view(text), SIZE_MAX);
    free(text->data);
    return kept;
}

static void describe_parameter(const ferry_original *original, size_t parameter_bytes,
                               const ferry_root *root, ferry_text *name, buffer *found)
{
    const ferry_layout *layout = &original->layout;
    size_t i = ferry_layout_find(layout, root->offset);
    const ferry_kernel *kernel = original->port->kernel;
    if (i == layout->count) {
        /* Only a variable's address comes after the declared parameters, at the very end. */
        size_t from_end = (parameter_bytes - root->offset) / 8;
        bool known = kernel && from_end <= kernel->variable_count;
        const ferry_parameter *variable =
            known ? &kernel->variables[kernel->variable_count - from_end] : NULL;
        ferry_text_add(name, variable ? variable->variable : "(a hidden parameter)");
        found->type = variable ? variable->type : NULL;
        return;
    }
    uint64_t offset = root->offset - layout->slots[i].offset;
    ferry_interface_word word = ferry_interface_at(&original->signature, kernel, i, offset, name);
    if (!kernel) {
        ferry_text_printf(name, offset ? "(parameter %zu + %" PRIu64 ")" : "(parameter %zu)", i + 1,
                          offset);
    }
    found->type = word.pointee;
    found->declared = word.buffer;
    found->untyped = !word.may_be_struct;
    found->scalar = word.levels == (root->place ? 2 : 1) ? word.scalar : found->scalar;
}

static buffer describe(const ferry_footprint *footprint, const ferry_original *original,
                       size_t parameter_bytes, const ferry_root *root, ferry_pieces *pieces)
{
    buffer found = {root->address, .stores = root->stores,
                    .checked = !original->fit.unchecked.length};
    ferry_text name = {0};
    if (root->hidden) {
        ferry_text_printf(&name, "(memory at %#" PRIx64 ")", root->address);
        found.rank = -2;
    } else if (root->variable) {
        ferry_signature variable;
        ferry_signature_parse(root->variable, &variable);
        ferry_text_add(&name, variable.name);
        ferry_signature_free(&variable);
    } else {
        describe_parameter(original, parameter_bytes, root, &name, &found);
    }
    if (root->place) {
        const ferry_region *holder = ferry_footprint_find(footprint, root->holder);
        if (holder->range.size > 8 || !root->variable) {
            ferry_text_printf(&name, "[%" PRId64 "]", (int64_t)(root->place - root->holder) / 8);
        }
        found.type =
            found.type && found.type->kind == FERRY_TYPE_POINTER ? found.type->element : NULL;
        found.declared = NULL;
        found.rank--;
    }
    found.name = keep(pieces, &name);
    return found;
}

static int64_t length_of(const ferry_parameter *declared, void *const *arguments)
{
    int64_t length;
    bool known = declared && declared->length.term_count &&
                 ferry_expression_evaluate(&declared->length, arguments, &length);
    return known ? length : -1;
}

static const ferry_preload_piece_shape *shape_of(const buffer *of, void *const *arguments,
                                                 ferry_pieces *pieces)
{
    if (of->length <= 0 || of->declared->extent_count < 2) {
        return NULL;
    }
    ferry_preload_piece_shape *shape = ferry_arena_alloc(&pieces->arena, 1, sizeof *shape);
    *shape = (ferry_preload_piece_shape){.count = of->declared->extent_count,
                                         .length = of->length,
                                         .has_components = of->declared->has_components};
    for (size_t i = 0; i < shape->count; i++) {
        if (!ferry_expression_evaluate(&of->declared->extents[i], arguments, &shape->extents[i]) ||
            shape->extents[i] <= 0) {
            return NULL;
        }
    }
    return shape;
}

static int by_address(const void *left, const void *right)
{
    const buffer *a = left;
    const buffer *b = right;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : b->rank - a->rank;
}

static bool is_number(const ferry_type *type)
{
    return type->kind <= FERRY_TYPE_POINTER && type->size <= 8 &&
           __builtin_popcountll(type->size) == 1;
}

static uint64_t count_leaves(const ferry_type *type)
{
    uint64_t count = type->kind == FERRY_TYPE_ARRAY    ? type->count * count_leaves(type->element)
                     : type->kind == FERRY_TYPE_STRUCT ? 0
                     : is_number(type)                 ? 1
                                                       : LEAF_LIMIT + 1;
    for (size_t i = 0; type->kind == FERRY_TYPE_STRUCT && i < type->field_count; i++) {
        count += count_leaves(type->fields[i].type);
    }
    return count;
}

/* The type of one element: the port's, else the C++ signature's, else what the original stores.
 * Bytes in which it stores floats are those floats. */
static ferry_type element_of(const buffer *of)
{
    uint8_t floats = of->stores & ~UNTYPED;
    bool is_float = floats == FERRY_STORES_F32 || floats == FERRY_STORES_F64;
    uint64_t least_size = is_float ? 2 : 1;
    if (of->type && of->type->size >= least_size && count_leaves(of->type) <= LEAF_LIMIT) {
        return *of->type;
    }
    if (is_number(&of->scalar) && of->scalar.size >= least_size) {
        return of->scalar;
    }
    return (ferry_type){.kind = is_float ? FERRY_TYPE_FLOAT : FERRY_TYPE_UNSIGNED,
                        .size = floats == FERRY_STORES_F64 ? 8 : 4};
}

typedef struct {
    ferry_pieces *pieces;
    const buffer *of;
    ferry_preload_piece whole; /* all of the elements */
    uint64_t done;             /* bytes of an element */
    bool is_padding; /* what is in no piece so far; not so if a misaligned field was passed over */
    bool is_scalar;
} cutter;

/* Read as a float, an integer is tiny, or NaN. Compilers store float zeros as integers too, so a
 * buffer that has both cannot simply go without a tolerance. */
static double least_float(const buffer *of, uint8_t stored_as)
{
    bool single = stored_as == FERRY_STORES_F32;
    if (of->scalar.kind == FERRY_TYPE_FLOAT) {
        return !(of->stores & FERRY_STORES_INTEGERS) ? 0 : single ? FLT_MIN : 0x1p-511;
    }
    return of->stores == stored_as ? 0 : single ? 0x1p-63 : 0x1p-511;
}

static void add_leaf(cutter *c, uint64_t offset, const ferry_type *type, const char *field)
{
    uint8_t stored_as = type->size == 8   ? FERRY_STORES_F64
                        : type->size == 4 ? FERRY_STORES_F32
                        : type->is_bfloat ? FERRY_STORES_BF16
                                          : FERRY_STORES_F16;
    ferry_preload_piece piece = c->whole;
    piece.address += offset;
    piece.size = (uint8_t)type->size;
    piece.kind = type->kind;
    piece.is_bfloat = type->is_bfloat;
    /* Where floats of two formats are stored, an f64 may be two f32. Any integer looks like a half.
     */
    uint8_t others = (FLOATS | (stored_as & HALVES ? FERRY_STORES_COUNTS : 0)) & ~stored_as;
    bool mixed = c->is_scalar && c->of->stores & others;
    piece.tolerant = piece.kind == FERRY_TYPE_FLOAT && !mixed &&
                     (c->of->scalar.kind == FERRY_TYPE_FLOAT || c->of->stores & stored_as ||
                      !(c->of->stores & ~UNTYPED));
    piece.least = piece.tolerant ? least_float(c->of, stored_as) : 0;
    /* Halves are stored as integers, so only the C++ types can vouch for them. */
    if (piece.kind == FERRY_TYPE_FLOAT && piece.size == 2) {
        piece.tolerant = !mixed && (ferry_type_same_number(type, &c->of->scalar) ||
                                    (c->of->checked && !c->of->untyped));
        piece.least = 0;
    }
    piece.field = ferry_arena_strndup(&c->pieces->arena, field, SIZE_MAX);
    *FERRY_APPEND(c->pieces->items, c->pieces->count) = piece;
    c->done = offset + type->size;
}

/* What the port takes for padding may be a field that it left out, so it is counted apart. */
static void add_padding(cutter *c, uint64_t end)
{
    uint64_t field_end = c->done;
    while (c->done < end) {
        char *field = ferry_format(" (padding at byte %" PRIu64 ")", c->done);
        bool word = end - c->done >= 4 && (c->whole.address | c->whole.stride | c->done) % 4 == 0;
        uint64_t distance = field_end && c->is_padding ? c->done - field_end + 1 : 0;
        add_leaf(c, c->done, &(ferry_type){.kind = FERRY_TYPE_UNSIGNED, .size = word ? 4 : 1},
                 field);
        c->pieces->items[c->pieces->count - 1].padding = distance;
        free(field);
    }
}

static void add_leaves(cutter *c, uint64_t offset, const ferry_type *type, const char *path)
{
    size_t parts = type->kind == FERRY_TYPE_ARRAY    ? (type->size ? type->count : 0)
                   : type->kind == FERRY_TYPE_STRUCT ? type->field_count
                                                     : 0;
    for (size_t i = 0; i < parts; i++) {
        const ferry_field *field = type->kind == FERRY_TYPE_STRUCT ? &type->fields[i] : NULL;
        char *inner =
            field ? ferry_format("%s.%s", path, field->name) : ferry_format("%s[%zu]", path, i);
        add_leaves(c, offset + (field ? field->offset : i * type->element->size),
                   field ? field->type : type->element, inner);
        free(inner);
    }
    if (!is_number(type) || offset < c->done) {
        return;
    }
    if ((c->whole.stride | (c->whole.address + offset)) % type->size == 0) {
        add_padding(c, offset);
        add_leaf(c, offset, type, path);
    } else {
        c->is_padding = false;
    }
}

static void add_bytes(ferry_pieces *pieces, const buffer *of, uint64_t start, uint64_t end)
{
    if (start < end) {
        *FERRY_APPEND(pieces->items, pieces->count) =
            (ferry_preload_piece){.address = start,
                                  .count = end - start,
                                  .stride = 1,
                                  .size = 1,
                                  .kind = FERRY_TYPE_UNSIGNED,
                                  .buffer = of->name,
                                  .field = "",
                                  .first = (int64_t)(start - of->address),
                                  .loose = true};
    }
}

static uint64_t count_bytes(const ferry_type *type)
{
    uint64_t bytes = type->kind == FERRY_TYPE_ARRAY    ? type->count * count_bytes(type->element)
                     : type->kind == FERRY_TYPE_STRUCT ? 0
                                                       : type->size;
    for (size_t i = 0; type->kind == FERRY_TYPE_STRUCT && i < type->field_count; i++) {
        bytes += count_bytes(type->fields[i].type);
    }
    return bytes;
}

/* Cuts the elements from `first` to before `end`, which count from the buffer's own address. */
static void cut_elements(ferry_pieces *pieces, const buffer *of, const ferry_type *element,
                         int64_t first, int64_t end)
{
    bool inside = first >= 0 && (of->length < 0 || end <= of->length);
    cutter c = {pieces,
                of,
                {of->address + (uint64_t)first * element->size, (uint64_t)(end - first),
                 element->size, .bounded = inside && of->length >= 0, .buffer = of->name,
                 .first = first, .shape = of->shape},
                .is_padding = inside && !of->untyped,
                .is_scalar = is_number(element)};
    if (first < end) {
        add_leaves(&c, 0, element, "");
        add_padding(&c, element->size);
    }
}

/* Outside its own length, what would be a buffer's padding may be other data. */
static void cut_buffer(ferry_pieces *pieces, const buffer *of, uint64_t start, uint64_t end)
{
    ferry_type element = element_of(of);
    int64_t first = -(int64_t)((of->address - start) / element.size);
    int64_t last = (int64_t)((end - of->address) / element.size);
    add_bytes(pieces, of, start, of->address + (uint64_t)first * element.size);
    if (count_bytes(&element) < element.size) {
        int64_t length = of->length >= 0 && of->length < last ? of->length : last;
        cut_elements(pieces, of, &element, first, 0);
        cut_elements(pieces, of, &element, 0, length);
        first = length;
    }
    cut_elements(pieces, of, &element, first, last);
    add_bytes(pieces, of, of->address + (uint64_t)last * element.size, end);
}

static int by_order(const void *a, const void *b)
{
    size_t left = ((const buffer *)a)->order, right = ((const buffer *)b)->order;
    return (left > right) - (left < right);
}

/* A buffer reaches to the next in its region, and the first also takes all that is before it. */
void ferry_pieces_cut(const ferry_footprint *footprint, const ferry_original *original,
                      void *const *arguments, const ferry_layout *port, ferry_pieces *pieces)
{
    buffer *buffers = NULL;
    size_t count = 0;
    for (size_t i = 0; i < footprint->root_count; i++) {
        if (footprint->roots[i].written) {
            *FERRY_APPEND(buffers, count) = describe(footprint, original, ferry_layout_bytes(port),
                                                     &footprint->roots[i], pieces);
            buffers[count - 1].order = i;
            buffers[count - 1].length = length_of(buffers[count - 1].declared, arguments);
            buffers[count - 1].shape = shape_of(&buffers[count - 1], arguments, pieces);
        }
    }
    ferry_sort(buffers, count, sizeof *buffers, by_address);
    uint64_t done = 0;
    for (size_t i = 0, next; i < count; i = next) {
        ferry_range region = ferry_footprint_find(footprint, buffers[i].address)->range;
        for (next = i + 1; next < count && buffers[next].address == buffers[i].address; next++) {
            buffers[i].type = buffers[i].type ? buffers[i].type : buffers[next].type;
            buffers[i].stores |= buffers[next].stores;
        }
        buffers[i].start = done > region.start ? done : region.start;
        done = region.start + region.size;
        done = next < count && buffers[next].address < done ? buffers[next].address : done;
        buffers[i].end = done;
    }
    /* Which difference comes first must not depend on where the allocator put things. */
    ferry_sort(buffers, count, sizeof *buffers, by_order);
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].end) {
            cut_buffer(pieces, &buffers[i], buffers[i].start, buffers[i].end);
        }
    }
    free(buffers);
}

void ferry_pieces_free(ferry_pieces *pieces)
{
    free(pieces->items);
    ferry_arena_free(&pieces->arena);
}

char *ferry_preload_piece_name(const ferry_preload_piece *piece, uint64_t index)
{
    const ferry_preload_piece_shape *shape = piece->shape;
    int64_t rest = piece->first + (int64_t)index;
    if (!shape || rest < 0 || rest >= shape->length) {
        return ferry_format(piece->loose ? "%s, byte %" PRId64 "%s" : "%s[%" PRId64 "]%s",
                            piece->buffer, rest, piece->field);
    }
    size_t axes = shape->count - shape->has_components;
    ferry_text name = {0};
    ferry_text_printf(&name, "%s[%s", piece->buffer, axes > 1 ? "[" : "");
    for (size_t i = 0; i < axes; rest /= shape->extents[i++]) {
        ferry_text_printf(&name, "%s%" PRId64, i ? ", " : "", rest % shape->extents[i]);
    }
    ferry_text_add(&name, axes > 1 ? "]" : "");
    if (shape->has_components) {
        ferry_text_printf(&name, ", field %" PRId64, rest);
    }
    ferry_text_printf(&name, "]%s", piece->field);
    return name.data;
}
