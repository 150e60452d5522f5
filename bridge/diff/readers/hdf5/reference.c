/* What references point at. Their bytes are addresses, which mean nothing across files. */
#include "diff/readers/hdf5/file.h"

#include <stdlib.h>
#include <string.h>

static bool describe_selection(hid_t space, ferry_text *text)
{
    H5S_sel_type type = H5Sget_select_type(space);
    if (type == H5S_SEL_ALL || type == H5S_SEL_NONE) {
        ferry_text_add(text, type == H5S_SEL_ALL ? " all" : " none");
        return true;
    }
    bool points = type == H5S_SEL_POINTS;
    int rank = H5Sget_simple_extent_ndims(space);
    hssize_t count =
        points ? H5Sget_select_elem_npoints(space) : H5Sget_select_hyper_nblocks(space);
    if (rank <= 0 || count < 0) {
        return false;
    }
    size_t width = (size_t)(points ? rank : 2 * rank);
    uint64_t *list = calloc((size_t)count + 1, width * sizeof *list);
    bool read = list && (points ? H5Sget_select_elem_pointlist : H5Sget_select_hyper_blocklist)(
                            space, 0, (hsize_t)count, FERRY_HSIZES(list)) >= 0;
    for (size_t i = 0; i < (size_t)count && read; i++) {
        ferry_text_add(text, " ");
        ferry_diff_point_describe(rank, list + i * width, text);
        if (!points) {
            ferry_text_add(text, "-");
            ferry_diff_point_describe(rank, list + i * width + rank, text);
        }
    }
    free(list);
    return read;
}

ferry_status ferry_hdf5_reference(ferry_diff_file *file, bool region, const char *reference,
                                  const char **path, ferry_text *selection)
{
    haddr_t address;
    memcpy(&address, reference, sizeof address);
    if (!address || address == HADDR_UNDEF) {
        *path = "";
        return FERRY_OK;
    }
    if (region) {
        hid_t id;
        ferry_status status = ferry_hdf5_file_open(file, &id);
        if (status != FERRY_OK) {
            return status;
        }
        FERRY_SCOPED hid_t target = H5Rdereference2(id, H5P_DEFAULT, H5R_DATASET_REGION, reference);
        FERRY_SCOPED hid_t space =
            target < 0 ? -1 : H5Rget_region(id, H5R_DATASET_REGION, reference);
        H5O_info_t info;
        if (space < 0 || H5Oget_info2(target, &info, H5O_INFO_BASIC) < 0 ||
            !describe_selection(space, selection)) {
            return ferry_hdf5_unreadable(file->path, "a region reference");
        }
        address = info.addr;
        ferry_diff_library_tick();
    }
    return ferry_hdf5_file_name(file, address, path);
}
