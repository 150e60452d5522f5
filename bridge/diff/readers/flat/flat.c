#include "diff/readers/flat/flat.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An object's address is 0 for the root, and else one more than its array's index. */

enum {
    FORTRAN_RUN = 4096 /* bytes that are worth one read */
};

static void close_file(ferry_diff_file *file)
{
    ferry_diff_flat *flat = file->state;
    for (size_t i = 0; i < flat->count; i++) {
        free(flat->arrays[i].name);
        ferry_diff_type_free(&flat->arrays[i].type);
    }
    close(flat->descriptor);
    free(flat->arrays);
    free(flat);
    file->state = NULL;
}

static ferry_status open_root(ferry_diff_file *file, ferry_diff_object *root)
{
    if (!file->state) {
        int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0) {
            return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", file->path, strerror(errno));
        }
        ferry_diff_flat *flat = file->state = ferry_alloc(1, sizeof *flat);
        flat->descriptor = descriptor;
        ferry_status status = file->format->describe(file, flat);
        if (status != FERRY_OK) {
            close_file(file);
            return status;
        }
    }
    *root = (ferry_diff_object){.file = file, .id = 1, .type = FERRY_DIFF_GROUP};
    return FERRY_OK;
}

static ferry_status open_near(const ferry_diff_object *near, uint64_t address,
                              ferry_diff_object *object)
{
    *object = (ferry_diff_object){.file = near->file,
                                  .id = 1,
                                  .address = address,
                                  .type = address ? FERRY_DIFF_DATASET : FERRY_DIFF_GROUP};
    return FERRY_OK;
}

static ferry_status list_links(const ferry_diff_object *root, ferry_diff_links *links)
{
    const ferry_diff_flat *flat = root->file->state;
    for (size_t i = 0; i < flat->count; i++) {
        *FERRY_APPEND(links->items, links->count) =
            (ferry_diff_link){.name = ferry_strdup(flat->arrays[i].name), .address = i + 1};
    }
    return FERRY_OK;
}

static const ferry_diff_array *array_of(const ferry_diff_object *object)
{
    return &((const ferry_diff_flat *)object->file->state)->arrays[object->address - 1];
}

static bool is_transposed(const ferry_diff_array *array)
{
    return array->fortran && array->shape.rank > 1 && array->shape.elements;
}

/* The source borrows its array's type. */
static ferry_status open_source(const ferry_diff_object *object, ferry_diff_source **opened)
{
    const ferry_diff_array *array = array_of(object);
    ferry_diff_source *source = *opened = ferry_alloc(1, sizeof *source);
    *source = (ferry_diff_source){.object = *object,
                                  .type = array->type,
                                  .plain = true,
                                  .shape = array->shape,
                                  .exact = array->exact,
                                  .hint = array->hint,
                                  .input = object->file->shared};
    if (is_transposed(array)) {
        source->unit = ferry_diff_box_whole(&array->shape);
        uint64_t wanted = (FORTRAN_RUN + array->type.size - 1) / array->type.size;
        for (int d = 0; d < array->shape.rank; d++) {
            uint64_t *count = &source->unit.count[d];
            *count = *count < wanted ? *count : wanted;
            wanted = (wanted + *count - 1) / *count;
        }
        source->scratch = FERRY_DIFF_GATHER_TILE;
    }
    return FERRY_OK;
}

static void close_source(ferry_diff_source *source)
{
    source->type = (ferry_diff_type){0};
    ferry_diff_source_clear(source);
    free(source);
}

/* Inlined with a constant size, so that a value is one load and one store. */
static inline __attribute__((always_inline)) void gather(char *row, const char *column,
                                                         uint64_t count, size_t stride, size_t size)
{
    for (uint64_t i = 0; i < count; i++) {
        memcpy(row + i * size, column + i * stride, size);
    }
}

/* `stored` holds the box with its first index running fastest. */
static void transpose(const ferry_diff_box *box, const char *stored, size_t size, char *values)
{
    int last = box->rank - 1;
    uint64_t length = box->count[last];
    size_t stride = ferry_diff_box_elements(box) / length * size;
    ferry_diff_box at = *box;
    do {
        uint64_t first = 0;
        for (int d = last - 1; d >= 0; d--) {
            first = first * box->count[d] + at.start[d] - box->start[d];
        }
        if (size == 8) {
            gather(values, stored + first * size, length, stride, 8);
        } else if (size == 4) {
            gather(values, stored + first * size, length, stride, 4);
        } else {
            gather(values, stored + first * size, length, stride, size);
        }
        values += length * size;
    } while (ferry_diff_box_step(box, last, at.start));
}

static ferry_status read_box(ferry_diff_source *source, const ferry_diff_box *box,
                             ferry_diff_reader *reader)
{
    const ferry_diff_array *array = array_of(&source->object);
    const ferry_diff_file *file = source->object.file;
    ferry_diff_shape shape = array->shape;
    ferry_diff_stored stored = {file->path, ((const ferry_diff_flat *)file->state)->descriptor,
                                array->offset, array->type.size, &shape};
    if (!is_transposed(array)) {
        return ferry_diff_stored_read(&stored, box, reader->values.data);
    }
    ferry_diff_box reversed = {.rank = box->rank};
    for (int d = 0, other = box->rank - 1; d < box->rank; d++, other--) {
        shape.size[d] = array->shape.size[other];
        reversed.start[d] = box->start[other];
        reversed.count[d] = box->count[other];
    }
    ferry_status status =
        ferry_diff_buffer_reserve(&reader->spare, ferry_diff_box_elements(box), stored.size);
    if (status == FERRY_OK &&
        (status = ferry_diff_stored_read(&stored, &reversed, reader->spare.data)) == FERRY_OK) {
        transpose(box, reader->spare.data, stored.size, reader->values.data);
    }
    return status;
}

const ferry_diff_tree ferry_diff_flat_tree = {
    .root = open_root,
    .open = open_near,
    .links = list_links,
    .open_source = open_source,
    .read = read_box,
    .close_source = close_source,
    .close_file = close_file,
};
