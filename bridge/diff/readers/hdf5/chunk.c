/* Which chunks of a dataset exist, and reading them. */
#include "diff/readers/hdf5/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_diff_source *source;
    ferry_text line;
    int unlimited;              /* the dimension that an extensible array puts first, or 0 */
    hsize_t most[H5S_MAX_RANK]; /* the chunks that each dimension can ever have */
} listing;

/* HDF5 1.10 reports the chunks of an extensible array as if its unlimited dimension were still in
 * its own place: the dimensions before it are 0, and folded into it. */
static void unfold(const listing *list, hsize_t *cell)
{
    for (int d = list->unlimited - 1; d >= 0; d--) {
        if (cell[d]) {
            return;
        }
    }
    for (int d = list->unlimited - 1; d >= 0; d--) {
        cell[d] = cell[list->unlimited] % list->most[d];
        cell[list->unlimited] /= list->most[d];
    }
}

static void take_line(listing *list)
{
    ferry_diff_source *source = list->source;
    hsize_t cell[H5S_MAX_RANK] = {0};
    char *at = strchr(list->line.data, '[');
    for (int d = 0; at && d < source->shape.rank; d++) {
        cell[d] = strtoull(at + (*at != '\0'), &at, 10) / source->chunks.cell[d];
    }
    unfold(list, cell);
    for (int d = 0; at && d < source->shape.rank; d++) {
        at = cell[d] < source->chunks.cells.size[d] ? at : NULL;
    }
    if (at) {
        *FERRY_APPEND(source->written.items, source->written.count) =
            ferry_diff_index_of(source->shape.rank, source->chunks.cells.size, cell);
    }
}

static ssize_t take_output(void *context, const char *bytes, size_t length)
{
    listing *list = context;
    for (size_t i = 0; i < length; i++) {
        ferry_text_append(&list->line, bytes + i, 1);
        if (bytes[i] == '\n') {
            take_line(list);
            list->line.length = 0;
        }
    }
    ferry_diff_library_tick();
    return (ssize_t)length;
}

static hsize_t stored_bytes(const ferry_diff_source *source, const ferry_diff_box *chunk)
{
    hsize_t bytes = 0;
    ferry_diff_library_tick();
    return H5Dget_chunk_storage_size(source->data, chunk->start, &bytes) < 0 ? 0 : bytes;
}

/* H5Dget_chunk_info walks the index again for each chunk. The one call of HDF5 1.10 that walks it
 * once is H5Ddebug, which prints to stdout. Its list is trusted only as far as it can be checked:
 * as many distinct chunks as the index holds, each of which exists. */
static bool list_chunks(ferry_diff_source *source, hsize_t count)
{
    listing list = {.source = source};
    H5D_chunk_index_t index = H5D_CHUNK_IDX_BTREE;
    H5Dget_chunk_index_type(source->data, &index);
    H5Sget_simple_extent_dims(source->space, NULL, list.most);
    for (int d = 0; d < source->shape.rank; d++) {
        if (list.most[d] == H5S_UNLIMITED && index == H5D_CHUNK_IDX_EARRAY) {
            list.unlimited = d;
        }
        list.most[d] = (list.most[d] - 1) / source->chunks.cell[d] + 1;
    }
    FILE *capture = fopencookie(&list, "w", (cookie_io_functions_t){.write = take_output});
    if (capture) {
        FILE *real = stdout;
        stdout = capture;
        H5Ddebug(source->data);
        stdout = real;
        fclose(capture);
    }
    free(list.line.data);
    ferry_diff_set_settle(&source->written);
    bool complete = source->written.count == count;
    for (size_t i = 0; i < source->written.count && complete; i++) {
        ferry_diff_box chunk = ferry_diff_grid_box(&source->chunks, source->written.items[i]);
        complete = stored_bytes(source, &chunk) > 0;
    }
    return complete;
}

/* Asks about every place in turn, for an HDF5 whose list cannot be read. */
static bool search_chunks(ferry_diff_source *source, hsize_t count)
{
    enum {
        MAX_PLACES = 1 << 24
    };
    free(source->written.items);
    source->written = (ferry_diff_set){0};
    uint64_t places = source->chunks.cells.elements;
    for (uint64_t i = 0; i < places && places <= MAX_PLACES; i++) {
        ferry_diff_box chunk = ferry_diff_grid_box(&source->chunks, i);
        if (stored_bytes(source, &chunk)) {
            *FERRY_APPEND(source->written.items, source->written.count) = i;
        }
    }
    return source->written.count == count;
}

ferry_status ferry_diff_chunks_open(ferry_diff_source *source, hid_t creation)
{
    const char *file = source->object.file->path;
    hsize_t cell[H5S_MAX_RANK] = {0}, count = 0;
    unsigned options = 0;
    bool sound = H5Pget_chunk(creation, H5S_MAX_RANK, cell) == source->shape.rank &&
                 H5Pget_chunk_opts(creation, &options) >= 0 &&
                 ferry_diff_pipeline_read(creation, &source->pipeline);
    source->chunk_bytes = source->size;
    for (int d = 0; d < source->shape.rank && sound; d++) {
        sound =
            cell[d] && !__builtin_mul_overflow(source->chunk_bytes, cell[d], &source->chunk_bytes);
    }
    if (!sound || H5Dget_num_chunks(source->data, source->space, &count) < 0) {
        return ferry_diff_unreadable(file, "the index of chunks");
    }
    source->chunked = true;
    source->chunks = ferry_diff_grid_make(&source->shape, cell);
    source->sparse = count != source->chunks.cells.elements;
    if (count && source->sparse && !list_chunks(source, count) && !search_chunks(source, count)) {
        return ferry_fail(FERRY_INVALID,
                          "the index of chunks in %s does not fit the dataset's shape\n"
                          "  The file is damaged.",
                          file);
    }
    bool own = source->plain && !source->pipeline.foreign && !options &&
               (source->pipeline.count || source->chunk_bytes <= FERRY_DIFF_LARGE_CHUNK);
    source->way = !count ? FERRY_DIFF_UNWRITTEN
                  : own  ? FERRY_DIFF_RAW_CHUNKS
                         : FERRY_DIFF_BY_LIBRARY;
    return FERRY_OK;
}

bool ferry_diff_chunks_alike(const ferry_diff_source *a, const ferry_diff_source *b)
{
    return a->way == FERRY_DIFF_RAW_CHUNKS && b->way == FERRY_DIFF_RAW_CHUNKS &&
           memcmp(a->chunks.cell, b->chunks.cell, sizeof a->chunks.cell) == 0 &&
           memcmp(a->pipeline.ids, b->pipeline.ids, sizeof a->pipeline.ids) == 0 &&
           memcmp(a->pipeline.widths, b->pipeline.widths, sizeof a->pipeline.widths) == 0 &&
           H5Tequal(a->type, b->type) > 0;
}

bool ferry_diff_chunk_exists(const ferry_diff_source *source, uint64_t index)
{
    return !source->sparse || ferry_diff_set_has(&source->written, index);
}

ferry_status ferry_diff_chunk_fetch(const ferry_diff_source *source, uint64_t index,
                                    ferry_diff_reader *reader)
{
    if (reader->fetched == index + 1) {
        return FERRY_OK;
    }
    ferry_diff_decoder *decoder = &reader->decoder;
    ferry_diff_box chunk = ferry_diff_grid_box(&source->chunks, index);
    const ferry_diff_file *file = source->object.file;
    ferry_diff_library_lock();
    decoder->length = stored_bytes(source, &chunk);
    ferry_status status = decoder->length && decoder->length <= (size_t)file->size
                              ? ferry_diff_buffer_reserve(&decoder->data, decoder->length, 1)
                              : ferry_diff_unreadable(file->path, "a chunk");
    if (status == FERRY_OK && H5Dread_chunk(source->data, H5P_DEFAULT, chunk.start,
                                            &decoder->skipped, decoder->data.data) < 0) {
        status = ferry_diff_unreadable(file->path, "a chunk");
    }
    ferry_diff_library_unlock();
    reader->fetched = status == FERRY_OK ? index + 1 : 0;
    return status;
}

typedef struct {
    ferry_diff_reader *reader;
    size_t size;
    bool count;
} copy;

static bool copy_run(void *context, uint64_t from, uint64_t to, uint64_t length)
{
    const copy *job = context;
    memcpy(job->reader->values.data + to * job->size,
           job->reader->decoder.data.data + from * job->size, length * job->size);
    if (job->count) {
        memset(job->reader->counts.data + to, 1, length);
    }
    return true;
}

static ferry_status read_chunk(const ferry_diff_source *source, uint64_t index,
                               const ferry_diff_box *box, ferry_diff_reader *reader)
{
    ferry_status status = ferry_diff_chunk_fetch(source, index, reader);
    if (status != FERRY_OK) {
        return status;
    }
    reader->fetched = 0;
    ferry_diff_box chunk = ferry_diff_grid_box(&source->chunks, index);
    const char *problem =
        ferry_diff_decode(&source->pipeline, source->chunk_bytes, &reader->decoder);
    if (problem) {
        ferry_text place = {0};
        ferry_diff_point_describe(chunk.rank, chunk.start, &place);
        ferry_log("the chunk at %s in %s %s\n  The file is damaged.", place.data,
                  source->object.file->path, problem);
        free(place.data);
        return FERRY_INVALID;
    }
    size_t bytes = (size_t)box->rank * sizeof *box->start;
    if (!reader->partial && memcmp(chunk.start, box->start, bytes) == 0 &&
        memcmp(chunk.count, box->count, bytes) == 0) {
        ferry_diff_buffer_swap(&reader->values, &reader->decoder.data);
    } else {
        ferry_diff_box part = ferry_diff_box_common(&chunk, box);
        ferry_diff_box_runs(&part, &chunk, box, copy_run,
                            &(copy){reader, source->size, reader->partial && !source->input});
    }
    return FERRY_OK;
}

ferry_status ferry_diff_chunks_read(const ferry_diff_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader)
{
    ferry_diff_box cover = ferry_diff_grid_cover(&source->chunks, box);
    ferry_diff_box at = cover;
    ferry_status status = FERRY_OK;
    do {
        uint64_t index = ferry_diff_index_of(at.rank, source->chunks.cells.size, at.start);
        if (ferry_diff_chunk_exists(source, index)) {
            status = read_chunk(source, index, box, reader);
        }
    } while (status == FERRY_OK && ferry_diff_box_step(&cover, cover.rank, at.start));
    return status;
}
