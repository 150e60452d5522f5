/* ferry-replay-save: launches a capture once, and writes its buffers to an HDF5 file. */
#include "base/file.h"
#include "base/log.h"
#include "numeric/compare.h"
#include "protocol/replay.h"
#include "replay/stage/views.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USER_BLOCK 512
#define SLAB_BYTES (16 << 20)

static const char *path;

/* HDF5 cannot close a file that it failed to write, so this leaves without its exit handler. */
static int64_t must(int64_t result)
{
    if (result < 0) {
        ferry_log("cannot write %s: %s", path, errno ? strerror(errno) : "HDF5 failed");
        _exit(FERRY_EXIT_TROUBLE);
    }
    errno = 0;
    return result;
}

static hid_t number_type(const ferry_type *type)
{
    if (type->kind == FERRY_TYPE_FLOAT && type->size < sizeof(float)) {
        ferry_number_format format = ferry_number_float(type->size, type->is_bfloat);
        hid_t half = must(H5Tcopy(H5T_IEEE_F32LE));
        must(H5Tset_fields(half, format.sign_at, format.exponent_at, format.exponent_digits,
                           format.digits_at, format.digits));
        must(H5Tset_precision(half, 8 * type->size));
        must(H5Tset_size(half, type->size));
        must(H5Tset_ebias(half, (size_t)format.bias));
        return half;
    }
    if (type->kind == FERRY_TYPE_FLOAT) {
        return must(H5Tcopy(type->size == sizeof(float) ? H5T_IEEE_F32LE : H5T_IEEE_F64LE));
    }
    hid_t integer = must(H5Tcopy(type->kind == FERRY_TYPE_SIGNED ? H5T_STD_I8LE : H5T_STD_U8LE));
    must(H5Tset_precision(integer, 8 * type->size));
    return integer;
}

static hid_t file_type(const ferry_type *type)
{
    hsize_t count = type->count;
    if (type->kind == FERRY_TYPE_ARRAY) {
        hid_t element = file_type(type->element);
        hid_t array = must(H5Tarray_create2(element, 1, &count));
        H5Tclose(element);
        return array;
    }
    if (type->kind != FERRY_TYPE_STRUCT && type->kind != FERRY_TYPE_OPAQUE) {
        return number_type(type);
    }
    hid_t compound = must(H5Tcreate(type->field_count ? H5T_COMPOUND : H5T_OPAQUE, type->size));
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        if (field->type->size) {
            hid_t member = file_type(field->type);
            must(H5Tinsert(compound, field->name, field->offset, member));
            H5Tclose(member);
        }
    }
    return compound;
}

/* A parameter and a variable can share a name. */
static void make_names_unique(ferry_views *views)
{
    for (size_t i = 1; i < views->count; i++) {
        char **name = &views->items[i].name;
        for (size_t j = 0; j < i && !ferry_starts_with(*name, "allocation"); j++) {
            if (strcmp(*name, views->items[j].name) == 0) {
                char *longer = ferry_format("%s (%zu)", *name, i + 1);
                free(*name);
                *name = longer;
            }
        }
    }
}

static hid_t create_dataset(hid_t group, const ferry_view *view, bool scalar, hid_t *type)
{
    hsize_t count = view->count;
    *type = file_type(&view->element);
    hid_t space = must(scalar ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL));
    hid_t dataset =
        must(H5Dcreate2(group, view->name, *type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    H5Sclose(space);
    return dataset;
}

static void write_slab(hid_t dataset, hid_t type, hsize_t first, hsize_t count, const void *bytes)
{
    hid_t memory = must(H5Screate_simple(1, &count, NULL));
    hid_t space = must(H5Dget_space(dataset));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL));
    must(H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, bytes));
    H5Sclose(space);
    H5Sclose(memory);
}

/* Reads a view from the device and hashes it. It also writes it, unless `group` is 0. */
static ferry_hash copy_view(const ferry_stage *stage, const ferry_view *view, hid_t group)
{
    hid_t type = 0;
    hid_t dataset = group ? create_dataset(group, view, false, &type) : 0;
    uint64_t size = view->element.size, most = SLAB_BYTES / size + 1;
    char *slab = ferry_alloc(most < view->count ? most : view->count, size);
    ferry_hash hashes[2] = {0};
    for (uint64_t first = 0; first < view->count; first += most) {
        uint64_t count = view->count - first < most ? view->count - first : most;
        if (ferry_stage_read(stage, view->address + first * size, count * size, slab) != FERRY_OK) {
            _exit(FERRY_EXIT_TROUBLE);
        }
        hashes[1] = ferry_hash_bytes(slab, count * size);
        hashes[0] = ferry_hash_bytes(hashes, sizeof hashes);
        if (group) {
            write_slab(dataset, type, first, count, slab);
        }
    }
    free(slab);
    if (group) {
        must(H5Dclose(dataset));
        H5Tclose(type);
    }
    return hashes[0];
}

static hid_t create_group(hid_t file, const char *name)
{
    return must(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

static void write_attribute(hid_t file, const char *name, hid_t type, hsize_t count,
                            const void *value)
{
    hid_t space = must(count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL));
    hid_t attribute = must(H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    must(H5Awrite(attribute, type, value));
    must(H5Aclose(attribute));
    H5Sclose(space);
}

static void write_launch(const ferry_stage *stage, hid_t file)
{
    const ferry_capture *capture = &stage->file.capture;
    hid_t text = must(H5Tcopy(H5T_C_S1));
    must(H5Tset_size(text, H5T_VARIABLE));
    write_attribute(file, "symbol", text, 1, &capture->symbol);
    H5Tclose(text);
    write_attribute(file, "launch", H5T_NATIVE_UINT64, 1, &capture->launch);
    write_attribute(file, "rank", H5T_NATIVE_INT, 1, &capture->rank);
    write_attribute(file, "grid", H5T_NATIVE_UINT, 3, capture->grid);
    write_attribute(file, "block", H5T_NATIVE_UINT, 3, capture->block);

    ferry_views views = {0};
    ferry_views_of_arguments(stage, &views);
    hid_t group = create_group(file, "arguments");
    for (const ferry_view *view = views.items; view < views.items + views.count; view++) {
        hid_t type;
        hid_t dataset = create_dataset(group, view, view->count == 1, &type);
        must(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                      capture->arguments + view->address));
        must(H5Dclose(dataset));
        H5Tclose(type);
    }
    must(H5Gclose(group));
    ferry_views_free(&views);
}

/* Nobody else knows of the file yet, and some parallel file systems have no locks. */
static hid_t open_file(bool anew)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    hid_t creation = must(H5Pcreate(H5P_FILE_CREATE));
    must(H5Pset_file_locking(access, false, true));
    must(H5Pset_userblock(creation, USER_BLOCK));
    hid_t file = must(anew ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access)
                           : H5Fopen(path, H5F_ACC_RDWR, access));
    H5Pclose(creation);
    H5Pclose(access);
    return file;
}

static void mark_file(void)
{
    char *mark = ferry_format(FERRY_REPLAY_SAVE_MARK "%d\n", FERRY_REPLAY_SAVE_VERSION);
    int descriptor = (int)must(open(path, O_WRONLY | O_CLOEXEC));
    must(ferry_file_write_all(descriptor, mark, strlen(mark)) ? close(descriptor) : -1);
    free(mark);
}

/* A buffer that the launch left as it was is a link to its input. */
static void write_results(const ferry_stage *stage, const ferry_views *views,
                          const ferry_hash *before, const char *side)
{
    hid_t file = open_file(false);
    hid_t inputs = must(H5Gopen2(file, "input", H5P_DEFAULT));
    hid_t group = create_group(file, side);
    for (size_t i = 0; i < views->count; i++) {
        const ferry_view *view = &views->items[i];
        if (strcmp(copy_view(stage, view, 0).hex, before[i].hex) == 0) {
            must(H5Lcreate_hard(inputs, view->name, group, view->name, H5P_DEFAULT, H5P_DEFAULT));
        } else {
            copy_view(stage, view, group);
        }
    }
    must(H5Gclose(group));
    must(H5Gclose(inputs));
    must(H5Fclose(file));
}

static ferry_status save(const ferry_stage *stage, const char *side)
{
    ferry_views views = {0};
    ferry_views_of_memory(stage, &views);
    make_names_unique(&views);
    hid_t file = strcmp(side, "original") == 0 ? open_file(true) : 0;
    hid_t inputs = file ? create_group(file, "input") : 0;
    ferry_hash *before = ferry_alloc(views.count, sizeof *before);
    for (size_t i = 0; i < views.count; i++) {
        before[i] = copy_view(stage, &views.items[i], inputs);
    }
    if (file) {
        write_launch(stage, file);
        must(H5Gclose(inputs));
        must(H5Fclose(file));
        mark_file();
    }
    ferry_status status = ferry_stage_launch(stage);
    if (status != FERRY_OK && !file) {
        _exit(FERRY_REPLAY_NO_RESULTS);
    }
    if (status == FERRY_OK) {
        write_results(stage, &views, before, side);
    }
    free(before);
    ferry_views_free(&views);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 4 || !ferry_replay_begin()) {
        return ferry_fail(FERRY_EXIT_TROUBLE, "this program is a part of ferry replay");
    }
    path = argv[2];
    signal(SIGXFSZ, SIG_IGN);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    ferry_stage stage;
    ferry_status status = ferry_stage_open(argv[3], NULL, &stage);
    if (status == FERRY_OK) {
        status = save(&stage, argv[1]);
    }
    ferry_stage_close(&stage);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
