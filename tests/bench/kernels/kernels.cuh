// The C++ side of each pair; kernels.rs has the Rust side.
#ifndef BENCH_KERNELS_CUH
#define BENCH_KERNELS_CUH

// Declares NAME_nvcc, and the empty kernels NAME and NAME_raw for ferry to replace. If it does not,
// they write nothing, and the outputs differ.
#define PAIR(name, bounds, ...)                                                                    \
    __global__ void name(__VA_ARGS__)                                                              \
    {                                                                                              \
    }                                                                                              \
    __global__ void name##_raw(__VA_ARGS__)                                                        \
    {                                                                                              \
    }                                                                                              \
    __global__ void bounds name##_nvcc(__VA_ARGS__)
#define ANY_BLOCK
#define FIXED_BLOCK __launch_bounds__(THREADS)

constexpr int THREADS = 256;
constexpr int TILE = 16;
constexpr int BINS = 256;

__device__ inline int index_x()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int index_y()
{
    return blockIdx.y * blockDim.y + threadIdx.y;
}

__device__ inline int index_z()
{
    return blockIdx.z * blockDim.z + threadIdx.z;
}

PAIR(triad, ANY_BLOCK, double *__restrict__ a, const double *__restrict__ b,
     const double *__restrict__ c, double s, int n)
{
    const int i = index_x();
    if (i < n) {
        a[i] = b[i] + s * c[i];
    }
}

PAIR(stencil, ANY_BLOCK, double *__restrict__ next, const double *__restrict__ u, double weight,
     int nx, int ny, int nz)
{
    const int i = index_x(), j = index_y(), k = index_z();
    if (i < 1 || i >= nx - 1 || j < 1 || j >= ny - 1 || k < 1 || k >= nz - 1) {
        return;
    }
    const int c = (k * ny + j) * nx + i, plane = nx * ny;
    const double around = u[c - 1] + u[c + 1] + u[c - nx] + u[c + nx] + u[c - plane] + u[c + plane];
    next[c] = u[c] + weight * (around - 6.0 * u[c]);
}

PAIR(periodic, ANY_BLOCK, float *__restrict__ next, const float *__restrict__ u, float weight,
     int nx, int ny, int nz)
{
    const int i = index_x(), j = index_y(), k = index_z();
    if (i >= nx || j >= ny || k >= nz) {
        return;
    }
    const auto at = [=](int x, int y, int z) { return u[(z * ny + y) * nx + x]; };
    const float around = at((i + nx - 1) % nx, j, k) + at((i + 1) % nx, j, k) +
                         at(i, (j + ny - 1) % ny, k) + at(i, (j + 1) % ny, k) +
                         at(i, j, (k + nz - 1) % nz) + at(i, j, (k + 1) % nz);
    const float centre = at(i, j, k);
    next[(k * ny + j) * nx + i] = centre + weight * (around - 6.0f * centre);
}

// One side of a face: the conserved quantities, their fluxes along x, and two speeds.
struct Side {
    double conserved[5], flux[5], velocity, sound;
};

// `w` holds density, three velocities and pressure, each for n cells.
__device__ inline Side side(const double *__restrict__ w, int i, int n, double gamma)
{
    const double rho = w[i], u = w[n + i], v = w[2 * n + i], s = w[3 * n + i], p = w[4 * n + i];
    const double energy = p / (gamma - 1.0) + 0.5 * rho * (u * u + v * v + s * s);
    const double mass = rho * u;
    return {{rho, mass, rho * v, rho * s, energy},
            {mass, mass * u + p, mass * v, mass * s, (energy + p) * u},
            u,
            sqrt(gamma * p / rho)};
}

// The HLL flux through the face between cells i and i + 1.
PAIR(euler_flux, ANY_BLOCK, double *__restrict__ flux, const double *__restrict__ w, double gamma,
     int n)
{
    const int i = index_x();
    if (i >= n - 1) {
        return;
    }
    const Side l = side(w, i, n, gamma), r = side(w, i + 1, n, gamma);
    const double slow = fmin(fmin(l.velocity - l.sound, r.velocity - r.sound), 0.0);
    const double fast = fmax(fmax(l.velocity + l.sound, r.velocity + r.sound), 0.0);
    const double scale = 1.0 / (fast - slow);
    for (int c = 0; c < 5; c++) {
        const double jump = r.conserved[c] - l.conserved[c];
        flux[c * (n - 1) + i] = (fast * l.flux[c] - slow * r.flux[c] + slow * fast * jump) * scale;
    }
}

PAIR(equation_of_state, ANY_BLOCK, double *__restrict__ pressure, double *__restrict__ sound,
     const double *__restrict__ density, const double *__restrict__ energy, double gamma, int n)
{
    const int i = index_x();
    if (i < n) {
        const double rho = density[i], e = energy[i];
        const double cold = pow(rho, gamma) * exp(-1.0 / rho);
        const double p = cold + (gamma - 1.0) * rho * e * (1.0 + 0.1 * sin(e));
        pressure[i] = p;
        sound[i] = sqrt(gamma * p / rho);
    }
}

// A body's w is its mass.
PAIR(n_body, FIXED_BLOCK, float4 *__restrict__ acceleration, const float4 *__restrict__ bodies,
     float softening, int n)
{
    __shared__ float4 tile[THREADS];
    const int i = index_x();
    const float4 me = i < n ? bodies[i] : float4{};
    float4 sum = {};
    for (int first = 0; first < n; first += THREADS) {
        const int j = first + threadIdx.x;
        tile[threadIdx.x] = j < n ? bodies[j] : float4{};
        __syncthreads();
        for (int k = 0; k < THREADS; k++) {
            const float4 other = tile[k];
            const float x = other.x - me.x, y = other.y - me.y, z = other.z - me.z;
            const float inverse = rsqrtf(softening + x * x + y * y + z * z);
            const float pull = other.w * inverse * inverse * inverse;
            sum.x += pull * x;
            sum.y += pull * y;
            sum.z += pull * z;
        }
        __syncthreads();
    }
    if (i < n) {
        acceleration[i] = sum;
    }
}

// Atom i's k-th neighbour is neighbours[k * n + i].
PAIR(lennard_jones, ANY_BLOCK, float4 *__restrict__ force, const float4 *__restrict__ atoms,
     const int *__restrict__ neighbours, const int *__restrict__ counts, float cutoff, int n,
     int most)
{
    const int i = index_x();
    if (i >= n) {
        return;
    }
    const float4 me = atoms[i];
    const int count = min(counts[i], most);
    float4 sum = {};
    for (int k = 0; k < count; k++) {
        const float4 other = atoms[neighbours[k * n + i]];
        const float x = me.x - other.x, y = me.y - other.y, z = me.z - other.z;
        const float r2 = x * x + y * y + z * z;
        if (r2 < cutoff) {
            const float inverse = 1.0f / r2, sixth = inverse * inverse * inverse;
            const float push = 48.0f * sixth * (sixth - 0.5f) * inverse;
            sum.x += push * x;
            sum.y += push * y;
            sum.z += push * z;
        }
    }
    force[i] = sum;
}

PAIR(spmv, ANY_BLOCK, double *__restrict__ y, const int *__restrict__ starts,
     const int *__restrict__ columns, const double *__restrict__ values,
     const double *__restrict__ x, int rows, int entries)
{
    const int row = index_x();
    if (row < rows) {
        double sum = 0.0;
        for (int k = starts[row], end = starts[row + 1]; k < end; k++) {
            sum += values[k] * x[columns[k]];
        }
        y[row] = sum;
    }
}

PAIR(reduction, FIXED_BLOCK, double *__restrict__ partial, const double *__restrict__ x, int n,
     int blocks)
{
    __shared__ double warps[THREADS / 32];
    double sum = 0.0;
    for (int i = index_x(); i < n; i += gridDim.x * THREADS) {
        sum += x[i];
    }
    for (int distance = 16; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(~0u, sum, distance);
    }
    if (threadIdx.x % 32 == 0) {
        warps[threadIdx.x / 32] = sum;
    }
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = warps[threadIdx.x % (THREADS / 32)];
        for (int distance = THREADS / 64; distance > 0; distance /= 2) {
            sum += __shfl_down_sync(~0u, sum, distance);
        }
    }
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
    }
}

PAIR(histogram, FIXED_BLOCK, unsigned *__restrict__ bins, const float *__restrict__ x, float low,
     float scale, int n)
{
    __shared__ unsigned own[BINS];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = index_x(); i < n; i += gridDim.x * THREADS) {
        atomicAdd(&own[min(max(int((x[i] - low) * scale), 0), BINS - 1)], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

PAIR(matmul, FIXED_BLOCK, float *__restrict__ c, const float *__restrict__ a,
     const float *__restrict__ b, int n)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0.0f;
    for (int first = 0; first < n; first += TILE) {
        left[y][x] = row < n && first + x < n ? a[row * n + first + x] : 0.0f;
        right[y][x] = first + y < n && column < n ? b[(first + y) * n + column] : 0.0f;
        __syncthreads();
        for (int k = 0; k < TILE; k++) {
            sum += left[y][k] * right[k][x];
        }
        __syncthreads();
    }
    if (row < n && column < n) {
        c[row * n + column] = sum;
    }
}

// The image is width - 1 larger than the output along both axes.
PAIR(convolution, ANY_BLOCK, float *__restrict__ out, const float *__restrict__ image,
     const float *__restrict__ weights, int nx, int ny, int width)
{
    const int i = index_x(), j = index_y();
    if (i >= nx || j >= ny) {
        return;
    }
    float sum = 0.0f;
    for (int y = 0; y < width; y++) {
        for (int x = 0; x < width; x++) {
            sum += weights[y * width + x] * image[(j + y) * (nx + width - 1) + i + x];
        }
    }
    out[j * nx + i] = sum;
}

#endif
