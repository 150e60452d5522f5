// The kernels of job.c. With PORT they are ports, which have plain names as those from rustc do.
#ifdef PORT
#define KERNEL extern "C" __global__
#else
#define KERNEL __global__
#endif

#ifndef WRONG
#define WRONG 0
#endif

// The wrong one is off by a relative 1e-9, in element 5 alone.
KERNEL void scale(double *u, int n)
{
    if (threadIdx.x < n) {
        u[threadIdx.x] *= WRONG && threadIdx.x == 5 ? 1.5000000015 : 1.5;
    }
}

KERNEL void shift(double *u, int n)
{
    if (threadIdx.x < n) {
        u[threadIdx.x] += 0.25;
    }
}

KERNEL void approximate(double *u, int n)
{
    if (threadIdx.x < n) {
        u[threadIdx.x] = __sinf(u[threadIdx.x]);
    }
}

KERNEL void fusable(double *u, int n)
{
    if (threadIdx.x < n) {
        asm("{ .reg .f64 t; mul.f64 t, %0, %0; add.f64 %0, t, %0; }" : "+d"(u[threadIdx.x]));
    }
}

// Its port writes far outside the buffer.
KERNEL void wild(double *u, int n)
{
#ifdef PORT
    u += 1LL << 40;
#endif
    u[threadIdx.x] = n;
}

// Its port has another signature.
#ifdef PORT
KERNEL void misfit(double *u, double n)
#else
KERNEL void misfit(double *u, int n)
#endif
{
    u[threadIdx.x] += n;
}

// Every thread writes the same element.
KERNEL void racy(double *u, int n)
{
    u[0] = threadIdx.x + n;
}

// It changes nothing.
KERNEL void idle(double *u, int n)
{
    if (n < 0) {
        u[0] = 0;
    }
}

// Both clear the last element. The port of `mark` leaves a value there, which only that of `use`
// looks at, so the output changes only if both are swapped.
KERNEL void mark(double *u, int n)
{
    if (threadIdx.x == 0) {
        u[n - 1] = WRONG;
    }
}

KERNEL void use(double *u, int n)
{
    if (threadIdx.x == 0) {
        u[0] += WRONG * u[n - 1];
        u[n - 1] = 0;
    }
}
