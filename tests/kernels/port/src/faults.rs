#![forbid(unsafe_code)]

use ferry::prelude::*;

/// One thread fails, before a barrier that the others reach. The tests find lines by their comments.
#[kernel]
pub fn faulty(#[len(n - 28)] out: &mut [i32], #[len(n)] table: &[i32], n: i32, fault: i32) {
    let i = thread::index_1d();
    let square = Field::new(table, [16, 8]);
    let mut value = 0;
    if i == 100 {
        match fault {
            0 => value = table[i.get() + 30], // a slice
            1 => out[i] = 1,                  // a written view
            2 => value = square[[n / 8, 0]],  // a field
            3 => value = square[[1, -n]],     // a negative place
            4 => value = square.interior([1, 1]).around([4, 4])[[n / 64, 0]], // a halo
            5 => value = square.window([9, 0], [n / 16, 1])[[0, 0]], // a window
            6 => assert!(n < 0, "the density is negative"), // an assertion
            7 => value = table[0] / (n - 128), // a division
            9 => value = square.interior([2, 2])[[n / 128, 4]], // a margin
            _ => {}
        }
    }
    let mut tile = Tile::<i32, 64>::new();
    tile[block::thread()] = value;
    let tile = block::sync(tile);
    let first = tile[if i == 100 && fault == 8 { n / 2 } else { 0 }]; // a tile
    let sum = block::reduce(first + value, |a, b| a + b);
    if i < 100 {
        out[i] = sum;
    }
}

#[kernel]
pub fn bad_view(
    #[len(n)]
    #[view(u.strided(first, [width, 4], [1, stride]))] // a view
    u: &mut [i32],
    n: i32,
    first: i32,
    stride: i32,
    width: i32,
) {
    u[thread::index_2d()] = 1;
}

#[kernel]
pub fn flat_square(
    #[len(nx, ny)]
    #[view(u.flat())]
    u: &mut [i32],
    nx: i32,
    ny: i32,
) {
    u[thread::index_1d()] = 1;
}

/// Both first extents are spelt `n + m * 0 + m`.
macro_rules! read_alike {
    ($n:ident, $m:ident, $sum:expr) => {
        #[kernel]
        pub fn read_alike(
            #[len($n + $m * 0 + $m, 0)] _a: &[i32],
            #[len($sum * 0 + $m, 0)] _b: &[i32],
            $n: i32,
            $m: i32,
        ) {
        }
    };
}
read_alike!(n, m, n + m);

trait Rank<const N: usize>: Copy {}
impl Rank<1> for u8 {}
impl Rank<2> for i32 {}

const fn ranked<const N: usize>(u: Layout<1>, _: impl Rank<N>) -> Layout<N> {
    u.strided(0, [1; N], [1; N])
}

/// By itself the view has two axes, which allow threads along y. The body makes it one.
#[kernel]
pub fn inferred(
    #[len(1)]
    #[view(ranked(u, 0))]
    u: &mut [i32],
) {
    let mut line: ViewMut<i32, Layout<1>> = u;
    line[thread::index_1d()] += 1;
}

#[kernel]
pub fn wrong(#[len(4)] out: &mut [i32]) {
    let i = thread::index_1d();
    out[i] = if i == 2 { 2 } else { 1 };
}

#[kernel]
pub fn pairs(
    #[view(u.owned(0, [Owner::X.step(step)]))] u: &mut [i32],
    #[len(rest)] table: &[i32],
    step: i32,
    first: i32,
) {
    let at = first + step * thread::index_1d().get() as i32;
    *u.wide::<Int2>(at) = Int2 { x: table[at as usize], y: 0 };
}
