// Parallel HDF5. All calls are collective. A file holds no dates, so equal runs give equal files.
#ifndef COMMON_H5_H
#define COMMON_H5_H

#include "job.h"

#include <hdf5.h>

#include <string>
#include <vector>

#define H5(call) checked(call, #call)

template <typename Result> Result checked(Result result, const char *call)
{
    if (result < 0) {
        die("%s failed", call);
    }
    return result;
}

// An HDF5 identifier that is closed at the end of its scope.
class Handle
{
  public:
    Handle(hid_t id) : id(id)
    {
    }
    ~Handle()
    {
        H5(H5Idec_ref(id));
    }
    Handle(const Handle &) = delete;
    Handle &operator=(const Handle &) = delete;
    operator hid_t() const
    {
        return id;
    }

  private:
    hid_t id;
};

inline hid_t parallel_access()
{
    const hid_t list = H5(H5Pcreate(H5P_FILE_ACCESS));
    H5(H5Pset_fapl_mpio(list, MPI_COMM_WORLD, MPI_INFO_NULL));
    return list;
}

inline hid_t without_dates(hid_t kind)
{
    const hid_t list = H5(H5Pcreate(kind));
    H5(H5Pset_obj_track_times(list, false));
    return list;
}

inline hid_t collective_transfer()
{
    const hid_t list = H5(H5Pcreate(H5P_DATASET_XFER));
    H5(H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE));
    return list;
}

inline hid_t create_dataset(hid_t file, const char *name, hid_t type, hid_t space)
{
    const Handle creation = without_dates(H5P_DATASET_CREATE);
    return H5(H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

inline void write_attribute(hid_t object, const char *name, hid_t type, const void *value)
{
    const Handle space = H5(H5Screate(H5S_SCALAR));
    const Handle attribute = H5(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    H5(H5Awrite(attribute, type, value));
}

inline hid_t create_file(const std::string &path)
{
    const Handle access = parallel_access(), creation = without_dates(H5P_FILE_CREATE);
    const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access);
    if (file < 0) {
        die("cannot create %s", path.c_str());
    }
    return file;
}

// Writes what every rank has the same copy of.
inline void write_common(hid_t file, const char *name, hid_t type, std::vector<hsize_t> shape,
                         const void *values)
{
    const Handle space = H5(H5Screate_simple(int(shape.size()), shape.data(), nullptr));
    const Handle dataset = create_dataset(file, name, type, space);
    if (world_rank() == 0) {
        H5(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    }
}

// Writes a dataset of doubles, of which this rank has `rows` rows from `first_row` on.
inline void write_rows(hid_t file, const char *name, std::vector<hsize_t> shape, hsize_t first_row,
                       hsize_t rows, const void *values)
{
    const int axes = int(shape.size());
    const Handle in_file = H5(H5Screate_simple(axes, shape.data(), nullptr));
    const Handle dataset = create_dataset(file, name, H5T_NATIVE_DOUBLE, in_file);
    std::vector<hsize_t> start(axes, 0);
    start[0] = first_row;
    shape[0] = rows;
    H5(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, shape.data(), nullptr));
    const Handle in_memory = H5(H5Screate_simple(axes, shape.data(), nullptr));
    const Handle transfer = collective_transfer();
    H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, transfer, values));
}

#endif
