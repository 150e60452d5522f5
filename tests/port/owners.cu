// Kernels whose owners are hard to see. Each runs at two sizes. Those named "shares_" have none.

#define THREAD(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

// Lines along y of the interior, in each of three planes.
__global__ void sweep_lines(double *u, int nx, int ny, int nz)
{
    const int i = THREAD(x) + 1, k = THREAD(y) + 1;
    if (i < nx - 1 && k < nz - 1) {
        for (int j = ny - 2; j >= 0; j--) {
            double *own = u + (k * ny + j) * nx + i;
            own[0] += own[nx];
            own[nx * ny * nz] = own[0] / 3;
            own[2 * nx * ny * nz] -= j;
        }
    }
}

__global__ void wrap_rows(double *u, int nx, int ny)
{
    const int j = THREAD(x) + 1;
    if (j < ny - 1) {
        u[j * nx] = u[j * nx + nx - 2];
        u[j * nx + nx - 1] = u[j * nx + 1];
    }
}

__global__ void set_two_faces(double *u, int nx, int ny, int nz)
{
    const int id = THREAD(x);
    if (id < nx * ny) {
        const int i = id % nx, j = id / nx % ny;
        u[j * nx + i] = 1;
        u[((nz - 1) * ny + j) * nx + i] = 2;
    }
}

// A block of 4 by 2 threads fills 32 by 2 elements.
__global__ void fill_tiles(double *u, int pitch)
{
    double *corner = u + (2 * blockIdx.y + threadIdx.y) * pitch + 32 * blockIdx.x + threadIdx.x;
    for (int i = 0; i < 8; i++) {
        corner[4 * i] += i;
    }
}

__global__ void row_a_warp(double *u, double *firsts, int nx, int ny)
{
    const int j = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (j < ny) {
        for (int i = lane; i < nx; i += 32) {
            u[j * nx + i] *= 2;
        }
        if (lane == 0) {
            firsts[j] = u[j * nx];
        }
    }
}

__global__ void part_a_block(double *u, int n, int parts)
{
    const int size = n / parts, part = (blockIdx.x * blockDim.x + threadIdx.x) / blockDim.x;
    if (threadIdx.x < size) {
        u[part * size + threadIdx.x] += part;
    }
}

__global__ void shares_neighbours(double *u, int nx, int ny)
{
    const int j = THREAD(x);
    for (int i = 1; j < ny - 1 && i < nx; i += 2) {
        u[j * nx + i] = u[(j + 1) * nx + i - 1];
    }
}

__global__ void shares_the_last_row(double *u, int nx, int ny)
{
    const int i = THREAD(x);
    if (i < nx) {
        u[i] += u[ny * nx - 1 - i];
    }
}

__global__ void shares_a_triangle(double *u, int n)
{
    const int i = THREAD(x);
    for (int j = i; j < n; j++) {
        u[i * 100 + j] += 1;
        u[j * 100 + i] = u[i * 100 + j];
    }
}

int main()
{
    const int size = 1 << 14, shapes[][3] = {{70, 9, 5}, {64, 4, 13}};
    double *u;
    cudaMallocManaged(&u, 2 * size * sizeof *u);
    for (int i = 0; i < 2 * size; i++) {
        u[i] = 1.0 / (1 + i % 97);
    }
    for (const int *shape : shapes) {
        const int nx = shape[0], ny = shape[1], nz = shape[2];
        sweep_lines<<<dim3(3, 4), dim3(32, 4)>>>(u, nx, ny, nz);
        wrap_rows<<<2, 8>>>(u, nx, ny);
        set_two_faces<<<10, 64>>>(u, nx, ny, nz);
        fill_tiles<<<dim3(2, 3), dim3(4, 2)>>>(u, nx);
        row_a_warp<<<5, 64>>>(u, u + size, nx, ny);
        part_a_block<<<nz, 32>>>(u, nx, nz);
        shares_a_triangle<<<2, 8>>>(u, ny);
        shares_neighbours<<<2, 8>>>(u, nx, ny);
        shares_the_last_row<<<3, 32>>>(u, nx, ny);
    }
    return cudaDeviceSynchronize();
}
