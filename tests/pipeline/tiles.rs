//! Ports of tiles.cu that copy asynchronously, or read arrays.
use ferry::prelude::*;

/// Three stages, with a last step and a last block that reach past the edges.
#[kernel(block = 64)]
pub fn row_sums(#[len(128)] sums: &mut [f32], #[len(n, rows)] a: &[f32], n: i32, rows: i32) {
    let (a, top, steps) = (a.window([0, 0], [n - 1, rows]), 64 * block::index()[0], (n + 15) / 16);
    let mut stages = pipeline::stages::<Tile<f32, 20, 64>, 3>(steps, |step, tile| {
        tile.copy_clipped::<4>(a, [16 * step, top], [16, 64]);
    });
    let (row, mut sum) = (block::thread().rank(), 0.0);
    for step in 0..steps {
        let tile = stages.advance();
        for k in 0..16 {
            sum += tile[[k, row]] * ((16 * step + k) % 7) as f32;
        }
    }
    sums[thread::index_1d()] = sum;
}

/// Double buffering of two tiles, in a block whose size is not declared.
#[kernel]
pub fn product(#[len(n, n)] c: &mut [f32], #[len(n, n)] a: &[f32], #[len(n, n)] b: &[f32], n: i32) {
    type Square = Tile<f32, 16, 16>;
    let ([left, top, _], [x, y, _]) = (block::index(), block::thread().get());
    let steps = (n + 15) / 16;
    let mut stages = pipeline::stages::<(Square, Square), 2>(steps, |step, (rows, columns)| {
        rows.copy::<4>(a, [16 * step, 16 * top], [16, 16]);
        columns.copy::<1>(b, [16 * left, 16 * step], [16, 16]);
    });
    let mut sum = 0.0;
    for _ in 0..steps {
        let (rows, columns) = stages.advance();
        for k in 0..16 {
            sum += rows[[k, y]] * columns[[x, k]];
        }
    }
    c[thread::index_2d()] = sum;
}

/// One stage, whose last piece has a part of a source, and some after it none.
#[kernel(block = 256)]
pub fn mirrored(#[len(256)] sums: &mut [i32], #[len(n)] values: &[i16], n: i32) {
    let steps = (n + 255) / 256;
    let mut stages = pipeline::stages::<Tile<i16, 256>, 1>(steps, |step, tile| {
        tile.copy_with::<4>([256, 1], |[x, _]| values.get((256 * step + x) as usize..));
    });
    let (own, mut sum) = (255 - block::thread().rank(), 0);
    for step in 0..steps {
        let value = i32::from(stages.advance()[own]);
        sum = if 256 * step + own < n { 3 * sum + value } else { sum + value };
    }
    sums[thread::index_1d()] = sum;
}

#[kernel(block = 64)]
pub fn pass_on(#[len(64)] out: &mut [i32], #[len(rest)] values: &[i32], _waits: i32) {
    let (words, own) = (shared!([i32; 64]), block::thread().rank() as usize);
    if own % 2 == 0 {
        pipeline::copy_at::<2, _>(words, own, values, own);
    }
    pipeline::commit();
    pipeline::wait::<0>();
    block::barrier();
    out[thread::index_1d()] = words[63 - own].get();
}

#[kernel]
pub unsafe fn follow(targets: *const *mut i32, own: *mut i32) {
    let t = block::thread().rank() as usize;
    // SAFETY: each thread has an element of its own in each.
    unsafe { *if t.is_multiple_of(2) { *targets.add(t) } else { own.add(t) } += 1 }
}

#[kernel]
pub fn sample(#[len(64)] out: &mut [f32], cube: Texture<f32>, layers: Texture<f32>) {
    let t = block::thread().rank();
    let x = ((t % 8) as f32 - 1.5) / 5.0;
    out[thread::index_1d()] = cube.sample_3d(x, (t / 8) as f32 * 0.2, -x)
        + 1000.0 * layers.sample_2d_layer(x, 0.5, t % 3);
}
