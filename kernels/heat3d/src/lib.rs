//! The kernels of legacy/heat3d. A field is one rank's block, with a layer of ghost cells all round.
#![no_std]
#![forbid(unsafe_code)]

use core::f64::consts::TAU;
use ferry::prelude::*;

/// Where a block lies in the unit cube.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Block {
    nx: i32,
    ny: i32,
    nz: i32,
    x0: i32,
    y0: i32,
    z0: i32,
    h: f64,
}

/// The weights of one forward-Euler step.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Stencil {
    nx: i32,
    ny: i32,
    nz: i32,
    centre: f64,
    neighbour: f64,
}

/// A plane of a field.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Face {
    na: i32,
    nb: i32,
    stride_a: i32,
    stride_b: i32,
    first: i32,
}

impl Face {
    /// This plane, within a whole field.
    const fn of(self, field: Layout<1>) -> Layout<2> {
        field.strided(self.first, [self.na, self.nb], [self.stride_a, self.stride_b])
    }
}

/// u = sin x cos y sin z + ½ cos 2x sin y
#[kernel]
pub fn initialise(#[len(b.nx, b.ny, b.nz)] u: &mut [f64], b: Block) {
    let cell = thread::index_3d();
    if u.contains(cell) {
        let [i, j, k] = cell.get();
        let angle = |index: i32| TAU * b.h * f64::from(index);
        let (x, y, z) = (angle(b.x0 + i), angle(b.y0 + j), angle(b.z0 + k));
        let slow = x.sin() * y.cos() * z.sin();
        let fast = (2.0 * x).cos() * y.sin();
        u[cell] = fast.mul_add(0.5, slow);
    }
}

/// u′ = centre · u + neighbour · Σ (the six neighbours)
#[kernel]
pub fn step(
    #[len(s.nx, s.ny, s.nz)]
    #[view(next.interior([1, 1, 1]))]
    next: &mut [f64],
    #[len(s.nx, s.ny, s.nz)]
    #[view(u.interior([1, 1, 1]))]
    u: &[f64],
    s: Stencil,
) {
    let neighbour =
        if cfg!(feature = "wrong-coefficient") { s.neighbour * 1.000_001 } else { s.neighbour };
    let cell = thread::index_3d();
    if next.contains(cell) {
        let u = u.around(cell);
        let around = u[[-1, 0, 0]]
            + u[[1, 0, 0]]
            + u[[0, -1, 0]]
            + u[[0, 1, 0]]
            + u[[0, 0, -1]]
            + u[[0, 0, 1]];
        next[cell] = s.centre * u[[0, 0, 0]] + neighbour * around;
    }
}

/// Copies a face out of the field.
#[kernel]
pub fn pack_face(
    #[len(face.na, face.nb)] buffer: &mut [f64],
    #[len(cells)]
    #[view(face.of(u))]
    u: &[f64],
    face: Face,
    cells: i32,
) {
    let cell = thread::index_2d();
    if buffer.contains(cell) {
        buffer[cell] = u[cell];
    }
}

/// Copies a neighbour's face into the ghost cells.
#[kernel]
pub fn unpack_face(
    #[len(cells)]
    #[view(face.of(u))]
    u: &mut [f64],
    #[len(face.na, face.nb)] buffer: &[f64],
    face: Face,
    cells: i32,
) {
    let cell = thread::index_2d();
    if u.contains(cell) {
        u[cell] = buffer[cell];
    }
}

const SUM_THREADS: usize = 256;

/// Each block's part of Σ u² over the interior, added in the same order as the original does.
#[kernel(block = SUM_THREADS)]
pub fn sum_squares(
    #[len(nz - 2)]
    #[view(partial.per_block())]
    partial: &mut [f64],
    #[len(nx, ny, nz)] u: &[f64],
    nx: i32,
    ny: i32,
    nz: i32,
) {
    let me = block::thread();
    let [t, ..] = me.get();
    let (width, height) = (nx - 2, ny - 2);

    let mut sum = 0.0;
    for k in (1 + block::index()[0]..nz - 1).step_by(grid::size()[0] as usize) {
        for n in (t..width * height).step_by(SUM_THREADS) {
            let value = u[[1 + n % width, 1 + n / width, k]];
            sum += value * value;
        }
    }

    let mut sums = Tile::<f64, SUM_THREADS>::new();
    for half in (0..SUM_THREADS.ilog2()).rev().map(|level| 1 << level) {
        sums[me] = sum;
        let all = block::sync(sums);
        if t < half {
            sum += all[t + half];
        }
        sums = block::sync(all);
    }
    if let Some(leader) = block::leader() {
        partial[leader] = sum;
    }
}
