// Kernels that print, share an allocation with another writer, or write where their data says.
// Launches what its first argument names, and prints what came of it.
#include "../cpu/expect.h"

#include <atomic>
#include <cooperative_groups.h>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>

#define INDEX (int)(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void grow(double *a, int n)
{
    if (INDEX < n) {
        a[INDEX] += 1;
    }
}

__global__ void raise_low(double *a, int n)
{
    if (INDEX < n && a[INDEX] < 100) {
        a[INDEX] += 1;
    }
}

struct Counts {
    double *values;
    int n;
};

__global__ void grow_both(double *a, Counts counts)
{
    if (INDEX < counts.n) {
        a[INDEX] += 1;
        counts.values[INDEX] += a[INDEX];
    }
}

__global__ void scale(double *a, int n)
{
    if (INDEX < n) {
        a[INDEX] *= 1.5;
    }
}

__global__ void scale_untyped(void *a)
{
    ((double *)a)[INDEX] *= 1.5;
}

__global__ void unbound(double *a, int n)
{
    if (INDEX < n) {
        a[INDEX] = INFINITY;
    }
}

__global__ void announce(double *a, int n)
{
    if (INDEX < n) {
        a[INDEX] += 0.5;
        printf("%s %3d: %.17g%% of %lld\n", INDEX % 2 ? "odd" : "even", INDEX, a[INDEX], 1LL << 40);
        printf("done\n");
    }
}

struct Particle {
    double x;
    int id;
};

__global__ void clear(Particle *particles, int n)
{
    if (INDEX < n) {
        memset(&particles[INDEX], 0, sizeof(Particle));
    }
}

// The int after the array lies where another element would have its padding.
__global__ void clear_and_count(Particle *particles, int n)
{
    if (INDEX < n) {
        particles[INDEX].x = particles[INDEX].id = 0;
        ((int *)(particles + n))[3] = n;
    }
}

// Doubles follow the array, and every other one ends where an element would have its padding.
__global__ void clear_and_weigh(Particle *particles, int n)
{
    particles[INDEX].x = particles[INDEX].id = 0;
    ((double *)(particles + n))[INDEX] = 2;
}

// Its two arrays are in one allocation.
__global__ void mix(double *a, double half, float quarter)
{
    a[INDEX] = half;
    ((float *)(a + 32))[INDEX] = quarter;
}

__global__ void flag(double *a, long long value)
{
    a[INDEX] += 1;
    ((long long *)(a + 32))[INDEX] = value;
}

__global__ void number(double *a, int n)
{
    printf("%#llx in step %d.\n", 0xdeadbeef01LL, 5000000);
}

// Where it writes depends on when it runs.
__global__ void scatter(int *slots, int n)
{
    slots[clock64() % n] += 1;
}

// Both loops end on data, and the store is in the outer one.
__global__ void iterate(double *log, int n)
{
    double x = log[INDEX];
    int step = 1;
    do {
        do {
            x = sqrt(x) + x;
        } while (x < 10 * step);
        log[32 * step + INDEX] = x;
    } while (++step < 8 && x < 1e6);
}

__global__ void stamp(long long *time)
{
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*time));
}

__global__ void rotate(double *a, int n)
{
    double next = a[(INDEX + 1) % n];
    cooperative_groups::this_grid().sync();
    a[INDEX] = next;
}

__device__ void add_one(double *place)
{
    *place += 1;
}

__device__ void (*operation)(double *) = add_one;

__global__ void dispatch(double *a, uint64_t scrambled)
{
    operation(a + INDEX);
    if (scrambled) {
        operation((double *)~scrambled + INDEX);
    }
}

static const char *argument;

template <typename T> static T *filled(int count, T value)
{
    T *buffer;
    MUST(cudaMallocManaged(&buffer, count * sizeof(T)));
    std::fill(buffer, buffer + count, value);
    return buffer;
}

template <typename T> static void print_sum(const T *buffer, int count)
{
    MUST(cudaDeviceSynchronize());
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += buffer[i];
    }
    printf("sum %.17g\n", sum);
}

// Another thread fills the rest of the allocation meanwhile, as the network fills a halo.
static void beside_halo(void (*kernel)(double *, int), int n = 1 << 14, int most = 1 << 16)
{
    double *a;
    MUST(cudaMallocHost(&a, n * sizeof *a + most));
    memset(a, 0, n * sizeof *a + most);
    volatile char *halo = (char *)(a + n);
    std::atomic<bool> done{false};
    int sent = 0, lost = 0;
    std::thread network([&] {
        for (; !done && sent < most; usleep(50)) {
            halo[sent++] = 7;
        }
    });
    for (int step = 0; step < 6; step++) {
        kernel<<<n / 256, 256>>>(a, n);
    }
    MUST(cudaDeviceSynchronize());
    done = true;
    network.join();
    for (int i = 0; i < sent; i++) {
        lost += halo[i] != 7;
    }
    printf("lost %d\n", lost);
    print_sum(a, n);
}

// The values are fine at first, and most of their allocation stays so.
static void blow_up()
{
    double *a = filled(640, 1.0);
    for (int step = 0; step < 3; step++) {
        scale<<<1, 64>>>(a, 64);
    }
    MUST(cudaDeviceSynchronize());
    std::fill(a + 1, a + 64, atof(argument));
    scale<<<1, 64>>>(a, 64);
}

// The first cell has NetCDF's value for missing data.
static void grow_half()
{
    double *a = filled(64, 1.0);
    grow<<<1, 32>>>(a, 32);
    print_sum(a, 64);
}

static void grow_masked()
{
    double *a = filled(32, 1.0);
    a[0] = 0x1.ep122;
    grow<<<1, 32>>>(a, 32);
}

static void on_particles(void (*kernel)(Particle *, int))
{
    Particle *particles = (Particle *)filled<char>(48 * sizeof(Particle), 0x11);
    kernel<<<1, 32>>>(particles, 32);
}

static void once(void (*kernel)(double *, int), int n)
{
    double *a = filled(n, 1.0);
    kernel<<<1, 32>>>(a, n);
    print_sum(a, n);
}

static void grow_with_counts()
{
    double *values = filled(32, 5.0);
    grow_both<<<1, 32>>>(filled(32, 1.0), {values, 32});
    print_sum(values, 32);
}

static void scatter_often()
{
    int *slots = filled(1009, 0);
    for (int step = 0; step < 5; step++) {
        scatter<<<1, 1>>>(slots, 1009);
    }
    print_sum(slots, 1009);
}

static void rotate_grid()
{
    int n = 128;
    double *a = filled(n, 1.0);
    a[5] = 9;
    void *arguments[] = {&a, &n};
    MUST(cudaLaunchCooperativeKernel((void *)rotate, 2, 64, arguments));
    print_sum(a, 5);
}

static void through_pointer(bool hidden)
{
    double *a = filled(32, 1.0), *b = filled(32, 1.0);
    dispatch<<<1, 32>>>(a, hidden ? ~(uint64_t)b : 0);
    print_sum(b, 32);
}

static const std::map<std::string, std::function<void()>> cases = {
    {"halo", [] { beside_halo(grow); }},
    {"wide-halo", [] { beside_halo(grow, 256, 1 << 20); }},
    {"wide-halo-by-data", [] { beside_halo(raise_low, 256, 1 << 20); }},
    {"halo-by-data", [] { beside_halo(raise_low); }},
    {"grow", [] { once(grow, 32); }},
    {"grow-half", grow_half},
    {"grow-both", grow_with_counts},
    {"masked", grow_masked},
    {"blow-up", blow_up},
    {"untyped", [] { scale_untyped<<<1, 32>>>(filled(32, atof(argument))); }},
    {"unbound", [] { once(unbound, 32); }},
    {"announce", [] { once(announce, 3); }},
    {"clear", [] { on_particles(clear); }},
    {"clear-and-count", [] { on_particles(clear_and_count); }},
    {"clear-and-weigh", [] { on_particles(clear_and_weigh); }},
    {"mix", [] { mix<<<1, 32>>>(filled(48, 1.0), 0.5, 0.25); }},
    {"flag", [] { flag<<<1, 32>>>(filled(64, 1.0), -1); }},
    {"number", [] { once(number, 1); }},
    {"scatter", scatter_often},
    {"iterate", [] { once(iterate, 256); }},
    {"stamp", [] { stamp<<<1, 1>>>(filled(1, 0LL)); }},
    {"rotate", rotate_grid},
    {"dispatch", [] { through_pointer(false); }},
    {"dispatch-hidden", [] { through_pointer(true); }},
};

int main(int, char **argv)
{
    argument = argv[2];
    cases.at(argv[1])();
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
}
