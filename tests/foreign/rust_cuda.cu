// Ports of program.cu in the kernel ABI of rust-cuda. nvcc compiles them, since both end in
// libNVVM: the PTX marks no pointers, and a panic is a call that ends in a trap. A slice is a
// pointer and a length, and what is written is behind a raw pointer or in a slice of atomics.
typedef unsigned long long usize;

extern "C" __device__ __noinline__ void _ZN4core9panicking18panic_bounds_check17h6b1e0d5a7c3f9284E()
{
    __trap();
}

template <typename T> static __device__ T &at(T *pointer, usize len, usize i)
{
    if (i >= len) {
        _ZN4core9panicking18panic_bounds_check17h6b1e0d5a7c3f9284E();
        __builtin_unreachable();
    }
    return pointer[i];
}

static __device__ usize index_1d()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// fn(a: &[f32], b: &[f32], c: *mut f32)
extern "C" __global__ void vecadd(const float *a, usize a_len, const float *b, usize b_len,
                                  float *c)
{
    usize i = index_1d();
    if (i < a_len) {
        c[i] = a[i] + at(b, b_len, i);
    }
}

// fn(index: &[i32], bins: &[AtomicU32])
extern "C" __global__ void __launch_bounds__(256)
    count(const int *index, usize index_len, unsigned *bins, usize bins_len)
{
    usize i = index_1d();
    if (i < index_len) {
        atomicAdd(&at(bins, bins_len, index[i]), 1u);
    }
}

struct Shape {
    float weight;
    short halo;
    unsigned size[2];
};

// fn(shape: Shape, input: &[f32], out: *mut f32)
extern "C" __global__ void smooth(Shape shape, const float *input, usize input_len, float *out)
{
    usize x = index_1d(), y = blockIdx.y * blockDim.y + threadIdx.y, i = y * shape.size[0] + x;
    if (x > 0 && x < shape.size[0] && y < shape.size[1]) {
        out[i] = (at(input, input_len, i + shape.halo) + at(input, input_len, i)) * shape.weight;
    }
}
