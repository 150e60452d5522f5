//! Ports of program.cu's kernels, each of which adds 1000, and some that misdescribe a variable.
use ferry::prelude::*;

fn answer(mut out: ViewMut<i32>, value: i32) {
    out[thread::index_1d()] = value + 1000;
}

#[kernel]
pub fn scale(#[len(1)] out: &mut [i32], #[variable] factor: &i32) {
    answer(out, *factor);
}

#[kernel]
pub fn look_up(
    #[len(1)] out: &mut [i32],
    #[variable("eos::tables::density")]
    #[len(columns, row + 1)]
    density: &[i32],
    row: i32,
    columns: i32,
) {
    answer(out, density[[columns - 1, row]]);
}

#[kernel(replaces = "look_up")]
pub fn by_symbol(
    #[len(1)] out: &mut [i32],
    _: i32,
    _: i32,
    #[variable("_ZN3eos6tables7densityE")] all: &[i32],
) {
    answer(out, 100 * all.len() as i32 + all[all.len() - 1]);
}

#[kernel]
pub fn fill(#[variable("eos::tables::density")] density: &mut [i32]) {
    let i = thread::index_1d();
    density[i] = i.get() as i32 + 1001;
}

#[kernel]
pub fn count(#[variable] tally: &Atomic<i32>) {
    tally.fetch_add(1001);
}

#[kernel(replaces = "scale")]
pub fn too_wide(#[len(1)] out: &mut [i32], #[variable] factor: &i64) {
    answer(out, *factor as i32);
}

#[kernel(replaces = "scale")]
pub fn too_narrow(#[len(1)] out: &mut [i32], #[variable] factor: &i16) {
    answer(out, i32::from(*factor));
}

#[kernel(replaces = "look_up")]
pub fn unqualified(#[len(1)] out: &mut [i32], _: i32, _: i32, #[variable] density: &[i32]) {
    answer(out, density[0]);
}
