#include "diff/readers/hdf5/object.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINKS_FOLLOWED = 64
};

static ferry_status adopt(ferry_diff_file *file, hid_t id, ferry_diff_object *object)
{
    H5O_info_t info;
    if (id < 0 || H5Oget_info2(id, &info, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS) < 0) {
        ferry_diff_log_unreadable(file->path, "an object's header");
        ferry_diff_close(&id);
        return FERRY_INVALID;
    }
    *object = (ferry_diff_object){.file = file,
                                  .id = id,
                                  .address = info.addr,
                                  .type = info.type,
                                  .attributes = info.num_attrs};
    return FERRY_OK;
}

ferry_status ferry_diff_object_root(ferry_diff_file *file, ferry_diff_object *root)
{
    hid_t id;
    ferry_status status = ferry_diff_file_open(file, &id);
    return status == FERRY_OK ? adopt(file, H5Gopen2(id, "/", H5P_DEFAULT), root) : status;
}

ferry_status ferry_diff_object_at(ferry_diff_file *file, haddr_t address, ferry_diff_object *object)
{
    hid_t id;
    ferry_status status = ferry_diff_file_open(file, &id);
    return status == FERRY_OK ? adopt(file, H5Oopen_by_addr(id, address), object) : status;
}

static bool describe_link(hid_t group, const char *name, const H5L_info_t *info,
                          ferry_diff_link *link)
{
    *link = (ferry_diff_link){.name = ferry_strdup(name), .type = info->type};
    if (info->type == H5L_TYPE_HARD) {
        link->address = info->u.address;
    }
    if (info->type != H5L_TYPE_SOFT && info->type != H5L_TYPE_EXTERNAL) {
        return true;
    }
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

ferry_status ferry_diff_link_read(const ferry_diff_object *group, const char *name,
                                  ferry_diff_link *link)
{
    htri_t exists = group->type == H5O_TYPE_GROUP ? H5Lexists(group->id, name, H5P_DEFAULT) : 0;
    if (!exists) {
        return FERRY_NOT_FOUND;
    }
    H5L_info_t info;
    ferry_diff_link found = {0};
    if (exists < 0 || H5Lget_info(group->id, name, &info, H5P_DEFAULT) < 0 ||
        !describe_link(group->id, name, &info, &found)) {
        ferry_diff_link_free(&found);
        return ferry_diff_unreadable(group->file->path, "a link");
    }
    *link = found;
    return FERRY_OK;
}

void ferry_diff_link_free(ferry_diff_link *link)
{
    free(link->name);
    free(link->file);
    free(link->path);
    *link = (ferry_diff_link){0};
}

static ferry_status find(const ferry_diff_object *start, const char *path, int *links_left,
                         ferry_diff_object *object);

static ferry_status follow_external(const ferry_diff_object *group, const ferry_diff_link *link,
                                    int *links_left, ferry_diff_object *object)
{
    ferry_diff_file *file;
    ferry_status status =
        ferry_diff_side_find(group->file, FERRY_DIFF_EXTERNAL_LINK, link->file, &file);
    if (status == FERRY_NOT_FOUND && group->file->side->needs_targets) {
        ferry_diff_side_miss(group->file, FERRY_DIFF_EXTERNAL_LINK, link->file);
        return FERRY_INVALID;
    }
    ferry_diff_object root = {0};
    if (status == FERRY_OK) {
        status = ferry_diff_object_root(file, &root);
    }
    if (status == FERRY_OK) {
        root.foreign = true;
        status = find(&root, link->path, links_left, object);
    }
    ferry_diff_close(&root.id);
    return status;
}

static ferry_status follow(const ferry_diff_object *group, const ferry_diff_link *link,
                           int *links_left, ferry_diff_object *object)
{
    if (link->type == H5L_TYPE_HARD) {
        ferry_status status = adopt(group->file, H5Oopen_by_addr(group->id, link->address), object);
        if (status == FERRY_OK) {
            object->foreign = group->foreign;
        }
        return status;
    }
    if (!link->path) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s has a user-defined link of class %d, which only its writer can "
                          "follow\n  Leave it out with --exclude-path.",
                          group->file->path, (int)link->type);
    }
    if (--*links_left < 0) {
        return FERRY_NOT_FOUND;
    }
    return link->file ? follow_external(group, link, links_left, object)
                      : find(group, link->path, links_left, object);
}

/* One name at a time, since HDF5 would cross the external links within a path by itself. */
static ferry_status find(const ferry_diff_object *start, const char *path, int *links_left,
                         ferry_diff_object *object)
{
    ferry_diff_object at = *start;
    ferry_status status = *path == '/' ? ferry_diff_object_root(start->file, &at)
                                       : ferry_diff_object_at(start->file, start->address, &at);
    at.foreign = start->foreign;
    while (status == FERRY_OK && *(path += strspn(path, "/"))) {
        char *name = ferry_strndup(path, strcspn(path, "/"));
        path += strlen(name);
        if (strcmp(name, ".") != 0) {
            ferry_diff_object group = at;
            ferry_diff_link link = {0};
            status = ferry_diff_link_read(&group, name, &link);
            if (status == FERRY_OK) {
                status = follow(&group, &link, links_left, &at);
            }
            ferry_diff_link_free(&link);
            ferry_diff_close(&group.id);
        }
        free(name);
    }
    if (status == FERRY_OK) {
        *object = at;
    }
    return status;
}

ferry_status ferry_diff_object_find(const ferry_diff_object *start, const char *path,
                                    ferry_diff_object *object)
{
    return find(start, path, &(int){MAX_LINKS_FOLLOWED}, object);
}

ferry_status ferry_diff_link_follow(const ferry_diff_object *group, const ferry_diff_link *link,
                                    ferry_diff_object *object)
{
    return follow(group, link, &(int){MAX_LINKS_FOLLOWED}, object);
}

int ferry_diff_merge_order(const char *a, const char *b)
{
    return a && b ? strverscmp(a, b) : !a - !b;
}

/* For strings, and for links, which begin with their name. */
static int by_name(const void *a, const void *b)
{
    return ferry_diff_merge_order(*(char *const *)a, *(char *const *)b);
}

void ferry_diff_names_sort(ferry_strings *names)
{
    ferry_sort(names->items, names->count, sizeof *names->items, by_name);
}

static herr_t add_link(hid_t group, const char *name, const H5L_info_t *info, void *context)
{
    ferry_diff_links *links = context;
    return describe_link(group, name, info, FERRY_APPEND(links->items, links->count)) ? 0 : -1;
}

ferry_status ferry_diff_object_links(const ferry_diff_object *group, ferry_diff_links *links)
{
    if (H5Literate(group->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_link, links) < 0) {
        return ferry_diff_unreadable(group->file->path, "the members of the group");
    }
    ferry_sort(links->items, links->count, sizeof *links->items, by_name);
    return FERRY_OK;
}

void ferry_diff_links_free(ferry_diff_links *links)
{
    for (size_t i = 0; i < links->count; i++) {
        ferry_diff_link_free(&links->items[i]);
    }
    free(links->items);
    *links = (ferry_diff_links){0};
}

static herr_t add_attribute(hid_t object, const char *name, const H5A_info_t *info, void *names)
{
    (void)object;
    (void)info;
    ferry_strings_add(names, name);
    return 0;
}

ferry_status ferry_diff_object_attributes(const ferry_diff_object *object, ferry_strings *names)
{
    if (object->attributes &&
        H5Aiterate2(object->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_attribute, names) < 0) {
        return ferry_diff_unreadable(object->file->path, "the attributes");
    }
    ferry_diff_names_sort(names);
    return FERRY_OK;
}
