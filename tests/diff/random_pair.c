#include "diff/random_pair.h"

#include "diff/random_storage.h"
#include "diff/readers/hdf5/handle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    BARE,
    IN_ARRAY,
    IN_COMPOUND,
    IN_SEQUENCE
} wrapping;

/* Values are halves, or whole for integers, so every type holds them and every sum is exact. */
typedef struct {
    array shape;
    char kind; /* f, i or u */
    bool nans; /* only under a tolerance: HDF5 changes their payloads when it converts them */
    wrapping wrapped;
    size_t items; /* in an element */
    double *values[2];
    double fills[2];
} field;

static double draw_value(const field *made, uint64_t *seed)
{
    static const double rare[] = {INFINITY, -INFINITY, -0.0, 0, NAN};
    if (made->kind != 'f') {
        return (double)draw(seed, 100) - (made->kind == 'i' ? 50 : 0);
    }
    return draw(seed, 100) ? draw(seed, 200) / 2.0 - 50 : rare[draw(seed, made->nans ? 5 : 4)];
}

static field draw_shape(uint64_t *seed)
{
    static const unsigned longest[] = {0, 3000, 60, 14, 7};
    field made = {.shape.rank = 1 + (int)draw(seed, MOST_RANK)};
    for (int d = 0; d < made.shape.rank; d++) {
        made.shape.size[d] = 1 + draw(seed, longest[made.shape.rank]);
    }
    made.kind = "fffiu"[draw(seed, 5)];
    made.wrapped = draw(seed, 2) ? BARE : (wrapping)draw(seed, 4);
    made.items = made.wrapped == IN_ARRAY || made.wrapped == IN_SEQUENCE ? 3 : 1;
    return made;
}

/* Few changes, since one that is missed is a false match; often at the very end. */
static void draw_values(field *made, uint64_t *seed)
{
    size_t count = array_count(&made->shape) * made->items;
    bool sparse = draw(seed, 3) == 0;
    made->fills[0] = 1 + draw(seed, 99);
    made->fills[1] = made->fills[0] + (draw(seed, 6) == 0);
    double *a = made->values[0] = ferry_alloc(count, sizeof *a);
    double *b = made->values[1] = ferry_alloc(count, sizeof *b);
    for (size_t i = 0; i < count; i++) {
        bool blank = sparse && draw(seed, (unsigned)count) > 2;
        a[i] = blank ? made->fills[0] : draw_value(made, seed);
        b[i] = blank ? made->fills[1] : a[i];
    }
    for (unsigned changes = (unsigned[]){0, 1, 1, 3, 200}[draw(seed, 5)]; changes; changes--) {
        size_t i = draw(seed, 4) ? draw(seed, (unsigned)count) : count - 1;
        b[i] = draw(seed, 2) ? a[i] + 1 + draw(seed, 2) : draw_value(made, seed);
    }
}

static hid_t draw_type(const field *made, uint64_t *seed)
{
    unsigned width = made->kind == 'f' ? 32 << draw(seed, 2) : 8 << draw(seed, 4);
    char number[16], text[64];
    snprintf(number, sizeof number, "%c%u%s", made->kind, width, draw(seed, 3) ? "" : "be");
    snprintf(text, sizeof text,
             made->wrapped == IN_ARRAY      ? "[3]%s"
             : made->wrapped == IN_SEQUENCE ? "<%s>"
             : made->wrapped == BARE        ? "%s"
             : draw(seed, 2)                ? "{x:%s,spare:u8}"
                                            : "{spare:u8,x:%s}",
             number);
    return type_from_text(text);
}

static void write_side(destination *to, const char *path, const field *made, int side,
                       uint64_t seed)
{
    static const char *const in_memory[] = {"f64", "[3]f64", "{x:f64,spare:u8}", "<f64>"};
    array data = made->shape;
    size_t count = array_count(&data);
    FERRY_SCOPED hid_t memory_type = type_from_text(in_memory[made->wrapped]);
    FERRY_SCOPED hid_t file_type = draw_type(made, &seed);
    size_t size = H5Tget_size(memory_type);
    char *values = ferry_alloc(count + 1, size), *fill = values + count * size;
    for (size_t i = 0; i < count; i++) {
        double *items = made->values[side] + i * made->items;
        if (made->wrapped == IN_SEQUENCE) {
            memcpy(values + i * size, &(hvl_t){made->items, items}, size);
        } else {
            memcpy(values + i * size, items, made->items * sizeof *items);
        }
    }
    for (size_t i = 0; i < made->items && made->wrapped != IN_SEQUENCE; i++) {
        memcpy(fill + i * sizeof(double), &made->fills[side], sizeof(double));
    }
    data.memory_type = memory_type;
    data.file_type = file_type;
    data.values = values;
    data.fill = made->wrapped == IN_SEQUENCE ? NULL : fill;
    store_randomly(to, path, &data, seed);
    free(values);
}

static json_t *point_json(int rank, const hsize_t *point)
{
    json_t *list = json_array();
    for (int d = 0; d < rank; d++) {
        json_array_append_new(list, json_integer((json_int_t)point[d]));
    }
    return list;
}

static json_t *sample_json(const field *made, size_t index)
{
    hsize_t point[MOST_RANK];
    array_point(&made->shape, index / made->items, point);
    return json_pack("[{s:o, s:i}]", "at", point_json(made->shape.rank, point), "item",
                     (int)(index % made->items));
}

static double limit_for(const field *made, ferry_tolerance tolerance)
{
    double largest = 0;
    for (size_t i = 0; i < 2 * array_count(&made->shape) * made->items; i++) {
        double value = fabs(made->values[i % 2][i / 2]);
        bool mark =
            made->wrapped != IN_SEQUENCE && (value == made->fills[0] || value == made->fills[1]);
        largest = isfinite(value) && !mark ? fmax(largest, value) : largest;
    }
    return fmax(tolerance.absolute, tolerance.of_largest * largest);
}

/* The reference. Returns NULL for a match. */
static json_t *compare_plainly(const field *made, ferry_tolerance tolerance)
{
    double limit = limit_for(made, tolerance), sum = 0, largest = 0, worst_error = -1;
    size_t failed = 0, first = 0, worst = 0;
    hsize_t low[MOST_RANK] = {~0u, ~0u, ~0u, ~0u}, high[MOST_RANK] = {0}, point[MOST_RANK];
    for (size_t i = 0; i < array_count(&made->shape) * made->items; i++) {
        double a = made->values[0][i], b = made->values[1][i], error = INFINITY;
        if (isfinite(a) && isfinite(b)) {
            error = fabs(a - b);
            sum += error;
            largest = fmax(largest, error);
        }
        bool identical = (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
        if (identical || (tolerance.by_value && error <= limit)) {
            continue;
        }
        first = failed++ ? first : i;
        worst = error > worst_error ? i : worst;
        worst_error = fmax(worst_error, error);
        array_point(&made->shape, i / made->items, point);
        for (int d = 0; d < made->shape.rank; d++) {
            low[d] = point[d] < low[d] ? point[d] : low[d];
            high[d] = point[d] > high[d] ? point[d] : high[d];
        }
    }
    return !failed ? NULL
                   : json_pack("{s:i, s:f, s:f, s:o, s:o, s:o, s:o}", "failed", (int)failed, "l1",
                               sum, "linf", largest, "first", sample_json(made, first), "worst",
                               sample_json(made, worst), "low", point_json(made->shape.rank, low),
                               "high", point_json(made->shape.rank, high));
}

json_t *random_pair_write(uint64_t seed, unsigned datasets, ferry_tolerance tolerance)
{
    json_t *expected = json_array();
    seed *= 0x9e3779b97f4a7c15;
    destination sides[2];
    sides[0] = destination_open("a", &seed);
    sides[1] = destination_open("b", &seed);
    for (unsigned i = 0; i < datasets; i++) {
        char path[32];
        snprintf(path, sizeof path, "/d%u", i);
        field made = draw_shape(&seed);
        made.nans = tolerance.by_value;
        draw_values(&made, &seed);
        /* Stored alike, chunks can be compared before they are inflated. */
        uint64_t way = draw(&seed, UINT32_MAX);
        write_side(&sides[0], path, &made, 0, way);
        write_side(&sides[1], path, &made, 1, draw(&seed, 3) ? ~way : way);
        json_t *difference = compare_plainly(&made, tolerance);
        if (difference) {
            json_object_set_new(
                difference, "path",
                json_sprintf("%s%s", path, made.wrapped == IN_COMPOUND ? ".x" : ""));
            json_array_append_new(expected, difference);
        }
        free(made.values[0]);
        free(made.values[1]);
    }
    destination_close(&sides[0]);
    destination_close(&sides[1]);
    return expected;
}

/* Whether `whole` has all that `part` has. */
static bool includes(json_t *whole, json_t *part)
{
    bool found = json_is_object(part) || json_is_array(part) || json_equal(whole, part);
    for (size_t i = 0; i < json_array_size(part); i++) {
        found &= includes(json_array_get(whole, i), json_array_get(part, i));
    }
    for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at)) {
        found &=
            includes(json_object_get(whole, json_object_iter_key(at)), json_object_iter_value(at));
    }
    return found;
}

static bool complain(const char *what, json_t *value)
{
    fprintf(stderr, "%s: ", what);
    json_dumpf(value, stderr, JSON_ENCODE_ANY);
    fputc('\n', stderr);
    return false;
}

bool random_pair_agrees(json_t *expected, const char *report)
{
    json_t *root = json_load_file(report, 0, NULL);
    json_t *pair = json_array_get(json_object_get(root, "pairs"), 0);
    json_t *found = json_object_get(pair, "differences");
    json_t *troubles = json_object_get(pair, "troubles");
    bool agrees = (pair && !json_array_size(troubles)) || complain("trouble", troubles);
    for (size_t i = 0; agrees && (i < json_array_size(expected) || i < json_array_size(found));
         i++) {
        json_t *wanted = json_array_get(expected, i);
        if (!wanted || !includes(json_array_get(found, i), wanted)) {
            complain("expected", wanted);
            agrees = complain("found", json_array_get(found, i));
        }
    }
    json_decref(root);
    return agrees;
}
