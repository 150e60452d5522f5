/* Ordinary code, whose translation style.rs pins. */

#define STAGES 4
#define GAMMA 1.4 // of air
#define SQUARE(x) ((x) * (x))
#define AT(i, j) cells[(i) + nx * (j)]

typedef double real_t;

enum Wall {
    OPEN,
    CLOSED
};

// The state of one cell.
struct Cell {
    real_t rho; // density
    real_t u, p;

    __device__ real_t soundSpeed() const
    {
        return sqrt(GAMMA * p / rho);
    }
};

// The lesser slope, or none at an extremum.
__device__ real_t minmod(real_t a, real_t b)
{
    if (a * b <= 0) {
        return 0;
    }
    return fabs(a) < fabs(b) ? a : b;
}

__global__ void signalSpeed(real_t *speed, const Cell *cells, int nx, int ny, Wall wall)
{
    int i, j;
    real_t slope, limit;
    i = blockIdx.x * blockDim.x + threadIdx.x;
    j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < 1 || i >= nx - 1 || j >= ny) {
        return;
    }

    /* Only the density is limited. */
    slope = minmod(AT(i, j).rho - AT(i - 1, j).rho, AT(i + 1, j).rho - AT(i, j).rho);
    switch (wall) {
    case OPEN:
        limit = 1;
        break;
    default:
        limit = 0.5; // reflected waves add up
    }
    speed[i + nx * j] = limit * AT(i, j).soundSpeed() + SQUARE(slope);
}

template <typename T> __global__ void horner(T *y, const T *x, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        T powers[STAGES], sum = 0;
        for (int k = 0; k < STAGES; k++) {
            powers[k] = k ? powers[k - 1] * x[i] : 1;
        }
#pragma unroll
        for (int k = STAGES - 1; k >= 0; k--) {
            sum += powers[k];
        }
        y[i] = sum;
    }
}

template __global__ void horner(float *, const float *, int);
template __global__ void horner(double *, const double *, int);

__global__ void __launch_bounds__(128) firstPositive(int *found, const float *x, int n, int N)
{
    int first;
    for (int i = n; i < N; i++) {
        if (x[i] > 0) {
            first = i;
            break;
        }
    }
    atomicMin(found, first);
}

__device__ int depth(const int *parents, int node)
{
    return node ? 1 + depth(parents, parents[node]) : 0;
}

__global__ void levels(int *out, const int *parents)
{
    out[threadIdx.x] = depth(parents, threadIdx.x);
}
