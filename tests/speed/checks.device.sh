#!/usr/bin/env bash
# Checks that run once, for a loop or for equal launches, still stop every stray access.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

APP=$(cuda_program tests/speed/speed_app)

# launch STATUS [FLAG...] -- ARGUMENT...: on the CPU device, a stray access is noticed too.
launch() {
    local status=$1 at flags=(--device "$DEVICE" --results results)
    for ((at = 2; at <= $#; at++)); do
        [[ ${!at} != -- ]] || break
        flags+=("${!at}")
    done
    [[ $DEVICE == gpu ]] || flags+=(--check --cpu-threads 1)
    rm -rf results
    expect_exit "$status" ferry run "${flags[@]}" -- "$APP" "${@:at+1}"
    expect_no_output "check: "
}

swap() {
    launch "$1" --kernels "$BUILD/tests/speed/speed.ptx" "${@:2}"
}

# expect_same_sum [FLAG...] -- ARGUMENT...
expect_same_sum() {
    local sum words=("$@")
    while [[ $1 != -- ]]; do shift; done
    launch 0 "$@"
    sum=$(grep '^sum ' "$OUTPUT")
    swap 0 "${words[@]}"
    expect_output "$sum"
}

# expect_panic COMMENT TEXT: at the line that has that comment.
expect_panic() {
    expect_output "ports.rs:$(grep -n "// $1\$" "$ROOT/tests/speed/ports.rs" | cut -d: -f1):" "$2"
}

# Of 15 launches, the 8th starts the compiler. The next is noted, or the 8th itself if the compiler
# has already finished, and one more is watched.
expect_repeats() {
    expect_json results/*.record.json kernels.0.launches=15
    json_lines results/*.record.json >fields
    grep -qx 'kernels\.0\.repeated=[56]' fields || fail "it has $(matching repeated fields)"
}

test_a_launch_that_differs_only_in_a_float_is_not_checked_again() {
    expect_same_sum -- repeat none
    expect_json results/*.record.json kernels.0.swaps=15
    expect_repeats
}

# The port has no check to drop, so only its table can be why there is a copy.
test_a_table_of_constants_is_read_anew_in_each_repeated_launch() {
    expect_same_sum -- blend
    expect_json results/*.record.json kernels.0.swaps=15
    expect_repeats
}

test_only_one_stream_fills_a_table_of_constants() {
    expect_same_sum -- blend streams
    expect_json results/*.record.json kernels.0.swaps=15
    json_lines results/*.record.json >fields
    grep -qx 'kernels\.0\.repeated=[23]' fields || fail "it has $(matching repeated fields)"
}

# In the 1st launch, and again on poisoned memory since that changes nothing; in the 2nd, which is
# the first that does; and in the 8th.
test_a_shadow_compares_the_copy() {
    expect_exit 0 ferry verify --shadow --device "$DEVICE" --kernels "$BUILD/tests/speed/speed.ptx" \
        --only repeat --results results -- "$APP" repeat none
    expect_json "$(find results -name '*.record.json')" kernels.0.shadow.compared=15 \
        kernels.0.shadow.versions=4
}

test_a_replay_times_the_copy_too() {
    expect_exit 0 ferry capture --device "$DEVICE" --kernel repeat -o captures -- "$APP" repeat none
    expect_exit 0 ferry replay captures --device "$DEVICE" --repeat 4 --results results \
        --kernels "$BUILD/tests/speed/speed.ptx"
    expect_json "$(find results -name '*.record.json')" kernels.0.shadow.repeats_timed=3
    [[ $DEVICE != gpu ]] || expect_output "us with all its checks"
}

# ferry finds its library beside itself.
install_spoilt() {
    mkdir -p spoilt/{bin,lib}
    cp "$BUILD/bin/ferry" spoilt/bin/
    ln -s "$BUILD"/{libexec,share} spoilt/
    ln -s "$BUILD/lib/ferry" spoilt/lib/
    cp "$BUILD/tests/speed/libspoilt.so" spoilt/lib/libferry.so
}

test_a_copy_with_other_bits_fails_a_shadow_of_a_single_launch() {
    install_spoilt
    local shadow=(spoilt/bin/ferry verify --shadow --device "$DEVICE" --only repeat --skip 14
        --kernels "$BUILD/tests/speed/speed.ptx")
    expect_exit 0 "${shadow[@]}" --recheck -- "$APP" repeat none
    expect_exit 1 "${shadow[@]}" -- "$APP" repeat none
    expect_output 'the port agrees, but its copy for repeated launches does not'
}

test_a_shadow_compares_the_table_that_only_a_larger_launch_would_get() {
    install_spoilt
    local shadow=(verify --shadow --device "$DEVICE" --only weigh
        --kernels "$BUILD/tests/speed/speed.ptx" -- "$APP" weigh)
    expect_exit 0 ferry "${shadow[@]}"
    expect_exit 1 spoilt/bin/ferry "${shadow[@]}"
    expect_output 'the port agrees, but its copy for repeated launches does not'
}

# This launch has no proof, and so no copy. Another might have.
test_a_shadow_compares_grouped_stores_with_no_check_dropped() {
    expect_exit 0 ferry verify --shadow --device "$DEVICE" --kernels "$BUILD/tests/speed/speed.ptx" \
        --only scatter --results results -- "$APP" scatter
    expect_json "$(find results -name '*.record.json')" kernels.0.shadow.versions=1
}

test_a_copy_may_have_as_much_shared_memory_as_the_original() {
    expect_same_sum -- stage
    json_lines results/*.record.json >fields
    grep -qx 'kernels\.0\.repeated=[67]' fields || fail "it has $(matching repeated fields)"
}

test_a_variant_may_have_as_much_shared_memory_as_the_original() {
    expect_same_sum --specialize --recheck -- stage
    json_lines results/*.record.json >fields
    grep -qx 'kernels\.0\.specialized=[78]' fields || fail "it has $(matching specialized fields)"
}

test_recheck_checks_every_launch() {
    expect_same_sum --recheck -- repeat none
    expect_json results/*.record.json kernels.0.swaps=15
    json_lines results/*.record.json >fields
    expect_equal "$(matching 'repeated=[1-9]' fields)" ""
}

test_no_code_is_loaded_late_where_kernels_could_wait_for_each_other() {
    expect_same_sum -- repeat busy
    expect_json results/*.record.json kernels.0.swaps=16
    json_lines results/*.record.json >fields
    expect_equal "$(matching 'repeated=[1-9]' fields)" ""
}

# The copy is put off by the time of the 8th launch's wait, or of the 9th's.
test_with_several_streams_the_copy_is_loaded_while_all_are_idle() {
    expect_same_sum -- repeat streams
    json_lines results/*.record.json >fields
    grep -qx 'kernels\.0\.repeated=[45]' fields || fail "it has $(matching repeated fields)"
}

test_a_launch_with_another_integer_is_checked() {
    swap 125 -- repeat shift
    expect_panic near 2049
}

test_a_launch_on_a_shorter_buffer_is_checked() {
    swap 125 -- repeat buffer
    expect_panic near 2048
}

test_an_index_from_data_is_checked_in_every_launch() {
    swap 125 -- repeat data
    expect_panic far "out of bounds"
    expect_repeats
}

# The port's only check depends on data, so only a proof can be why there is a copy.
test_a_check_that_passes_whatever_the_data_is_dropped() {
    expect_same_sum -- upwind 0
    json_lines results/*.record.json >fields
    grep -qxE 'kernels\.0\.repeated=(19|20)' fields || fail "it has $(matching repeated fields)"
}

test_a_launch_that_has_passed_only_for_its_data_is_checked_again() {
    swap 125 -- upwind 2
    expect_panic upwind 2049
}

test_a_shadow_compares_a_copy_that_needs_a_proof() {
    expect_exit 0 ferry verify --shadow --device "$DEVICE" --kernels "$BUILD/tests/speed/speed.ptx" \
        --only upwind --results results -- "$APP" graph 0
    expect_json "$(find results -name '*.record.json')" kernels.0.shadow.compared=2 \
        kernels.0.shadow.versions=1
}

test_a_graph_runs_no_check_that_the_host_has_proved() {
    expect_same_sum -- graph 0
    expect_json results/*.record.json kernels.0.swaps=2 kernels.0.repeated=2
}

test_a_graph_gets_its_checks_back_with_arguments_that_can_fail_them() {
    swap 125 -- graph 2
    expect_panic upwind 131073
    expect_json results/*.record.json kernels.0.repeated=1
}

test_a_loop_has_the_same_rounds_whether_or_not_its_counter_and_index_wrap() {
    expect_same_sum -- wrap 0 200 0
    expect_same_sum -- wrap 100 200 0
    expect_same_sum -- wrap 0 255 0
}

test_an_index_that_is_too_large_only_between_the_ends_of_a_loop_panics() {
    swap 0 -- wrap 0 200 56
    swap 125 -- wrap 0 201 56
    swap 125 -- wrap 100 200 1
    expect_panic wrap 255
}

test_a_struct_that_is_read_in_place_takes_any_byte_but_0_as_true() {
    local sum
    expect_same_sum -- table 1 0
    expect_same_sum -- table 0 1
    sum=$(grep '^sum ' "$OUTPUT")
    swap 0 -- table 0 6
    expect_output "$sum"
}

test_a_copy_of_a_table_is_read_in_place_with_its_check() {
    expect_same_sum -- skip 0
    expect_same_sum -- skip 7
    swap 125 -- skip 8
    expect_panic skip 32
}

run_tests "$@"
