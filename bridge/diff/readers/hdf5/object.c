/* HDF5's objects and links, and the format's table of functions. */
#include "diff/readers/hdf5/parts.h"
#include "diff/readers/hdf5/source.h"

#include <stdlib.h>

static ferry_status adopt(ferry_diff_file *file, hid_t id, ferry_diff_object *object)
{
    H5O_info_t info;
    if (id < 0 || H5Oget_info2(id, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS) < 0) {
        ferry_hdf5_log_unreadable(file->path, "an object's header");
        ferry_hdf5_close(&id);
        return FERRY_INVALID;
    }
    *object = (ferry_diff_object){.file = file,
                                  .id = id,
                                  .address = info.addr,
                                  .type = info.type == H5O_TYPE_GROUP     ? FERRY_DIFF_GROUP
                                          : info.type == H5O_TYPE_DATASET ? FERRY_DIFF_DATASET
                                                                          : FERRY_DIFF_NAMED_TYPE,
                                  .attributes = info.num_attrs};
    return FERRY_OK;
}

static ferry_status open_root(ferry_diff_file *file, ferry_diff_object *root)
{
    hid_t id;
    ferry_status status = ferry_hdf5_file_open(file, &id);
    return status == FERRY_OK ? adopt(file, H5Gopen2(id, "/", H5P_DEFAULT), root) : status;
}

ferry_status ferry_hdf5_object_at(ferry_diff_file *file, haddr_t address, ferry_diff_object *object)
{
    hid_t id;
    ferry_status status = ferry_hdf5_file_open(file, &id);
    return status == FERRY_OK ? adopt(file, H5Oopen_by_addr(id, address), object) : status;
}

static ferry_status open_near(const ferry_diff_object *near, uint64_t address,
                              ferry_diff_object *object)
{
    return adopt(near->file, H5Oopen_by_addr(near->id, address), object);
}

static void close_object(ferry_diff_object *object)
{
    H5Idec_ref(object->id);
}

static bool describe_link(hid_t group, const char *name, const H5L_info_t *info,
                          ferry_diff_link *link)
{
    *link = (ferry_diff_link){.name = ferry_strdup(name)};
    if (info->type != H5L_TYPE_SOFT && info->type != H5L_TYPE_EXTERNAL) {
        link->type = info->type == H5L_TYPE_HARD ? FERRY_DIFF_HARD : FERRY_DIFF_USER_DEFINED;
        link->address = info->type == H5L_TYPE_HARD ? info->u.address : (uint64_t)info->type;
        return true;
    }
    link->type = info->type == H5L_TYPE_SOFT ? FERRY_DIFF_SOFT : FERRY_DIFF_EXTERNAL;
    char *value = ferry_alloc(info->u.val_size + 1, 1);
    const char *file = NULL, *path = value;
    bool read = H5Lget_val(group, name, value, info->u.val_size, H5P_DEFAULT) >= 0 &&
                (info->type == H5L_TYPE_SOFT ||
                 H5Lunpack_elink_val(value, info->u.val_size, NULL, &file, &path) >= 0);
    link->file = file ? ferry_strdup(file) : NULL;
    link->path = ferry_strdup(path);
    free(value);
    return read;
}

static ferry_status read_link(const ferry_diff_object *group, const char *name,
                              ferry_diff_link *link)
{
    htri_t exists = H5Lexists(group->id, name, H5P_DEFAULT);
    if (!exists) {
        return FERRY_NOT_FOUND;
    }
    H5L_info_t info;
    ferry_diff_link found = {0};
    if (exists < 0 || H5Lget_info(group->id, name, &info, H5P_DEFAULT) < 0 ||
        !describe_link(group->id, name, &info, &found)) {
        ferry_diff_link_free(&found);
        return ferry_hdf5_unreadable(group->file->path, "a link");
    }
    *link = found;
    return FERRY_OK;
}

static herr_t add_link(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    ferry_diff_links *links = context;
    return describe_link(group, name, info, FERRY_APPEND(links->items, links->count)) ? 0 : -1;
}

static ferry_status list_links(const ferry_diff_object *group, ferry_diff_links *links)
{
    if (H5Literate(group->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_link, links) < 0) {
        return ferry_hdf5_unreadable(group->file->path, "the members of the group");
    }
    return FERRY_OK;
}

static ferry_status read_named_type(const ferry_diff_object *object, ferry_diff_type *type)
{
    *type = ferry_hdf5_type_read(object->id);
    return FERRY_OK;
}

static const ferry_diff_tree tree = {
    .root = open_root,
    .open = open_near,
    .link = read_link,
    .links = list_links,
    .attributes = ferry_hdf5_attributes,
    .attribute = ferry_hdf5_attribute,
    .open_source = ferry_hdf5_source_new,
    .read = ferry_hdf5_source_read,
    .close_source = ferry_hdf5_source_delete,
    .close_file = ferry_hdf5_file_close,
    .close = close_object,
    .need_fill = ferry_hdf5_source_need_fill,
    .named_type = read_named_type,
    .reference = ferry_hdf5_reference,
    .user_block = ferry_hdf5_user_block,
    .alike = ferry_hdf5_chunks_alike,
    .same_chunk = ferry_hdf5_chunks_same,
    .survey = ferry_hdf5_survey,
};

const ferry_diff_format ferry_diff_hdf5 = {
    .name = "hdf5",
    .noun = "an HDF5 file",
    .endings = (const char *const[]){".h5", ".hdf5", ".hdf", ".he5", ".nc4", ".cgns", NULL},
    .recognise = ferry_hdf5_recognise,
    .tree = &tree,
    .head_named = ferry_hdf5_head_named,
    .head_of = ferry_hdf5_head_of,
};
