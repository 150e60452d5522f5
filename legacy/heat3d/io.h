// Parallel HDF5 files. All calls are collective. A file holds no dates, so equal runs give equal
// files:
//   /temperature [z][y][x], with the attributes step and time
//   /energy      the mean of u squared, at each step listed in /energy_step
#ifndef HEAT3D_IO_H
#define HEAT3D_IO_H

#include "solver.h"

#include <string>

struct History {
    std::vector<int> steps;
    std::vector<double> energy;
};

void write_state(const std::string &path, const Domain &domain, const Field &field, int step,
                 double time, const History &history);

// The number of cells along each side of the cube in a file.
int read_size(const std::string &path);

// Returns the step that the file was written at.
int read_state(const std::string &path, const Domain &domain, Field &field);

#endif
