// The GPU kernels, for solver.cu alone. Arrays cover one rank's rows, with x fastest.
#ifndef EULER2D_KERNELS_CUH
#define EULER2D_KERNELS_CUH

#include "solver.h"

namespace hydro
{

constexpr int GHOSTS = 2;
constexpr int SPEED_THREADS = 128;

// The conserved variables, nx * ny of each.
struct State {
    double *rho;
    double2 *momentum;
    double *energy;
};

// What crosses a face in unit time. Momentum is normal to the face, and along it.
struct Flux {
    double mass, normal, tangential, energy;
};

__constant__ Gas gas;
__constant__ Primitive sides[2];     // of the diaphragm, at the start
__constant__ double dt_per_width[2]; // set for each step
// The most cell widths that a signal crosses in unit time. Positive doubles sort as their bits do.
__device__ unsigned long long fastest;

__device__ inline double total_energy(Primitive w)
{
    return w.p / (gas.gamma - 1.0) + 0.5 * w.rho * fma(w.u, w.u, w.v * w.v);
}

__device__ inline double sound_speed(Primitive w)
{
    return sqrt(gas.gamma * w.p / w.rho);
}

__device__ inline Primitive primitive(State s, int c)
{
    const double rho = s.rho[c], u = s.momentum[c].x / rho, v = s.momentum[c].y / rho;
    return {rho, u, v, (gas.gamma - 1.0) * (s.energy[c] - 0.5 * rho * fma(u, u, v * v))};
}

// Turns the state so that u is along AXIS.
template <int AXIS> __device__ inline Primitive along(Primitive w)
{
    return AXIS == 0 ? w : Primitive{w.rho, w.v, w.u, w.p};
}

// Where cell (i, j) lies among the primitive variables, which have ghosts all round.
__device__ inline int padded(Grid g, int i, int j)
{
    return (j + GHOSTS) * (g.nx + 2 * GHOSTS) + i + GHOSTS;
}

__global__ void initialise(State s, Grid g, Diaphragm diaphragm)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= g.nx || j >= g.ny) {
        return;
    }
    const double x = (i + 0.5) * g.dx, y = (g.first_row + j + 0.5) * g.dy;
    const Primitive w = sides[fma(diaphragm.a, x, diaphragm.b * y) < diaphragm.c ? 0 : 1];
    const int c = j * g.nx + i;
    s.rho[c] = w.rho;
    s.momentum[c] = make_double2(w.rho * w.u, w.rho * w.v);
    s.energy[c] = total_energy(w);
}

__global__ void signal_speed(State s, Grid g)
{
    __shared__ double rates[SPEED_THREADS];
    const int t = threadIdx.x;
    double rate = 0.0;
    for (int c = blockIdx.x * SPEED_THREADS + t; c < g.nx * g.ny; c += gridDim.x * SPEED_THREADS) {
        const Primitive w = primitive(s, c);
        const double sound = sound_speed(w);
        rate = fmax(rate, fmax((fabs(w.u) + sound) / g.dx, (fabs(w.v) + sound) / g.dy));
    }
    rates[t] = rate;
    for (int half = SPEED_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) {
            rates[t] = fmax(rates[t], rates[t + half]);
        }
    }
    if (t == 0) {
        atomicMax(&fastest, (unsigned long long)__double_as_longlong(rates[0]));
    }
}

__global__ void primitives(Primitive *w, State s, Grid g)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < g.nx && j < g.ny) {
        w[padded(g, i, j)] = primitive(s, j * g.nx + i);
    }
}

// Fills the ghosts behind the low or the high wall with the mirror image of the gas. Threads run
// along the wall in x, and through the ghosts in y.
template <int AXIS> __global__ void reflect(Primitive *w, Grid g, bool high)
{
    const int a = blockIdx.x * blockDim.x + threadIdx.x;
    const int layer = blockIdx.y * blockDim.y + threadIdx.y;
    if (a >= (AXIS == 0 ? g.ny : g.nx) || layer >= GHOSTS) {
        return;
    }
    const int wall = high ? (AXIS == 0 ? g.nx : g.ny) : 0;
    const int ghost = high ? wall + layer : layer - GHOSTS;
    const int image = 2 * wall - 1 - ghost;
    Primitive mirrored = along<AXIS>(w[AXIS == 0 ? padded(g, image, a) : padded(g, a, image)]);
    mirrored.u = -mirrored.u;
    w[AXIS == 0 ? padded(g, ghost, a) : padded(g, a, ghost)] = along<AXIS>(mirrored);
}

// Van Leer's limited slope.
__device__ inline double slope(double before, double here, double after)
{
    const double left = here - before, right = after - here;
    return left * right > 0.0 ? 2.0 * left * right / (left + right) : 0.0;
}

// The middle cell's state half a step later, `offset` cell widths from its centre (MUSCL-Hancock).
__device__ inline Primitive predict(Primitive before, Primitive w, Primitive after, double offset,
                                    double ratio)
{
    const Primitive d = {slope(before.rho, w.rho, after.rho), slope(before.u, w.u, after.u),
                         slope(before.v, w.v, after.v), slope(before.p, w.p, after.p)};
    const double half = 0.5 * ratio, reach = offset - half * w.u;
    return {w.rho + reach * d.rho - half * w.rho * d.u, w.u + reach * d.u - half * d.p / w.rho,
            w.v + reach * d.v, w.p + reach * d.p - half * gas.gamma * w.p * d.u};
}

// Toro's HLLC solver, with Davis's wave speeds.
__device__ inline Flux hllc(Primitive l, Primitive r)
{
    const double cl = sound_speed(l), cr = sound_speed(r);
    const double sl = fmin(l.u - cl, r.u - cr), sr = fmax(l.u + cl, r.u + cr);
    const double ml = l.rho * (sl - l.u), mr = r.rho * (sr - r.u);
    const double contact = (r.p - l.p + ml * l.u - mr * r.u) / fma(l.rho, sl - l.u, -mr);

    const bool left = contact >= 0.0;
    Primitive w = left ? l : r;
    double energy = total_energy(w);
    if (sl < 0.0 && sr > 0.0) {
        const double s = left ? sl : sr, m = left ? ml : mr;
        const double rho = m / (s - contact), jump = contact - w.u;
        energy = rho * (energy / w.rho + jump * (contact + w.p / m));
        w = {rho, contact, w.v, w.p + m * jump};
    }
    const double mass = w.rho * w.u;
    return {mass, mass * w.u + w.p, mass * w.v, w.u * (energy + w.p)};
}

// Face (i, j) is the low side of cell (i, j). There is one more face than cells along AXIS.
template <int AXIS> __global__ void flux(Flux *f, const Primitive *w, Grid g)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int row = g.nx + (AXIS == 0);
    if (i >= row || j >= g.ny + (AXIS == 1)) {
        return;
    }
    const int c = padded(g, i, j), stride = AXIS == 0 ? 1 : g.nx + 2 * GHOSTS;
    Primitive line[4];
    for (int k = 0; k < 4; k++) {
        line[k] = along<AXIS>(w[c + (k - 2) * stride]);
    }
    const double ratio = dt_per_width[AXIS];
    f[j * row + i] = hllc(predict(line[0], line[1], line[2], 0.5, ratio),
                          predict(line[1], line[2], line[3], -0.5, ratio));
}

template <int AXIS> __global__ void update(State s, const Flux *f, Grid g)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= g.nx || j >= g.ny) {
        return;
    }
    const int row = g.nx + (AXIS == 0), c = j * g.nx + i;
    const Flux in = f[j * row + i], out = f[j * row + i + (AXIS == 0 ? 1 : row)];
    const double ratio = dt_per_width[AXIS];
    const double normal = in.normal - out.normal, tangential = in.tangential - out.tangential;
    s.rho[c] += ratio * (in.mass - out.mass);
    s.momentum[c].x += ratio * (AXIS == 0 ? normal : tangential);
    s.momentum[c].y += ratio * (AXIS == 0 ? tangential : normal);
    s.energy[c] += ratio * (in.energy - out.energy);
}

} // namespace hydro

#endif
