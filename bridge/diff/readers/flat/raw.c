/* Raw binary data, laid out as ferry.yaml says; and data of no known type, which is bytes. */
#include "diff/readers/flat/flat.h"
#include "protocol/diff.h"
#include "settings/raw_layout.h"

#include <stdlib.h>

_Static_assert((int)FERRY_LAYOUT_MAX_RANK <= (int)FERRY_DIFF_MAX_RANK, "a layout is a shape");

/* A header may hold a date, and is no evidence of a result, so its bytes do not count as numbers.
 */
static void add_margin(ferry_diff_flat *flat, const char *name, uint64_t offset, uint64_t bytes,
                       const char *hint)
{
    if (bytes) {
        *FERRY_APPEND(flat->arrays, flat->count) =
            (ferry_diff_array){.name = ferry_strdup(name),
                               .type = {.class = FERRY_DIFF_CLASS_BITFIELD, .size = 1, .bits = 8},
                               .shape = {.rank = 1, .size = {bytes}, .elements = bytes},
                               .offset = offset,
                               .hint = hint};
    }
}

static ferry_diff_type type_of(const ferry_raw_layout *layout)
{
    if (layout->kind == 'c') {
        ferry_diff_type part = ferry_diff_type_float(layout->size / 2, layout->big_endian);
        return ferry_diff_type_complex(&part);
    }
    if (layout->kind == 'b') {
        ferry_diff_type type = ferry_diff_type_float(layout->size, layout->big_endian);
        type.number = ferry_number_float(layout->size, true);
        type.number.big_endian = layout->big_endian;
        return type;
    }
    return layout->kind == 'f'
               ? ferry_diff_type_float(layout->size, layout->big_endian)
               : ferry_diff_type_integer(layout->size, layout->kind == 'i', layout->big_endian);
}

/* Fits the layout's shape to `bytes` of values. */
static ferry_status fit_shape(const ferry_diff_file *file, const ferry_raw_layout *layout,
                              uint64_t bytes, ferry_diff_shape *shape)
{
    uint64_t each = layout->size, *open = NULL;
    shape->rank = layout->rank ? layout->rank : 1;
    for (int d = 0; d < shape->rank; d++) {
        shape->size[d] = layout->shape[d];
        if (!shape->size[d]) {
            open = &shape->size[d];
        } else if (__builtin_mul_overflow(each, shape->size[d], &each)) {
            each = UINT64_MAX;
        }
    }
    if (open ? bytes % each != 0 : bytes != each) {
        return ferry_fail(FERRY_INVALID,
                          "%s has %s bytes of values, where %s asks for %s%s\n"
                          "  The file is cut short, or its type, header or shape is another.",
                          file->path, ferry_grouped(bytes).digits, layout->origin,
                          open ? "a multiple of " : "", ferry_grouped(each).digits);
    }
    if (open) {
        *open = bytes / each;
    }
    return ferry_diff_shape_settle(shape, file->path);
}

static ferry_status describe(const ferry_diff_file *file, ferry_diff_flat *flat)
{
    static const ferry_raw_layout untyped = {.size = 1};
    const ferry_raw_layout *layout = file->layout ? file->layout : &untyped;
    uint64_t size = (uint64_t)file->size;
    if (layout->header >= size || layout->footer >= size - layout->header) {
        return ferry_fail(
            FERRY_INVALID,
            "%s has no values: it has %s bytes, and %s gives it a header of %s and a "
            "footer of %s",
            file->path, ferry_grouped(size).digits, file->layout ? layout->origin : "ferry",
            ferry_grouped(layout->header).digits, ferry_grouped(layout->footer).digits);
    }
    add_margin(flat, "header", 0, layout->header,
               "If it holds no results, leave it out with --exclude-path /header.");
    add_margin(flat, "footer", size - layout->footer, layout->footer,
               "If it holds no results, leave it out with --exclude-path /footer.");
    ferry_diff_array *data = FERRY_APPEND(flat->arrays, flat->count);
    *data = (ferry_diff_array){
        .name = ferry_strdup("data"),
        .type = type_of(layout),
        .offset = layout->header,
        .fortran = layout->fortran,
        .exact = !layout->kind,
        .hint =
            layout->kind
                ? NULL
                : "These are bytes. To compare numbers, give their type under raw in ferry.yaml, "
                  "or use --text."};
    return fit_shape(file, layout, size - layout->header - layout->footer, &data->shape);
}

const ferry_diff_format ferry_diff_raw = {
    .name = "raw", .noun = "raw data", .tree = &ferry_diff_flat_tree, .describe = describe};

const ferry_diff_format ferry_diff_bytes = {.name = FERRY_DIFF_BYTES,
                                            .noun = "of no format that ferry knows",
                                            .tree = &ferry_diff_flat_tree,
                                            .describe = describe};
