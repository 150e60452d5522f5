// A kernel and the host agree on 128-bit integers, for which nvcc writes long chains of carries.
#include "expect.h"

#include <random>

using Signed = __int128;
using Unsigned = unsigned __int128;

constexpr int PAIRS = 4096;
constexpr int RESULTS = 10;

struct Case {
    Signed a, b;
    Signed results[RESULTS];
};

__host__ __device__ void work_out(Signed a, Signed b, Signed *results)
{
    Unsigned x = a, y = b;
    const Signed all[RESULTS] = {a / b,
                                 a % b,
                                 Signed(x / y),
                                 Signed(x % y),
                                 Signed(x * y),
                                 Signed(x + y),
                                 Signed(x - y),
                                 Signed(x / 1000000007),
                                 Signed(float(a / 2)),
                                 Signed(double(a / 2))};
    for (int i = 0; i < RESULTS; i++) {
        results[i] = all[i];
    }
}

__global__ void work_out_all(Case *cases)
{
    Case &own = cases[blockIdx.x * blockDim.x + threadIdx.x];
    work_out(own.a, own.b, own.results);
}

// Of any length and either sign, and not 0.
static Signed draw(std::mt19937_64 &random)
{
    Unsigned high = random();
    Signed value = Signed(high << 64 | random());
    value >>= random() % 128;
    return value ? value : 1;
}

int main()
{
    std::mt19937_64 random(1);
    Case *cases;
    MUST(cudaMallocManaged(&cases, PAIRS * sizeof *cases));
    for (int i = 0; i < PAIRS; i++) {
        cases[i].a = draw(random);
        cases[i].b = draw(random);
    }
    work_out_all<<<PAIRS / 64, 64>>>(cases);
    MUST(cudaDeviceSynchronize());
    int wrong = 0;
    for (int i = 0; i < PAIRS; i++) {
        Signed results[RESULTS];
        work_out(cases[i].a, cases[i].b, results);
        for (int k = 0; k < RESULTS; k++) {
            wrong += cases[i].results[k] != results[k];
        }
    }
    printf("%d of %d differ\n", wrong, PAIRS * RESULTS);
    return wrong != 0;
}
