//! The ports of products.cuh.
use ferry::prelude::*;
use mma::Pairs;
use wmma::{Accumulator, ColMajor, RowMajor, A, B};

const TILE: i32 = 128;
const WARP_TILE: i32 = 64;
const DEPTH: i32 = 32;

/// Where a piece of a row lies, so that eight rows use all banks.
fn swizzle([x, y]: [i32; 2]) -> i32 {
    x ^ ((y & 6) * 4)
}

/// The corner of this warp's part of the block's tile.
fn warp_corner() -> [i32; 2] {
    let warp = block::thread().rank() / warp::SIZE;
    [warp % 2 * WARP_TILE, warp / 2 * WARP_TILE]
}

type Swizzled = Tile<Half, 32, 128>;

#[kernel(replaces = "product_mma<true>", block = 128, launch_bounds = (128, 2))]
pub fn product_mma(
    #[len(m * (n / 2))] c: &[Unordered<Float2>],
    #[len(k, m)] a: &[Half],
    #[len(k, n)] b: &[Half],
    m: i32,
    n: i32,
    k: i32,
) {
    let ([across, down, _], [side, top], lane) = (block::index(), warp_corner(), warp::lane());
    let mut stages =
        pipeline::stages::<(Swizzled, Swizzled), 3>(k / DEPTH, |step, (left, right)| {
            left.copy_swizzled::<8>(a, [step * DEPTH, down * TILE], [DEPTH, TILE], swizzle);
            right.copy_swizzled::<8>(b, [step * DEPTH, across * TILE], [DEPTH, TILE], swizzle);
        });
    let mut sums = [[[0.0; 4]; 8]; 4];
    for _ in 0..k / DEPTH {
        let (left, right) = stages.advance();
        for x in [0, 16] {
            let mut rows = [Pairs::default(); 4];
            let mut columns = [Pairs::default(); 4];
            for i in 0..4 {
                let row = top + 16 * i as i32 + lane % 16;
                let column = side + 16 * i as i32 + lane / 16 * 8 + lane % 8;
                rows[i] = Pairs::load_at(left.field(), [swizzle([x + lane / 16 * 8, lane]), row]);
                columns[i] =
                    Pairs::load_at(right.field(), [swizzle([x + (lane & 8), lane]), column]);
            }
            for i in 0..4 {
                for j in 0..4 {
                    let [first, second] = columns[j].split();
                    sums[i][2 * j] = mma::m16n8k16(rows[i], first, sums[i][2 * j]);
                    sums[i][2 * j + 1] = mma::m16n8k16(rows[i], second, sums[i][2 * j + 1]);
                }
            }
        }
    }
    let pitch = n as usize / 2;
    let row = (down * TILE + top + lane / 4) as usize;
    let column = ((across * TILE + side) / 2 + lane % 4) as usize;
    for i in 0..4 {
        let upper = &c[(row + 16 * i) * pitch + column..][..29];
        let lower = &c[(row + 16 * i + 8) * pitch + column..][..29];
        for j in 0..8 {
            let [x, y, z, w] = sums[i][j];
            upper[4 * j].set(Float2 { x, y });
            lower[4 * j].set(Float2 { x: z, y: w });
        }
    }
}

type Padded = Tile<Half, 40, 128>;

#[kernel(replaces = "product_wmma<true>", block = 128, launch_bounds = (128, 2))]
pub fn product_wmma(
    #[len(m * n)] c: &[Unordered<f32>],
    #[len(k, m)] a: &[Half],
    #[len(k, n)] b: &[Half],
    m: i32,
    n: i32,
    k: i32,
) {
    let ([across, down, _], [side, top]) = (block::index(), warp_corner());
    let mut stages = pipeline::stages::<(Padded, Padded), 2>(k / DEPTH, |step, (left, right)| {
        left.copy::<8>(a, [step * DEPTH, down * TILE], [DEPTH, TILE]);
        right.copy::<8>(b, [step * DEPTH, across * TILE], [DEPTH, TILE]);
    });
    let mut sums = [[Accumulator::<16, 16, 16, f32>::filled(0.0); 4]; 4];
    for _ in 0..k / DEPTH {
        let (left, right) = stages.advance();
        for x in [0, 16] {
            let mut rows = [A::<16, 16, 16, Half, RowMajor>::default(); 4];
            let mut columns = [B::<16, 16, 16, Half, ColMajor>::default(); 4];
            for i in 0..4 {
                rows[i] = A::load_at(left.field(), [x, top + 16 * i as i32]);
                columns[i] = B::load_at(right.field(), [x, side + 16 * i as i32]);
            }
            for i in 0..4 {
                for j in 0..4 {
                    sums[i][j] = rows[i].mul_add(columns[j], sums[i][j]);
                }
            }
        }
    }
    let corner = (down * TILE + top) as usize * n as usize + (across * TILE + side) as usize;
    for i in 0..4 {
        for j in 0..4 {
            sums[i][j].store(&c[corner + 16 * i * n as usize + 16 * j..], n, RowMajor);
        }
    }
}
