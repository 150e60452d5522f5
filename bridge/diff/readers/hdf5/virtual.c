/* Virtual datasets. Their sources are found and read here, because HDF5 gives fill values for one
 * that is missing, and looks for them without regard to which side is asking. */
#include "diff/readers/hdf5/source.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 16,
    MAX_OPEN = 32,
    GAP_SEARCH = 16 /* how far past the end of a numbered series to look for more of it */
};

typedef struct ferry_hdf5_mapping {
    ferry_diff_file *file;
    haddr_t address;
    hid_t here;                /* the selection in the virtual dataset */
    hid_t there;               /* the selection in the source */
    ferry_hdf5_source *source; /* while it is open */
} mapping;

/* A regular selection that has no end in one dimension. */
typedef struct {
    int endless; /* that dimension, or -1 for any other selection */
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
} series;

typedef struct {
    ferry_hdf5_source *source;
    hsize_t reach[H5S_MAX_RANK];     /* one past the last mapped element */
    hsize_t first_gap[H5S_MAX_RANK]; /* where the shortest numbered series ends */
    char *gap_names[H5S_MAX_RANK];
    bool endless[H5S_MAX_RANK];
} survey;

static series series_of(hid_t selection)
{
    series found = {.endless = -1};
    if (H5Sget_select_type(selection) == H5S_SEL_HYPERSLABS &&
        H5Sis_regular_hyperslab(selection) > 0 &&
        H5Sget_regular_hyperslab(selection, found.start, found.stride, found.count, found.block) >=
            0) {
        for (int d = H5Sget_simple_extent_ndims(selection) - 1; d >= 0; d--) {
            if (found.count[d] == H5S_UNLIMITED || found.block[d] == H5S_UNLIMITED) {
                found.endless = d;
            }
        }
    }
    return found;
}

/* How many slices of a series lie below `size`. */
static hsize_t slices_below(const series *all, hsize_t size)
{
    int d = all->endless;
    hsize_t span = size > all->start[d] ? size - all->start[d] : 0;
    if (all->block[d] == H5S_UNLIMITED || !all->stride[d]) {
        return span;
    }
    hsize_t rest = span % all->stride[d];
    return span / all->stride[d] * all->block[d] + (rest < all->block[d] ? rest : all->block[d]);
}

/* Selects `slices` slices of a series, from its block `first`. */
static hid_t select_slices(hid_t space, series part, hsize_t first, hsize_t slices)
{
    int d = part.endless;
    hsize_t block = part.block[d], stride = part.stride[d];
    hid_t selection = H5Scopy(space);
    herr_t failed = H5Sselect_none(selection);
    part.start[d] += first * stride;
    part.count[d] = block ? slices / block : 0;
    if (part.count[d]) {
        failed |= H5Sselect_hyperslab(selection, H5S_SELECT_SET, part.start, part.stride,
                                      part.count, part.block);
    }
    part.start[d] += part.count[d] * stride;
    part.block[d] = slices - part.count[d] * block;
    part.count[d] = 1;
    if (part.block[d]) {
        failed |= H5Sselect_hyperslab(selection, H5S_SELECT_OR, part.start, part.stride, part.count,
                                      part.block);
    }
    if (failed) {
        ferry_hdf5_close(&selection);
    }
    return selection;
}

/* Replaces %b by `block`, and %% by %. */
static char *expand(const char *pattern, hsize_t block)
{
    ferry_text name = {0};
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'b') {
            ferry_text_printf(&name, "%llu", (unsigned long long)block);
            at++;
        } else {
            at += at[0] == '%' && at[1] == '%';
            ferry_text_append(&name, at, 1);
        }
    }
    return ferry_text_take(&name);
}

static char *read_name(ssize_t (*get)(hid_t, size_t, char *, size_t), hid_t creation, size_t index)
{
    ssize_t length = get(creation, index, NULL, 0);
    char *name = ferry_alloc(length > 0 ? (size_t)length + 1 : 1, 1);
    if (length > 0) {
        get(creation, index, name, (size_t)length + 1);
    }
    return name;
}

/* The patterns that name a mapping's source. */
typedef struct {
    char *file;
    char *dataset;
} target;

/* Opens a source, or returns FERRY_NOT_FOUND and says in `missing` what there is not. */
static ferry_status open_target(const ferry_hdf5_source *owner, const target *names, hsize_t block,
                                ferry_hdf5_source *source, char **missing)
{
    char *name = expand(names->file, block), *path = expand(names->dataset, block);
    ferry_diff_file *file = owner->base.object.file;
    ferry_diff_object root = {0}, object = {0};
    ferry_status status = strcmp(name, ".") == 0
                              ? FERRY_OK
                              : ferry_diff_side_find(file, FERRY_DIFF_VIRTUAL_SOURCE, name, &file);
    bool has_file = status == FERRY_OK;
    if (has_file && (status = ferry_diff_object_root(file, &root)) == FERRY_OK) {
        status = ferry_diff_object_find(&root, path, &object);
    }
    if (status == FERRY_OK) {
        source->depth = owner->depth + 1;
        status = object.type == FERRY_DIFF_DATASET ? ferry_hdf5_source_open(&object, source)
                                                   : FERRY_NOT_FOUND;
    }
    if (status == FERRY_NOT_FOUND) {
        *missing = has_file ? ferry_format("%s:%s", name, path) : ferry_strdup(name);
    }
    ferry_diff_object_close(&object);
    ferry_diff_object_close(&root);
    free(name);
    free(path);
    return status;
}

static bool fits(hid_t selection, const ferry_hdf5_source *source)
{
    hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_ndims(selection);
    bool inside = rank == H5Sget_simple_extent_ndims(source->space) &&
                  H5Sget_select_bounds(selection, low, high) >= 0;
    for (int d = 0; d < rank && inside; d++) {
        inside = high[d] < source->base.shape.size[d];
    }
    return inside;
}

static ferry_status add_mapping(survey *all, const ferry_hdf5_source *source, hid_t here,
                                hid_t there)
{
    ferry_hdf5_source *owner = all->source;
    hssize_t points = H5Sget_select_npoints(here);
    if (points == 0) {
        return FERRY_OK;
    }
    if (H5Sget_select_type(there) == H5S_SEL_ALL) {
        there = source->space;
    }
    hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK] = {0};
    if (points < 0 || points != H5Sget_select_npoints(there) || !fits(there, source) ||
        H5Sget_select_bounds(here, low, high) < 0) {
        return ferry_fail(FERRY_INVALID,
                          "its virtual source in %s does not have the shape that %s maps from it",
                          source->base.object.file->path, owner->base.object.file->path);
    }
    if (H5Tdetect_class(source->type, H5T_REFERENCE) > 0 &&
        source->base.object.file != owner->base.object.file) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "its virtual source in %s holds references, which mean nothing in "
                          "another file\n  Compare the sources themselves.",
                          source->base.object.file->path);
    }
    for (int d = 0; d < owner->base.shape.rank; d++) {
        all->reach[d] = high[d] >= all->reach[d] ? high[d] + 1 : all->reach[d];
    }
    mapping *added = FERRY_APPEND(owner->mappings, owner->mapping_count);
    *added = (mapping){source->base.object.file, source->base.object.address, H5Scopy(here),
                       H5Scopy(there), NULL};
    H5Sextent_copy(added->there, source->space);
    ferry_diff_source_add_origin(&owner->base, (ferry_diff_origin){added->file, added->address});
    for (size_t i = 0; i < source->base.origin_count; i++) {
        ferry_diff_source_add_origin(&owner->base, source->base.origins[i]);
    }
    return FERRY_OK;
}

static ferry_status miss(const survey *all, const char *name)
{
    return ferry_diff_side_miss(all->source->base.object.file, FERRY_DIFF_VIRTUAL_SOURCE, name);
}

static ferry_status map_one(survey *all, const target *names, hid_t here, hid_t there)
{
    ferry_hdf5_source source = {0};
    char *missing = NULL;
    series to = series_of(here), from = series_of(there);
    ferry_status status = open_target(all->source, names, 0, &source, &missing);
    if (status == FERRY_NOT_FOUND) {
        status = miss(all, missing);
    } else if (status == FERRY_OK && to.endless >= 0 && from.endless >= 0) {
        hsize_t slices = slices_below(&from, source.base.shape.size[from.endless]);
        FERRY_SCOPED hid_t some_here = select_slices(here, to, 0, slices);
        FERRY_SCOPED hid_t some_there = select_slices(there, from, 0, slices);
        status = add_mapping(all, &source, some_here, some_there);
    } else if (status == FERRY_OK) {
        status = add_mapping(all, &source, here, there);
    }
    ferry_hdf5_source_close(&source);
    free(missing);
    return status;
}

/* A source for each block, for as long as there are any. One that has a successor is missing. */
static ferry_status map_numbered(survey *all, const target *names, hid_t here, hid_t there)
{
    series to = series_of(here);
    int d = to.endless;
    char *gap = NULL;
    hsize_t end = 0;
    ferry_status status = FERRY_OK;
    for (hsize_t block = 0; status == FERRY_OK && block <= end + GAP_SEARCH; block++) {
        ferry_hdf5_source source = {0};
        char *missing = NULL;
        status = open_target(all->source, names, block, &source, gap ? &missing : &gap);
        if (status == FERRY_OK) {
            FERRY_SCOPED hid_t one = select_slices(here, to, block, to.block[d]);
            status = gap ? miss(all, gap) : add_mapping(all, &source, one, there);
            end = block + 1;
            free(gap);
            gap = NULL;
        }
        status = status == FERRY_NOT_FOUND ? FERRY_OK : status;
        ferry_hdf5_source_close(&source);
        free(missing);
    }
    hsize_t position = to.start[d] + end * to.stride[d];
    if (status == FERRY_OK && !end) {
        status = miss(all, gap);
    } else if (!all->gap_names[d] || position < all->first_gap[d]) {
        all->first_gap[d] = position;
        free(all->gap_names[d]);
        all->gap_names[d] = gap;
        gap = NULL;
    }
    free(gap);
    return status;
}

static ferry_status map_entry(survey *all, hid_t creation, size_t index)
{
    FERRY_SCOPED hid_t here = H5Pget_virtual_vspace(creation, index);
    FERRY_SCOPED hid_t there = H5Pget_virtual_srcspace(creation, index);
    if (here < 0 || there < 0) {
        return ferry_hdf5_unreadable(all->source->base.object.file->path, "the virtual mapping");
    }
    target names = {read_name(H5Pget_virtual_filename, creation, index),
                    read_name(H5Pget_virtual_dsetname, creation, index)};
    int endless = series_of(here).endless;
    if (endless >= 0) {
        all->endless[endless] = true;
    }
    bool numbered = endless >= 0 && series_of(there).endless < 0;
    ferry_status status;
    if (numbered && !strstr(names.file, "%b") && !strstr(names.dataset, "%b")) {
        status = ferry_hdf5_unreadable(all->source->base.object.file->path, "the virtual mapping");
    } else {
        status = (numbered ? map_numbered : map_one)(all, &names, here, there);
    }
    free(names.file);
    free(names.dataset);
    ferry_diff_library_tick();
    return status;
}

/* A dimension that has no end reaches as far as its sources do. */
static ferry_status settle_shape(survey *all)
{
    ferry_hdf5_source *source = all->source;
    if (source->base.shape.class != FERRY_DIFF_SIMPLE) {
        return FERRY_OK;
    }
    ferry_status status = FERRY_OK;
    for (int d = 0; d < source->base.shape.rank && status == FERRY_OK; d++) {
        source->base.shape.size[d] = all->endless[d] ? all->reach[d] : source->base.shape.size[d];
        if (all->gap_names[d] && all->first_gap[d] < source->base.shape.size[d]) {
            status = miss(all, all->gap_names[d]);
        }
    }
    ferry_hdf5_close(&source->space);
    source->space =
        H5Screate_simple(source->base.shape.rank, FERRY_HSIZES(source->base.shape.size), NULL);
    for (size_t i = 0; i < source->mapping_count; i++) {
        if (H5Sget_select_type(source->mappings[i].here) != H5S_SEL_ALL) {
            H5Sextent_copy(source->mappings[i].here, source->space);
        }
    }
    return status == FERRY_OK ? ferry_hdf5_shape_read(source->space, source->base.object.file->path,
                                                      &source->base.shape)
                              : status;
}

ferry_status ferry_hdf5_virtual_open(ferry_hdf5_source *source, hid_t creation)
{
    const char *path = source->base.object.file->path;
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0) {
        return ferry_hdf5_unreadable(path, "the virtual mapping");
    }
    if (source->depth == MAX_DEPTH) {
        return ferry_fail(FERRY_INVALID,
                          "its virtual sources in %s form a cycle, or nest more than %d deep", path,
                          MAX_DEPTH);
    }
    source->way = FERRY_HDF5_VIRTUAL;
    /* Not H5Dget_space, which would open the sources. */
    source->space = count ? H5Pget_virtual_vspace(creation, 0) : H5Dget_space(source->data);
    survey all = {.source = source};
    ferry_status status = ferry_hdf5_shape_read(source->space, path, &source->base.shape);
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        status = map_entry(&all, creation, i);
    }
    if (status == FERRY_OK) {
        status = settle_shape(&all);
    }
    for (int d = 0; d < H5S_MAX_RANK; d++) {
        free(all.gap_names[d]);
    }
    return status;
}

static void close_sources(ferry_hdf5_source *owner)
{
    for (size_t i = 0; i < owner->mapping_count; i++) {
        if (owner->mappings[i].source) {
            ferry_hdf5_source_close(owner->mappings[i].source);
            free(owner->mappings[i].source);
            owner->mappings[i].source = NULL;
        }
    }
    owner->open_mappings = 0;
}

static ferry_status reopen(ferry_hdf5_source *owner, mapping *entry)
{
    if (owner->open_mappings >= MAX_OPEN) {
        close_sources(owner);
    }
    ferry_diff_object object;
    ferry_status status = ferry_hdf5_object_at(entry->file, entry->address, &object);
    if (status != FERRY_OK) {
        return status;
    }
    entry->source = ferry_alloc(1, sizeof *entry->source);
    entry->source->depth = owner->depth + 1;
    owner->open_mappings++;
    status = ferry_hdf5_source_open(&object, entry->source);
    ferry_diff_object_close(&object);
    if (status != FERRY_OK) {
        close_sources(owner);
    }
    return status;
}

static ferry_status serve_mapping(ferry_hdf5_source *owner, mapping *entry,
                                  const ferry_hdf5_request *request)
{
    bool scalar = owner->base.shape.class == FERRY_DIFF_SCALAR;
    FERRY_SCOPED hid_t to =
        scalar ? H5Scopy(request->to)
               : H5Sselect_project_intersection(request->from, request->to, entry->here);
    if (to >= 0 && H5Sget_select_npoints(to) == 0) {
        return FERRY_OK;
    }
    FERRY_SCOPED hid_t from =
        scalar || H5Sget_select_npoints(entry->there) == 1
            ? H5Scopy(entry->there)
            : H5Sselect_project_intersection(entry->here, entry->there, request->from);
    if (to < 0 || from < 0) {
        return ferry_hdf5_unreadable(owner->base.object.file->path, "the virtual mapping");
    }
    ferry_status status = entry->source ? FERRY_OK : reopen(owner, entry);
    ferry_hdf5_request part = {request->type, request->transfer, from, to, request->reader};
    return status == FERRY_OK ? ferry_hdf5_source_serve(entry->source, &part) : status;
}

ferry_status ferry_hdf5_virtual_serve(ferry_hdf5_source *source, const ferry_hdf5_request *request)
{
    hsize_t low[H5S_MAX_RANK] = {0}, high[H5S_MAX_RANK] = {0};
    /* The outermost dataset's fill values are in place already. */
    if ((source->depth && H5Dfill(source->base.fill, source->type, request->reader->values.data,
                                  request->type, request->to) < 0) ||
        H5Sget_select_bounds(request->from, low, high) < 0) {
        return ferry_hdf5_unreadable(source->base.object.file->path, "the virtual mapping");
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < source->mapping_count && status == FERRY_OK; i++) {
        if (source->base.shape.class == FERRY_DIFF_SCALAR ||
            H5Sselect_intersect_block(source->mappings[i].here, low, high) != 0) {
            status = serve_mapping(source, &source->mappings[i], request);
        }
    }
    return status;
}

void ferry_hdf5_virtual_close(ferry_hdf5_source *source)
{
    close_sources(source);
    for (size_t i = 0; i < source->mapping_count; i++) {
        ferry_hdf5_close(&source->mappings[i].here);
        ferry_hdf5_close(&source->mappings[i].there);
    }
    free(source->mappings);
}
