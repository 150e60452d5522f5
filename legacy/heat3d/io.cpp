#include "io.h"

#include "../common/h5.h"

// A space of extent `whole`, with this rank's cells selected from `first` on.
static hid_t select_block(const Domain &domain, const int whole[3], const int first[3])
{
    hsize_t extent[3], start[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        extent[2 - axis] = whole[axis];
        start[2 - axis] = first[axis];
        count[2 - axis] = domain.count[axis];
    }
    const hid_t space = H5(H5Screate_simple(3, extent, nullptr));
    H5(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, nullptr, count, nullptr));
    return space;
}

static hid_t block_in_file(const Domain &domain)
{
    const int whole[3] = {domain.size, domain.size, domain.size};
    return select_block(domain, whole, domain.start);
}

static hid_t block_in_memory(const Domain &domain)
{
    const int whole[3] = {domain.padded(0), domain.padded(1), domain.padded(2)};
    const int first[3] = {1, 1, 1};
    return select_block(domain, whole, first);
}

void write_state(const std::string &path, const Domain &domain, const Field &field, int step,
                 double time, const History &history)
{
    const Handle file = create_file(path);
    const Handle in_file = block_in_file(domain), in_memory = block_in_memory(domain);
    const Handle dataset = create_dataset(file, "temperature", H5T_NATIVE_DOUBLE, in_file);
    const Handle transfer = collective_transfer();
    H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, transfer, field.data()));
    write_attribute(dataset, "step", H5T_NATIVE_INT, &step);
    write_attribute(dataset, "time", H5T_NATIVE_DOUBLE, &time);

    const hsize_t samples = history.steps.size();
    write_common(file, "energy_step", H5T_NATIVE_INT, {samples}, history.steps.data());
    write_common(file, "energy", H5T_NATIVE_DOUBLE, {samples}, history.energy.data());
}

static hid_t open_restart(const std::string &path)
{
    const Handle access = parallel_access();
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
    if (file < 0) {
        die("cannot open the restart file %s", path.c_str());
    }
    return file;
}

int read_size(const std::string &path)
{
    const Handle file = open_restart(path);
    const Handle dataset = H5(H5Dopen2(file, "temperature", H5P_DEFAULT));
    const Handle space = H5(H5Dget_space(dataset));
    hsize_t extent[H5S_MAX_RANK];
    if (H5Sget_simple_extent_dims(space, extent, nullptr) != 3 || extent[0] != extent[1] ||
        extent[0] != extent[2]) {
        die("/temperature in %s is not a cube", path.c_str());
    }
    return int(extent[0]);
}

int read_state(const std::string &path, const Domain &domain, Field &field)
{
    const Handle file = open_restart(path);
    const Handle dataset = H5(H5Dopen2(file, "temperature", H5P_DEFAULT));
    const Handle in_file = block_in_file(domain), in_memory = block_in_memory(domain);
    const Handle transfer = collective_transfer();
    field.assign(domain.cells(), 0.0);
    H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, transfer, field.data()));

    int step = 0;
    const Handle attribute = H5(H5Aopen(dataset, "step", H5P_DEFAULT));
    H5(H5Aread(attribute, H5T_NATIVE_INT, &step));
    return step;
}
