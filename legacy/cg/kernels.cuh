// The solver's own kernels. A vector is one rank's rows of the grid, x fastest. One that the matrix
// is applied to has a ghost row before and after them.
#ifndef CG_KERNELS_CUH
#define CG_KERNELS_CUH

// A rank's part of the unit square, whose edges are held at zero.
struct Slab {
    int nx;
    int rows;
    int first_row; // among all rows
    double h;      // the distance between points
};

// The dot products of an iteration. They stay on the device, where cuBLAS leaves them.
struct Products {
    double rr;      // r . r
    double pq;      // p . A p
    double next_rr; // r . r, once r is updated
};

// The solution that the solver is to find, in the ghost rows too.
__global__ void exact_solution(double *u, Slab slab)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < slab.nx && j < slab.rows + 2) {
        const double x = slab.h * (i + 1);
        const double y = slab.h * (slab.first_row + j);
        u[j * slab.nx + i] = x * (1 - x) * y * (1 - y) * exp(x + 2 * y);
    }
}

// q = A p in `count` rows from `first` on, where A is the five-point Laplacian.
__global__ void laplacian(double *q, const double *p, Slab slab, int first, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < slab.nx && j < count) {
        const int c = (first + j + 1) * slab.nx + i;
        const double left = i > 0 ? p[c - 1] : 0;
        const double right = i + 1 < slab.nx ? p[c + 1] : 0;
        q[c - slab.nx] = 4 * p[c] - (left + right + p[c - slab.nx] + p[c + slab.nx]);
    }
}

// y += SIGN alpha x, with the step length alpha.
template <int SIGN>
__global__ void advance(double *y, const double *x, const Products *products, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = fma(SIGN * products->rr / products->pq, x[i], y[i]);
    }
}

// The next search direction: p = r + beta p.
__global__ void turn(double *p, const double *r, const Products *products, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        p[i] = r[i] + products->next_rr / products->rr * p[i];
    }
}

#endif
