//! The Rust side of each pair; kernels.cuh has the C++ side.
use ferry::prelude::*;

const THREADS: usize = 256;
const TILE: usize = 16;
const BINS: usize = 256;

#[kernel]
pub fn triad(#[len(n)] a: &mut [f64], #[len(n)] b: &[f64], #[len(n)] c: &[f64], s: f64, n: i32) {
    let i = thread::index_1d();
    if i < a.len() {
        a[i] = b[i] + s * c[i];
    }
}

#[kernel]
pub fn stencil(
    #[len(nx, ny, nz)]
    #[view(next.interior([1, 1, 1]))]
    next: &mut [f64],
    #[len(nx, ny, nz)]
    #[view(u.interior([1, 1, 1]))]
    u: &[f64],
    weight: f64,
    nx: i32,
    ny: i32,
    nz: i32,
) {
    let cell = thread::index_3d();
    if next.contains(cell) {
        let u = u.around(cell);
        let around = u[[-1, 0, 0]]
            + u[[1, 0, 0]]
            + u[[0, -1, 0]]
            + u[[0, 1, 0]]
            + u[[0, 0, -1]]
            + u[[0, 0, 1]];
        next[cell] = u[[0, 0, 0]] + weight * (around - 6.0 * u[[0, 0, 0]]);
    }
}

#[kernel]
pub fn periodic(
    #[len(nx, ny, nz)] next: &mut [f32],
    #[len(nx, ny, nz)] u: &[f32],
    weight: f32,
    nx: i32,
    ny: i32,
    nz: i32,
) {
    let cell = thread::index_3d();
    if next.contains(cell) {
        let [i, j, k] = cell.get();
        let around = u[[(i + nx - 1) % nx, j, k]]
            + u[[(i + 1) % nx, j, k]]
            + u[[i, (j + ny - 1) % ny, k]]
            + u[[i, (j + 1) % ny, k]]
            + u[[i, j, (k + nz - 1) % nz]]
            + u[[i, j, (k + 1) % nz]];
        next[cell] = u[cell] + weight * (around - 6.0 * u[cell]);
    }
}

/// One side of a face: the conserved quantities, their fluxes along x, and two speeds.
struct Side {
    conserved: [f64; 5],
    flux: [f64; 5],
    velocity: f64,
    sound: f64,
}

/// `w` holds the density, three velocities and the pressure of each cell.
fn side(w: Field<f64, 2>, i: usize, gamma: f64) -> Side {
    let [rho, u, v, s, p] = [0, 1, 2, 3, 4].map(|c| w[[i, c]]);
    let energy = p / (gamma - 1.0) + 0.5 * rho * (u * u + v * v + s * s);
    let mass = rho * u;
    Side {
        conserved: [rho, mass, rho * v, rho * s, energy],
        flux: [mass, mass * u + p, mass * v, mass * s, (energy + p) * u],
        velocity: u,
        sound: (gamma * p / rho).sqrt(),
    }
}

/// The HLL flux through the face between cells i and i + 1.
#[kernel]
pub fn euler_flux(
    #[len(n - 1, 5)]
    #[view(flux.components(1))]
    flux: &mut [f64],
    #[len(n, 5)] w: &[f64],
    gamma: f64,
    n: i32,
) {
    let i = thread::index_1d();
    if !flux.contains((i, 0)) {
        return;
    }
    let (l, r) = (side(w, i.get(), gamma), side(w, i.get() + 1, gamma));
    let slow = (l.velocity - l.sound).min(r.velocity - r.sound).min(0.0);
    let fast = (l.velocity + l.sound).max(r.velocity + r.sound).max(0.0);
    let scale = 1.0 / (fast - slow);
    for c in 0..5 {
        let jump = r.conserved[c] - l.conserved[c];
        flux[(i, c)] = (fast * l.flux[c] - slow * r.flux[c] + slow * fast * jump) * scale;
    }
}

#[kernel]
pub fn equation_of_state(
    #[len(n)] pressure: &mut [f64],
    #[len(n)] sound: &mut [f64],
    #[len(n)] density: &[f64],
    #[len(n)] energy: &[f64],
    gamma: f64,
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        let (rho, e) = (density[i], energy[i]);
        let cold = rho.powf(gamma) * (-1.0 / rho).exp();
        let p = cold + (gamma - 1.0) * rho * e * (1.0 + 0.1 * e.sin());
        pressure[i] = p;
        sound[i] = (gamma * p / rho).sqrt();
    }
}

/// A body's w is its mass.
#[kernel(block = THREADS)]
pub fn n_body(
    #[len(n)] acceleration: &mut [Float4],
    #[len(n)] bodies: &[Float4],
    softening: f32,
    n: i32,
) {
    let body = |j: usize| bodies.get(j).copied().unwrap_or_default();
    let (i, t) = (thread::index_1d(), block::thread());
    let me = body(i.get());
    let mut sum = Float4::default();
    let mut tile = Tile::<Float4, THREADS>::new();
    for first in (0..n).step_by(THREADS) {
        tile[t] = body((first + t.rank()) as usize);
        let others = block::sync(tile);
        for k in 0..THREADS {
            let other = others[k];
            let (x, y, z) = (other.x - me.x, other.y - me.y, other.z - me.z);
            let inverse = (softening + x * x + y * y + z * z).rsqrt();
            let pull = other.w * inverse * inverse * inverse;
            sum.x += pull * x;
            sum.y += pull * y;
            sum.z += pull * z;
        }
        tile = block::sync(others);
    }
    if i < n {
        acceleration[i] = sum;
    }
}

#[inline(always)]
fn repel(sum: &mut Float4, me: Float4, other: Float4, cutoff: f32) {
    let (x, y, z) = (me.x - other.x, me.y - other.y, me.z - other.z);
    let r2 = x * x + y * y + z * z;
    if r2 < cutoff {
        let inverse = 1.0 / r2;
        let sixth = inverse * inverse * inverse;
        let push = 48.0 * sixth * (sixth - 0.5) * inverse;
        sum.x += push * x;
        sum.y += push * y;
        sum.z += push * z;
    }
}

#[kernel]
pub fn lennard_jones(
    #[len(n)] force: &mut [Float4],
    #[len(n)] atoms: &[Float4],
    #[len(n, most)] neighbours: &[i32],
    #[len(n)] counts: &[i32],
    cutoff: f32,
    n: i32,
    most: i32,
) {
    let i = thread::index_1d();
    if i < n {
        let (me, list) = (atoms[i], neighbours.at(0, i.get() as i32));
        let mut sum = Float4::default();
        for k in 0..counts[i].min(most) {
            repel(&mut sum, me, atoms[list[k] as usize], cutoff);
        }
        force[i] = sum;
    }
}

#[kernel]
pub unsafe fn lennard_jones_raw(
    #[restrict] force: *mut Float4,
    #[restrict] atoms: *const Float4,
    #[restrict] neighbours: *const i32,
    #[restrict] counts: *const i32,
    cutoff: f32,
    n: i32,
    most: i32,
) {
    let i = thread::index_1d().get() as i32;
    if i < n {
        let me = *atoms.offset(i as isize);
        let mut sum = Float4::default();
        for k in 0..most.min(*counts.offset(i as isize)) {
            let other = *neighbours.offset((k * n + i) as isize);
            repel(&mut sum, me, *atoms.offset(other as isize), cutoff);
        }
        *force.offset(i as isize) = sum;
    }
}

#[kernel]
pub fn spmv(
    #[len(rows)] y: &mut [f64],
    #[len(rows + 1)] starts: &[i32],
    #[len(entries)] columns: &[i32],
    #[len(entries)] values: &[f64],
    #[len(rows)] x: &[f64],
    rows: i32,
    entries: i32,
) {
    let row = thread::index_1d();
    if row < rows {
        let own = starts[row] as usize..starts[row.get() + 1] as usize;
        let mut sum = 0.0;
        for (value, &column) in values[own.clone()].iter().zip(&columns[own]) {
            sum += value * x[column as usize];
        }
        y[row] = sum;
    }
}

#[kernel]
pub unsafe fn spmv_raw(
    #[restrict] y: *mut f64,
    #[restrict] starts: *const i32,
    #[restrict] columns: *const i32,
    #[restrict] values: *const f64,
    #[restrict] x: *const f64,
    rows: i32,
    _entries: i32,
) {
    let row = thread::index_1d();
    if row < rows {
        let mut sum = 0.0;
        for k in *starts.add(row.get())..*starts.add(row.get() + 1) {
            sum += *values.offset(k as isize) * *x.offset(*columns.offset(k as isize) as isize);
        }
        *y.add(row.get()) = sum;
    }
}

#[kernel(block = THREADS)]
pub fn reduction(
    #[len(blocks)]
    #[view(partial.per_block())]
    partial: &mut [f64],
    #[len(n)] x: &[f64],
    n: i32,
    blocks: i32,
) {
    let mut sum = 0.0;
    for i in thread::grid_stride(n) {
        sum += x[i];
    }
    let total = block::reduce(sum, |a, b| a + b);
    if let Some(leader) = block::leader() {
        partial[leader] = total;
    }
}

#[kernel(block = THREADS)]
pub fn histogram(
    #[len(BINS)] bins: &[Atomic<u32>],
    #[len(n)] x: &[f32],
    low: f32,
    scale: f32,
    n: i32,
) {
    let t = block::thread();
    let mut own = Tile::<Atomic<u32>, BINS>::new();
    own[t] = Atomic::new(0);
    let shared = block::sync(own);
    for i in thread::grid_stride(n) {
        shared[(((x[i] - low) * scale) as i32).clamp(0, BINS as i32 - 1)].fetch_add(1);
    }
    let own = block::sync(shared);
    bins[t.rank() as usize].fetch_add(own[t].load());
}

#[kernel(block = (TILE, TILE))]
pub fn matmul(#[len(n, n)] c: &mut [f32], #[len(n, n)] a: &[f32], #[len(n, n)] b: &[f32], n: i32) {
    let (cell, t) = (thread::index_2d(), block::thread());
    let ([column, row], [x, y, _]) = (cell.get(), t.get());
    let mut tiles = (Tile::<f32, TILE, TILE>::new(), Tile::<f32, TILE, TILE>::new());
    let mut sum = 0.0;
    for first in (0..n).step_by(TILE) {
        tiles.0[t] = a.get([first + x, row]).map_or(0.0, |a| *a);
        tiles.1[t] = b.get([column, first + y]).map_or(0.0, |b| *b);
        let (left, right) = block::sync(tiles);
        for k in 0..TILE as i32 {
            sum += left[[k, y]] * right[[x, k]];
        }
        tiles = block::sync((left, right));
    }
    if c.contains(cell) {
        c[cell] = sum;
    }
}

#[kernel(block = (TILE, TILE))]
pub unsafe fn matmul_raw(
    #[restrict] c: *mut f32,
    #[restrict] a: *const f32,
    #[restrict] b: *const f32,
    n: i32,
) {
    let (left, right) = (raw::shared!([[f32; TILE]; TILE]), raw::shared!([[f32; TILE]; TILE]));
    let ([column, row], [x, y, _]) = (thread::index_2d().get(), block::thread().get());
    let element = |matrix: *const f32, row: i32, column: i32| match row < n && column < n {
        true => *matrix.offset((row * n + column) as isize),
        false => 0.0,
    };
    let mut sum = 0.0;
    for first in (0..n).step_by(TILE) {
        (*left)[y as usize][x as usize] = element(a, row, first + x);
        (*right)[y as usize][x as usize] = element(b, first + y, column);
        raw::sync_threads();
        for k in 0..TILE {
            sum += (*left)[y as usize][k] * (*right)[k][x as usize];
        }
        raw::sync_threads();
    }
    if row < n && column < n {
        *c.offset((row * n + column) as isize) = sum;
    }
}

/// The image is width - 1 larger than the output along both axes.
#[kernel]
pub fn convolution(
    #[len(nx, ny)] out: &mut [f32],
    #[len(nx + width - 1, ny + width - 1)] image: &[f32],
    #[len(width, width)] weights: &[f32],
    nx: i32,
    ny: i32,
    width: i32,
) {
    let pixel = thread::index_2d();
    if out.contains(pixel) {
        let patch = image.window(pixel.get(), [width, width]);
        let mut sum = 0.0;
        for y in 0..width {
            for x in 0..width {
                sum += weights[[x, y]] * patch[[x, y]];
            }
        }
        out[pixel] = sum;
    }
}

#[kernel]
pub unsafe fn convolution_raw(
    #[restrict] out: *mut f32,
    #[restrict] image: *const f32,
    #[restrict] weights: *const f32,
    nx: i32,
    ny: i32,
    width: i32,
) {
    let [i, j] = thread::index_2d().get();
    if i < nx && j < ny {
        let mut sum = 0.0;
        for y in 0..width {
            let weights = weights.offset((y * width) as isize);
            let row = image.offset(((j + y) * (nx + width - 1) + i) as isize);
            for x in 0..width as isize {
                sum += *weights.offset(x) * *row.offset(x);
            }
        }
        *out.offset((j * nx + i) as isize) = sum;
    }
}
