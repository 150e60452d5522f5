//! The kernels of legacy/md. Particles have unit mass, and lengths are in σ.
#![no_std]
#![forbid(unsafe_code)]

mod vector;

use ferry::prelude::*;
use vector::Vector;

/// A cell lists up to this many particles in rising order, and then has `EMPTY` slots.
const CAPACITY: i32 = 48;
const EMPTY: i32 = 0x7f7f_7f7f;

/// The periodic cube, and the cells along each side.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Cube {
    side: f64,
    cells: i32,
}

impl Cube {
    /// The cell that is `step` away from the one that holds `x`.
    fn cell(self, x: Vector, step: [i32; 3]) -> [i32; 3] {
        let x = f64::from(self.cells) / self.side * x;
        [0, 1, 2].map(|axis| (x.0[axis].floor() as i32 + step[axis]).rem_euclid(self.cells))
    }

    /// The shortest of a separation's periodic images.
    fn nearest(self, d: Vector) -> Vector {
        d - self.side * (1.0 / self.side * d).map(f64::round_ties_even)
    }
}

/// V = 4 (r⁻¹² − r⁻⁶) + slope · r² + shift, within the cutoff.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Potential {
    cutoff_squared: f64,
    slope: f64,
    shift: f64,
}

impl Potential {
    /// V and −V′ / r.
    fn at(self, r2: f64) -> (f64, f64) {
        let s2 = 1.0 / r2;
        let s6 = s2 * s2 * s2;
        let energy = s6.mul_add(4.0 * s6 - 4.0, self.slope * r2 + self.shift);
        (energy, (s2 * s6).mul_add(48.0 * s6 - 24.0, -2.0 * self.slope))
    }
}

/// v′ = v + F Δt
#[kernel]
pub fn kick(#[len(n)] velocity: &mut [Vector], #[len(n)] force: &[Vector], dt: f64, n: i32) {
    let i = thread::index_1d();
    if i < n {
        velocity[i] = velocity[i] + dt * force[i];
    }
}

/// x′ = x + v Δt
#[kernel]
pub fn drift(#[len(n)] position: &mut [Vector], #[len(n)] velocity: &[Vector], dt: f64, n: i32) {
    let i = thread::index_1d();
    if i < n {
        position[i] = position[i] + dt * velocity[i];
    }
}

/// Lists each particle in its cell. A slot keeps the least that reaches it and passes the other on.
#[kernel]
pub fn bin(
    #[len(CAPACITY, cube.cells, cube.cells, cube.cells)] members: &[Atomic<i32>],
    #[len(n)] position: &[Vector],
    cube: Cube,
    n: i32,
    #[variable] overflow: &Atomic<i32>,
) {
    let i = thread::index_1d();
    if i < n {
        let [x, y, z] = cube.cell(position[i], [0, 0, 0]);
        let mut carried = i.get() as i32;
        for slot in 0..CAPACITY {
            carried = carried.max(members[[slot, x, y, z]].fetch_min(carried));
            if carried == EMPTY {
                return;
            }
        }
        overflow.fetch_add(1);
    }
}

/// Adds each pair's force to both of its particles, for `count` particles from `first` on.
#[kernel]
pub fn forces(
    #[len(3, n)] force: &[Atomic<f64>],
    #[len(count)] potential: &mut [f64],
    #[len(n)] position: &[Vector],
    #[len(CAPACITY, cube.cells, cube.cells, cube.cells)] members: &[i32],
    cube: Cube,
    n: i32,
    first: i32,
    count: i32,
    #[variable] lennard_jones: &Potential,
    #[variable] half_shell: &[[i32; 3]; 14],
) {
    let add_force = |particle: i32, f: Vector| {
        for axis in 0..3 {
            force[[axis, particle]].fetch_add(f.0[axis as usize]);
        }
    };
    let mine = thread::index_1d();
    if mine < count {
        let i = first + mine.get() as i32;
        let here = position[i as usize];
        let (mut sum, mut energy) = (Vector::default(), 0.0);
        for (cell, &step) in half_shell.iter().enumerate() {
            let [x, y, z] = cube.cell(here, step);
            let listed = (0..CAPACITY).map(|slot| members[[slot, x, y, z]]);
            for j in listed.take_while(|&j| j != EMPTY) {
                if cell == 0 && j <= i {
                    continue;
                }
                let d = cube.nearest(here - position[j as usize]);
                if d.squared() < lennard_jones.cutoff_squared {
                    let (v, push) = lennard_jones.at(d.squared());
                    energy += v;
                    sum = sum + push * d;
                    add_force(j, -push * d);
                }
            }
        }
        add_force(i, sum);
        potential[mine] = energy;
    }
}
