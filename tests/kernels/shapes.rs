//! Kernels for which the instructions matter, and not the results. See shapes.test.sh.
use ferry::prelude::*;

#[kernel(instance(rolled = <1>), instance(by_three = <3>), instance(unrolled = <0>))]
pub fn sum<const COPIES: u32>(#[len(1)] out: &mut [f32], #[len(300)] x: &[f32]) {
    let mut sum = 0.0;
    for x in x {
        unroll!(COPIES);
        sum = x.mul_add(sum, 1.0);
    }
    out[thread::index_1d()] = sum;
}

#[kernel(launch_bounds = (128, 4))]
pub unsafe fn wide(out: *mut Float4, plain: *const Float4, cached: *const Double2) {
    let (a, b) = (*plain, raw::load_read_only(cached));
    *out = Float4 { x: a.w, y: a.z + b.x as f32, z: a.y + b.y as f32, w: a.x };
}

#[kernel]
pub unsafe fn scopes(at: *mut f32, volume: Texture<Float4>) {
    Atomic::<f32, scope::Block>::from_ptr(at).fetch_add(volume.sample_3d(1.0, 2.0, 3.0).w);
    Atomic::<f32, scope::System>::from_ptr(at).fetch_add(volume.sample_1d(0.5).x);
}

/// The index is whatever the tile held before, so the check on it has to stay.
#[kernel]
pub fn unwritten_tile(#[len(1)] out: &mut [f32], #[len(7)] table: &[f32]) {
    let tile = block::sync(Tile::<u32, 32>::new());
    out[thread::index_1d()] = table[tile[0] as usize];
}

#[kernel]
pub fn in_place(
    #[len(n)] to: &mut [f32],
    #[len(n)]
    #[in_place(to)]
    from: &[f32],
    n: i32,
) {
    let i = thread::index_1d();
    to.write(i, from.read(i) + 1.0);
    to.write(i, from.read(i) * 3.0);
}

#[kernel]
pub fn stencil(
    #[len(n, n)]
    #[view(out.interior([1, 1]))]
    out: &mut [f32],
    #[len(n, n)]
    #[view(u.interior([1, 1]))]
    u: &[f32],
    n: i32,
) {
    let cell = thread::index_2d();
    if out.contains(cell) {
        let u = u.around(cell);
        out[cell] = u[[-1, 0]] + u[[1, 0]] + u[[0, -1]] + u[[0, 1]];
    }
}

/// It must build, though the first test of `sum` could jump past the second.
#[kernel]
pub fn flag_twice(#[len(n)] x: &mut [f32], #[len(1)] total: &[Atomic<f32>], n: i32, sum: bool) {
    let (i, mut own) = (thread::index_1d(), 0.0);
    if i < n {
        x[i] *= 2.0;
        if sum {
            own = x[i] / 3.0;
        }
    }
    if sum {
        total[0].fetch_add(block::reduce(own, |a, b| a + b));
    }
}
