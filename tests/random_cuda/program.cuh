// What the random kernels share, and their launch.
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

typedef int index_t;
typedef unsigned long long hash_t;
using real_t = double;

#define WIDTH 12
#define THIRD (1.0 / 3)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SQUARE(x) ((x) * (x))

constexpr unsigned STEPS = 5;
constexpr float GAIN = 0.7;
enum Side : unsigned char {
    SOUTH,
    NORTH = 4
};

#define OVERLOAD(type, result)                                                                     \
    __device__ inline int overloaded(type x)                                                       \
    {                                                                                              \
        return result + (x > 1);                                                                   \
    }
OVERLOAD(int, 10)
OVERLOAD(unsigned, 20)
OVERLOAD(long, 30)
OVERLOAD(unsigned long, 40)
OVERLOAD(long long, 50)
OVERLOAD(unsigned long long, 60)
OVERLOAD(float, 70)
OVERLOAD(double, 80)
OVERLOAD(short, 90)

template <typename T> __device__ T halved(T x)
{
    return x / 2 + 1;
}

template <typename T> __device__ T lesser(const T &a, const T &b)
{
    return b < a ? b : a;
}

template <typename T> __device__ void exchange(T &a, T &b)
{
    T kept = a;
    a = b;
    b = kept;
}

template <int N, typename T> __device__ T repeated(T x)
{
    T sum = 0;
    for (int k = 0; k < N; k++) {
        sum += x * 0.1 + k;
    }
    return sum;
}

__device__ inline unsigned next(unsigned &state)
{
    return state = state * 1664525 + 1013904223;
}

struct Pair {
    float x;
    double y;

    __device__ Pair operator*(float factor) const
    {
        return {x * factor, y * factor};
    }

    __device__ double dot() const
    {
        return x * x + y * y;
    }
};

// Which NaN an operation gives is not defined.
__device__ inline double plain(double x)
{
    return x == x ? x : -12345.0;
}

struct Results {
    long long wholes[12];
    double reals[12];
};

#define PARAMETERS                                                                                 \
    Results *results, int *pairs, unsigned char *bytes, const int *ints, const long long *longs,   \
        const float *floats, const double *doubles, int n, short small, unsigned seed, float scale

constexpr int THREADS = 60;

// Half are small, a few are special, and the others have any size.
template <typename T> static T *upload(int count, std::vector<T> special)
{
    std::vector<T> values(count);
    hash_t state = sizeof(T) + special.size();
    for (int i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        long long bits = (long long)state >> (i % 2 ? 59 : state >> 20 & 63);
        T value = std::is_integral<T>::value ? T(bits) : T(bits * 0.37);
        values[i] = i % 5 == 4 ? special[i / 5 % special.size()] : value;
    }
    T *buffer;
    cudaMalloc(&buffer, count * sizeof(T));
    cudaMemcpy(buffer, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    return buffer;
}

template <typename T> static T *upload_reals()
{
    return upload<T>(THREADS + 4,
                     {NAN, INFINITY, -0.0, 3e9, -3e9, 1e19, -INFINITY, 1e-42, 2.5, -0.5, 1e30, 0});
}

static void launch(void (*kernel)(PARAMETERS))
{
    static const int *ints = upload<int>(THREADS + 4, {INT_MIN, -1, INT_MAX, 0, 255, 16777217});
    static const long long *longs = upload<long long>(THREADS + 2, {LLONG_MIN, -1, LLONG_MAX, 0});
    static const float *floats = upload_reals<float>();
    static const double *doubles = upload_reals<double>();
    Results *results = (Results *)upload<char>(THREADS * sizeof(Results), {0});
    int *pairs = upload<int>(2 * THREADS, {INT_MAX, INT_MIN});
    unsigned char *bytes = upload<unsigned char>(THREADS, {255, 0, 128});
    kernel<<<2, 32>>>(results, pairs, bytes, ints, longs, floats, doubles, THREADS, -300,
                      0xdeadbeef, 1.7f);
    for (void *buffer : std::vector<void *>{results, pairs, bytes}) {
        cudaFree(buffer);
    }
}
