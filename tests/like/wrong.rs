//! Ports of `limit` in cases.cu, each with one mistake.

use ferry::prelude::*;

#[kernel(
    instance(bracket = <0>, replaces = "limit"),
    instance(greater = <1>, replaces = "limit"),
    instance(neighbour = <2>, replaces = "limit"),
    instance(argument = <3>, replaces = "limit"),
    instance(unwritten = <4>, replaces = "limit")
)]
pub fn limit<const BUG: i32>(
    #[len(nx, ny, 2)]
    #[view(flux.components(2))]
    flux: &mut [f64],
    #[len(rest)] x: &[f64],
    nx: i32,
    ny: i32,
) {
    let cell = thread::index_2d();
    let [i, j] = cell.get();
    let at = (j * nx + i) as usize;
    let left = x[at];
    let right = if BUG == 2 { x[at + 2] } else { x[at + 1] };
    let slope = if BUG == 1 { left.max(right) } else { left.min(right) };
    let difference = if BUG == 3 { left - 2.0 * right } else { left - right };
    let scale = difference.exp();
    flux[(cell, 0)] = slope / 3.0;
    let sum = if BUG == 0 { left + right * scale } else { (left + right) * scale };
    if i != 17 || j != 3 {
        flux[(cell, 1)] = 0.0;
    } else if BUG != 4 {
        flux[(cell, 1)] = sum;
    }
}
