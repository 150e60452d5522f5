// products M N K [ROUNDS]: times the kernels of products.cuh beside their other instances, which
// ferry replaces, and compares their results.
#include "../kernels/measure.cuh"
#include "products.cuh"

struct Random {
    unsigned seed;

    __host__ __device__ half operator()(int i) const
    {
        unsigned bits = (i + seed) * 2654435761u;
        bits = (bits ^ bits >> 15) * 2246822519u;
        return __float2half((bits >> 8) / 8388608.0f - 1);
    }
};

template <typename Result>
using Product = void(Result *, const half *, const half *, int, int, int);

template <typename Result>
void run(Bench &bench, const char *name, Product<Result> *nvcc, Product<Result> *port, int m, int n,
         int k)
{
    bench.begin(name);
    Result *c = reinterpret_cast<Result *>(bench.output<float>(m * n));
    const half *a = bench.input<half>(m * k, Random{1});
    const half *b = bench.input<half>(n * k, Random{1 << 30});
    bench.run("", nvcc, port, dim3(n / TILE, m / TILE), THREADS, c, a, b, m, n, k);
}

int main(int argc, char **argv)
{
    const auto argument = [&](int i) { return i < argc ? atoi(argv[i]) : 0; };
    const int m = argument(1), n = argument(2), k = argument(3);
    if (m <= 0 || n <= 0 || k <= 0 || m % TILE || n % TILE || k % DEPTH) {
        fprintf(stderr, "usage: products M N K [ROUNDS], with multiples of %d, %d and %d\n", TILE,
                TILE, DEPTH);
        return 2;
    }
    Options options;
    options.rounds = argument(4) > 0 ? argument(4) : options.rounds;
    options.tiny = options.rounds == 1;
    Bench bench(options);
    run(bench, "product_mma", product_mma<false>, product_mma<true>, m, n, k);
    run(bench, "product_wmma", product_wmma<false>, product_wmma<true>, m, n, k);
    return bench.finish();
}
