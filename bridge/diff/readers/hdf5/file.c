#include "diff/readers/hdf5/file.h"

#include "diff/readers/hdf5/filter.h"
#include "diff/readers/hdf5/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The signature is at the start, or behind a user block: 512 bytes times a power of two. */
bool ferry_hdf5_recognise(int descriptor)
{
    char head[8];
    for (off_t at = 0;
         at < INT64_MAX / 2 && pread(descriptor, head, sizeof head, at) == sizeof head;
         at = at ? 2 * at : 512) {
        if (memcmp(head, "\211HDF\r\n\032\n", sizeof head) == 0) {
            return true;
        }
    }
    return false;
}

static void start_library(void)
{
    static bool started;
    if (!started) {
        started = true;
        H5dont_atexit();
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
        ferry_hdf5_register_lzf();
    }
}

static ferry_hdf5_file *state_of(ferry_diff_file *file)
{
    return file->state ? file->state : (file->state = ferry_alloc(1, sizeof(ferry_hdf5_file)));
}

/* HDF5 counts cached metadata by its size on disk; in memory it is some twenty times that. */
static hid_t make_access_list(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.max_size = 2 << 20;
    cache.min_size = cache.initial_size = 1 << 20;
    H5Pset_mdc_config(access, &cache);
    H5Pset_fapl_sec2(access);
    return access;
}

static ferry_status explain_failure(const ferry_diff_file *file)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", file->path, strerror(errno));
    }
    bool signed_so = ferry_hdf5_recognise(descriptor);
    close(descriptor);
    return signed_so ? ferry_hdf5_unreadable(file->path, "the header")
                     : ferry_fail(FERRY_INVALID, "%s is %s", file->path,
                                  file->size ? "not an HDF5 file" : "empty");
}

ferry_status ferry_hdf5_file_open(ferry_diff_file *file, hid_t *id)
{
    if (file->format != &ferry_diff_hdf5) {
        return ferry_fail(FERRY_INVALID, "%s is not an HDF5 file", file->path);
    }
    ferry_hdf5_file *own = state_of(file);
    if (own->id <= 0) {
        start_library();
        FERRY_SCOPED hid_t list = make_access_list();
        own->id = H5Fopen(file->path, H5F_ACC_RDONLY, list);
        if (own->id < 0) {
            FERRY_SCOPED hid_t errors = H5Eget_current_stack();
            ferry_status status = ferry_hdf5_parts_open(file, list, own);
            if (status != FERRY_OK) {
                H5Eset_current_stack(errors);
                errors = H5I_INVALID_HID;
                return status == FERRY_NOT_FOUND ? explain_failure(file) : status;
            }
        }
        /* A file whose handle is closed stays open for as long as any of its objects is. */
        ferry_diff_side *side = file->side;
        ferry_diff_file **slot = &side->open[side->open_count % FERRY_COUNT_OF(side->open)];
        if (side->open_count++ >= FERRY_COUNT_OF(side->open)) {
            ferry_hdf5_close(&state_of(*slot)->id);
        }
        *slot = file;
    }
    *id = own->id;
    return FERRY_OK;
}

void ferry_hdf5_file_close(ferry_diff_file *file)
{
    ferry_hdf5_file *own = file->state;
    ferry_hdf5_close(&own->id);
    for (size_t i = 0; i < own->name_count; i++) {
        free(own->names[i].path);
    }
    for (size_t i = 0; i < own->dimension_count; i++) {
        free(own->dimensions[i].path);
    }
    free(own->names);
    free(own->dimensions);
    free(own->parts);
    free(own);
}

uint64_t ferry_hdf5_user_block(const ferry_diff_object *root)
{
    FERRY_SCOPED hid_t file = H5Iget_file_id(root->id);
    FERRY_SCOPED hid_t creation = H5Fget_create_plist(file);
    hsize_t bytes = 0;
    H5Pget_userblock(creation, &bytes);
    return bytes;
}

static herr_t add_name(hid_t root, const char *name, const H5O_info_t *info, void *context)
{
    (void)root;
    ferry_hdf5_file *own = context;
    *FERRY_APPEND(own->names, own->name_count) =
        (ferry_hdf5_name){info->addr, ferry_format("/%s", strcmp(name, ".") != 0 ? name : "")};
    ferry_diff_library_tick();
    return 0;
}

static int by_address(const void *a, const void *b)
{
    haddr_t x = ((const ferry_hdf5_name *)a)->address, y = ((const ferry_hdf5_name *)b)->address;
    return (x > y) - (x < y);
}

ferry_status ferry_hdf5_file_name(ferry_diff_file *file, haddr_t address, const char **path)
{
    ferry_hdf5_file *own = state_of(file);
    if (!own->names) {
        hid_t id;
        ferry_status status = ferry_hdf5_file_open(file, &id);
        if (status != FERRY_OK) {
            return status;
        }
        if (H5Ovisit2(id, H5_INDEX_NAME, H5_ITER_INC, add_name, own, H5O_INFO_BASIC) < 0 ||
            !own->names) {
            return ferry_hdf5_unreadable(file->path, "the targets of references");
        }
        qsort(own->names, own->name_count, sizeof *own->names, by_address);
    }
    const ferry_hdf5_name *name = bsearch(&(ferry_hdf5_name){.address = address}, own->names,
                                          own->name_count, sizeof *name, by_address);
    if (!name) {
        return ferry_fail(FERRY_INVALID, "a reference in %s leads to no object that has a name",
                          file->path);
    }
    *path = name->path;
    return FERRY_OK;
}
