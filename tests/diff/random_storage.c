#include "diff/random_storage.h"

#include "diff/readers/hdf5/handle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

unsigned draw(uint64_t *seed, unsigned limit)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)((*seed >> 32) * limit >> 32);
}

size_t array_count(const array *data)
{
    size_t count = 1;
    for (int d = 0; d < data->rank; d++) {
        count *= data->size[d];
    }
    return count;
}

void array_point(const array *data, size_t index, hsize_t *point)
{
    for (int d = data->rank - 1; d >= 0; d--) {
        point[d] = index % data->size[d];
        index /= data->size[d];
    }
}

static hid_t create_file(const char *name, const char *ending, bool latest, bool user_block)
{
    char path[64];
    snprintf(path, sizeof path, "%s%s", name, ending);
    FERRY_SCOPED hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    FERRY_SCOPED hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_userblock(creation, user_block ? 512 : 0);
    H5Pset_libver_bounds(access, latest ? H5F_LIBVER_LATEST : H5F_LIBVER_EARLIEST,
                         H5F_LIBVER_LATEST);
    return MUST(H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
}

destination destination_open(const char *name, uint64_t *seed)
{
    unsigned bits = draw(seed, 16);
    return (destination){name, create_file(name, ".h5", bits & 1, bits & 2),
                         create_file(name, "-parts.h5", bits & 4, bits & 8), 0};
}

void destination_close(destination *to)
{
    MUST(H5Fclose(to->file));
    MUST(H5Fclose(to->parts));
}

/* Every kind of chunk index follows from the largest sizes and the file's version. */
static void choose_chunks(hid_t creation, const array *data, hsize_t *most, uint64_t *seed)
{
    hsize_t chunk[MOST_RANK];
    for (int d = 0; d < data->rank; d++) {
        unsigned growth = draw(seed, 6);
        most[d] = growth == 0 ? H5S_UNLIMITED : data->size[d] + (growth == 1 ? 9 : 0);
        chunk[d] = 1 + draw(seed, (unsigned)data->size[d] / (1 + draw(seed, 2)) + (growth < 2));
    }
    MUST(H5Pset_chunk(creation, data->rank, chunk));
    unsigned filters = draw(seed, 3) ? draw(seed, 16) & (data->fill ? 15 : 6) : 0;
    MUST(filters & 1 ? H5Pset_fletcher32(creation) : 0);
    MUST(filters & 2 ? H5Pset_shuffle(creation) : 0);
    MUST(filters & 4 ? H5Pset_deflate(creation, 1) : 0);
    MUST(filters == 14 ? H5Pset_fletcher32(creation) : 0);
    MUST(filters == 8 ? H5Pset_nbit(creation) : 0);
    MUST(draw(seed, 12) ? 0 : H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    MUST(draw(seed, 12) ? 0 : H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
}

static bool is_fill(const array *data, size_t index)
{
    size_t size = H5Tget_size(data->memory_type);
    return data->fill && memcmp(data->values + index * size, data->fill, size) == 0;
}

static void write_values(hid_t dataset, const array *data, bool all)
{
    FERRY_SCOPED hid_t space = H5Screate_simple(data->rank, data->size, NULL);
    MUST(all ? 0 : H5Sselect_none(space));
    for (size_t i = 0; i < array_count(data) && !all; i++) {
        hsize_t point[MOST_RANK];
        array_point(data, i, point);
        MUST(is_fill(data, i) ? 0 : H5Sselect_elements(space, H5S_SELECT_APPEND, 1, point));
    }
    if (H5Sget_select_npoints(space)) {
        MUST(H5Dwrite(dataset, data->memory_type, space, space, H5P_DEFAULT, data->values));
    }
}

static void store(destination *to, hid_t file, const char *path, const array *data, int depth,
                  uint64_t *seed);

static herr_t copy_gathered(const void *values, size_t bytes, void *copy)
{
    memcpy(copy, values, bytes);
    return 0;
}

/* The sources take turns along one dimension, slice by slice or in blocks. */
static void map_parts(destination *to, hid_t creation, const array *data, int depth, uint64_t *seed)
{
    int d = (int)draw(seed, (unsigned)data->rank);
    hsize_t size = data->size[d], parts = 1 + draw(seed, size < 3 ? (unsigned)size : 3);
    bool interleaved = draw(seed, 2);
    size_t bytes = array_count(data) * H5Tget_size(data->memory_type);
    char *values = ferry_alloc(2, bytes), file[64], path[32];
    for (hsize_t i = 0; i < parts; i++) {
        hsize_t start[MOST_RANK] = {0}, stride[MOST_RANK] = {1, 1, 1, 1};
        array part = *data;
        part.values = values;
        start[d] = interleaved ? i : size * i / parts;
        stride[d] = interleaved ? parts : 1;
        part.size[d] = interleaved ? (size - i - 1) / parts + 1 : size * (i + 1) / parts - start[d];
        FERRY_SCOPED hid_t here = H5Screate_simple(data->rank, data->size, NULL);
        MUST(H5Sselect_hyperslab(here, H5S_SELECT_SET, start, stride, part.size, NULL));
        MUST(H5Dgather(here, data->values, data->memory_type, bytes, values + bytes, copy_gathered,
                       values));
        bool needed = i == 0;
        for (size_t j = 0; j < array_count(&part); j++) {
            needed |= !is_fill(&part, j);
        }
        if (needed) {
            snprintf(file, sizeof file, "%s-parts.h5", to->name);
            snprintf(path, sizeof path, "/part%u", to->made++);
            store(to, to->parts, path, &part, depth + 1, seed);
            FERRY_SCOPED hid_t there = H5Screate_simple(part.rank, part.size, NULL);
            MUST(H5Pset_virtual(creation, here, depth ? "." : file, path, there));
        }
    }
    free(values);
}

static void store(destination *to, hid_t file, const char *path, const array *data, int depth,
                  uint64_t *seed)
{
    FERRY_SCOPED hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hsize_t most[MOST_RANK];
    memcpy(most, data->size, sizeof most);
    MUST(data->fill ? H5Pset_fill_value(creation, data->memory_type, data->fill) : 0);
    unsigned way = draw(seed, 12);
    bool external = way == 0 && data->fill, gathered = way >= 10 && depth < 2;
    if (external) {
        char name[64];
        snprintf(name, sizeof name, "%s-%u.raw", to->name, to->made++);
        FILE *raw = fopen(name, "w"); /* HDF5 reads a compound before it writes one */
        MUST(raw ? fclose(raw) : -1);
        MUST(H5Pset_external(creation, name, 3, 8 * (hsize_t)(1 + draw(seed, 99))));
        MUST(H5Pset_external(creation, name, 1000, H5F_UNLIMITED));
    } else if (gathered) {
        map_parts(to, creation, data, depth, seed);
    } else if (way == 1 && array_count(data) < 500) {
        MUST(H5Pset_layout(creation, H5D_COMPACT));
    } else if (way > 3) {
        choose_chunks(creation, data, most, seed);
    }
    FERRY_SCOPED hid_t space = H5Screate_simple(data->rank, data->size, most);
    FERRY_SCOPED hid_t dataset =
        MUST(H5Dcreate2(file, path, data->file_type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    if (!gathered) {
        write_values(dataset, data, way < 7);
    }
}

void store_randomly(destination *to, const char *path, const array *data, uint64_t seed)
{
    store(to, to->file, path, data, 0, &seed);
}
