// One kernel for each way to reach memory, and for each way to round.

__global__ void accumulate(double *out, const double *in, int step, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] += in[i] + step;
    }
}

__global__ void split(double *low, double *high, double *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        low[i] = in[i] - 1;
        high[i] = in[i] + 1;
    }
}

struct Cells {
    int n;
    float *rho;
    int *kind;
};

__global__ void settle(Cells cells)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < cells.n) {
        cells.rho[i] = i;
        cells.kind[i] = -i;
    }
}

struct Atom {
    double x;
    float charge;
    int kind;
};

__global__ void place(Atom *atoms, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atoms[i] = {0.5 * i, 0.25F * i, i % 3};
    }
}

__global__ void label(double *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        x[i] += 1;
        reinterpret_cast<int *>(x + n)[i] = i + 1;
    }
}

__global__ void spread(double **rows, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        rows[0][i] += 1;
        rows[1][i] += 2;
    }
}

__device__ int tally;
__device__ double *hidden;

__global__ void count()
{
    atomicAdd(&tally, 1);
}

__global__ void touch(int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        hidden[i] += 3;
    }
}

__global__ void divide(float *out, const float *a, const float *b, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = sqrtf(a[i]) / b[i];
    }
}

__global__ void shrink(float *out, const float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = a[i] * 1e-37F * 1e-4F;
    }
}

__global__ void blend(double *out, const double *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = in[i] * in[i] + 0.1;
    }
}

// Its result depends on the order in which the blocks run.
__global__ void total(double *sum, const double *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(sum, in[i]);
    }
}

// So does this one's, in integers.
__global__ void queue(int *order, int *length, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        order[atomicAdd(length, 1)] = i;
    }
}

// Keeps writing for a while. It has no port.
__global__ void dawdle(volatile double *out, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        *out = *out + 1;
    }
}
