// Each kernel uses pointers in another way. The argument is the number of rows.
#include <cstdlib>
#include <cstring>

constexpr int WIDTH = 12;

struct Particle {
    double position[3];
    float2 spin;
    int kind;
    bool alive;
    char padding[3];
};

struct Mesh {
    double *values;
    int nx;
    __device__ double &operator()(int i, int j) const
    {
        return values[j * nx + i];
    }
};

struct Components {
    double *u[3];
};

__constant__ double weights[2][3] = {{0.25, 0.5, 0.25}, {-1, 0, 1}};
__device__ int failures;
__device__ double history[64];

__device__ int own()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Buffers of which each thread writes its own

__global__ void row_before_guard(double *out, const double *x, int n)
{
    const double *row = x + own() * 1000 * (own() >= n) + own() * WIDTH;
    double *to = out + own() * WIDTH;
    if (own() < n) {
        for (const double *p = row; p < row + WIDTH; p++) {
            *to++ = *p + row[0];
        }
    }
}

__device__ double slope(const double *centre, int stride)
{
    return centre[stride] - centre[-stride];
}

__device__ void put(double *to, int k, double value)
{
    to[k] = value;
}

__global__ void helpers_look_back(double *out, const double *x, int n)
{
    const int i = own();
    if (i > 0 && i < n - 1) {
        put(out + 2 * i, 1, slope(&x[i], 1));
        put(out, 2 * i, slope(x + i + 1, 1) + (x + 5u)[i - 6 + 1]);
    }
}

__global__ void chooses_input(double *out, const double *x, const double *y, int n)
{
    const int i = own();
    const double *a = i % 2 ? x + 1 : y, *b;
    const double *first = a;
    b = y + 2;
    for (int k = 0; k < 3 && i < n; k++) {
        out[i] += a[i] * b[k] - first[k];
        const double *kept = a;
        a = b;
        b = kept;
    }
}

__device__ double scaled(const double *scale, int i)
{
    return scale ? scale[i] : 1.0;
}

__global__ void may_be_null(double *out, const double *scale, const double *unused, int n)
{
    const int i = own();
    if (i < n) {
        out[i] += scaled(scale, i) + scaled(nullptr, i) + (scale == nullptr);
    }
}

__global__ void in_structs(Mesh to, Mesh from, int n)
{
    const int i = own() % WIDTH, j = own() / WIDTH;
    const Mesh copy = {from.values, from.nx};
    if (j < n && i > 0 && i < WIDTH - 1) {
        to(i, j) = weights[j % 2][0] * copy(i - 1, j) + weights[j % 2][2] * from(i + 1, j);
    }
}

__device__ void normalise(double (&v)[3], double *length)
{
    *length = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) + 1;
    for (int k = 0; k < 3; k++) {
        v[k] /= *length;
    }
}

__global__ void inside_elements(Particle *particles, const double *x, int n)
{
    for (int i = own(); i < n; i += blockDim.x * gridDim.x) {
        Particle *p = particles + i;
        double length, *position = p->position;
        position[i % 3] = x[i];
        normalise(p->position, &length);
        p->spin.y = length;
        p->alive = !p->alive && i % 2;
    }
}

__device__ double sum(const double *values, int count)
{
    double total = 0;
    while (count--) {
        total += *values++;
    }
    return total;
}

__device__ void square(double *result, const double *a)
{
    *result = 1 + *a, *result *= *a;
}

__global__ void local_arrays(double *out, const double *x, int n)
{
    double m[3][4], even[2] = {1, 2}, odd[2] = {3, 4}, *now = even, *next = odd;
    double *flat = &m[0][0];
    for (int k = 0; k < 12; k++) {
        flat[k] = x[k] + own();
    }
    for (int k = 0; k < own() % 4; k++) {
        next[0] = now[1] + odd[0];
        double *kept = now;
        now = next;
        next = kept;
    }
    double t = sum(m[own() % 3], 4);
    square(&t, &t);
    if (own() < n) {
        out[own()] = t + sum(m[0], 12) + sum(x + 1, 2) + now[0];
    }
}

__global__ void other_types(double *out, const double *x, int n)
{
    const int i = own();
    if (i < n) {
        const double2 pair = reinterpret_cast<const double2 *>(x)[i];
        const double(*rows)[WIDTH] = (const double(*)[WIDTH])x;
        float f = pair.x;
        *(int *)&f += 3;
        out[i] = f + pair.y + rows[i][3] + ((const unsigned char *)(x + i))[6] + __ldg(x + i);
    }
}

__global__ void vectors(double *out, const double *x, int n)
{
    double2 *pairs = reinterpret_cast<double2 *>(out) + 2 * own();
    if (own() < n) {
        __align__(16) double staged[4];
        memcpy(staged, x + own(), sizeof staged);
        double2 v = *(double2 *)&staged[2];
        (&v.x)[own() % 2] += 1;
        *pairs++ = v;
        *pairs = *(double2 *)staged;
        out[4 * own() + 3] += 2;
    }
}

template <typename T> __device__ void exchange(T &a, T &b)
{
    T kept = a;
    a = b;
    b = kept;
}

__device__ void skip(const double **pointer, int count)
{
    *pointer += count;
}

__global__ void moved_by_helpers(double *out, const double *x, const double *y, int n)
{
    skip(&x, 2);
    if (own() % 2) {
        exchange(x, y);
    }
    const auto second = [](const double *values) { return values[1]; };
    if (own() < n) {
        const double *end = x + 3;
        out[own()] = *--end + second(x + own()) - second(own() % 3 ? x : y);
    }
}

__global__ void arrays_of_pointers(Components c, const double *x, const double *y, int n)
{
    const double *const inputs[] = {x, y};
    if (own() < n) {
        c.u[0][own()] = c.u[2][own()] + inputs[own() % 2][3] - inputs[1][own()];
    }
}

__global__ void by_block_and_variable(double *out, const double *x)
{
    history[threadIdx.x] += x[threadIdx.x];
    out[threadIdx.x] = x[63 - threadIdx.x];
}

__device__ void count(int &counter)
{
    atomicAdd(&counter, 1);
}

__global__ void atomics(int *counts, float *largest, const double *x, int n)
{
    if (own() < n) {
        count(counts[own() % 3]);
        atomicCAS(counts + 4, 0, 7);
        __nv_atomic_fetch_add(counts + 3, 2, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
        atomicMax((int *)largest, __float_as_int(x[own()]));
        atomicInc((unsigned *)&failures, 1000);
    }
}

__device__ double *scratch()
{
    extern __shared__ double dynamic[];
    return dynamic;
}

__device__ double neighbour(double value)
{
    __shared__ double tile[4][8];
    __syncthreads();
    (&tile[0][0])[threadIdx.x] = value;
    __syncthreads();
    return tile[3 - threadIdx.x / 8][threadIdx.x % 8];
}

__global__ void shared_memory(double *out, const double *x)
{
    double *values = scratch();
    int *order = (int *)&values[blockDim.x];
    values[threadIdx.x] = neighbour(neighbour(x[own()]) + threadIdx.x);
    order[threadIdx.x] = 31 - threadIdx.x;
    __syncthreads();
    out[own()] = values[order[threadIdx.x]];
}

// Buffers that any thread may write

__device__ void add(double &to, double value)
{
    to += value;
}

__global__ void scatter(Particle *particles, double *out, const double *x, int n)
{
    if (own() < n) {
        const int to = (own() + 3) % n;
        Particle &p = particles[to];
        p.position[to % 3] += x[own()];
        p.spin.x = to;
        p.alive = true;
        add(out[to], x[own()]);
    }
}

__global__ void passed_twice(double *to, const double *from, int n)
{
    if (own() < n) {
        to[own()] = 2 * from[own()];
        to[own()] += from[own()];
    }
}

__global__ void components(Components c, int n)
{
    for (int k = 0; k < 3 && own() < n; k++) {
        c.u[k][own()] += k;
    }
}

// It looks as if a row ends where the next begins, but the only row is longer than `pitch`.
__global__ void misleads(double *out, int pitch)
{
    out[threadIdx.y * pitch + threadIdx.x] = threadIdx.x;
}

// What stays unsafe

__global__ void pointers_in_memory(double *out, double *const *rows, int n)
{
    if (own() < n) {
        const double *row = rows[own() % 2];
        row += 2;
        out[own()] = slope(row, 1) + (row - rows[own() % 2]);
    }
}

struct Tally {
    const double &step;
    double &total;
    __device__ Tally(const double &step, double &total) : step(step), total(total)
    {
    }
    __device__ void add()
    {
        total += step;
    }
};

__global__ void references_in_structs(double *out, const double *x, int n)
{
    double step = x[own()], total = 1;
    Tally tally(step, total);
    step += 1;
    tally.add();
    if (own() < n) {
        out[own()] = total;
    }
}

template <typename T> static T *zeros(int count)
{
    T *buffer;
    cudaMallocManaged(&buffer, count * sizeof(T));
    cudaMemset(buffer, 0, count * sizeof(T));
    cudaDeviceSynchronize();
    return buffer;
}

int main(int, char **argv)
{
    const int n = atoi(argv[1]), cells = (n + 8) * WIDTH, blocks = (n + 31) / 32;
    double *out = zeros<double>(cells), *x = zeros<double>(cells), *y = zeros<double>(cells);
    double **rows = zeros<double *>(2);
    Particle *particles = zeros<Particle>(n);
    for (int i = 0; i < cells; i++) {
        x[i] = 1.0 / (1 + i * 37 % 251);
        y[i] = i % 7;
    }
    rows[0] = x;
    rows[1] = y;
    row_before_guard<<<blocks, 32>>>(out, x, n);
    helpers_look_back<<<blocks, 32>>>(out, x, n);
    chooses_input<<<blocks, 32>>>(out, x, y, n);
    may_be_null<<<blocks, 32>>>(out, x, nullptr, n);
    may_be_null<<<blocks, 32>>>(out, nullptr, out, n);
    in_structs<<<blocks * WIDTH, 32>>>({out, WIDTH}, {x, WIDTH}, n);
    inside_elements<<<1, 8>>>(particles, x, n);
    local_arrays<<<blocks, 32>>>(out, x, n);
    other_types<<<blocks, 32>>>(out, x, n);
    vectors<<<blocks, 32>>>(out, x, n);
    moved_by_helpers<<<blocks, 32>>>(out, x, y, n);
    arrays_of_pointers<<<blocks, 32>>>({{out, nullptr, zeros<double>(n)}}, x, y, n);
    components<<<blocks, 32>>>({{out, x, y}}, n);
    misleads<<<1, 32>>>(out, 4);
    by_block_and_variable<<<1, 64>>>(out, x);
    atomics<<<blocks, 32>>>(zeros<int>(5), zeros<float>(1), x, n);
    shared_memory<<<blocks, 32, 32 * 12>>>(out, x);
    scatter<<<blocks, 32>>>(particles, out, x, n);
    passed_twice<<<blocks, 32>>>(out, out, n);
    pointers_in_memory<<<blocks, 32>>>(out, rows, n);
    references_in_structs<<<blocks, 32>>>(out, x, n);
    return cudaDeviceSynchronize();
}
