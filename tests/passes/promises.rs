//! Kernels that tempt a pass to break one of Rust's promises. promises.cu launches each with one
//! thread. The tests find lines by their comments.
use ferry::prelude::*;

#[kernel]
pub fn remainder(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let part = &a[..y as usize];
    let at = x as usize % part.len(); // remainder
    out[thread::index_1d()] = part[at] + a[at % 4];
}

#[kernel]
pub fn quotient(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    out[thread::index_1d()] = a[(x / y) as usize % 8]; // quotient
}

/// The quotient is used only by the report of a check that cannot pass.
#[kernel]
pub fn report_divides(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let mut value = a[0];
    if let Some(at) = (x as usize).checked_div(y as usize) {
        value = a[..0][at]; // report_divides
    }
    out[thread::index_1d()] = value + 100 / (y - 1);
}

/// The check of the sum is also the only one that `a[x]` has.
#[kernel]
pub fn offset_gather(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let (j, x) = (a[y as usize] as u32 as usize, x as u32 as usize);
    let first = a[j + x]; // offset_gather
    out[thread::index_1d()] = first + a[a[x] as usize % 2];
}

/// The check of the gather is also the only one that `table[0]` has.
#[kernel]
pub fn empty_table(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let table = &a[x as usize..];
    let first = table[a[y as usize] as usize]; // empty_table
    out[thread::index_1d()] = first + a[table[0] as usize];
}

/// Its check leaves the loop, which is then counted and unrolled.
#[kernel]
pub fn strided_walk(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let (table, mut sum) = (&a[..x as usize], 0);
    for k in (0..y).stride(3) {
        sum += table[k as usize]; // strided_walk
    }
    out[thread::index_1d()] = sum;
}

/// It is unrolled, and the loads of its indices overtake checks.
#[kernel]
pub fn gather_loop(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let (table, mut sum) = (&a[..x as usize], 0);
    for &index in &a[..y as usize] {
        sum += table[index as usize]; // gather_loop
    }
    out[thread::index_1d()] = sum;
}

/// The same, where only an earlier index can show that some index passes.
#[kernel]
pub fn gather_pairs(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let (table, mut sum) = (&a[..x as usize], 0);
    for &index in &a[..y as usize] {
        sum += table[2 * index as usize + 1]; // gather_pairs
    }
    out[thread::index_1d()] = sum;
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Cells {
    first: *mut i32,
    head: i32,
}

/// Adds 1 to `cells[at]`, and gives `cells[again]` before and after.
unsafe fn bump(cells: *mut i32, at: usize, again: usize) -> i32 {
    let before = *cells.add(again);
    *cells.add(at) += 1;
    100 * before + *cells.add(again)
}

#[kernel]
pub unsafe fn beside_variable(
    cells: Cells,
    out: *mut i32,
    at: usize,
    again: usize,
    #[variable] offset: &i32,
) {
    *out = bump(cells.first, at, again) + offset;
}

#[kernel]
pub unsafe fn beyond_buffer(
    cells: Cells,
    out: *mut i32,
    at: usize,
    again: usize,
    #[from(cells.first)]
    #[len(cells.head)]
    head: &[i32],
) {
    *out = bump(cells.first, at, again) + head[1];
}

#[kernel]
pub unsafe fn through_buffer(
    rows: *const u64,
    out: *mut i32,
    at: usize,
    again: usize,
    #[from(rows)]
    #[len(1)]
    _table: &[u64],
) {
    *out = bump(*rows.cast::<*mut i32>(), at, again);
}

#[repr(C, packed)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Packed {
    tag: u8,
    rows: i32,
}

#[kernel]
pub fn packed_extent(shape: Packed, #[len(1, shape.rows)] out: &mut [i32]) {
    out[thread::index_2d()] = shape.rows + i32::from(shape.tag);
}

#[kernel]
pub fn wait_for(flag: &Atomic<u32>) {
    while flag.load() == 0 {}
}

macro_rules! repeat {
    ($body:block) => { $body };
    ($body:block $count:tt $($more:tt)*) => { repeat!({ $body $body $body } $($more)*) };
}

/// It has so many checks and loops that they are hidden from LLVM for a while: 243 times these.
#[kernel]
pub fn long_walk(#[len(1)] out: &mut [i32], #[len(n)] a: &[i32], n: i32, x: i32, y: i32) {
    let (field, mut step, mut sum) = (Field::new(a, [x, 2]), 0, 0);
    repeat!({
        step += 1;
        for row in 0..2 {
            sum += field[[step / y, row]] - a[(step / y) as usize]; // long_walk
        }
    } 3 3 3 3 3);
    out[thread::index_1d()] = sum;
}
