// The periodic unit cube, cut into one block for each rank.
#ifndef HEAT3D_DOMAIN_H
#define HEAT3D_DOMAIN_H

#include "../common/job.h"

// Arrays are in the order x, y, z.
struct Domain {
    explicit Domain(int cells_per_side);

    int padded(int axis) const
    {
        return count[axis] + 2;
    }
    int cells() const
    {
        return padded(0) * padded(1) * padded(2);
    }

    MPI_Comm comm;
    int rank, ranks;
    int size;            // cells along each side of the cube
    int blocks[3];       // ranks along each side
    int start[3];        // the global index of this rank's first cell
    int count[3];        // its cells, without ghosts
    int neighbour[3][2]; // the ranks below and above
};

#endif
