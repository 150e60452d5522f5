/* A kernel for each part of C++ that Rust says differently. Each thread writes one row of `out`. */
#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>

constexpr int THREADS = 32, WIDTH = 16;

#define KERNEL(name) __global__ void name(double *out, const int *ints, const float *floats)
#define OUT(k) out[threadIdx.x * WIDTH + (k)]
#define SQUARE(x) ((x) * (x))
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))
#define EXCHANGE(a, b)                                                                             \
    do {                                                                                           \
        auto kept = a;                                                                             \
        a = b;                                                                                     \
        b = kept;                                                                                  \
    } while (0)

KERNEL(conversions)
{
    const int n = ints[threadIdx.x];
    const float x = floats[threadIdx.x];
    unsigned char byte = n;
    short half = n;
    byte += 200;
    half /= 3u;
    float scaled = x;
    scaled *= 0.1;
    OUT(0) = byte + half;
    OUT(1) = scaled;
    OUT(2) = n < 5u;
    OUT(3) = (unsigned)n * 2654435761u >> 7;
    OUT(4) = (int)x;
    OUT(5) = (long long)x;
    OUT(6) = (int)(double)x;
    OUT(7) = (unsigned)x;
    OUT(8) = (float)((uint64_t)n << 20);
    OUT(9) = -(unsigned)n + !x + (bool)n + ~byte;
    OUT(10) = n % 7 + n / 7 + (n >> 3);
    OUT(11) = 'a' + sizeof(half);
}

KERNEL(overloads)
{
    const int n = ints[threadIdx.x] % 5;
    const float x = floats[threadIdx.x];
    OUT(0) = pow(x, n);
    OUT(1) = pow(x, 1.5f);
    OUT(2) = min(x, 1.0f);
    OUT(3) = std::min(x, 1.0f);
    OUT(4) = std::max(1.0f, x);
    OUT(5) = min(n, 3u);
    OUT(6) = sqrt(x) + sqrt(2.0) * sqrt((double)n);
    OUT(7) = abs(n) + std::abs(x);
    OUT(8) = fmod(x, 0.75f);
    OUT(9) = isnan(x) ? std::numeric_limits<float>::max() : FLT_EPSILON;
    float sine, cosine;
    sincosf(x, &sine, &cosine);
    OUT(10) = sine - cosine;
    OUT(11) = __popc(n) + __clz(n) + __ffs(n) + __float2int_rn(x);
}

__device__ int next(int &counter)
{
    return counter = counter * 3 + 1;
}

KERNEL(order)
{
    int counter = ints[threadIdx.x] & 15, k = 0, values[4] = {};
    const int pair[2] = {next(counter), next(counter)};
    values[k++] = pair[0];
    values[++k] = pair[1];
    OUT(0) = values[0] - values[2] + k;
    OUT(1) = counter > 60 && next(counter) > 200;
    OUT(2) = (next(counter), counter);
    int a, b;
    a = b = counter--;
    (a & 1 ? a : b) += 10;
    EXCHANGE(a, b);
    OUT(3) = a - 2 * b + counter;
    OUT(4) = SQUARE(a + 1) + CLAMP(b, 100, 400);
}

enum Side {
    LEFT,
    RIGHT,
    TOP = 4
};
enum class Mode : char {
    off,
    on
};

KERNEL(control)
{
    const int n = ints[threadIdx.x] & 7;
    int sum = 0, i;
    switch (n) {
    case LEFT:
        sum += 1;
    case RIGHT:
        sum += 2;
        break;
    default:
        if (n == 6) {
            break;
        }
        sum += 4;
    case TOP:
        sum += 8;
    }
    OUT(0) = sum;
    for (i = 0; i < 10; i++) {
        if (i == n) {
            continue;
        }
        if (i > 2 * n) {
            break;
        }
        sum += i;
    }
    OUT(1) = sum + 100 * i;
#pragma unroll 2
    for (int k = n; k >= 0; k -= 2) {
        sum = sum * 2 + k;
    }
    do {
        if (--i & 1) {
            continue;
        }
        sum++;
    } while (i > 0);
    for (int a = 0; a <= n; a++) {
        for (unsigned b = 1; b < 40; b <<= 1) {
            if (a * b > 50) {
                goto done;
            }
            sum += b;
        }
    }
    sum = -sum;
done:
    int stride = 1;
    for (int k = 0; k < n; k++, stride += 3) {
        if (k == 2) {
            continue;
        }
        sum += stride;
    }
    for (int k = n; k < 40; k += stride) {
        sum ^= k;
    }
    const int weights[] = {3, 5, 7};
    for (int weight : weights) {
        sum += weight * n;
    }
    OUT(2) = sum;
    OUT(3) = (n > 3 ? Mode::on : Mode::off) == Mode::on;
}

struct Pair {
    float re, im;

    __device__ Pair(float re, float im = 1) : re(re), im(im)
    {
    }
    __device__ float norm() const
    {
        return re * re + im * im;
    }
    __device__ void turn()
    {
        EXCHANGE(re, im);
    }
    __device__ Pair operator-() const
    {
        return {-re, -im};
    }
    __device__ Pair &operator+=(const Pair &other)
    {
        re += other.re;
        im += other.im;
        return *this;
    }
};

__device__ Pair operator*(float factor, Pair pair)
{
    return {factor * pair.re, factor * pair.im};
}

struct Tagged : Pair {
    bool is_odd;
    __device__ Tagged(float x, int n) : Pair(x), is_odd(n & 1)
    {
    }
};

__device__ void accumulate(int &sum, const int &term)
{
    sum += term;
    sum += term;
}

KERNEL(objects)
{
    int n = ints[threadIdx.x] & 255, N = 3;
    Pair p(floats[threadIdx.x]);
    Tagged tagged(2, n);
    p += 2 * -p;
    (p += tagged).turn();
    OUT(0) = p.norm();
    OUT(1) = tagged.is_odd ? p.re : p.im;
    accumulate(N, n);
    accumulate(n, n);
    int &either = tagged.is_odd ? n : N;
    either++;
    OUT(2) = n - 1000 * N;
    const float2 v = make_float2(p.im, 2);
    OUT(3) = v.x / v.y;
}

template <int COUNT, typename F> __device__ float fold(float x, F step)
{
    float terms[COUNT];
    for (int i = 0; i < COUNT; i++) {
        terms[i] = x = step(x, i);
    }
    return terms[COUNT / 2];
}

template <int LEVEL> struct Tower {
    static __device__ float of(float x, float (*f)(float))
    {
        return Tower<LEVEL - 1>::of(f(x) + LEVEL, f);
    }
};

template <> struct Tower<0> {
    static __device__ float of(float x, float (*)(float))
    {
        return x;
    }
};

template <int COUNT> __device__ int sum_of_steps(int n)
{
    int steps[COUNT] = {};
    steps[n % COUNT] = n;
    return steps[0] + steps[COUNT - 1];
}

__device__ float halve(float x)
{
    return x / 2;
}

__device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KERNEL(functions)
{
    const float x = floats[threadIdx.x];
    int calls = 0;
    const auto shifted = [x](float y) { return x - y; };
    const auto before = [=] { return calls; };
    OUT(0) = shifted(1) / shifted(2);
    OUT(1) = fold<5>(x, [&](float y, int i) { return y / 3 + i + calls++; });
    OUT(2) = calls - before();
    OUT(6) = fibonacci(threadIdx.x % 9);
    OUT(3) = Tower<2>::of(x, halve);
    OUT(4) = Tower<1>::of(x, [](float y) { return -y; });
    OUT(5) = sum_of_steps<2>(threadIdx.x) - sum_of_steps<3>(threadIdx.x);
}

union Word {
    float real;
    int bits;
    unsigned char bytes[4];
};

struct __attribute__((packed)) Tight {
    char tag;
    int value;
};

constexpr __device__ int log_2(int n)
{
    return n < 2 ? 0 : 1 + log_2(n / 2);
}

KERNEL(puns)
{
    const char digits[20] = "0123456789abcdef";
    const unsigned char *key = (const unsigned char *)"sigma\n";
    float x = floats[threadIdx.x];
    Word word;
    word.bits = ints[threadIdx.x] & 0x3fffffff;
    OUT(0) = word.real;
    word.bytes[1] ^= 0x80;
    word.bits += 3;
    OUT(1) = word.bits + word.bytes[3];
    OUT(2) = *(unsigned *)&x;
    int copy;
    memcpy(&copy, &x, sizeof copy);
    OUT(3) = copy;
    OUT(5) = __funnelshift_l(copy, word.bits, 3 * threadIdx.x) ^
             __funnelshift_rc(copy, word.bits, 3 * threadIdx.x);
    OUT(6) = __funnelshift_lc(copy, word.bits, 3 * threadIdx.x) ^
             __funnelshift_r(copy, word.bits, 3 * threadIdx.x);
    OUT(7) = ((const Tight *)ints)[threadIdx.x / log_2(4)].value;
    OUT(4) = digits[threadIdx.x % 20] + key[threadIdx.x % 7];
}

template <typename T, int POWER> __global__ void power(double *out, const T *values)
{
    T product = 1;
    for (int i = 0; i < POWER; i++) {
        product *= values[threadIdx.x];
    }
    ((T *)out)[threadIdx.x] = product;
}

struct Matrix {
    size_t columns;
    double *data;
    __host__ __device__ double &operator()(size_t i, size_t j) const
    {
        return data[i + j * columns];
    }
};

template <typename Item> struct Pairs {
    template <int COUNT> __device__ static float sum(const Item *items)
    {
        return COUNT == 2 ? items[0] + items[1] : items[0];
    }
};

template <typename Number, int N> struct Traits {
    using Item = Number;
    static constexpr int COUNT = N;
};

struct Untyped {
    void *in;
    double *out;
};

// As libraries write it: traits, a buffer with no type, a test of alignment, and no `template`.
template <typename T> __global__ void by_traits(Untyped buffers)
{
    using Item = typename T::Item;
    const Item *own = static_cast<Item *>(buffers.in) + threadIdx.x / 2;
    constexpr int count = T::COUNT;
    const float sum = Pairs<Item>::sum<count>(own);
    const int word = own[0], mixed = word * 0x01f3a5u + 77;
    buffers.out[threadIdx.x] = (reinterpret_cast<size_t>(own) % 16 ? sum : -sum) +
                               0.25 * __dp4a(word, mixed, 5) + __dp2a_lo(mixed, word, -3) +
                               __dp4a(unsigned(mixed), unsigned(word), 1u) % 1000 +
                               __dp2a_hi(unsigned(word), unsigned(mixed), 9u) % 1000;
}

template <typename F> __global__ void for_each(int count, F body)
{
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id < count) {
        body(id);
    }
}

static void fill_rows(Matrix matrix, const int *ints)
{
    const int least = 0; // nvcc captures it, though C++ does not
    for_each<<<1, THREADS>>>(THREADS - 1, [=] __device__(int row) {
        if (least > ints[row]) {
            return;
        }
        matrix(0, row) = ints[row];
        matrix(1, row) = matrix(0, row) + 1;
    });
    const int step = 3;
    // nvcc lays out a lambda differently if it is for the host too.
    for_each<<<1, THREADS>>>(THREADS,
                             [=] __host__ __device__(int row) { matrix(2, row) = row * step; });
}

int main()
{
    double *out;
    int *ints;
    float *floats;
    cudaMallocManaged(&out, THREADS * WIDTH * sizeof *out);
    cudaMallocManaged(&ints, THREADS * sizeof *ints);
    cudaMallocManaged(&floats, THREADS * sizeof *floats);
    const int odd_ints[] = {0, -1, INT_MAX, INT_MIN, 255, -32769};
    const float odd_floats[] = {0, -0.0f, NAN, INFINITY, -3e9f, 5e19f};
    for (int i = 0; i < THREADS; i++) {
        ints[i] = i < 6 ? odd_ints[i] : i * i * i - 3000;
        floats[i] = i < 6 ? odd_floats[i] : 0.37f * i - 4;
    }
    cudaMemset(out, 0, THREADS * WIDTH * sizeof *out);
    for (auto kernel : {conversions, overloads, order, control, objects, functions, puns}) {
        kernel<<<1, THREADS>>>(out, ints, floats);
    }
    power<float, 2><<<1, THREADS>>>(out, floats);
    power<int, 3><<<1, THREADS>>>(out, ints);
    by_traits<Traits<int, 2>><<<1, THREADS>>>({ints + 6, out});
    by_traits<Traits<float, 1>><<<1, THREADS>>>({floats + 6, out});
    fill_rows({WIDTH, out}, ints);
    return cudaDeviceSynchronize() != cudaSuccess;
}
