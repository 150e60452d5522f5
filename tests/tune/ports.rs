//! Between them, these kernels have all that a tuned form rewrites.
#![no_std]
use ferry::prelude::*;

#[kernel]
pub fn axpy(#[len(n)] y: &mut [f32], #[len(n)] x: &[f32], a: f32, n: i32) {
    let i = thread::index_1d();
    if i < n {
        y[i] = x[i].mul_add(a, y[i]);
    }
}

#[kernel]
pub fn bytes(#[len(n)] to: &mut [u8], #[len(n)] from: &[u8], n: i32) {
    let i = thread::index_1d();
    if i < n {
        to[i] = from[i].rotate_left(3) ^ 0x5a;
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
    nx: i32,
    ny: i32,
    nz: i32,
) {
    let cell = thread::index_3d();
    if next.contains(cell) {
        let u = u.around(cell);
        next[cell] = u[[-1, 0, 0]] + u[[1, 0, 0]] - u[[0, -1, 0]] * u[[0, 1, 0]] + u[[0, 0, 1]];
    }
}

/// All that a thread can know of its launch. Every thread of the program's writes.
#[kernel]
pub fn places(#[len(nx, ny, nz)] out: &mut [u32], nx: i32, ny: i32, nz: i32) {
    let cell = thread::index_3d();
    if out.contains(cell) {
        let mut mixed = 1u32;
        for part in [block::thread().get(), block::index(), block::size(), grid::size()] {
            for number in part {
                mixed = mixed.wrapping_mul(1_000_003).wrapping_add(number as u32);
            }
        }
        out[cell] = mixed;
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Steps {
    dt: f64,
    dx: f64,
    scale: f32,
    width: i32,
    large: u64,
}

#[kernel]
pub fn quotients(#[len(n)] out: &mut [f64], #[len(n)] x: &[u32], steps: Steps, n: i32) {
    let i = thread::index_1d();
    if i < n {
        let (signed, width) = (x[i] as i32 | 1, steps.width - 2);
        let wide = u64::from(x[i]).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let whole =
            (signed / width) ^ (signed % width) ^ (x[i] / (3 * width as u32 % 65_536)) as i32;
        let long = (wide / steps.large) ^ (wide % steps.large);
        let long = long ^ (wide as i64 | 1).wrapping_div(i64::from(width)) as u64;
        let ratio = steps.dt / (2.0 * steps.dx) + f64::from(steps.scale / n as f32);
        out[i] =
            ratio * f64::from(whole) + 1.0 / steps.dx * f64::from((long ^ (long >> 32)) as u32);
    }
}

#[kernel]
pub fn product(
    #[len(nx, ny)] c: &mut [f32],
    #[len(rest)] a: &[f32],
    #[len(rest)] b: &[f32],
    nx: i32,
    ny: i32,
    depth: i32,
) {
    let cell = thread::index_2d();
    if c.contains(cell) {
        let [i, j] = cell.get();
        c[cell] *= 0.5;
        for k in 0..depth {
            c[cell] += a[(j * depth + k) as usize] * b[(k * nx + i) as usize];
        }
    }
}

/// One of its stores may be to either buffer.
#[kernel]
pub fn two_sums(#[len(n)] a: &mut [f32], #[len(n)] b: &mut [f32], #[len(rest)] x: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        for k in 0..n % 23 {
            let sum = if x[k as usize] > 0.0 { &mut a[i] } else { &mut b[i] };
            *sum += 1.0;
            a[i] += x[i.get() + k as usize];
            b[i] -= a[i];
        }
    }
}

/// The program passes one buffer for both.
#[kernel]
pub fn in_place(
    #[len(n)] to: &mut [u32],
    #[len(n)]
    #[in_place(to)]
    from: &[u32],
    n: i32,
) {
    let i = thread::index_1d();
    if to.contains(i) {
        to.write(i, from.read(i) ^ 5);
        to.write(i, from.read(i).wrapping_mul(3));
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Fields {
    to: *mut u32,
    from: *const u32,
    n: i32,
}

impl Fields {
    fn triple(&self, i: thread::Index1d) {
        assert!(i < self.n);
        // SAFETY: each has n elements, and a thread reaches only its own.
        unsafe { *self.to.add(i.get()) = (*self.from.add(i.get())).wrapping_mul(3) };
    }
}

/// The program passes one buffer for both raw pointers, which no launch check sees.
#[kernel]
pub fn in_struct(fields: Fields) {
    let i = thread::index_1d();
    if i < fields.n {
        fields.triple(i);
        fields.triple(i);
    }
}

/// Threads part ways after a store, and in a loop.
#[kernel]
pub fn branches(#[len(n)] a: &mut [u32], #[len(n)] b: &mut [u32], #[len(n)] x: &[u32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        a[i] = a[i].wrapping_add(x[i]);
        if x[i] % 3 == 0 {
            for k in 0..x[i] % 7 {
                b[i] = b[i].wrapping_mul(3) ^ x[(i.get() + k as usize) % n as usize];
            }
        }
    }
}

/// It panics, after a store, if an index is too large.
#[kernel]
pub fn gather(#[len(n)] a: &mut [u32], #[len(n)] b: &mut [u32], #[len(n)] index: &[u32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        a[i] += 1;
        b[i] = index[index[i] as usize];
    }
}

#[kernel]
pub fn local_array(#[len(n)] out: &mut [f64], #[len(n)] x: &[u32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        let mut counts = [0u32; 8];
        for k in 0..8 {
            counts[(x[i] >> (3 * k)) as usize % 8] += k;
        }
        out[i] = f64::from(counts[x[i] as usize >> 29]).sin();
    }
}

#[kernel]
pub fn rows(#[len(n)] sums: &[Unordered<f32>], #[len(rest)] a: &[f32], n: i32, depth: i32) {
    let i = thread::index_1d().get() as i32;
    if i < n {
        for k in 0..depth {
            sums[i as usize].update(|old| old + a[(i * depth + k) as usize]);
        }
    }
}

#[kernel]
pub fn block_sums(
    #[len(n)]
    #[view(partial.per_block())]
    partial: &mut [f64],
    #[len(n)] x: &[f64],
    n: i32,
) {
    let own = thread::grid_stride(n).map(|i| x[i]).fold(0.0, |sum, x| sum + x);
    let all = block::reduce(own, |a, b| a + b);
    if let Some(leader) = block::leader() {
        partial[leader] = all;
    }
}

#[kernel]
pub fn histogram(#[len(8)] counts: &[Atomic<u32>], #[len(n)] x: &[u32], n: i32) {
    for i in thread::grid_stride(n) {
        counts[x[i] as usize % 8].fetch_add(1);
    }
}

#[kernel]
pub unsafe fn raw_copy(to: *mut u32, from: *const u32, n: i32) {
    let i = thread::index_1d().get();
    if i < n as usize {
        // SAFETY: the program passes two buffers of n elements.
        unsafe { *to.add(i) = *from.add(i) };
    }
}
