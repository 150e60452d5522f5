//! The ports of kernels.cu, with its index expressions.

use ferry::prelude::*;

type Cells = [Unordered<f32>];

fn index() -> [i32; 2] {
    thread::index_2d().get()
}

#[kernel]
pub fn scatter(#[len(n)] out: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    let [i, _] = index();
    if i < n {
        out[i as usize ^ 33].set(2.0 * x[i as usize]);
    }
}

#[kernel]
pub fn update(#[len(n)] out: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    let [i, _] = index();
    if i < n {
        out[i as usize].update(|old| old + x[i as usize]);
    }
}

fn at(x: &Cells, i: i32) -> f32 {
    x[i as usize].get()
}

#[kernel]
pub fn stencil(#[len(n)] out: &[Unordered<f32>], #[len(n)] x: &[Unordered<f32>], n: i32) {
    let [i, _] = index();
    if i >= 512 && i < n - 512 {
        let sum = at(x, i - 512) + at(x, i - 1) + at(x, i) + at(x, i + 1) + at(x, i + 512);
        out[i as usize].set(sum);
    }
}

#[kernel]
pub fn vectors(#[len(n)] out: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    let [i, _] = index();
    if i < n / 4 {
        Unordered::cast::<Float4>(out)[i as usize].set(reinterpret(x)[i as usize]);
    }
}

#[kernel]
pub fn block_sums(#[len(n)] out: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    let sums = shared!([f32; 256]);
    let t = block::thread().get()[0] as usize;
    sums[t].set(x[thread::index_1d()]);
    for half in [128, 64, 32, 16, 8, 4, 2, 1] {
        block::barrier();
        if t >= half {
            return;
        }
        sums[t].update(|sum| sum + sums[t + half].get());
    }
    out[block::index()[0] as usize].set(sums[0].get());
}

#[kernel]
pub fn tiled_product(#[len(rest)] out: &[Unordered<f32>], #[len(rest)] input: &[f32], n: i32) {
    let (a, b) = (shared!([[f32; 16]; 16]), shared!([[f32; 16]; 16]));
    let ([x, y, _], [i, j]) = (block::thread().get(), index());
    let mut sum = 0.0;
    for first in (0..n).step_by(16) {
        a[y as usize][x as usize].set(input[(j * n + first + x) as usize]);
        b[y as usize][x as usize].set(input[((first + y) * n + i) as usize]);
        block::barrier();
        for k in 0..16 {
            sum += a[y as usize][k].get() * b[k][x as usize].get();
        }
        block::barrier();
    }
    out[(j * n + i) as usize].set(sum);
}

#[kernel]
pub fn product_unordered(#[len(rest)] out: &[Unordered<f32>], #[len(rest)] x: &[f32], n: i32) {
    let [i, j] = index();
    for k in 0..n {
        let product = x[(j * n + k) as usize] * x[(k * n + i) as usize];
        out[(j * n + i) as usize].update(|sum| sum + product);
    }
}

#[kernel]
pub fn product_owned(
    #[len(rest)]
    #[view(out.owned(0, [Owner::X.step(1), Owner::Y.step(n)]))]
    out: &mut [f32],
    #[len(rest)] x: &[f32],
    n: i32,
) {
    let [i, j] = index();
    for k in 0..n {
        out[j * n + i] += x[(j * n + k) as usize] * x[(k * n + i) as usize];
    }
}
