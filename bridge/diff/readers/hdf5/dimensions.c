#include "diff/readers/hdf5/dimensions.h"

#include <stdlib.h>
#include <string.h>

#define NUMBER "_Netcdf4Dimid"
#define NUMBERS "_Netcdf4Coordinates"

bool ferry_hdf5_dimensions_hide(hid_t object, const char *name)
{
    return strcmp(name, NUMBER) == 0 ||
           (strcmp(name, NUMBERS) == 0 && H5Aexists(object, "DIMENSION_LIST") > 0);
}

/* One entry of a REFERENCE_LIST. */
typedef struct {
    char *key;
    const char *bytes;
} user;

static int by_key(const void *a, const void *b)
{
    return strcmp(((const user *)a)->key, ((const user *)b)->key);
}

static ferry_status sort_users(ferry_diff_file *file, ferry_diff_attribute *list)
{
    const ferry_diff_type *dataset = &list->type.children[0], *axis = &list->type.children[1];
    size_t count = 0, size = list->type.size;
    user *users = ferry_alloc(list->shape.elements + 1, sizeof *users);
    ferry_status status = FERRY_OK;
    for (; count < list->shape.elements && status == FERRY_OK; count++) {
        const char *bytes = list->values + count * size, *path = "";
        status = ferry_hdf5_reference(file, false, bytes + dataset->offset, &path, NULL);
        users[count] =
            (user){ferry_format("%s %s", path,
                                ferry_number_show(&axis->number, bytes + axis->offset).text),
                   bytes};
    }
    ferry_sort(users, count, sizeof *users, by_key);
    char *sorted = ferry_alloc(list->shape.elements + 1, size);
    for (size_t i = 0; i < count; i++) {
        memcpy(sorted + i * size, users[i].bytes, size);
        free(users[i].key);
    }
    free(users);
    free(list->values);
    list->values = sorted;
    return status;
}

static bool is_list_of_users(const ferry_diff_type *type)
{
    const ferry_diff_type *members = type->children;
    return type->class == FERRY_DIFF_CLASS_COMPOUND && type->child_count == 2 &&
           members[0].class == FERRY_DIFF_CLASS_OBJECT_REFERENCE && !members[0].flaw &&
           members[1].number.size && members[0].offset + members[0].size <= type->size &&
           members[1].offset + members[1].size <= type->size;
}

/* Variables that are not dimensions may have a number too: that of their first. */
static herr_t add_dimension(hid_t root, const char *name, const H5O_info_t *info, void *context)
{
    ferry_hdf5_file *own = context;
    ferry_diff_library_tick();
    if (info->type != H5O_TYPE_DATASET) {
        return 0;
    }
    FERRY_SCOPED hid_t dataset = H5Oopen(root, name, H5P_DEFAULT);
    if (H5Aexists(dataset, "CLASS") <= 0 || H5Aexists(dataset, NUMBER) <= 0) {
        return 0;
    }
    FERRY_SCOPED hid_t attribute = H5Aopen(dataset, NUMBER, H5P_DEFAULT);
    FERRY_SCOPED hid_t space = H5Aget_space(attribute);
    uint64_t number;
    if (H5Sget_simple_extent_npoints(space) == 1 &&
        H5Aread(attribute, H5T_NATIVE_UINT64, &number) >= 0) {
        *FERRY_APPEND(own->dimensions, own->dimension_count) =
            (ferry_hdf5_name){number, ferry_format("/%s", name)};
    }
    return 0;
}

static ferry_status name_dimensions(ferry_diff_file *file, ferry_diff_attribute *list)
{
    hid_t id;
    ferry_status status = ferry_hdf5_file_open(file, &id);
    ferry_hdf5_file *own = file->state;
    if (status == FERRY_OK && !own->dimensions &&
        H5Ovisit2(id, H5_INDEX_NAME, H5_ITER_INC, add_dimension, own, H5O_INFO_BASIC) < 0) {
        status = ferry_hdf5_unreadable(file->path, "the dimensions");
    }
    ferry_text names = {0};
    for (size_t i = 0; i < list->shape.elements && status == FERRY_OK; i++) {
        ferry_number_text number =
            ferry_number_show(&list->type.number, list->values + i * list->type.size);
        const char *name = number.text;
        for (size_t j = 0; j < own->dimension_count; j++) {
            if (own->dimensions[j].address == strtoull(number.text, NULL, 10)) {
                name = own->dimensions[j].path;
            }
        }
        ferry_text_printf(&names, "%s%s", i ? ", " : "", name);
    }
    ferry_diff_attribute_free(list);
    list->type = (ferry_diff_type){.class = FERRY_DIFF_CLASS_STRING, .size = names.length + 1};
    list->values = ferry_text_take(&names);
    return status == FERRY_OK ? ferry_diff_shape_settle(&list->shape, file->path) : status;
}

ferry_status ferry_hdf5_dimensions_settle(ferry_diff_file *file, const char *name,
                                          ferry_diff_attribute *attribute)
{
    const ferry_diff_type *type = &attribute->type;
    if (strcmp(name, "REFERENCE_LIST") == 0 && is_list_of_users(type)) {
        return sort_users(file, attribute);
    }
    if (strcmp(name, NUMBERS) == 0 && type->class == FERRY_DIFF_CLASS_INTEGER &&
        type->number.size) {
        return name_dimensions(file, attribute);
    }
    return FERRY_OK;
}
