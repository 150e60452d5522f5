#include "diff/readers/object.h"

#include "diff/readers/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LINKS_FOLLOWED = 64
};

static const ferry_diff_tree *tree_of(const ferry_diff_object *object)
{
    return object->file->format->tree;
}

ferry_status ferry_diff_object_root(ferry_diff_file *file, ferry_diff_object *root)
{
    return file->format->tree->root(file, root);
}

void ferry_diff_object_close(ferry_diff_object *object)
{
    if (object->id > 0 && tree_of(object)->close) {
        tree_of(object)->close(object);
    }
    object->id = 0;
}

ferry_status ferry_diff_link_read(const ferry_diff_object *group, const char *name,
                                  ferry_diff_link *link)
{
    if (group->type != FERRY_DIFF_GROUP) {
        return FERRY_NOT_FOUND;
    }
    if (tree_of(group)->link) {
        return tree_of(group)->link(group, name, link);
    }
    ferry_diff_links all = {0};
    ferry_status status = tree_of(group)->links(group, &all);
    status = status == FERRY_OK ? FERRY_NOT_FOUND : status;
    for (size_t i = 0; i < all.count && status == FERRY_NOT_FOUND; i++) {
        if (strcmp(all.items[i].name, name) == 0) {
            *link = all.items[i];
            all.items[i] = (ferry_diff_link){0};
            status = FERRY_OK;
        }
    }
    ferry_diff_links_free(&all);
    return status;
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
    ferry_diff_object_close(&root);
    return status;
}

static ferry_status follow(const ferry_diff_object *group, const ferry_diff_link *link,
                           int *links_left, ferry_diff_object *object)
{
    if (link->type == FERRY_DIFF_HARD) {
        ferry_status status = tree_of(group)->open(group, link->address, object);
        if (status == FERRY_OK) {
            object->foreign = group->foreign;
        }
        return status;
    }
    if (!link->path) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s has a user-defined link of class %d, which only its writer can "
                          "follow\n  Leave it out with --exclude-path.",
                          group->file->path, (int)link->address);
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
                                       : tree_of(start)->open(start, start->address, &at);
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
            ferry_diff_object_close(&group);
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

ferry_status ferry_diff_object_links(const ferry_diff_object *group, ferry_diff_links *links)
{
    ferry_status status = tree_of(group)->links(group, links);
    ferry_sort(links->items, links->count, sizeof *links->items, by_name);
    return status;
}

void ferry_diff_links_free(ferry_diff_links *links)
{
    for (size_t i = 0; i < links->count; i++) {
        ferry_diff_link_free(&links->items[i]);
    }
    free(links->items);
    *links = (ferry_diff_links){0};
}

ferry_status ferry_diff_object_attributes(const ferry_diff_object *object, ferry_strings *names)
{
    ferry_status status =
        object->attributes ? tree_of(object)->attributes(object, names) : FERRY_OK;
    ferry_diff_names_sort(names);
    return status;
}

ferry_status ferry_diff_attribute_read(const ferry_diff_object *object, const char *name,
                                       ferry_diff_attribute *attribute)
{
    return tree_of(object)->attribute(object, name, attribute);
}

void ferry_diff_attribute_free(ferry_diff_attribute *attribute)
{
    if (attribute->release) {
        attribute->release(attribute);
    }
    free(attribute->values);
    ferry_diff_type_free(&attribute->type);
    *attribute = (ferry_diff_attribute){0};
}
