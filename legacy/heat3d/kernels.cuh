// The GPU kernels. A field is one rank's block with a layer of ghost cells all round, x fastest.
#ifndef HEAT3D_KERNELS_CUH
#define HEAT3D_KERNELS_CUH

// Where a block lies in the unit cube.
struct Block {
    int nx, ny, nz; // cells, ghosts included
    int x0, y0, z0; // the global index of cell (0, 0, 0), which is a ghost
    double h;       // the width of a cell
};

// One forward-Euler step: u' = centre * u + neighbour * (the sum of the six neighbours).
struct Stencil {
    int nx, ny, nz; // cells, ghosts included
    double centre;
    double neighbour;
};

// A plane of a field: its cell (a, b) is u[first + a * stride_a + b * stride_b].
struct Face {
    int na, nb;
    int stride_a, stride_b;
    int first;
};

constexpr int SUM_THREADS = 256;

// One thread for each cell, ghosts included.
__global__ void initialise(double *u, Block block);
__global__ void step(double *next, const double *u, Stencil stencil);

// One thread for each cell of the face. `cells` is the length of u.
__global__ void pack_face(double *buffer, const double *u, Face face, int cells);
__global__ void unpack_face(double *u, const double *buffer, Face face, int cells);

// Each block of SUM_THREADS threads leaves its part of the interior's sum of squares in
// partial[blockIdx.x]. The order of the additions is fixed, so the result is reproducible.
__global__ void sum_squares(double *partial, const double *u, int nx, int ny, int nz);

#endif
