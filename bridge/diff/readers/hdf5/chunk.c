/* Which chunks of a dataset exist, and reading them. */
#include "diff/readers/hdf5/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_CHUNK = 16 << 20 /* bytes; read in parts if it has no filter */
};

typedef struct {
    ferry_hdf5_source *source;
    ferry_text line;
    int unlimited;              /* the dimension that an extensible array puts first, or 0 */
    hsize_t most[H5S_MAX_RANK]; /* the chunks that each dimension can ever have */
} listing;

/* HDF5 1.10 reports the chunks of an extensible array as if its unlimited dimension were still in
 * its own place: the dimensions before it are 0, and folded into it. */
static void unfold(const listing *list, uint64_t *cell)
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
    ferry_hdf5_source *source = list->source;
    uint64_t cell[H5S_MAX_RANK] = {0};
    char *at = strchr(list->line.data, '[');
    for (int d = 0; at && d < source->base.shape.rank; d++) {
        cell[d] = strtoull(at + (*at != '\0'), &at, 10) / source->base.chunks.cell[d];
    }
    unfold(list, cell);
    for (int d = 0; at && d < source->base.shape.rank; d++) {
        at = cell[d] < source->base.chunks.cells.size[d] ? at : NULL;
    }
    if (at) {
        *FERRY_APPEND(source->base.written.items, source->base.written.count) =
            ferry_diff_index_of(source->base.shape.rank, source->base.chunks.cells.size, cell);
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

static hsize_t stored_bytes(const ferry_hdf5_source *source, const ferry_diff_box *chunk)
{
    hsize_t bytes = 0;
    ferry_diff_library_tick();
    return H5Dget_chunk_storage_size(source->data, FERRY_HSIZES(chunk->start), &bytes) < 0 ? 0
                                                                                           : bytes;
}

/* H5Dget_chunk_info walks the index again for each chunk. The one call of HDF5 1.10 that walks it
 * once is H5Ddebug, which prints to stdout. Its list is trusted only as far as it can be checked:
 * as many distinct chunks as the index holds, each of which exists. */
static bool list_chunks(ferry_hdf5_source *source, hsize_t count)
{
    listing list = {.source = source};
    H5D_chunk_index_t index = H5D_CHUNK_IDX_BTREE;
    H5Dget_chunk_index_type(source->data, &index);
    H5Sget_simple_extent_dims(source->space, NULL, list.most);
    for (int d = 0; d < source->base.shape.rank; d++) {
        if (list.most[d] == H5S_UNLIMITED && index == H5D_CHUNK_IDX_EARRAY) {
            list.unlimited = d;
        }
        list.most[d] = (list.most[d] - 1) / source->base.chunks.cell[d] + 1;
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
    ferry_diff_set_settle(&source->base.written);
    bool complete = source->base.written.count == count;
    for (size_t i = 0; i < source->base.written.count && complete; i++) {
        ferry_diff_box chunk =
            ferry_diff_grid_box(&source->base.chunks, source->base.written.items[i]);
        complete = stored_bytes(source, &chunk) > 0;
    }
    return complete;
}

/* Asks about every place in turn, for an HDF5 whose list cannot be read. */
static bool search_chunks(ferry_hdf5_source *source, hsize_t count)
{
    enum {
        MAX_PLACES = 1 << 24
    };
    free(source->base.written.items);
    source->base.written = (ferry_diff_set){0};
    uint64_t places = source->base.chunks.cells.elements;
    for (uint64_t i = 0; i < places && places <= MAX_PLACES; i++) {
        ferry_diff_box chunk = ferry_diff_grid_box(&source->base.chunks, i);
        if (stored_bytes(source, &chunk)) {
            *FERRY_APPEND(source->base.written.items, source->base.written.count) = i;
        }
    }
    return source->base.written.count == count;
}

ferry_status ferry_hdf5_chunks_open(ferry_hdf5_source *source, hid_t creation)
{
    const char *file = source->base.object.file->path;
    uint64_t cell[H5S_MAX_RANK] = {0};
    hsize_t count = 0;
    unsigned options = 0;
    bool sound =
        H5Pget_chunk(creation, H5S_MAX_RANK, FERRY_HSIZES(cell)) == source->base.shape.rank &&
        H5Pget_chunk_opts(creation, &options) >= 0 &&
        ferry_hdf5_pipeline_read(creation, &source->pipeline);
    source->base.chunk_bytes = source->base.type.size;
    for (int d = 0; d < source->base.shape.rank && sound; d++) {
        sound = cell[d] && !__builtin_mul_overflow(source->base.chunk_bytes, cell[d],
                                                   &source->base.chunk_bytes);
    }
    if (!sound || H5Dget_num_chunks(source->data, source->space, &count) < 0) {
        return ferry_hdf5_unreadable(file, "the index of chunks");
    }
    source->base.chunks = ferry_diff_grid_make(&source->base.shape, cell);
    source->base.sparse = count != source->base.chunks.cells.elements;
    if (count && source->base.sparse && !list_chunks(source, count) &&
        !search_chunks(source, count)) {
        return ferry_fail(FERRY_INVALID,
                          "the index of chunks in %s does not fit the dataset's shape\n"
                          "  The file is damaged.",
                          file);
    }
    bool whole = source->pipeline.count || source->base.chunk_bytes <= LARGE_CHUNK;
    bool own = source->base.plain && !source->pipeline.foreign && !options && whole;
    if (count && whole) {
        source->base.unit = ferry_diff_grid_box(&source->base.chunks, 0);
    }
    source->base.scratch =
        source->pipeline.count || (count && own) ? 2 * source->base.chunk_bytes : 0;
    source->way = !count ? FERRY_HDF5_UNWRITTEN
                  : own  ? FERRY_HDF5_RAW_CHUNKS
                         : FERRY_HDF5_BY_LIBRARY;
    return FERRY_OK;
}

bool ferry_hdf5_chunks_alike(const ferry_diff_source *first, const ferry_diff_source *second)
{
    const ferry_hdf5_source *a = (const ferry_hdf5_source *)first;
    const ferry_hdf5_source *b = (const ferry_hdf5_source *)second;
    return a->way == FERRY_HDF5_RAW_CHUNKS && b->way == FERRY_HDF5_RAW_CHUNKS &&
           memcmp(a->base.chunks.cell, b->base.chunks.cell, sizeof a->base.chunks.cell) == 0 &&
           memcmp(a->pipeline.ids, b->pipeline.ids, sizeof a->pipeline.ids) == 0 &&
           memcmp(a->pipeline.widths, b->pipeline.widths, sizeof a->pipeline.widths) == 0 &&
           H5Tequal(a->type, b->type) > 0;
}

bool ferry_hdf5_chunk_exists(const ferry_hdf5_source *source, uint64_t index)
{
    return !source->base.sparse || ferry_diff_set_has(&source->base.written, index);
}

/* Reads a chunk's stored bytes into the reader's decoder. */
static ferry_status fetch(const ferry_hdf5_source *source, uint64_t index,
                          ferry_diff_reader *reader)
{
    ferry_hdf5_buffers *buffers = ferry_hdf5_buffers_of(reader);
    if (buffers->fetched == index + 1) {
        return FERRY_OK;
    }
    ferry_hdf5_decoder *decoder = &buffers->decoder;
    ferry_diff_box chunk = ferry_diff_grid_box(&source->base.chunks, index);
    const ferry_diff_file *file = source->base.object.file;
    ferry_diff_library_lock();
    decoder->length = stored_bytes(source, &chunk);
    ferry_status status = decoder->length && (decoder->length <= (size_t)file->size ||
                                              ((const ferry_hdf5_file *)file->state)->spread)
                              ? ferry_diff_buffer_reserve(&decoder->data, decoder->length, 1)
                              : ferry_hdf5_unreadable(file->path, "a chunk");
    if (status == FERRY_OK && H5Dread_chunk(source->data, H5P_DEFAULT, FERRY_HSIZES(chunk.start),
                                            &decoder->skipped, decoder->data.data) < 0) {
        status = ferry_hdf5_unreadable(file->path, "a chunk");
    }
    ferry_diff_library_unlock();
    buffers->fetched = status == FERRY_OK ? index + 1 : 0;
    return status;
}

ferry_status ferry_hdf5_chunks_same(ferry_diff_source *const *sources, uint64_t index,
                                    ferry_diff_reader *readers, bool *same)
{
    const ferry_hdf5_source *own[] = {(ferry_hdf5_source *)sources[0],
                                      (ferry_hdf5_source *)sources[1]};
    *same = false;
    if (!own[0]->pipeline.count || !ferry_hdf5_chunk_exists(own[0], index) ||
        !ferry_hdf5_chunk_exists(own[1], index)) {
        return FERRY_OK;
    }
    ferry_status status = fetch(own[0], index, &readers[0]);
    if (status != FERRY_OK || (status = fetch(own[1], index, &readers[1])) != FERRY_OK) {
        return status;
    }
    const ferry_hdf5_decoder *a = &ferry_hdf5_buffers_of(&readers[0])->decoder;
    const ferry_hdf5_decoder *b = &ferry_hdf5_buffers_of(&readers[1])->decoder;
    *same = a->length == b->length && a->skipped == b->skipped &&
            memcmp(a->data.data, b->data.data, a->length) == 0;
    return FERRY_OK;
}

typedef struct {
    ferry_diff_reader *reader;
    const char *chunk;
    size_t size;
    bool count;
} copy;

static bool copy_run(void *context, uint64_t from, uint64_t to, uint64_t length)
{
    const copy *job = context;
    memcpy(job->reader->values.data + to * job->size, job->chunk + from * job->size,
           length * job->size);
    if (job->count) {
        memset(job->reader->counts.data + to, 1, length);
    }
    return true;
}

static ferry_status read_chunk(const ferry_hdf5_source *source, uint64_t index,
                               const ferry_diff_box *box, ferry_diff_reader *reader)
{
    ferry_status status = fetch(source, index, reader);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_hdf5_buffers *buffers = reader->own;
    buffers->fetched = 0;
    ferry_diff_box chunk = ferry_diff_grid_box(&source->base.chunks, index);
    const char *problem =
        ferry_hdf5_decode(&source->pipeline, source->base.chunk_bytes, &buffers->decoder);
    if (problem) {
        ferry_text place = {0};
        ferry_diff_point_describe(chunk.rank, chunk.start, &place);
        ferry_log("the chunk at %s in %s %s\n  The file is damaged.", place.data,
                  source->base.object.file->path, problem);
        free(place.data);
        return FERRY_INVALID;
    }
    size_t bytes = (size_t)box->rank * sizeof *box->start;
    if (!reader->partial && memcmp(chunk.start, box->start, bytes) == 0 &&
        memcmp(chunk.count, box->count, bytes) == 0) {
        ferry_diff_buffer_swap(&reader->values, &buffers->decoder.data);
    } else {
        ferry_diff_box part = ferry_diff_box_common(&chunk, box);
        ferry_diff_box_runs(&part, &chunk, box, copy_run,
                            &(copy){reader, buffers->decoder.data.data, source->base.type.size,
                                    reader->partial && !source->base.input});
    }
    return FERRY_OK;
}

ferry_status ferry_hdf5_chunks_read(const ferry_hdf5_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader)
{
    ferry_diff_box cover = ferry_diff_grid_cover(&source->base.chunks, box);
    ferry_diff_box at = cover;
    ferry_status status = FERRY_OK;
    do {
        uint64_t index = ferry_diff_index_of(at.rank, source->base.chunks.cells.size, at.start);
        if (ferry_hdf5_chunk_exists(source, index)) {
            status = read_chunk(source, index, box, reader);
        }
    } while (status == FERRY_OK && ferry_diff_box_step(&cover, cover.rank, at.start));
    return status;
}
