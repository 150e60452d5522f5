// Mappings from threads to elements, and neighbourhoods.
#pragma once
#include "cases.cuh"

__global__ void pitched(double *out, const double *u, size_t pitch, int nx, int ny)
{
    const int i = INDEX(x), j = INDEX(y), row = pitch / sizeof(double), c = j * row + i;
    if (i >= 2 && i < nx - 2 && j >= 1 && j < ny - 1) {
        out[c] = u[c - 2] + 2 * u[c + 2] + 3 * u[c - row] + 4 * u[c + row + 1];
    }
}

__global__ void line_stencil(float *out, const float *u, int n)
{
    if (const int i = INDEX(x); i >= 1 && i < n - 1) {
        out[i] = u[i + 1] - u[i - 1];
    }
}

__global__ void column_sums(double *u, int nx, int ny, int nz)
{
    if (const int i = INDEX(x), j = INDEX(y); i < nx && j < ny) {
        for (int k = 1; k < nz; k++) {
            u[(k * ny + j) * nx + i] += u[((k - 1) * ny + j) * nx + i];
        }
    }
}

__global__ void interleaved(float *xyz, const float *r, int n)
{
    for (int i = INDEX(x), c = 0; i < n && c < 3; c++) {
        xyz[3 * i + c] = r[i] + c;
    }
}

// Each cell also writes the left face of the cell before it along `direction`, with the velocity
// components rotated to match.
__global__ void reconstruct(double *left, double *right, const double *q, int nx, int ny, int nz,
                            int direction)
{
    const int n = nx * ny * nz, id = INDEX(x);
    const int place[] = {id % nx, id / nx % ny, id / (nx * ny)}, size[] = {nx, ny, nz};
    const int stride = direction == 0 ? 1 : direction == 1 ? nx : nx * ny;
    if (id >= n || place[direction] < 1 || place[direction] >= size[direction] - 1) {
        return;
    }
    for (int c = 0; c < 3; c++) {
        const int to = (c + direction) % 3;
        const double slope = q[c * n + id + stride] - q[c * n + id - stride];
        left[to * n + id] = q[c * n + id] + 0.25 * slope;
        right[to * n + id - stride] = q[c * n + id] - 0.25 * slope;
    }
}

__global__ void sub_box(int *u, int nx, int ny, int x0, int y0, int width, int height)
{
    if (const int id = INDEX(x); id < width * height) {
        u[(y0 + id / width) * nx + x0 + id % width] += 100 * (id / width) + id % width;
    }
}

__global__ void one_component(float *q, int nx, int ny, int nz, int component)
{
    if (const int i = INDEX(x), j = INDEX(y), k = INDEX(z); i < nx && j < ny && k < nz) {
        q[((component * nz + k) * ny + j) * nx + i] *= -1;
    }
}

__global__ void transposed(float *out, const float *in, int nx, int ny)
{
    if (const int i = INDEX(x), j = INDEX(y); i < nx && j < ny) {
        out[i * ny + j] = in[j * nx + i];
    }
}

// Reflects the interior into the ghost cells at both ends of one axis.
__global__ void fill_ghosts(double *u, int nx, int ny, int ghosts, int axis)
{
    const int i = INDEX(x), j = INDEX(y), at = axis ? j : i, n = axis ? ny : nx;
    if (i < nx && j < ny && (at < ghosts || at >= n - ghosts)) {
        const int mirror = 2 * (at < ghosts ? ghosts : n - ghosts) - 1 - at;
        u[j * nx + i] = -u[axis ? mirror * nx + i : j * nx + mirror];
    }
}

// Even rows, from the odd rows above them.
__global__ void even_rows(int *u, int nx, int pairs)
{
    if (const int i = INDEX(x), j = INDEX(y); i < nx && j < pairs) {
        u[2 * j * nx + i] += u[(2 * j + 1) * nx + (i + 1) % nx];
    }
}

__global__ void every_third(int *u, int first, int count)
{
    if (const int i = INDEX(x); i < count) {
        u[first + 3 * i] = -i;
    }
}

inline void run_views()
{
    const int nx = 11, ny = 7, nz = 4, n = nx * ny * nz;
    const dim3 grid(2, 2), block(8, 4);
    CASE(pitched, grid, block, whole<double>(16 * ny), whole<double>(16 * ny), 128, nx, ny);
    CASE(line_stencil, 2, 32, whole<float>(50), whole<float>(50), 50);
    CASE(line_stencil, 2, 32, whole<float>(1), whole<float>(1), 1);
    CASE(column_sums, grid, block, whole<double>(n), nx, ny, nz);
    CASE(interleaved, 2, 32, whole<float>(150), whole<float>(50), 50);
    for (int axis = 0; axis < 3; axis++) {
        CASE(reconstruct, 5, 64, whole<double>(3 * n), whole<double>(3 * n), whole<double>(3 * n),
             nx, ny, nz, axis);
        CASE(one_component, dim3(2, 2, 3), dim3(8, 4, 2), whole<float>(3 * n), nx, ny, nz, axis);
    }
    CASE(sub_box, 2, 32, whole<int>(nx * ny), nx, ny, 2, 1, 7, 5);
    CASE(sub_box, 2, 32, whole<int>(nx * ny), nx, ny, 2, 1, 0, 5);
    CASE(transposed, grid, block, whole<float>(nx * ny), whole<float>(nx * ny), nx, ny);
    for (int axis = 0; axis < 2; axis++) {
        CASE(fill_ghosts, grid, block, whole<double>(nx * ny), nx, ny, 2, axis);
    }
    CASE(even_rows, grid, block, whole<int>(nx * 6), nx, 3);
    CASE(every_third, 1, 32, whole<int>(30), 2, 10);
}
