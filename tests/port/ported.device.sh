#!/usr/bin/env bash
# Programs that the build has translated: each port must do what its original does.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# expect_same PROGRAM KERNELS LAUNCHES ARGUMENT...: that many kernels are launched that often.
expect_same() {
    local port=$BUILD/tests/port/$1-port
    expect_exit 0 ferry run --device "$DEVICE" --shadow --kernels "$port/target/$1-port.ptx" -- \
        "$BUILD/tests/port/$1" "${@:4}"
    expect_no_output DIFFERS
    expect_equal "$(grep -c ": $3 of $3 launches compared here, and 0 differed" "$OUTPUT")" "$2"
}

# not_owned PROGRAM: each kernel that is on another track, with that track.
not_owned() {
    json_lines "$BUILD/tests/port/$1-port/ferry.port" | sed -nE 's/^kernels\.[0-9]+\.(port|track)=//p' |
        paste - - | matching -v 'owned$' | xargs
}

set_up_script() {
    [[ -d $BUILD/tests/port/threads-port ]] || skip "ferry was built without Clang"
}

test_barriers_warps_groups_and_textures() {
    expect_same threads 17 1
    expect_equal "$(not_owned threads)" ""
    # Its collective is for 96 threads, and it tells no two rows of blocks apart.
    expect_equal "$(grep -A2 '^// ferry: kernel cub_rounds ' "$BUILD"/tests/port/threads-port/target/*.ptx |
        grep -oE ' 1 1$|block [0-9]+' | xargs)" "1 1 block 96 1 1"
}

test_asynchronous_copies_and_warp_reductions() {
    local port=$BUILD/tests/port/copies-port
    expect_same copies 13 1
    expect_equal "$(not_owned copies)" "in_place unordered through_a_table unsafe"
    expect_in "$port/target/copies-port.ptx" cp.async.cg.shared.global redux.sync.min.u32
    expect_equal "$(grep -c 'for k in' "$port/src/copies.rs")" 1
    expect_equal "$(grep -c ' {}$' "$port/src/copies.rs" || true)" 0
    [[ $DEVICE == cpu ]] || return 0
    expect_exit 0 ferry run --device cpu --check -- "$BUILD/tests/port/copies"
    expect_exit 0 ferry run --device cpu --check --kernels "$port/target/copies-port.ptx" -- \
        "$BUILD/tests/port/copies"
}

test_owners_hold_at_two_sizes() {
    expect_same owners 9 2
    expect_equal "$(not_owned owners)" \
        "shares_a_triangle unordered shares_neighbours unordered shares_the_last_row unordered"
}

test_conversions_control_flow_objects_and_lambdas() {
    expect_same language 13 1
    expect_equal "$(not_owned language)" "power_f32_2 unordered power_i32_3 unordered"
}

test_instances_that_share_a_function() {
    expect_same generic 15 1
    expect_equal "$(not_owned generic)" ""
    expect_in "$BUILD/tests/port/generic-port/src/generic.rs" "fn spread<T: ferry::Integer>(" \
        "fn least<T: ferry::Integer>(" "fn count<T: ferry::Number + ferry::Scalar>(" \
        "fn settle<Payoff: DeviceCopy + Call>(" "fn negate_i64(" "fn for_each_cell_index(" \
        "fn transpose<const TILE: i32, " "#[variables(gas::{" "Offset::new(" "in halving("
}

test_half_precision() {
    local program
    for program in half bfloat; do
        if [[ $DEVICE == gpu ]]; then expect_same $program 11 1 all; else expect_same $program 11 1; fi
        expect_equal "$(not_owned $program)" "tally unordered"
        expect_equal "$(matching -r '#\[cxx' "$BUILD/tests/port/$program-port/src")" ""
    done
    expect_in "$BUILD/tests/port/half-port/src/half.rs" "sum -= x[k + 8] * b;" "shuffle_xor(a, 1)"
    expect_in "$BUILD/tests/port/bfloat-port/ferry.choices" "target sm_90"
}

test_complex_numbers() {
    if [[ $DEVICE == gpu ]]; then expect_same complex 12 1 all; else expect_same complex 12 1; fi
    expect_equal "$(not_owned complex)" ""
    expect_in "$BUILD/tests/port/complex-port/src/complex.rs" "plain(z * w)" "z.cu_mul(w)"
    expect_not_in "$BUILD/tests/port/complex-port/src/complex.rs" "#[cxx"
}

run_tests "$@"
