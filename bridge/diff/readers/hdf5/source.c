#include "diff/readers/hdf5/source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static ferry_status read_fill(ferry_hdf5_source *source, hid_t creation)
{
    H5D_fill_value_t kind;
    if (H5Pfill_value_defined(creation, &kind) < 0) {
        return ferry_hdf5_unreadable(source->base.object.file->path, "the fill value");
    }
    if (kind == H5D_FILL_VALUE_USER_DEFINED) {
        source->base.fill = ferry_alloc(1, source->base.type.size);
        if (H5Pget_fill_value(creation, source->type, source->base.fill) < 0) {
            return ferry_hdf5_unreadable(source->base.object.file->path, "the fill value");
        }
    }
    return FERRY_OK;
}

ferry_status ferry_hdf5_source_need_fill(ferry_diff_source *base)
{
    ferry_hdf5_source *source = (ferry_hdf5_source *)base;
    if (source->way != FERRY_HDF5_DIRECT || base->fill) {
        return FERRY_OK;
    }
    FERRY_SCOPED hid_t creation = H5Dget_create_plist(source->data);
    return read_fill(source, creation);
}

/* Adds the next file of external storage to `resolved`, and takes its bytes from `needed`. */
static ferry_status add_segment(ferry_hdf5_source *source, hid_t creation, unsigned index,
                                hid_t resolved, uint64_t *needed)
{
    const ferry_diff_file *owner = source->base.object.file;
    char name[PATH_MAX] = "";
    off_t offset;
    hsize_t bytes;
    if (H5Pget_external(creation, index, sizeof name - 1, name, &offset, &bytes) < 0) {
        return ferry_hdf5_unreadable(owner->path, "the list of external storage");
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
    source->base.input |= file->shared;
    ferry_diff_source_add_origin(&source->base, (ferry_diff_origin){file, (uint64_t)offset});
    char *path = realpath(file->path, NULL);
    herr_t added = H5Pset_external(resolved, path ? path : file->path, offset, bytes);
    free(path);
    return added < 0 ? ferry_hdf5_unreadable(owner->path, "the external storage") : FERRY_OK;
}

/* Reads through a dataset in memory whose external storage has the resolved names. */
static ferry_status open_external(ferry_hdf5_source *source, hid_t creation, int segments)
{
    static unsigned stand_ins;
    const char *path = source->base.object.file->path;
    uint64_t needed;
    if (!source->base.plain ||
        __builtin_mul_overflow(source->base.shape.elements, source->base.type.size, &needed)) {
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
    if (status != FERRY_OK || source->base.object.file->side->mode == FERRY_DIFF_SURVEY) {
        return status;
    }
    FERRY_SCOPED hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 4096, false);
    H5Pset_fill_time(resolved, H5D_FILL_TIME_NEVER);
    char *name = ferry_format("/dev/null/%u", stand_ins++); /* no file on disk can have this name */
    FERRY_SCOPED hid_t file = H5Fcreate(name, H5F_ACC_EXCL, H5P_DEFAULT, access);
    free(name);
    FERRY_SCOPED hid_t type = H5Tcopy(source->type);
    FERRY_SCOPED hid_t space = source->base.shape.class == FERRY_DIFF_SCALAR
                                   ? H5Screate(H5S_SCALAR)
                                   : H5Screate_simple(source->base.shape.rank,
                                                      FERRY_HSIZES(source->base.shape.size), NULL);
    ferry_hdf5_close(&source->data);
    source->data = H5Dcreate2(file, "data", type, space, H5P_DEFAULT, resolved, H5P_DEFAULT);
    return source->data < 0 ? ferry_hdf5_unreadable(path, "the external storage") : FERRY_OK;
}

static ferry_status read_space(ferry_hdf5_source *source)
{
    source->space = H5Dget_space(source->data);
    return ferry_hdf5_shape_read(source->space, source->base.object.file->path,
                                 &source->base.shape);
}

static ferry_status open_direct(ferry_hdf5_source *source)
{
    ferry_diff_file *file = source->base.object.file;
    hid_t id;
    ferry_status status = read_space(source);
    if (status != FERRY_OK || (status = ferry_hdf5_file_open(file, &id)) != FERRY_OK) {
        return status;
    }
    hsize_t bytes = H5Dget_storage_size(source->data);
    void *descriptor;
    if (H5Fget_vfd_handle(id, H5P_DEFAULT, &descriptor) < 0 ||
        bytes / source->base.type.size < source->base.shape.elements ||
        source->offset > (uint64_t)file->size || bytes > (uint64_t)file->size - source->offset) {
        return ferry_hdf5_unreadable(file->path, "the values");
    }
    source->way = FERRY_HDF5_DIRECT;
    source->descriptor = *(int *)descriptor;
    return FERRY_OK;
}

static ferry_status open_by_layout(ferry_hdf5_source *source)
{
    FERRY_SCOPED hid_t creation = H5Dget_create_plist(source->data);
    H5D_layout_t layout = creation < 0 ? H5D_LAYOUT_ERROR : H5Pget_layout(creation);
    if (layout == H5D_LAYOUT_ERROR) {
        return ferry_hdf5_unreadable(source->base.object.file->path, "the layout");
    }
    ferry_status status = read_fill(source, creation);
    if (status == FERRY_OK) {
        status =
            layout == H5D_VIRTUAL ? ferry_hdf5_virtual_open(source, creation) : read_space(source);
    }
    if (status != FERRY_OK || layout == H5D_VIRTUAL || !source->base.shape.elements) {
        return status;
    }
    source->way = FERRY_HDF5_BY_LIBRARY;
    int segments = H5Pget_external_count(creation);
    if (segments > 0) {
        return open_external(source, creation, segments);
    }
    if (layout == H5D_CHUNKED && source->base.object.file->side->mode != FERRY_DIFF_SURVEY) {
        return ferry_hdf5_chunks_open(source, creation);
    }
    if (layout == H5D_CONTIGUOUS && !H5Dget_storage_size(source->data)) {
        source->way = FERRY_HDF5_UNWRITTEN;
    }
    return FERRY_OK;
}

ferry_status ferry_hdf5_source_open(const ferry_diff_object *object, ferry_hdf5_source *source)
{
    source->base.object = *object;
    source->data = object->id;
    H5Iinc_ref(source->base.object.id);
    H5Iinc_ref(source->data);
    source->base.input = object->file->shared;
    source->type = H5Dget_type(source->data);
    if (source->type < 0 || !(source->base.type = ferry_hdf5_type_read(source->type)).size) {
        return ferry_hdf5_unreadable(object->file->path, "the type");
    }
    source->base.plain = ferry_diff_type_is_plain(&source->base.type);
    const ferry_hdf5_file *file = object->file->state;
    for (size_t i = 0; i < file->part_count; i++) {
        ferry_diff_source_add_origin(&source->base, (ferry_diff_origin){file->parts[i], 0});
    }
    /* The common case needs no creation list, which is slow to get. Where there is no offset, HDF5
     * gives one less than the size of the user block: that is 0 or a power of two. */
    source->offset =
        source->base.plain && !file->spread ? H5Dget_offset(source->data) : HADDR_UNDEF;
    return source->offset & (source->offset + 1) ? open_direct(source) : open_by_layout(source);
}

void ferry_hdf5_source_close(ferry_hdf5_source *source)
{
    ferry_hdf5_virtual_close(source);
    if (source->base.fill && !source->base.plain) {
        FERRY_SCOPED hid_t one = H5Screate(H5S_SCALAR);
        H5Dvlen_reclaim(source->type, one, H5P_DEFAULT, source->base.fill);
    }
    ferry_hdf5_close(&source->space);
    ferry_hdf5_close(&source->type);
    ferry_hdf5_close(&source->data);
    ferry_diff_object_close(&source->base.object);
    ferry_diff_source_clear(&source->base);
    *source = (ferry_hdf5_source){0};
}

ferry_status ferry_hdf5_source_new(const ferry_diff_object *object, ferry_diff_source **source)
{
    ferry_hdf5_source *own = ferry_alloc(1, sizeof *own);
    ferry_status status = ferry_hdf5_source_open(object, own);
    own->base.unwritten = own->way == FERRY_HDF5_UNWRITTEN;
    own->base.gathered = own->way == FERRY_HDF5_VIRTUAL;
    *source = &own->base;
    return status;
}

void ferry_hdf5_source_delete(ferry_diff_source *base)
{
    ferry_hdf5_source_close((ferry_hdf5_source *)base);
    free(base);
}

static bool count_in(hid_t selection, char value, const ferry_hdf5_request *request)
{
    return selection >= 0 && H5Dfill(&value, H5T_NATIVE_CHAR, request->reader->counts.data,
                                     H5T_NATIVE_CHAR, selection) >= 0;
}

static bool count_written(const ferry_hdf5_source *source, const ferry_hdf5_request *request)
{
    bool none = source->base.input || source->way == FERRY_HDF5_UNWRITTEN;
    bool done = count_in(request->to, (char)(!none && !source->base.sparse), request);
    ferry_diff_box bounds = {.rank = source->base.shape.rank};
    if (!done || none || !source->base.sparse ||
        H5Sget_select_bounds(request->from, FERRY_HSIZES(bounds.start),
                             FERRY_HSIZES(bounds.count)) < 0) {
        return done;
    }
    for (int d = 0; d < bounds.rank; d++) {
        bounds.count[d] += 1 - bounds.start[d];
    }
    ferry_diff_box cover = ferry_diff_grid_cover(&source->base.chunks, &bounds);
    ferry_diff_box at = cover;
    do {
        uint64_t index = ferry_diff_index_of(at.rank, source->base.chunks.cells.size, at.start);
        if (ferry_hdf5_chunk_exists(source, index)) {
            ferry_diff_box chunk = ferry_diff_grid_box(&source->base.chunks, index);
            chunk = ferry_diff_box_common(&chunk, &bounds);
            FERRY_SCOPED hid_t within = ferry_hdf5_select(source->space, &chunk);
            FERRY_SCOPED hid_t part =
                H5Sselect_project_intersection(request->from, request->to, within);
            done = count_in(part, 1, request);
        }
    } while (done && ferry_diff_box_step(&cover, cover.rank, at.start));
    return done;
}

static ferry_status explain_failure(const ferry_hdf5_source *source,
                                    const ferry_hdf5_buffers *buffers)
{
    if (buffers->heap_bytes > buffers->heap_limit) {
        return FERRY_TOO_LARGE;
    }
    hid_t errors = H5Eget_current_stack();
    for (int i = 0; i < source->pipeline.count; i++) {
        if (H5Zfilter_avail(source->pipeline.ids[i]) <= 0) {
            H5Eclose_stack(errors);
            return ferry_fail(FERRY_UNSUPPORTED,
                              "its values in %s need filter %d, which this HDF5 lacks\n"
                              "  Install that plugin, and name its folder in HDF5_PLUGIN_PATH.",
                              source->base.object.file->path, (int)source->pipeline.ids[i]);
        }
    }
    H5Eset_current_stack(errors);
    return ferry_hdf5_unreadable(source->base.object.file->path, "the values");
}

ferry_status ferry_hdf5_source_serve(ferry_hdf5_source *source, const ferry_hdf5_request *request)
{
    if (source->way == FERRY_HDF5_VIRTUAL) {
        return ferry_hdf5_virtual_serve(source, request);
    }
    ferry_diff_library_tick();
    if (H5Dread(source->data, request->type, request->to, request->from, request->transfer,
                request->reader->values.data) < 0 ||
        (request->reader->partial && !count_written(source, request))) {
        return explain_failure(source, request->reader->own);
    }
    return FERRY_OK;
}

static void *take_heap(size_t bytes, void *context)
{
    ferry_hdf5_buffers *buffers = context;
    buffers->heap_bytes += bytes;
    return buffers->heap_bytes > buffers->heap_limit ? NULL
                                                     : ferry_arena_alloc(&buffers->heap, bytes, 1);
}

static void leave_heap(void *memory, void *context)
{
    (void)memory;
    (void)context;
}

static ferry_status read_by_library(ferry_hdf5_source *source, const ferry_diff_box *box,
                                    ferry_diff_reader *reader)
{
    FERRY_SCOPED hid_t transfer = source->base.plain ? H5P_DEFAULT : H5Pcreate(H5P_DATASET_XFER);
    if (!source->base.plain) {
        H5Pset_vlen_mem_manager(transfer, take_heap, reader->own, leave_heap, NULL);
    }
    FERRY_SCOPED hid_t from = ferry_hdf5_select(source->space, box);
    FERRY_SCOPED hid_t to = source->base.shape.class == FERRY_DIFF_SCALAR
                                ? H5Screate(H5S_SCALAR)
                                : H5Screate_simple(box->rank, FERRY_HSIZES(box->count), NULL);
    return ferry_hdf5_source_serve(source,
                                   &(ferry_hdf5_request){source->type, transfer, from, to, reader});
}

static void release_buffers(void *own)
{
    ferry_hdf5_buffers *buffers = own;
    ferry_hdf5_decoder_free(&buffers->decoder);
    ferry_arena_free(&buffers->heap);
    free(buffers);
}

ferry_hdf5_buffers *ferry_hdf5_buffers_of(ferry_diff_reader *reader)
{
    if (!reader->own) {
        reader->own = ferry_alloc(1, sizeof(ferry_hdf5_buffers));
        reader->release = release_buffers;
    }
    return reader->own;
}

ferry_status ferry_hdf5_source_read(ferry_diff_source *base, const ferry_diff_box *box,
                                    ferry_diff_reader *reader)
{
    ferry_hdf5_source *source = (ferry_hdf5_source *)base;
    if (source->way == FERRY_HDF5_RAW_CHUNKS) {
        return ferry_hdf5_chunks_read(source, box, reader);
    }
    if (source->way == FERRY_HDF5_DIRECT) {
        ferry_diff_stored array = {base->object.file->path, source->descriptor, source->offset,
                                   base->type.size, &base->shape};
        return ferry_diff_stored_read(&array, box, reader->values.data);
    }
    ferry_hdf5_buffers *buffers = ferry_hdf5_buffers_of(reader);
    ferry_arena_free(&buffers->heap);
    buffers->heap_bytes = 0;
    buffers->heap_limit = ferry_diff_box_elements(box) > 1 ? FERRY_DIFF_HEAP_LIMIT : SIZE_MAX;
    ferry_diff_library_lock();
    ferry_status status = read_by_library(source, box, reader);
    ferry_diff_library_unlock();
    return status;
}
