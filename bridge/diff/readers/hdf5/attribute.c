#include "diff/readers/hdf5/dimensions.h"

enum {
    TYPE,
    SPACE
};

static herr_t add_name(hid_t object, const char *name, const H5A_info_t *info, void *names)
{
    (void)info;
    if (!ferry_hdf5_dimensions_hide(object, name)) {
        ferry_strings_add(names, name);
    }
    return 0;
}

ferry_status ferry_hdf5_attributes(const ferry_diff_object *object, ferry_strings *names)
{
    if (H5Aiterate2(object->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_name, names) < 0) {
        return ferry_hdf5_unreadable(object->file->path, "the attributes");
    }
    return FERRY_OK;
}

static void reclaim(ferry_diff_attribute *attribute)
{
    H5Dvlen_reclaim(attribute->handles[TYPE], attribute->handles[SPACE], H5P_DEFAULT,
                    attribute->values);
    ferry_hdf5_close(&attribute->handles[TYPE]);
    ferry_hdf5_close(&attribute->handles[SPACE]);
}

ferry_status ferry_hdf5_attribute(const ferry_diff_object *object, const char *name,
                                  ferry_diff_attribute *attribute)
{
    const char *file = object->file->path;
    FERRY_SCOPED hid_t id = H5Aopen(object->id, name, H5P_DEFAULT);
    FERRY_SCOPED hid_t type = id < 0 ? H5I_INVALID_HID : H5Aget_type(id);
    if (type < 0) {
        return ferry_hdf5_unreadable(file, "the attribute");
    }
    attribute->type = ferry_hdf5_type_read(type);
    FERRY_SCOPED hid_t space = H5Aget_space(id);
    ferry_diff_buffer values = {0};
    ferry_status status = ferry_hdf5_shape_read(space, file, &attribute->shape);
    if (status == FERRY_OK) {
        status =
            ferry_diff_buffer_reserve(&values, attribute->shape.elements, attribute->type.size);
    }
    attribute->values = values.data;
    if (status != FERRY_OK || !attribute->shape.elements) {
        return status;
    }
    if (H5Aread(id, type, values.data) < 0) {
        return ferry_hdf5_unreadable(file, "the attribute");
    }
    if (!ferry_diff_type_is_plain(&attribute->type)) {
        H5Iinc_ref(attribute->handles[TYPE] = type);
        H5Iinc_ref(attribute->handles[SPACE] = space);
        attribute->release = reclaim;
    }
    return ferry_hdf5_dimensions_settle(object->file, name, attribute);
}
