/* Finding the files that an HDF5 file names. */
#include "diff/readers/hdf5/source.h"

typedef struct {
    ferry_diff_object root;
    bool stores_values;
    ferry_status status;
} search;

static ferry_status look_at(search *within, const char *path, const H5L_info_t *info)
{
    const ferry_diff_object *root = &within->root;
    ferry_status status = FERRY_OK;
    if (info->type == H5L_TYPE_HARD) {
        ferry_diff_object object = {0};
        ferry_hdf5_source source = {0};
        status = ferry_hdf5_object_at(root->file, info->u.address, &object);
        if (status == FERRY_OK && object.type == FERRY_DIFF_DATASET) {
            status = ferry_hdf5_source_open(&object, &source);
            within->stores_values |= source.data == object.id && source.way != FERRY_HDF5_VIRTUAL &&
                                     source.way != FERRY_HDF5_UNWRITTEN;
        }
        ferry_hdf5_source_close(&source);
        ferry_diff_object_close(&object);
    } else if (info->type == H5L_TYPE_EXTERNAL) {
        ferry_diff_link link = {0};
        ferry_diff_file *file;
        status = ferry_diff_link_read(root, path, &link);
        if (status == FERRY_OK &&
            (status = ferry_diff_side_find(root->file, FERRY_DIFF_EXTERNAL_LINK, link.file,
                                           &file)) == FERRY_NOT_FOUND) {
            status = ferry_diff_side_miss(root->file, FERRY_DIFF_EXTERNAL_LINK, link.file);
        }
        ferry_diff_link_free(&link);
    }
    return status;
}

static herr_t on_link(hid_t group, const char *path, const H5L_info_t *info, void *context)
{
    (void)group;
    search *within = context;
    ferry_diff_library_at(within->root.file->path, path);
    within->status = look_at(within, path, info);
    return within->status != FERRY_OK;
}

ferry_status ferry_hdf5_survey(const ferry_diff_object *root, bool *stores_values)
{
    search within = {.root = *root};
    herr_t visited = H5Lvisit(root->id, H5_INDEX_NAME, H5_ITER_NATIVE, on_link, &within);
    *stores_values = within.stores_values;
    return visited < 0 ? ferry_hdf5_unreadable(root->file->path, "the links") : within.status;
}
