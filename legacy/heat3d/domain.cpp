#include "domain.h"

#include <climits>

Domain::Domain(int cells_per_side) : size(cells_per_side)
{
    // MPI lists the slowest axis first.
    int dims[3] = {0, 0, 0}, periodic[3] = {1, 1, 1}, place[3];
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 3, dims);
    if (dims[0] > size) {
        die("%d ranks need --size %d or more", ranks, dims[0]);
    }
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periodic, 0, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Cart_coords(comm, rank, 3, place);

    double total = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int d = 2 - axis;
        blocks[axis] = dims[d];
        start[axis] = share_start(size, place[d], dims[d]);
        count[axis] = share_start(size, place[d] + 1, dims[d]) - start[axis];
        MPI_Cart_shift(comm, d, 1, &neighbour[axis][0], &neighbour[axis][1]);
        total *= padded(axis);
    }
    // Kernels index with int, also from the spare threads past a block's edge.
    if (total > INT_MAX / 2) {
        die("--size %d is too large for %d rank(s); use more", size, ranks);
    }
}
