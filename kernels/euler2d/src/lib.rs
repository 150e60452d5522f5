//! The kernels of legacy/euler2d. Each works on one rank's band of rows.
#![no_std]
#![forbid(unsafe_code)]

mod gas;

use ferry::layout::ReadOnly;
use ferry::prelude::*;
use gas::{Flux, Gas, Primitive};

/// The layers of cells all round the primitive variables.
const GHOSTS: i32 = 2;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Grid {
    nx: i32,
    ny: i32,
    first_row: i32,
    dx: f64,
    dy: f64,
}

/// The conserved variables.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct State {
    rho: *mut f64,
    momentum: *mut Double2,
    energy: *mut f64,
}

/// The line a x + b y = c.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Diaphragm {
    a: f64,
    b: f64,
    c: f64,
}

/// `length` cells along `axis`.
const fn step(axis: usize, length: i32) -> [i32; 2] {
    [[length, 0], [0, length]][axis]
}

/// Puts one state on each side of the diaphragm.
#[kernel]
pub fn initialise(
    s: State,
    g: Grid,
    line: Diaphragm,
    #[from(s.rho)]
    #[len(g.nx, g.ny)]
    rho: &mut [f64],
    #[from(s.momentum)]
    #[len(g.nx, g.ny)]
    momentum: &mut [Double2],
    #[from(s.energy)]
    #[len(g.nx, g.ny)]
    energy: &mut [f64],
    #[variable("hydro::gas")] gas: &Gas,
    #[variable("hydro::sides")] sides: &[Primitive; 2],
) {
    let cell = thread::index_2d();
    if rho.contains(cell) {
        let [i, j] = cell.get();
        let (x, y) = ((f64::from(i) + 0.5) * g.dx, (f64::from(g.first_row + j) + 0.5) * g.dy);
        let w = if line.a.mul_add(x, line.b * y) < line.c { sides[0] } else { sides[1] };
        rho[cell] = w.rho;
        momentum[cell] = Double2 { x: w.rho * w.u, y: w.rho * w.v };
        energy[cell] = gas.total_energy(w);
    }
}

/// The greatest of (|u| + c) / Δx and (|v| + c) / Δy, which limits the time step.
#[kernel]
pub fn signal_speed(
    s: State,
    g: Grid,
    #[from(s.rho)]
    #[len(g.nx * g.ny)]
    rho: &[f64],
    #[from(s.momentum)]
    #[len(g.nx * g.ny)]
    momentum: &[Double2],
    #[from(s.energy)]
    #[len(g.nx * g.ny)]
    energy: &[f64],
    #[variable("hydro::gas")] gas: &Gas,
    #[variable("hydro::fastest")] fastest: &Atomic<u64>,
) {
    let rates = thread::grid_stride(rho.len()).map(|cell| {
        let w = gas.primitive(rho[cell], momentum[cell], energy[cell]);
        let c = gas.sound_speed(w);
        f64::max((w.u.abs() + c) / g.dx, (w.v.abs() + c) / g.dy)
    });
    let rate = block::reduce(rates.fold(0.0, f64::max), f64::max);
    if block::leader().is_some() {
        fastest.fetch_max(rate.to_bits());
    }
}

/// (ρ, ρu, ρv, E) → (ρ, u, v, p)
#[kernel]
pub fn primitives(
    #[len(g.nx + 2 * GHOSTS, g.ny + 2 * GHOSTS)]
    #[view(w.window([GHOSTS; 2], [g.nx, g.ny]))]
    w: &mut [Primitive],
    s: State,
    g: Grid,
    #[from(s.rho)]
    #[len(g.nx, g.ny)]
    rho: &[f64],
    #[from(s.momentum)]
    #[len(g.nx, g.ny)]
    momentum: &[Double2],
    #[from(s.energy)]
    #[len(g.nx, g.ny)]
    energy: &[f64],
    #[variable("hydro::gas")] gas: &Gas,
) {
    let cell = thread::index_2d();
    if w.contains(cell) {
        w[cell] = gas.primitive(rho[cell], momentum[cell], energy[cell]);
    }
}

/// The ghosts behind a wall across `axis`, and as many cells before it. In each, x runs along the
/// wall and y across it.
const fn at_wall(w: Layout<2>, axis: usize, high: bool) -> (Layout<2>, ReadOnly<2>) {
    let w = w.permute([1 - axis, axis]);
    let [length, depth] = w.size();
    let wall = if high { depth - GHOSTS } else { GHOSTS };
    let (below, above) = w.split_at(1, wall);
    let below = below.window([GHOSTS, wall - GHOSTS], [length - 2 * GHOSTS, GHOSTS]);
    let above = above.window([GHOSTS, wall], [length - 2 * GHOSTS, GHOSTS]);
    if high {
        (above, below.read_only())
    } else {
        (below, above.read_only())
    }
}

/// Fills the ghosts behind a wall with the mirror image of the gas.
#[kernel(instance(reflect_x = <0>, replaces = "reflect<0>"), instance(reflect_y = <1>, replaces = "reflect<1>"))]
pub fn reflect<const AXIS: usize>(
    #[len(g.nx + 2 * GHOSTS, g.ny + 2 * GHOSTS)]
    #[view(at_wall(w, AXIS, high))]
    w: &mut [Primitive],
    g: Grid,
    high: bool,
) {
    let (mut ghosts, gas) = w;
    let ghost = thread::index_2d();
    if ghosts.contains(ghost) {
        let [along, layer] = ghost.get();
        let image = gas[[along, GHOSTS - 1 - layer]].along(AXIS);
        ghosts[ghost] = Primitive { u: -image.u, ..image }.along(AXIS);
    }
}

/// The flux through the low side of each cell, and the high side of the last.
#[kernel(instance(flux_x = <0>, replaces = "flux<0>"), instance(flux_y = <1>, replaces = "flux<1>"))]
pub fn flux<const AXIS: usize>(
    #[len(g.nx + 1 - AXIS, g.ny + AXIS)] f: &mut [Flux],
    #[len(g.nx + 2 * GHOSTS, g.ny + 2 * GHOSTS)]
    #[view(w.shift([GHOSTS; 2]))]
    w: &[Primitive],
    g: Grid,
    #[variable("hydro::gas")] gas: &Gas,
    #[variable("hydro::dt_per_width")] dt_per_width: &[f64; 2],
) {
    let face = thread::index_2d();
    if f.contains(face) {
        let [i, j] = face.get();
        let [a, b, c, d] = [-2, -1, 0, 1].map(|cells| {
            let [di, dj] = step(AXIS, cells);
            w[[i + di, j + dj]].along(AXIS)
        });
        let left = gas.predict([a, b, c], 0.5, dt_per_width[AXIS]);
        let right = gas.predict([b, c, d], -0.5, dt_per_width[AXIS]);
        f[face] = gas.hllc(left, right);
    }
}

/// U′ = U + Δt / Δx · (the flux in − the flux out)
#[kernel(instance(update_x = <0>, replaces = "update<0>"), instance(update_y = <1>, replaces = "update<1>"))]
pub fn update<const AXIS: usize>(
    s: State,
    #[len(g.nx + 1 - AXIS, g.ny + AXIS)] f: &[Flux],
    g: Grid,
    #[from(s.rho)]
    #[len(g.nx, g.ny)]
    rho: &mut [f64],
    #[from(s.momentum)]
    #[len(g.nx, g.ny)]
    momentum: &mut [Double2],
    #[from(s.energy)]
    #[len(g.nx, g.ny)]
    energy: &mut [f64],
    #[variable("hydro::dt_per_width")] dt_per_width: &[f64; 2],
) {
    let cell = thread::index_2d();
    if rho.contains(cell) {
        let ([i, j], [di, dj]) = (cell.get(), step(AXIS, 1));
        let (inward, outward) = (f[cell], f[[i + di, j + dj]]);
        let ratio = dt_per_width[AXIS];
        let push = [inward.normal - outward.normal, inward.tangential - outward.tangential];
        rho[cell] += ratio * (inward.mass - outward.mass);
        momentum[cell].x += ratio * push[AXIS];
        momentum[cell].y += ratio * push[1 - AXIS];
        energy[cell] += ratio * (inward.energy - outward.energy);
    }
}
