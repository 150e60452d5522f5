//! The kernels of legacy/cg. Its calls of cuBLAS and NCCL stay as they are.
#![no_std]

use ferry::prelude::*;

/// A rank's part of the unit square, whose edges are held at zero.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Slab {
    nx: i32,
    rows: i32,
    first_row: i32,
    h: f64,
}

/// The dot products of an iteration.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Products {
    rr: f64,
    pq: f64,
    next_rr: f64,
}

/// u = x (1 − x) y (1 − y) exp(x + 2y)
#[kernel]
pub fn exact_solution(#[len(slab.nx, slab.rows + 2)] u: &mut [f64], slab: Slab) {
    let point = thread::index_2d();
    if u.contains(point) {
        let [i, j] = point.get();
        let (x, y) = (slab.h * f64::from(i + 1), slab.h * f64::from(slab.first_row + j));
        u[point] = x * (1.0 - x) * y * (1.0 - y) * (x + 2.0 * y).exp();
    }
}

/// q = A p in some rows, where A is the five-point Laplacian.
#[kernel]
pub fn laplacian(
    #[len(slab.nx, slab.rows)]
    #[view(q.window([0, first], [slab.nx, count]))]
    q: &mut [f64],
    #[len(slab.nx, slab.rows + 2)] p: &[f64],
    slab: Slab,
    first: i32,
    count: i32,
) {
    let point = thread::index_2d();
    if q.contains(point) {
        let [i, row] = point.get();
        let j = first + row + 1;
        let left = if i > 0 { p[[i - 1, j]] } else { 0.0 };
        let right = if i + 1 < slab.nx { p[[i + 1, j]] } else { 0.0 };
        q[point] = 4.0 * p[[i, j]] - (left + right + p[[i, j - 1]] + p[[i, j + 1]]);
    }
}

/// y += ±α x, where α = r·r / p·Ap
#[kernel(
    instance(advance_solution = <1>, replaces = "advance<1>"),
    instance(advance_residual = <{ -1 }>, replaces = "advance<-1>")
)]
pub fn advance<const SIGN: i32>(
    #[len(n)] y: &mut [f64],
    #[len(n)] x: &[f64],
    products: &Products,
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        y[i] = (f64::from(SIGN) * products.rr / products.pq).mul_add(x[i], y[i]);
    }
}

/// p = r + β p, where β is the ratio of the new r·r to the old
#[kernel]
pub fn turn(#[len(n)] p: &mut [f64], #[len(n)] r: &[f64], products: &Products, n: i32) {
    let i = thread::index_1d();
    if i < n {
        p[i] = r[i] + products.next_rr / products.rr * p[i];
    }
}
