// What random kernels have found, cut down. Seeds would not keep these when the generator changes.
#include "program.cuh"

struct Tally {
    int count;

    __device__ void add(int *other)
    {
        count += ++*other;
    }

    __device__ void trade(int *other)
    {
        exchange(*other, count);
    }
};

struct Ratio {
    double value;

    __device__ void shrink()
    {
        value /= value--;
    }
};

__device__ void divide(float *parts, int which)
{
    parts[which] /= (parts[which] = 7) + 1;
}

__device__ unsigned clipped(unsigned &x)
{
    x += 2;
    return x - min(x, 3u);
}

__device__ int larger(int *a, const int *b)
{
    return ++*a + LARGER(*a, b[1]);
}

__global__ void found(PARAMETERS)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    Results kept = {};
    unsigned u = ints[i];
    kept.wholes[0] = u - u++;
    kept.wholes[1] = lesser(u, next(u));
    kept.wholes[2] = clipped(u);
    kept.wholes[3] = (longs[i] >> (3000000000 & 63)) + (i & 1 ? u : warpSize);

    int at = i, row[2] = {1, 2};
    kept.wholes[4] = larger(&at, ints + i);
    exchange(at, row[at & 1]);
    kept.wholes[5] = at + 10 * row[0] + 1000 * row[1];

    Tally tally = {i};
    tally.add(&tally.count);
    tally.trade(&tally.count);
    kept.wholes[6] = tally.count;

    unsigned char byte = 3;
    (i % 3 ? bytes[i] : byte) += byte;
    kept.wholes[7] = byte;

    int none = 0;
    pairs[2 * i + (--none & 1)] = i;

    bool flag = i % 3;
    flag -= flag ^= flag;
    kept.wholes[8] = flag;

    double d = 8 + i;
    d /= d /= 2;
    kept.reals[0] = d;

    float parts[2] = {8, 8};
    parts[i & 1] /= parts[1] = 2;
    parts[0] /= (parts[0] = 3) + 1;
    kept.reals[1] = parts[0] + 100 * parts[1];

    Ratio ratio = {5};
    ratio.shrink();
    int which = i & 1;
    parts[which] /= (parts[which] = 5) + 1;
    parts[which] /= (which ^= 1) + 2;
    divide(parts, which);
    kept.reals[2] = ratio.value;
    kept.reals[3] = parts[0] + 100 * parts[1];

    int left = 7, passes = 0;
    const int *bound = &left, &also = left;
    for (int k = 0; k < *bound; k++) {
        left--;
    }
    for (int k = 0; k < also; k++) {
        passes += left--;
    }
    kept.wholes[9] = left + 100 * passes;

    __shared__ int table[2][3];
    table[0][0] = 5;
    table[0][1] = table[0][2] = 6;
    kept.wholes[10] = table[0][0xffffffff % 3];

    int rows[2][2] = {{i, 1}, {2, 3}}, *second = &rows[0][0] + 1;
    second[rows[0][0] & 1] += 10;
    kept.wholes[11] = rows[0][1] + 100 * rows[1][0];
    results[i] = kept;
}

// As an int, the seed is odd and negative.
__global__ void found_later(PARAMETERS)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        pairs[2 * i + (seed & 1)] = i;
    }
}

int main()
{
    launch(found);
    launch(found_later);
    return cudaDeviceSynchronize();
}
