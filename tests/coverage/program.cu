// program KERNEL FIRST [LAUNCHES [COUNT]]: launches a kernel on COUNT values that rise from FIRST,
// and prints the sum of its results. A rank other than 0 negates FIRST. Only the last launch has
// `last` set. ports.rs has the ports.
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Cell {
    int owner;
    float mass;
    double energy;
};

__device__ int global_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void limit(double *x, int n, double gain, int last)
{
    int i = global_index();
    if (i < n) {
        double value = gain * x[i];
        if (value < 0.0) {
            value = -0.5 * value + 1.0; // the negative arm
        }
        x[i] = value;
    }
}

__global__ void finish(double *x, int n, double gain, int last)
{
    int i = global_index();
    if (i < n) {
        x[i] = last ? x[i] * gain : x[i] + 1.0;
    }
}

__global__ void floor_at(double *x, int n, double gain, int last)
{
    int i = global_index();
    if (i < n) {
        x[i] = x[i] == 0.7312 ? 0.0 : fmax(x[i], gain);
    }
}

// The quotient of two zeros is NaN, whose cast is undefined.
__global__ void truncate_ratio(double *x, int n, double gain, int last)
{
    int i = global_index();
    if (i < n) {
        x[i] = static_cast<int>(gain * x[i] / x[i]);
    }
}

// It never ends on a value that is not positive.
__global__ void normalise(double *x, int n, double gain, int last)
{
    int i = global_index();
    if (i < n) {
        double value = x[i];
        while (value < 1.0) {
            value *= 2.0;
        }
        x[i] = value;
    }
}

// Its index follows from the data.
__global__ void look_up(double *x, int n, const double *table)
{
    int i = global_index();
    if (i < n) {
        x[i] = table[static_cast<int>(x[i])];
    }
}

// On a value below 1 it reads far from any memory, so it faults even on a GPU.
__global__ void look_far(double *x, int n, const double *table)
{
    int i = global_index();
    if (i < n) {
        x[i] += table[static_cast<size_t>(x[i] < 1.0) << 40];
    }
}

__global__ void gather(double *x, int n, const Cell *cells)
{
    int i = global_index();
    if (i < n) {
        x[i] = cells[cells[i].owner].energy * cells[i].mass;
    }
}

int main(int argc, char **argv)
{
    const char *name = argv[1], *rank = getenv("OMPI_COMM_WORLD_RANK");
    double first = atof(argv[2]) * (rank && atoi(rank) ? -1 : 1);
    int launches = argc > 3 ? atoi(argv[3]) : 1, n = argc > 4 ? atoi(argv[4]) : 100;
    double *x, *table;
    Cell *cells;
    cudaMallocManaged(&x, n * sizeof *x);
    cudaMallocManaged(&table, n * sizeof *table);
    cudaMallocManaged(&cells, n * sizeof *cells);
    for (int i = 0; i < n; i++) {
        x[i] = table[i] = first + 1.0 * i / n;
        cells[i] = {n - 1 - i, 2.0f, x[i]};
    }
    for (int launch = 1; launch <= launches; launch++) {
        int blocks = n / 64 + 1, last = launch == launches;
        if (!strcmp(name, "look_up")) {
            look_up<<<blocks, 64>>>(x, n, table);
        } else if (!strcmp(name, "look_far")) {
            look_far<<<blocks, 64>>>(x, n, table);
        } else if (!strcmp(name, "gather")) {
            gather<<<blocks, 64>>>(x, n, cells);
        } else {
            auto kernel = !strcmp(name, "limit")       ? limit
                          : !strcmp(name, "finish")    ? finish
                          : !strcmp(name, "floor_at")  ? floor_at
                          : !strcmp(name, "normalise") ? normalise
                                                       : truncate_ratio;
            kernel<<<blocks, 64>>>(x, n, 1.5, last);
        }
    }
    double sum = cudaDeviceSynchronize();
    for (int i = 0; i < n; i++) {
        sum += x[i];
    }
    printf("sum %.17g\n", sum);
}
