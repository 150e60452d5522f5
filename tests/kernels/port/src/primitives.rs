use core::ops::{Add, Mul};
use ferry::prelude::*;
use ferry::scope::{Block, Device, Scope, System};
use ferry::{Integer, Scalar};

fn rank() -> usize {
    block::thread().rank() as usize
}

#[kernel]
pub unsafe fn reverse(u: *mut f64) {
    let (line, total) = (raw::dynamic_shared::<f64>(), raw::shared!(i32));
    let own = u.add(thread::index_1d().get());
    *line.add(rank()) = *own;
    let odd = raw::sync_threads_count(*own as i32 % 2 != 0);
    if rank() == 0 {
        *total = odd as i32;
    }
    raw::sync_threads();
    *own = *line.add(block::size()[0] as usize - 1 - rank()) + f64::from(*total);
}

#[kernel]
pub unsafe fn exchanges(out: *mut [f64; 8], votes: *mut [u32; 6], input: *const f64) {
    let (t, x) = (rank() as u32, *input.add(rank()));
    *out.add(rank()) = [
        raw::shuffle(!0, x, 31 - t),
        raw::shuffle_up(!0, x, 3),
        raw::shuffle_down(!0, x, 5),
        raw::shuffle_xor(!0, x, 9),
        raw::shuffle_within(!0, x, 11, 8),
        raw::shuffle_up_within(!0, x, 3, 8),
        raw::shuffle_down_within(!0, x, 5, 16),
        raw::shuffle_xor_within(!0, x as f32, 1, 4).into(),
    ];
    let half = if t < 16 { 0xffff } else { 0xffff_0000 };
    raw::sync_warp(half);
    *votes.add(rank()) = [
        raw::ballot(half, x < 4.0),
        raw::any(half, t == 3).into(),
        raw::all(half, t != 3).into(),
        raw::match_any(!0, x),
        raw::match_any(!0, x as i32 / 2),
        raw::active_mask() >> t & 1,
    ];
}

pub trait Whole: Scalar + Integer + From<u16> + Add<Output = Self> + Mul<Output = Self> {}
impl<T: Scalar + Integer + From<u16> + Add<Output = T> + Mul<Output = T>> Whole for T {}

fn every<T: Whole, S: Scope>(cell: &Atomic<T, S>, x: T, minus_x: T) -> [T; 11] {
    let found = |result: Result<T, T>| result.unwrap_or_else(|found| found);
    let olds = [
        cell.fetch_add(x),
        cell.fetch_max(minus_x),
        cell.fetch_min(x),
        cell.fetch_xor(0x155.into()),
        cell.fetch_or(0x0f0.into()),
        cell.fetch_and(0x3cf.into()),
        found(cell.compare_exchange(1.into(), 2.into())),
        cell.swap(x),
        found(cell.compare_exchange(x, x + 7.into())),
        cell.fetch_sub(2.into()),
        cell.load(),
    ];
    cell.store(x * 3.into());
    olds
}

#[kernel(
    instance(every_atomic_i32 = <i32>, replaces = "every_atomic<int>"),
    instance(every_atomic_u32 = <u32>, replaces = "every_atomic<unsigned>"),
    instance(every_atomic_u64 = <u64>, replaces = "every_atomic<unsigned long long>")
)]
pub unsafe fn every_atomic<T: Whole>(cells: *mut T, olds: *mut T) {
    let (cell, x) = (cells.add(rank()), 100 + rank() as u16);
    let minus_x = core::mem::transmute_copy(&-i64::from(x));
    *olds.cast::<[[T; 11]; 3]>().add(rank()) = [
        every(Atomic::<T, Block>::from_ptr(cell), x.into(), minus_x),
        every(Atomic::<T, Device>::from_ptr(cell), x.into(), minus_x),
        every(Atomic::<T, System>::from_ptr(cell), x.into(), minus_x),
    ];
}

#[kernel]
pub unsafe fn last_block(
    partial: *mut f32,
    total: &Atomic<f64, System>,
    finished: &Atomic<u32>,
    x: *const f32,
) {
    let (sum, blocks) = (raw::shared!(f32), grid::size()[0] as usize);
    if rank() == 0 {
        *sum = 0.0;
    }
    raw::sync_threads();
    Atomic::<f32, Block>::from_ptr(sum).fetch_add(*x.add(thread::index_1d().get()));
    raw::fence::<Block>();
    raw::sync_threads();
    if rank() == 0 {
        *partial.add(block::index()[0] as usize) = *sum;
        raw::fence::<Device>();
        if finished.fetch_add(1) as usize == blocks - 1 {
            raw::fence::<System>();
            for b in 0..blocks {
                total.fetch_add((*partial.add(b)).into());
            }
        }
    }
}

#[kernel]
pub unsafe fn rotate(u: *mut i32, rounds: i32) {
    let (i, n) = (thread::index_1d().get(), (grid::size()[0] * block::size()[0]) as usize);
    for round in 0..rounds {
        let next = *u.add((i + 37) % n);
        raw::sync_grid();
        *u.add(i) = next + round;
        raw::sync_grid();
    }
}

#[kernel(launch_bounds = (64, 2))]
pub unsafe fn vectors(
    out: *mut Float4,
    a: *const Float4,
    b: *const Double2,
    c: *const UChar3,
    d: *const i16,
    offset: Int2,
) {
    let i = thread::index_1d().get();
    let (v, c) = (raw::load_read_only(a.add(i)), raw::load_read_only(c.add(i)));
    *out.add(i) = Float4 {
        x: v.w + offset.x as f32,
        y: v.z + raw::load_read_only(&raw const (*b.add(i)).y) as f32,
        z: v.y + f32::from(c.z) + offset.y as f32,
        w: v.x + f32::from(raw::load_read_only(d.add(i))),
    };
}

#[kernel]
pub unsafe fn vector_layouts(out: *mut usize) {
    macro_rules! layouts {
        ($($vector:ident)*) => { [$([size_of::<$vector>(), align_of::<$vector>()]),*] };
    }
    *out.cast() = layouts! {
        Char2 Char3 Char4 UChar2 UChar3 UChar4 Short2 Short3 Short4 UShort2 UShort3 UShort4
        Int2 Int3 Int4 UInt2 UInt3 UInt4 Long2 Long3 Long4 ULong2 ULong3 ULong4
        Float2 Float3 Float4 Double2 Double3 Double4
    };
}

#[kernel]
pub unsafe fn inline_ptx(u: *mut u32) {
    let mut value = *u.add(rank());
    ptx!(
        "prmt.b32 {value}, {value}, {other}, 0x4021;",
        "mov.u32 {lane}, %laneid;",
        "add.u32 {value}, {value}, {lane};",
        "add.u32 {value}, {value}, {more};",
        value = inout(reg32) value,
        other = in(reg32) rank() as u32,
        lane = out(reg32) _,
        more = const 5,
        options(pure, nomem),
    );
    *u.add(rank()) = value;
}

#[kernel]
pub unsafe fn sample(out: *mut f32, line: Texture<Int2>, plane: Texture<f32>) {
    let t = rank() as i32;
    let pair = line.fetch(19 - t);
    let texel = plane.sample_2d(t as f32 - 1.5, (t % 3) as f32 + 0.5);
    *out.add(rank()) = texel + (pair.x - 2 * pair.y) as f32;
}

#[kernel]
pub fn report(i: i32, x: f64) {
    printf!("100%% plain\n");
    printf!(
        "%d %5.2f %c %llu %s %x %e|%-4ld|\n",
        i,
        x,
        b'q',
        1u64 << 40,
        c"text",
        255,
        x as f32,
        -5i64
    );
}
