#!/usr/bin/env bash
# Measures how the time of `ferry build` grows with the length of a kernel.
#
#   run.sh [STATEMENTS...]     by default 200, 1000 and 2000
#
# Each figure is one build's processor time in seconds, rustc's included.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"

# The statements of each kernel, with N for their number.
declare -A statements=(
    [offsets]='sum += a[j + N] * N.5;'
    [strides]='sum += a[j + N * k] * N.5;'
    [gathers]='sum -= a[index[j + N] as usize] * N.5;'
    [stores]='out[i] = out[i] * 0.5 + a[j * N + k];'
    [fields]='sum += field[[j as i32 + N, n - N]];'
    [loops]='for m in 0..k { sum += a[j + m * N] * N.5; }'
    [rounds]='for m in 0..3 { sum += a[j + m * N] * N.5; }'
    [branches]='if a[j + N] > sum { sum += a[j + N * k]; }'
)

# write_kernel STATEMENT COUNT
write_kernel() {
    cat <<'END'
#![allow(unused)]
use ferry::prelude::*;
#[kernel]
pub fn long(out: &mut [f32], a: &[f32], index: &[u32], k: usize, n: i32) {
    let field = Field::new(a, [n, n]);
    let i = thread::index_1d();
    let (j, mut sum) = (i.get(), 0.0);
END
    for ((n = 1; n <= $2; n++)); do
        echo "    ${1//N/$n}"
    done
    printf '    out[i] += sum;\n}\n'
}

build_time() {
    local TIMEFORMAT='%U %S'
    { time ferry build "$folder/long.rs" -o "$folder/long.ptx" 2>&3; } 3>&2 2>&1 |
        awk '{ printf "%8.2f", $1 + $2 }'
}

(($#)) || set -- 200 1000 2000
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
write_kernel '' 0 >"$folder/long.rs"
build_time >/dev/null || exit # fills the cache
printf '%-10s' kernel && printf '%8s' "$@" && echo
for kernel in offsets strides gathers stores branches fields loops rounds; do
    printf '%-10s' $kernel
    for count; do
        write_kernel "${statements[$kernel]}" "$count" >"$folder/long.rs"
        build_time || exit
    done
    echo
done
