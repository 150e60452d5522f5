// Templates whose instances become one function, and the translator's other short forms.
#include <climits>

constexpr int THREADS = 32, ROWS = 4;
constexpr int SIDE = ROWS < THREADS ? ROWS : THREADS;

namespace gas
{
__constant__ double gamma, cv, floor_of_density;
} // namespace gas

template <typename T> __device__ T least(const T *a, int i, int j)
{
    return min(a[i], a[j]);
}

// Narrow types are promoted, and the others are not.
template <typename T> __global__ void spread(long long *out, const T *a)
{
    __shared__ T lows[THREADS];
    const int t = threadIdx.x;
    lows[t] = least(a, t, t + THREADS);
    for (int half = THREADS / 2; half > 0; half >>= 1) {
        __syncthreads();
        if (t < half) {
            lows[t] = min(lows[t], lows[t + half]);
        }
    }
    __syncthreads();
    const T above = a[t] - lows[0];
    out[t] = a[t] > a[t + 1] ? above : (long long)a[t] * sizeof(T);
}

template <typename T> __global__ void count(T *total, const int *a)
{
    atomicAdd(total, (T)(a[threadIdx.x] & 7) + 1);
}

// No bound of a generic type allows a negation, so these stay apart.
template <typename T> __global__ void negate(T *out, const T *a)
{
    out[threadIdx.x] = -a[threadIdx.x];
}

struct Sell {
    double strike;
    __device__ double operator()(double price) const
    {
        return fmax(strike - price, 0.0);
    }
};

struct Buy {
    float strike, fee;
    __device__ double operator()(double price) const
    {
        return fmax(price - strike, 0.0) - fee;
    }
};

template <typename Payoff> __global__ void settle(double *out, const int *a, Payoff payoff)
{
    out[threadIdx.x] = payoff(a[threadIdx.x] % 100);
}

template <int TILE> __global__ void transpose(int *out, const int *a)
{
    __shared__ int tile[TILE][TILE + 1];
    const int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = a[x + TILE * y];
    __syncthreads();
    int most = SIDE;
#pragma unroll TILE
    for (int k = 0; k < TILE; k++) {
        most = k <= y && tile[x][k] > most ? tile[x][k] : most;
    }
    out[x + TILE * y] = most;
}

#define U(i, j) u[(i) + nx * (j)]

__global__ void pressure(double *p, const int *u, int nx)
{
    extern __shared__ double memory[];
    double *left = memory, *right = left + THREADS, *last = right + THREADS - 1;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    left[threadIdx.x] = fmax(U(i, j) / gas::cv, gas::floor_of_density);
    right[threadIdx.x] = -gas::gamma * U(i, j + 1) / sqrt(2.0 * gas::cv);
    __syncthreads();
    p[i + nx * j] = right[-1] - last[-i] / gas::gamma + (left[THREADS - 1 - i] < left[i]);
}

struct Box {
    int first, width, size;
};

template <typename F> __global__ void for_each_cell(Box box, F body)
{
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= box.size) {
        return;
    }
    const int x = box.first + id % box.width;
    body(x, id / box.width);
}

static void fill(int *out, int pitch)
{
    const Box box{1, 5, 5 * ROWS};
    for_each_cell<<<1, THREADS>>>(box, [=] __device__(const int x, int row) { // its own `x`
        const int at = x + pitch * row;
        row *= 10;
        out[at] = row + x;
    });
    for_each_cell<<<1, THREADS>>>(
        box, [=] __device__(int column, int row) { out[column + pitch * row] -= column; });
}

template <typename... T> static void spread_each(void *out, const void *in)
{
    (spread<<<1, THREADS>>>((long long *)out, (const T *)in), ...);
}

int main()
{
    const int length = THREADS * (ROWS + 1);
    int *in;
    void *out;
    cudaMallocManaged(&in, length * sizeof *in);
    cudaMalloc(&out, length * sizeof(double));
    cudaMemset(out, 0, length * sizeof(double));
    unsigned seed = 1;
    for (int i = 0; i < length; i++) {
        seed = seed * 1664525 + 1013904223;
        in[i] = i == 3 ? INT_MAX : seed >> (i % 3 == 2);
    }
    const double values[] = {1.4, 718, 0.5};
    cudaMemcpyToSymbol(gas::gamma, values, sizeof *values);
    cudaMemcpyToSymbol(gas::cv, values + 1, sizeof *values);
    cudaMemcpyToSymbol(gas::floor_of_density, values + 2, sizeof *values);

    count<<<1, THREADS>>>((int *)out, in);
    count<<<1, THREADS>>>((float *)out + 1, in);
    spread_each<signed char, unsigned short, unsigned, unsigned long long>(out, in);
    negate<<<1, THREADS>>>((long long *)out, (long long *)in);
    negate<<<1, THREADS>>>((int *)out, in);
    settle<<<1, THREADS>>>((double *)out, in, Sell{20});
    settle<<<1, THREADS>>>((double *)out, in, Buy{10, 0.25f});
    transpose<4><<<1, dim3(4, 4)>>>((int *)out, in);
    transpose<8><<<1, dim3(8, 8)>>>((int *)out, in);
    pressure<<<dim3(1, ROWS), THREADS, 2 * THREADS * sizeof(double)>>>((double *)out, in, THREADS);
    fill((int *)out, 8);
    return cudaDeviceSynchronize() != cudaSuccess;
}
