#include "diff/readers/hdf5/handle.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(hsize_t) == sizeof(uint64_t) && H5S_MAX_RANK == FERRY_DIFF_MAX_RANK &&
                   sizeof(hvl_t) == sizeof(ferry_diff_sequence),
               "HDF5's sizes and sequences are handed on as they are");

void ferry_hdf5_close(hid_t *id)
{
    if (*id > 0) {
        H5Idec_ref(*id);
    }
    *id = H5I_INVALID_HID;
}

static herr_t keep_innermost(unsigned position, const H5E_error2_t *error, void *reason)
{
    if (position == 0 && error->desc) {
        /* What follows is the time and buffer addresses, which would differ between ranks. */
        const char *end = strstr(error->desc, ": time =");
        ferry_text_append(reason, error->desc,
                          end ? (size_t)(end - error->desc) : strlen(error->desc));
    }
    return 0;
}

void ferry_hdf5_log_unreadable(const char *file, const char *what)
{
    ferry_text reason = {0};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
    if (ferry_diff_library_shows_stack()) {
        H5Eprint2(H5E_DEFAULT, stderr);
    }
    bool newer = H5_VERS_MAJOR < 2 && strstr(ferry_text_view(&reason), "bad version number");
    ferry_log("cannot read %s in %s: %s\n  %s", what, file,
              reason.length ? reason.data : "it is inconsistent",
              newer ? "If HDF5 2 wrote it, as it does complex numbers, build ferry with HDF5 2. "
                      "Otherwise the file is damaged."
                    : "The file may be damaged, cut short, or still open for writing.");
    free(reason.data);
}

ferry_status ferry_hdf5_shape_read(hid_t space, const char *file, ferry_diff_shape *shape)
{
    H5S_class_t class = space < 0 ? H5S_NO_CLASS : H5Sget_simple_extent_type(space);
    ferry_diff_shape read = {.class = class == H5S_NULL ? FERRY_DIFF_NULL : FERRY_DIFF_SIMPLE};
    if (class == H5S_NO_CLASS || H5Sget_simple_extent_ndims(space) > H5S_MAX_RANK ||
        (read.rank = H5Sget_simple_extent_dims(space, FERRY_HSIZES(read.size), NULL)) < 0) {
        return ferry_hdf5_unreadable(file, "the shape");
    }
    ferry_status status = ferry_diff_shape_settle(&read, file);
    if (status == FERRY_OK) {
        *shape = read;
    }
    return status;
}

hid_t ferry_hdf5_select(hid_t space, const ferry_diff_box *box)
{
    hid_t copy = H5Scopy(space);
    if ((H5Sget_simple_extent_type(copy) == H5S_SCALAR
             ? H5Sselect_all(copy)
             : H5Sselect_hyperslab(copy, H5S_SELECT_SET, FERRY_HSIZES(box->start), NULL,
                                   FERRY_HSIZES(box->count), NULL)) < 0) {
        ferry_hdf5_close(&copy);
    }
    return copy;
}
