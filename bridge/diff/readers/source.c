#include "diff/readers/source.h"

#include "diff/readers/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ferry_status ferry_diff_buffer_reserve(ferry_diff_buffer *buffer, uint64_t count, size_t size)
{
    size_t bytes;
    bool overflow = __builtin_mul_overflow(count, size, &bytes);
    if (!overflow && buffer->data && bytes <= buffer->capacity) {
        return FERRY_OK;
    }
    free(buffer->data);
    buffer->data = overflow ? NULL : malloc(bytes ? bytes : 1);
    buffer->capacity = bytes;
    return buffer->data ? FERRY_OK
                        : ferry_fail(FERRY_SYSTEM, "there is no memory for %s values of %zu bytes",
                                     ferry_grouped(count).digits, size);
}

void ferry_diff_buffer_swap(ferry_diff_buffer *a, ferry_diff_buffer *b)
{
    ferry_diff_buffer held = *a;
    *a = *b;
    *b = held;
}

static const ferry_diff_tree *tree_of(const ferry_diff_source *source)
{
    return source->object.file->format->tree;
}

ferry_status ferry_diff_source_open(const ferry_diff_object *object, ferry_diff_source **source)
{
    return object->file->format->tree->open_source(object, source);
}

ferry_status ferry_diff_source_need_fill(ferry_diff_source *source)
{
    return tree_of(source)->need_fill ? tree_of(source)->need_fill(source) : FERRY_OK;
}

void ferry_diff_source_close(ferry_diff_source *source)
{
    if (source) {
        tree_of(source)->close_source(source);
    }
}

void ferry_diff_source_clear(ferry_diff_source *source)
{
    ferry_diff_type_free(&source->type);
    free(source->fill);
    free(source->written.items);
    free(source->origins);
}

void ferry_diff_source_add_origin(ferry_diff_source *source, ferry_diff_origin origin)
{
    if (!origin.file->shared) {
        *FERRY_APPEND(source->origins, source->origin_count) = origin;
    }
}

bool ferry_diff_sources_alike(const ferry_diff_source *a, const ferry_diff_source *b)
{
    return tree_of(a) == tree_of(b) && tree_of(a)->alike && tree_of(a)->alike(a, b);
}

/* Starts every element as a fill value that does not count. */
static ferry_status prefill(const ferry_diff_source *source, uint64_t elements,
                            ferry_diff_reader *reader)
{
    char *values = reader->values.data;
    size_t bytes = elements * source->type.size;
    if (source->fill) {
        memcpy(values, source->fill, source->type.size);
        for (size_t done = source->type.size; done < bytes; done *= 2) {
            memcpy(values + done, values, done < bytes - done ? done : bytes - done);
        }
    } else {
        memset(values, 0, bytes);
    }
    ferry_status status = ferry_diff_buffer_reserve(&reader->counts, elements, 1);
    if (status == FERRY_OK) {
        memset(reader->counts.data, 0, elements);
    }
    return status;
}

ferry_status ferry_diff_source_read(ferry_diff_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader)
{
    uint64_t elements = ferry_diff_box_elements(box);
    reader->partial = source->input || source->sparse || source->unwritten || source->gathered;
    ferry_status status = ferry_diff_buffer_reserve(&reader->values, elements, source->type.size);
    if (status == FERRY_OK && reader->partial) {
        status = prefill(source, elements, reader);
    }
    return status != FERRY_OK || source->unwritten ? status
                                                   : tree_of(source)->read(source, box, reader);
}

void ferry_diff_reader_free(ferry_diff_reader *reader)
{
    free(reader->values.data);
    free(reader->counts.data);
    free(reader->spare.data);
    if (reader->own) {
        reader->release(reader->own);
    }
    *reader = (ferry_diff_reader){0};
}

typedef struct {
    const ferry_diff_stored *array;
    char *values;
} direct_read;

static bool read_run(void *context, uint64_t from, uint64_t to, uint64_t length)
{
    const direct_read *job = context;
    const ferry_diff_stored *array = job->array;
    for (size_t done = 0, bytes = length * array->size; done < bytes;) {
        ssize_t got = pread(array->descriptor, job->values + to * array->size + done, bytes - done,
                            (off_t)(array->offset + from * array->size + done));
        if (got == 0 || (got < 0 && errno != EINTR)) {
            ferry_log("cannot read the values in %s: %s", array->path,
                      got ? strerror(errno) : "the file was cut short");
            return false;
        }
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

ferry_status ferry_diff_stored_read(const ferry_diff_stored *array, const ferry_diff_box *box,
                                    char *values)
{
    ferry_diff_box whole = ferry_diff_box_whole(array->shape);
    direct_read job = {array, values};
    return ferry_diff_box_runs(box, &whole, box, read_run, &job) ? FERRY_OK : FERRY_SYSTEM;
}
