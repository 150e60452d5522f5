#!/usr/bin/env bash
# ptxas converts a float that a narrower store takes from its register, and does not cut its bits.
# The CPU device does as PTX says, so only the code can show this here. On a GPU, the packed struct
# of tests/cudarc does.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_low_bits_of_a_float_are_masked_before_they_are_stored() {
    cat >bits.rs <<'END'
use ferry::prelude::*;

#[kernel]
pub fn low_bits(words: &mut [u32], halves: &mut [u16], bytes: &mut [u8], x: f64, y: f32, n: u32) {
    let i = thread::index_1d();
    words[i] = (x * x).to_bits() as u32;
    halves[i] = (y * y).to_bits() as u16;
    bytes[i] = (n * n) as u8;
}
END
    expect_exit 0 ferry build bits.rs -o bits.ptx
    grep -qE 'and.b64 %low0, %rd[0-9]+, 0xffffffff; st.global.b32.*, %low0;' bits.ptx
    grep -qE 'and.b32 %low0, %r[0-9]+, 0xffff; st.global.b16.*, %low0;' bits.ptx
    expect_equal "$(grep -c %low0 bits.ptx)" 2
    expect_exit 0 ptxas -arch=sm_90 bits.ptx -o bits.cubin
}

run_tests "$@"
