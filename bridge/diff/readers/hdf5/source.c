#include "diff/readers/hdf5/source.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* H5Tdetect_class takes a variable-length string for a string, except inside a compound. */
bool ferry_diff_type_is_plain(hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_ARRAY) {
        FERRY_SCOPED hid_t base = H5Tget_super(type);
        return ferry_diff_type_is_plain(base);
    }
    bool plain = class != H5T_NO_CLASS && class != H5T_VLEN && class != H5T_REFERENCE &&
                 (class != H5T_STRING || H5Tis_variable_str(type) == 0);
    int members = class == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    for (int i = 0; i < members && plain; i++) {
        FERRY_SCOPED hid_t member = H5Tget_member_type(type, (unsigned)i);
        plain = ferry_diff_type_is_plain(member);
    }
    return plain;
}

void ferry_diff_source_add_origin(ferry_diff_source *source, ferry_diff_origin origin)
{
    if (!origin.file->shared) {
        *FERRY_APPEND(source->origins, source->origin_count) = origin;
    }
}

static ferry_status read_fill(ferry_diff_source *source, hid_t creation)
{
    H5D_fill_value_t kind;
    if (H5Pfill_value_defined(creation, &kind) < 0) {
        return ferry_diff_unreadable(source->object.file->path, "the fill value");
    }
    if (kind == H5D_FILL_VALUE_USER_DEFINED) {
        source->fill = ferry_alloc(1, source->size);
        if (H5Pget_fill_value(creation, source->type, source->fill) < 0) {
            return ferry_diff_unreadable(source->object.file->path, "the fill value");
        }
    }
    return FERRY_OK;
}

ferry_status ferry_diff_source_need_fill(ferry_diff_source *source)
{
    if (source->way != FERRY_DIFF_DIRECT || source->fill) {
        return FERRY_OK;
    }
    FERRY_SCOPED hid_t creation = H5Dget_create_plist(source->data);
    return read_fill(source, creation);
}

/* Adds the next file of external storage to `resolved`, and takes its bytes from `needed`. */
static ferry_status add_segment(ferry_diff_source *source, hid_t creation, unsigned index,
                                hid_t resolved, uint64_t *needed)
{
    const ferry_diff_file *owner = source->object.file;
    char name[PATH_MAX] = "";
    off_t offset;
    hsize_t bytes;
    if (H5Pget_external(creation, index, sizeof name - 1, name, &offset, &bytes) < 0) {
        return ferry_diff_unreadable(owner->path, "the list of external storage");
    }
    bytes = bytes < *needed ? bytes : *needed;
    *needed -= bytes;
    ferry_diff_file *file;
    ferry_status status = ferry_diff_side_find(owner, FERRY_DIFF_RAW_STORAGE, name, &file);
    if (status != FERRY_OK || owner->side->mode == FERRY_DIFF_SURVEY) {
        return status == FERRY_NOT_FOUND ? ferry_diff_side_miss(owner, FERRY_DIFF_RAW_STORAGE, name)
                                         : status;
    }
    if (offset > file->size || bytes > (hsize_t)(file->size - offset)) {
        return ferry_fail(FERRY_INVALID, "its external storage %s is cut short: %s bytes of %s",
                          file->path, ferry_grouped((uint64_t)file->size).digits,
                          ferry_grouped((uint64_t)offset + bytes).digits);
    }
    source->input |= file->shared;
    ferry_diff_source_add_origin(source, (ferry_diff_origin){file, (uint64_t)offset});
    char *path = realpath(file->path, NULL);
    herr_t added = H5Pset_external(resolved, path ? path : file->path, offset, bytes);
    free(path);
    return added < 0 ? ferry_diff_unreadable(owner->path, "the external storage") : FERRY_OK;
}

/* Reads through a dataset in memory whose external storage has the resolved names. */
static ferry_status open_external(ferry_diff_source *source, hid_t creation, int segments)
{
    static unsigned stand_ins;
    const char *path = source->object.file->path;
    uint64_t needed;
    if (!source->plain || __builtin_mul_overflow(source->shape.elements, source->size, &needed)) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s keeps variable-length data or references in external storage, which "
                          "ferry cannot read\n  Copy it into the file with h5repack -l CONTI.",
                          path);
    }
    FERRY_SCOPED hid_t resolved = H5Pcreate(H5P_DATASET_CREATE);
    ferry_status status = FERRY_OK;
    for (int i = 0; i < segments && needed && status == FERRY_OK; i++) {
        status = add_segment(source, creation, (unsigned)i, resolved, &needed);
    }
    if (status != FERRY_OK || source->object.file->side->mode == FERRY_DIFF_SURVEY) {
        return status;
    }
    FERRY_SCOPED hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 4096, false);
    H5Pset_fill_time(resolved, H5D_FILL_TIME_NEVER);
    char *name = ferry_format("/dev/null/%u", stand_ins++); /* no file on disk can have this name */
    FERRY_SCOPED hid_t file = H5Fcreate(name, H5F_ACC_EXCL, H5P_DEFAULT, access);
    free(name);
    FERRY_SCOPED hid_t type = H5Tcopy(source->type);
    FERRY_SCOPED hid_t space = source->shape.class == H5S_SCALAR
                                   ? H5Screate(H5S_SCALAR)
                                   : H5Screate_simple(source->shape.rank, source->shape.size, NULL);
    ferry_diff_close(&source->data);
    source->data = H5Dcreate2(file, "data", type, space, H5P_DEFAULT, resolved, H5P_DEFAULT);
    return source->data < 0 ? ferry_diff_unreadable(path, "the external storage") : FERRY_OK;
}

static ferry_status read_space(ferry_diff_source *source)
{
    source->space = H5Dget_space(source->data);
    return ferry_diff_shape_read(source->space, source->object.file->path, &source->shape);
}

static ferry_status open_direct(ferry_diff_source *source)
{
    ferry_diff_file *file = source->object.file;
    hid_t id;
    ferry_status status = read_space(source);
    if (status != FERRY_OK || (status = ferry_diff_file_open(file, &id)) != FERRY_OK) {
        return status;
    }
    hsize_t bytes = H5Dget_storage_size(source->data);
    void *descriptor;
    if (H5Fget_vfd_handle(id, H5P_DEFAULT, &descriptor) < 0 ||
        bytes / source->size < source->shape.elements || source->offset > (uint64_t)file->size ||
        bytes > (uint64_t)file->size - source->offset) {
        return ferry_diff_unreadable(file->path, "the values");
    }
    source->way = FERRY_DIFF_DIRECT;
    source->descriptor = *(int *)descriptor;
    return FERRY_OK;
}

static ferry_status open_by_layout(ferry_diff_source *source)
{
    FERRY_SCOPED hid_t creation = H5Dget_create_plist(source->data);
    H5D_layout_t layout = creation < 0 ? H5D_LAYOUT_ERROR : H5Pget_layout(creation);
    if (layout == H5D_LAYOUT_ERROR) {
        return ferry_diff_unreadable(source->object.file->path, "the layout");
    }
    ferry_status status = read_fill(source, creation);
    if (status == FERRY_OK) {
        status =
            layout == H5D_VIRTUAL ? ferry_diff_virtual_open(source, creation) : read_space(source);
    }
    if (status != FERRY_OK || layout == H5D_VIRTUAL || !source->shape.elements) {
        return status;
    }
    source->way = FERRY_DIFF_BY_LIBRARY;
    int segments = H5Pget_external_count(creation);
    if (segments > 0) {
        return open_external(source, creation, segments);
    }
    if (layout == H5D_CHUNKED && source->object.file->side->mode != FERRY_DIFF_SURVEY) {
        return ferry_diff_chunks_open(source, creation);
    }
    if (layout == H5D_CONTIGUOUS && !H5Dget_storage_size(source->data)) {
        source->way = FERRY_DIFF_UNWRITTEN;
    }
    return FERRY_OK;
}

ferry_status ferry_diff_source_open(const ferry_diff_object *object, ferry_diff_source *source)
{
    source->object = *object;
    source->data = object->id;
    H5Iinc_ref(source->object.id);
    H5Iinc_ref(source->data);
    source->input = object->file->shared;
    source->type = H5Dget_type(source->data);
    if (source->type < 0 || !(source->size = H5Tget_size(source->type))) {
        return ferry_diff_unreadable(object->file->path, "the type");
    }
    source->plain = ferry_diff_type_is_plain(source->type);
    /* The common case needs no creation list, which is slow to get. Where there is no offset, HDF5
     * gives one less than the size of the user block: that is 0 or a power of two. */
    source->offset = source->plain ? H5Dget_offset(source->data) : HADDR_UNDEF;
    return source->offset & (source->offset + 1) ? open_direct(source) : open_by_layout(source);
}

void ferry_diff_source_close(ferry_diff_source *source)
{
    ferry_diff_virtual_close(source);
    if (source->fill && !source->plain) {
        FERRY_SCOPED hid_t one = H5Screate(H5S_SCALAR);
        H5Dvlen_reclaim(source->type, one, H5P_DEFAULT, source->fill);
    }
    ferry_diff_close(&source->space);
    ferry_diff_close(&source->type);
    ferry_diff_close(&source->data);
    ferry_diff_close(&source->object.id);
    free(source->fill);
    free(source->written.items);
    free(source->origins);
    *source = (ferry_diff_source){0};
}

static bool count_in(hid_t selection, char value, const ferry_diff_request *request)
{
    return selection >= 0 && H5Dfill(&value, H5T_NATIVE_CHAR, request->reader->counts.data,
                                     H5T_NATIVE_CHAR, selection) >= 0;
}

static bool count_written(const ferry_diff_source *source, const ferry_diff_request *request)
{
    bool none = source->input || source->way == FERRY_DIFF_UNWRITTEN;
    bool done = count_in(request->to, (char)(!none && !source->sparse), request);
    ferry_diff_box bounds = {.rank = source->shape.rank};
    if (!done || none || !source->sparse ||
        H5Sget_select_bounds(request->from, bounds.start, bounds.count) < 0) {
        return done;
    }
    for (int d = 0; d < bounds.rank; d++) {
        bounds.count[d] += 1 - bounds.start[d];
    }
    ferry_diff_box cover = ferry_diff_grid_cover(&source->chunks, &bounds);
    ferry_diff_box at = cover;
    do {
        uint64_t index = ferry_diff_index_of(at.rank, source->chunks.cells.size, at.start);
        if (ferry_diff_chunk_exists(source, index)) {
            ferry_diff_box chunk = ferry_diff_grid_box(&source->chunks, index);
            chunk = ferry_diff_box_common(&chunk, &bounds);
            FERRY_SCOPED hid_t within = ferry_diff_box_select(source->space, &chunk);
            FERRY_SCOPED hid_t part =
                H5Sselect_project_intersection(request->from, request->to, within);
            done = count_in(part, 1, request);
        }
    } while (done && ferry_diff_box_step(&cover, cover.rank, at.start));
    return done;
}

static ferry_status explain_failure(const ferry_diff_source *source,
                                    const ferry_diff_reader *reader)
{
    if (reader->heap_bytes > reader->heap_limit) {
        return FERRY_TOO_LARGE;
    }
    hid_t errors = H5Eget_current_stack();
    for (int i = 0; i < source->pipeline.count; i++) {
        if (H5Zfilter_avail(source->pipeline.ids[i]) <= 0) {
            H5Eclose_stack(errors);
            return ferry_fail(FERRY_UNSUPPORTED,
                              "its values in %s need filter %d, which this HDF5 lacks\n"
                              "  Install that plugin, and name its folder in HDF5_PLUGIN_PATH.",
                              source->object.file->path, (int)source->pipeline.ids[i]);
        }
    }
    H5Eset_current_stack(errors);
    return ferry_diff_unreadable(source->object.file->path, "the values");
}

ferry_status ferry_diff_source_serve(ferry_diff_source *source, const ferry_diff_request *request)
{
    if (source->way == FERRY_DIFF_VIRTUAL) {
        return ferry_diff_virtual_serve(source, request);
    }
    ferry_diff_library_tick();
    if (H5Dread(source->data, request->type, request->to, request->from, request->transfer,
                request->reader->values.data) < 0 ||
        (request->reader->partial && !count_written(source, request))) {
        return explain_failure(source, request->reader);
    }
    return FERRY_OK;
}

static void *take_heap(size_t bytes, void *context)
{
    ferry_diff_reader *reader = context;
    reader->heap_bytes += bytes;
    return reader->heap_bytes > reader->heap_limit ? NULL
                                                   : ferry_arena_alloc(&reader->heap, bytes, 1);
}

static void leave_heap(void *memory, void *context)
{
    (void)memory;
    (void)context;
}

static ferry_status read_by_library(ferry_diff_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader)
{
    FERRY_SCOPED hid_t transfer = source->plain ? H5P_DEFAULT : H5Pcreate(H5P_DATASET_XFER);
    if (!source->plain) {
        H5Pset_vlen_mem_manager(transfer, take_heap, reader, leave_heap, NULL);
    }
    FERRY_SCOPED hid_t from = ferry_diff_box_select(source->space, box);
    FERRY_SCOPED hid_t to = source->shape.class == H5S_SCALAR
                                ? H5Screate(H5S_SCALAR)
                                : H5Screate_simple(box->rank, box->count, NULL);
    return ferry_diff_source_serve(source,
                                   &(ferry_diff_request){source->type, transfer, from, to, reader});
}

typedef struct {
    const ferry_diff_source *source;
    char *values;
} direct_read;

static bool read_run(void *context, uint64_t from, uint64_t to, uint64_t length)
{
    const direct_read *job = context;
    const ferry_diff_source *source = job->source;
    for (size_t done = 0, bytes = length * source->size; done < bytes;) {
        ssize_t got = pread(source->descriptor, job->values + to * source->size + done,
                            bytes - done, (off_t)(source->offset + from * source->size + done));
        if (got == 0 || (got < 0 && errno != EINTR)) {
            ferry_log("cannot read the values in %s: %s", source->object.file->path,
                      got ? strerror(errno) : "the file was cut short");
            return false;
        }
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

/* Starts every element as a fill value that does not count. */
static ferry_status prefill(const ferry_diff_source *source, uint64_t elements,
                            ferry_diff_reader *reader)
{
    char *values = reader->values.data;
    size_t bytes = elements * source->size;
    if (source->fill) {
        memcpy(values, source->fill, source->size);
        for (size_t done = source->size; done < bytes; done *= 2) {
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
    ferry_arena_free(&reader->heap);
    reader->heap_bytes = 0;
    reader->heap_limit = elements > 1 ? FERRY_DIFF_HEAP_LIMIT : SIZE_MAX;
    reader->partial = source->input || source->sparse || source->way == FERRY_DIFF_UNWRITTEN ||
                      source->way == FERRY_DIFF_VIRTUAL;
    ferry_status status = ferry_diff_buffer_reserve(&reader->values, elements, source->size);
    if (status == FERRY_OK && reader->partial) {
        status = prefill(source, elements, reader);
    }
    if (status != FERRY_OK || source->way == FERRY_DIFF_UNWRITTEN) {
        return status;
    }
    if (source->way == FERRY_DIFF_RAW_CHUNKS) {
        return ferry_diff_chunks_read(source, box, reader);
    }
    if (source->way == FERRY_DIFF_DIRECT) {
        ferry_diff_box whole = ferry_diff_box_whole(&source->shape);
        direct_read job = {source, reader->values.data};
        return ferry_diff_box_runs(box, &whole, box, read_run, &job) ? FERRY_OK : FERRY_SYSTEM;
    }
    ferry_diff_library_lock();
    status = read_by_library(source, box, reader);
    ferry_diff_library_unlock();
    return status;
}

void ferry_diff_reader_free(ferry_diff_reader *reader)
{
    free(reader->values.data);
    free(reader->counts.data);
    ferry_diff_decoder_free(&reader->decoder);
    ferry_arena_free(&reader->heap);
    *reader = (ferry_diff_reader){0};
}
