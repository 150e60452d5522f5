//! Translated from `style.cu`.

use ferry::prelude::*;

pub const STAGES: i32 = 4;

/// of air
pub const GAMMA: f64 = 1.4;

pub fn square(x: f64) -> f64 {
    x * x
}

pub type RealT = f64;
pub type Wall = i32;

pub const OPEN: Wall = 0;

/// The state of one cell.
#[repr(C)]
#[derive(Clone, Copy, Default, DeviceCopy)]
pub struct Cell {
    /// density
    pub rho: RealT,
    pub u: RealT,
    pub p: RealT,
}

impl Cell {
    pub fn sound_speed(self) -> RealT {
        (GAMMA * self.p / self.rho).sqrt()
    }
}

/// The lesser slope, or none at an extremum.
pub fn minmod(a: RealT, b: RealT) -> RealT {
    if a * b <= 0.0 {
        return 0.0;
    }
    if a.abs() < b.abs() {
        a
    } else {
        b
    }
}

#[kernel(replaces = "signalSpeed", axes = 2)]
pub fn signal_speed(
    #[owned(X + nx * Y)] speed: &mut [RealT],
    #[len(rest)] cells: &[Cell],
    nx: i32,
    ny: i32,
    wall: Wall,
) {
    let at = |i: i32, j: i32| (i + nx * j) as usize;

    let [i, j] = thread::index_2d().get();
    if i < 1 || i >= nx - 1 || j >= ny {
        return;
    }

    // Only the density is limited.
    let slope = minmod(
        cells[at(i, j)].rho - cells[at(i - 1, j)].rho,
        cells[at(i + 1, j)].rho - cells[at(i, j)].rho,
    );
    let limit = match wall {
        OPEN => 1.0,
        _ => {
            0.5 // reflected waves add up
        }
    };
    speed[i + nx * j] = limit * cells[at(i, j)].sound_speed() + square(slope);
}

#[kernel(
    instance(horner_f32 = <f32>, replaces = "horner<float>", axes = 1),
    instance(horner_f64 = <f64>, replaces = "horner<double>", axes = 1)
)]
pub fn horner<T: Real>(#[owned(X, len = n)] y: &mut [T], #[len(rest)] x: &[T], n: i32) {
    let i = thread::index_1d().get() as i32;
    if i < n {
        let mut powers = [T::of(0.0); STAGES as usize];
        let mut sum = T::of(0.0);
        for k in 0..STAGES {
            powers[k as usize] =
                if k != 0 { powers[(k - 1) as usize] * x[i as usize] } else { T::of(1.0) };
        }
        for k in (0..STAGES).rev() {
            unroll!();
            sum += powers[k as usize];
        }
        y[i] = sum;
    }
}

#[kernel(replaces = "firstPositive", launch_bounds = 128, len = rest)]
pub fn first_positive(found: &[Atomic<i32>], x: &[f32], n: i32, n_upper: i32) {
    let mut first = 0;
    for i in n..n_upper {
        if x[i as usize] > 0.0 {
            first = i;
            break;
        }
    }
    found[0].fetch_min(first);
}

// TODO: port `levels` by hand. Until then the C++ kernel runs.
// style.cu:90: cannot translate a recursive call of `depth`.
//
// __global__ void levels(int *out, const int *parents)
// {
//     out[threadIdx.x] = depth(parents, threadIdx.x);
// }
