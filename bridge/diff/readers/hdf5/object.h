/* Groups, datasets and named types, and the links between them. */
#ifndef FERRY_DIFF_READERS_HDF5_OBJECT_H
#define FERRY_DIFF_READERS_HDF5_OBJECT_H

#include "diff/readers/hdf5/side.h"

typedef struct {
    ferry_diff_file *file;
    hid_t id;
    haddr_t address;
    H5O_type_t type;
    hsize_t attributes;
    bool foreign; /* reached through an external link */
} ferry_diff_object;

typedef struct {
    char *name;
    H5L_type_t type;
    haddr_t address; /* of a hard link */
    char *file;      /* of an external link */
    char *path;      /* of a soft or external link */
} ferry_diff_link;

typedef struct {
    ferry_diff_link *items;
    size_t count;
} ferry_diff_links;

/* Close an object with ferry_diff_close(&object.id). */
ferry_status ferry_diff_object_root(ferry_diff_file *file, ferry_diff_object *root);
ferry_status ferry_diff_object_at(ferry_diff_file *file, haddr_t address,
                                  ferry_diff_object *object);

/* These three return FERRY_NOT_FOUND, and log nothing, where a name or a link leads nowhere. */
ferry_status ferry_diff_object_find(const ferry_diff_object *start, const char *path,
                                    ferry_diff_object *object);
ferry_status ferry_diff_link_follow(const ferry_diff_object *group, const ferry_diff_link *link,
                                    ferry_diff_object *object);
ferry_status ferry_diff_link_read(const ferry_diff_object *group, const char *name,
                                  ferry_diff_link *link);
void ferry_diff_link_free(ferry_diff_link *link);

/* Orders names as people do: step9 comes before step10. */
void ferry_diff_names_sort(ferry_strings *names);
/* That order, for merging two lists: NULL, a list's end, comes last. */
int ferry_diff_merge_order(const char *a, const char *b);

/* Both list in that order. Free the list even if they fail. */
ferry_status ferry_diff_object_links(const ferry_diff_object *group, ferry_diff_links *links);
ferry_status ferry_diff_object_attributes(const ferry_diff_object *object, ferry_strings *names);
void ferry_diff_links_free(ferry_diff_links *links);

#endif
