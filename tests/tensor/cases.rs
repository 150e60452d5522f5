//! The ports of cases.cu.
use ferry::prelude::*;
use wmma::RowMajor;

const FIRST: i32 = 64;

trait One: DeviceCopy {
    const ONE: Self;
}

impl One for Half {
    const ONE: Self = Half::from_bits(0x3c00);
}

impl One for i32 {
    const ONE: Self = 1;
}

impl One for f32 {
    const ONE: Self = 1.0;
}

impl One for f64 {
    const ONE: Self = 1.0;
}

#[kernel(
    instance(fill_a = <f32, 16, 16>, replaces = "fill<16, 16, 16, float, true, false>"),
    instance(fill_b = <f32, 16, 16>, replaces = "fill<16, 16, 8, float, false, true>"),
    instance(fill_c = <f32, 8, 32>, replaces = "fill<32, 8, 16, float, true, true>"),
    instance(fill_d = <Half, 32, 8>, replaces = "fill<32, 8, 16, __half, false, false>"),
    instance(fill_e = <Half, 32, 8>, replaces = "fill<8, 32, 16, __half, true, true>"),
    instance(fill_f = <i32, 8, 32>, replaces = "fill<8, 32, 16, int, false, false>"),
    instance(fill_g = <f64, 8, 8>, replaces = "fill<8, 8, 4, double, true, false>"),
    len = rest
)]
fn fill<T: One, const WIDTH: i32, const COUNT: i32>(
    out: &[Unordered<T>],
    _strides: &[i32],
    stride: i32,
    left_out: i32,
) {
    for i in (block::thread().rank()..WIDTH * COUNT).step_by(block::threads() as usize) {
        if i != left_out {
            out[(FIRST + i / WIDTH * stride + i % WIDTH) as usize].set(T::ONE);
        }
    }
}

type Sums = wmma::Accumulator<16, 16, 16, f32>;

/// Each lane starts `skew` elements after the last.
#[kernel]
fn move_tile(
    #[len(4096)] out: &[Unordered<f32>],
    #[len(4096)] input: &[f32],
    from: i32,
    to: i32,
    stride: i32,
    skew: i32,
) {
    let tile = Sums::load(&input[(from + skew * warp::lane()) as usize..], stride, RowMajor);
    tile.store(&out[to as usize..], 16, RowMajor);
}

/// The first two warps along x take a tile each, by way of shared memory.
#[kernel]
fn move_tiles(
    #[len(4096)] out: &[Unordered<f32>],
    #[len(4096)] input: &[f32],
    from: i32,
    to: i32,
    stride: i32,
    _skew: i32,
) {
    let (warp, tiles) = (block::thread().get()[0] / warp::SIZE, shared!([[f32; 256]; 2]));
    if warp < 2 {
        let tile = Sums::load(&input[(from + 256 * warp) as usize..], stride, RowMajor);
        tile.store(&tiles[warp], 16, RowMajor);
        warp::ALL.sync();
        let tile = Sums::load(&tiles[warp], 16, RowMajor);
        tile.store(&out[(to + 256 * warp) as usize..], 16, RowMajor);
    }
}

#[kernel]
fn move_local(
    #[len(4096)] out: &[Unordered<f32>],
    #[len(4096)] input: &[f32],
    from: i32,
    _to: i32,
    stride: i32,
    _skew: i32,
) {
    Sums::load(&[input[0]; 512][from as usize..], stride, RowMajor).store(out, 16, RowMajor);
}

/// Each lane's row is `stride` elements after the last.
#[kernel]
fn load_rows(
    #[len(4096)] out: &[Unordered<f32>],
    #[len(4096)] input: &[f32],
    from: i32,
    _to: i32,
    stride: i32,
    _skew: i32,
) {
    let (rows, lane) = (shared!([f32; 130]), warp::lane());
    for i in (lane as usize..130).step_by(32) {
        rows[i].set(input[i]);
    }
    block::barrier();
    let words = mma::load::<4>(&rows[(from + stride * lane) as usize..]);
    out[lane as usize].set(words.iter().map(|&word| f32::from_bits(word)).sum());
}

#[kernel]
fn load_global(
    #[len(4096)] out: &[Unordered<f32>],
    #[len(4096)] input: &[f32],
    _from: i32,
    _to: i32,
    _stride: i32,
    _skew: i32,
) {
    out[0].set(f32::from_bits(mma::load::<1>(input)[0]));
}
