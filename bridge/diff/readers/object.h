/* Groups, datasets and named types, their attributes, and the links between them, in any format. */
#ifndef FERRY_DIFF_READERS_OBJECT_H
#define FERRY_DIFF_READERS_OBJECT_H

#include "diff/engine/box.h"
#include "diff/readers/side.h"
#include "diff/readers/type.h"

typedef struct {
    ferry_diff_file *file;
    int64_t id;       /* the format's handle, which is positive while it is open */
    uint64_t address; /* tells it from the file's other objects */
    enum {
        FERRY_DIFF_GROUP,
        FERRY_DIFF_DATASET,
        FERRY_DIFF_NAMED_TYPE
    } type;
    uint64_t attributes;
    bool foreign; /* reached through an external link */
} ferry_diff_object;

typedef struct {
    char *name;
    enum {
        FERRY_DIFF_HARD,
        FERRY_DIFF_SOFT,
        FERRY_DIFF_EXTERNAL,
        FERRY_DIFF_USER_DEFINED
    } type;
    uint64_t address; /* of a hard link; a user-defined one's class */
    char *file;       /* of an external link */
    char *path;       /* of a soft or external link */
} ferry_diff_link;

typedef struct {
    ferry_diff_link *items;
    size_t count;
} ferry_diff_links;

/* An attribute is read whole. */
typedef struct ferry_diff_attribute {
    ferry_diff_shape shape;
    ferry_diff_type type;
    char *values;
    int64_t handles[2]; /* the format's, with which `release` frees variable-length data */
    void (*release)(struct ferry_diff_attribute *attribute);
} ferry_diff_attribute;

/* The file's format must be known. */
ferry_status ferry_diff_object_root(ferry_diff_file *file, ferry_diff_object *root);
/* Does nothing to an object that is not open. */
void ferry_diff_object_close(ferry_diff_object *object);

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

/* `attribute` must start as {0}, and be freed even if this fails. */
ferry_status ferry_diff_attribute_read(const ferry_diff_object *object, const char *name,
                                       ferry_diff_attribute *attribute);
void ferry_diff_attribute_free(ferry_diff_attribute *attribute);

#endif
