#![forbid(unsafe_code)]

use core::ops::Add;
use ferry::prelude::*;
use ferry::Scalar;

#[kernel(block = (8, 8))]
pub fn tiled_transpose(
    #[len(ny, nx)] out: &mut [f32],
    #[len(nx, ny)] input: &[f32],
    nx: i32,
    ny: i32,
) {
    let (cell, me) = (thread::index_2d(), block::thread());
    let ([x, y, _], [i, j, _]) = (me.get(), block::index());
    let mut tile = Tile::<f32, 9, 8>::new();
    tile[me] = input.get([8 * j + x, 8 * i + y]).map_or(0.0, |value| *value);
    let tile = block::sync(tile);
    if out.contains(cell) {
        out[cell] = tile[[y, x]];
    }
}

#[kernel(block = (8, 4))]
pub fn tiled_laplacian(#[len(nx, ny)] out: &mut [f64], #[len(nx, ny)] u: &[f64], nx: i32, ny: i32) {
    let ([x, y, _], [i, j, _]) = (block::thread().get(), block::index());
    let mut tile = Tile::<f64, 10, 6>::new();
    tile.fill(|[x, y]| u.get([8 * i + x - 1, 4 * j + y - 1]).map_or(0.0, |value| *value));
    let tile = block::sync(tile);
    if let Some(out) = out.get_mut(thread::index_2d()) {
        let u = tile.field().interior([1, 1]).around([x + 1, y + 1]);
        *out = u[[-1, 0]] + u[[1, 0]] + u[[0, -1]] + u[[0, 1]] - 4.0 * u[[0, 0]];
    }
}

#[kernel(
    instance(collectives_f64 = <f64>, replaces = "collectives<double>"),
    instance(collectives_i32 = <i32>, replaces = "collectives<int>"),
    launch_bounds = 1024
)]
pub fn collectives<T: Scalar + Add<Output = T> + From<i32>>(
    #[len(nx, ny, nz, 9)]
    #[view(out.components(3))]
    out: &mut [T],
    #[len(nx, ny, nz)] input: &[T],
    nx: i32,
    ny: i32,
    nz: i32,
) {
    let cell = thread::index_3d();
    let value = input[cell];
    let small = value < T::from(500);
    out[(cell, 0)] = block::reduce(value, T::add);
    out[(cell, 1)] = block::reduce(value, |a, b| if a < b { b } else { a });
    out[(cell, 2)] = block::scan(value, T::add);
    out[(cell, 3)] = warp::reduce(value, T::add);
    out[(cell, 4)] = warp::scan(value, T::add);
    out[(cell, 5)] = block::count(small).into();
    let lanes = warp::ballot(small);
    out[(cell, 6)] = (((lanes & 0xffff) + (lanes >> 16)) as i32).into();
    out[(cell, 7)] = warp::shuffle(value, 0);
    // A scan keeps its operands in order.
    out[(cell, 8)] = block::scan(value, |first, _| first);
}

#[kernel]
pub fn block_ranges(
    #[len(2, bx, by)]
    #[view(ranges.components(0).per_block())]
    ranges: &mut [i32],
    #[len(8 * bx, 4 * by)] u: &[i32],
    bx: i32,
    by: i32,
) {
    let value = u[thread::index_2d()];
    let (low, high) = (block::reduce(value, i32::min), block::reduce(value, i32::max));
    if let Some(leader) = block::leader() {
        ranges[(leader, 0)] = low;
        ranges[(leader, 1)] = high;
    }
}

/// The loop's condition comes from the threads, and is still the same for all of them.
#[kernel]
pub fn halve_until(#[len(n)] rounds: &mut [i32], #[len(n)] u: &[i32], n: i32) {
    let i = thread::index_1d();
    let mut value = u[i];
    rounds[i] = 0;
    while block::count(value > 0) > 0 {
        value /= 2;
        rounds[i] += 1;
    }
}
