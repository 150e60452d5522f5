/* make_input KIND SIZE SIDE FILE: writes one input of the benchmark. Side 1 is one ULP above side
 * 0, or for whole numbers differs in the lowest bit.
 *
 *   plain, big-endian, gzip   SIZE MiB of f64: a smooth field with noise in its low bits
 *   integers, mask            SIZE MiB of i32, or of booleans as h5py writes them
 *   many                      SIZE datasets of 16 values, in groups of 1,000
 *   sparse                    10^18 values, of which SIZE chunks are written */
#include <hdf5.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EDGE = 256,
    SLAB = 32, /* planes written at a time: 16 MiB */
    SLAB_VALUES = SLAB * EDGE * EDGE
};

static double values[SLAB_VALUES];
static bool nudged;

static void fill(uint64_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t at = first + i, noise = at * 0x9e3779b97f4a7c15, bits;
        double smooth = 300 + 20 * sin((double)(at % EDGE) * 0.02 + (double)(at >> 8) * 1e-3);
        memcpy(&bits, &smooth, sizeof bits);
        bits = (bits ^ (noise ^ noise << 29) >> 44) + nudged;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

static bool write_box(hid_t dataset, int rank, const hsize_t *start, const hsize_t *count)
{
    hid_t memory = H5Screate_simple(rank, count, NULL), space = H5Dget_space(dataset);
    bool written = H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                   H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values) >= 0;
    H5Sclose(space);
    H5Sclose(memory);
    return written;
}

static bool write_field(hid_t file, const char *kind, hsize_t mebibytes)
{
    hsize_t planes = 2 * mebibytes;
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (strcmp(kind, "gzip") == 0) {
        H5Pset_chunk(creation, 3, (hsize_t[]){SLAB, 64, 64});
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, 4);
    }
    hid_t dataset =
        H5Dcreate2(file, "field", strcmp(kind, "big-endian") == 0 ? H5T_IEEE_F64BE : H5T_IEEE_F64LE,
                   H5Screate_simple(3, (hsize_t[]){planes, EDGE, EDGE}, NULL), H5P_DEFAULT,
                   creation, H5P_DEFAULT);
    bool written = true;
    for (hsize_t plane = 0; plane < planes && written; plane += SLAB) {
        fill(plane * EDGE * EDGE, SLAB_VALUES);
        written = write_box(dataset, 3, (hsize_t[]){plane, 0, 0}, (hsize_t[]){SLAB, EDGE, EDGE});
    }
    return H5Dclose(dataset) >= 0 && written;
}

static bool write_whole_numbers(hid_t file, bool mask, hsize_t mebibytes)
{
    hid_t type = mask ? H5Tenum_create(H5T_NATIVE_INT8) : H5T_NATIVE_INT32;
    if (mask) {
        H5Tenum_insert(type, "FALSE", &(int8_t){0});
        H5Tenum_insert(type, "TRUE", &(int8_t){1});
    }
    size_t count = mebibytes << 18;
    uint32_t *words = malloc(count * sizeof *words);
    for (size_t i = 0; words && i < count; i++) {
        words[i] = ((uint32_t)(i * 0x9e3779b97f4a7c15 >> 40) & (mask ? 0x010101 : ~0u)) ^ nudged;
    }
    hid_t space = H5Screate_simple(1, (hsize_t[]){mask ? 4 * count : count}, NULL);
    hid_t dataset = H5Dcreate2(file, "field", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool written = words && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, words) >= 0;
    free(words);
    return H5Dclose(dataset) >= 0 && written;
}

static bool write_many(hid_t file, hsize_t count)
{
    hid_t links = H5Pcreate(H5P_LINK_CREATE), space = H5Screate_simple(1, (hsize_t[]){16}, NULL);
    H5Pset_create_intermediate_group(links, 1);
    bool written = true;
    for (unsigned long long i = 0; i < count && written; i++) {
        char path[64];
        snprintf(path, sizeof path, "/level%llu/patch%llu", i / 1000, i);
        hid_t dataset =
            H5Dcreate2(file, path, H5T_IEEE_F64LE, space, links, H5P_DEFAULT, H5P_DEFAULT);
        fill(16 * i, 16);
        written = write_box(dataset, 1, (hsize_t[]){0}, (hsize_t[]){16}) && H5Dclose(dataset) >= 0;
    }
    return written;
}

static bool write_sparse(hid_t file, hsize_t chunks)
{
    const hsize_t side = 1000000000, chunk[] = {10, 10};
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, chunk);
    hid_t dataset = H5Dcreate2(file, "field", H5T_IEEE_F64LE,
                               H5Screate_simple(2, (hsize_t[]){side, side}, NULL), H5P_DEFAULT,
                               creation, H5P_DEFAULT);
    bool written = true;
    for (hsize_t i = 0; i < chunks && written; i++) {
        fill(100 * i, 100);
        written = write_box(dataset, 2, (hsize_t[]){i * 79190 % side, i * 1047290 % side}, chunk);
    }
    return H5Dclose(dataset) >= 0 && written;
}

static bool write_kind(hid_t file, const char *kind, hsize_t size)
{
    bool mask = strcmp(kind, "mask") == 0;
    return strcmp(kind, "many") == 0               ? write_many(file, size)
           : strcmp(kind, "sparse") == 0           ? write_sparse(file, size)
           : mask || strcmp(kind, "integers") == 0 ? write_whole_numbers(file, mask, size)
                                                   : write_field(file, kind, size);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("Usage: make_input KIND SIZE SIDE FILE\n", stderr);
        return EXIT_FAILURE;
    }
    hsize_t size = strtoull(argv[2], NULL, 10);
    nudged = strcmp(argv[3], "1") == 0;
    hid_t file = H5Fcreate(argv[4], H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    bool written = file >= 0 && write_kind(file, argv[1], size);
    return written && H5Fclose(file) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
