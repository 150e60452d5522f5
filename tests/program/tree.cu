// tree.txt is what `ferry-inspect tree` prints for this file.
#define HALF 0.5
#define SQUARE(x) ((x) * (x))

typedef float real;

struct Cell {
    real mass; // per volume
    unsigned char kind;
};

template <typename T> __device__ T scaled(T value, int times = 2)
{
    return value * times;
}

/* Relaxes each cell. */
__global__ void relax(Cell *cells, real rate)
{
    Cell &cell = cells[threadIdx.x];

    // This is done in double.
    cell.mass *= HALF;
    cell.kind += 1;
    const double both[2] = {rate, pow(rate, 2)};
#pragma unroll 2
    for (double one : both)
        cell.mass += scaled(SQUARE(one));
#ifdef __CUDA_ARCH__
    cell.kind = cell.mass;
#endif
    int (*twice)(int) = [](auto x) { return 2 * x; };
    cell.kind = twice(1);
}
