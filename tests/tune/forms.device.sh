#!/usr/bin/env bash
# Tuned forms store what the plain port stores, and run wherever it would.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

PLAIN=$BUILD/tests/tune/ports.ptx
PROGRAM=$(cuda_program tests/tune/program)

set_up_script() {
    if [[ $DEVICE == gpu ]]; then
        TEST_ARCHITECTURE=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader)
        export TEST_ARCHITECTURE=${TEST_ARCHITECTURE/./}
    fi
}

# add_forms FORM...: makes tuned.ptx, and refused.txt.
add_forms() {
    "$BUILD/tests/tune/add_forms" "$PLAIN" forms.tuning "$@" >tuned.ptx 2>refused.txt
}

# run KERNELS ARGUMENT...: the records go to KERNELS.results.
run() {
    rm -rf "${1##*/}.results"
    ferry run --device "$DEVICE" --kernels "$1" --results "${1##*/}.results" -- "$PROGRAM" "${@:2}"
}

# tuned_launches FOLDER PORT
tuned_launches() {
    json_lines "$1"/*.record.json | awk -F '[.=]' -v port="$2" '
        $1 == "kernels" && $3 == "port" { ports[$2] = $4 }
        $1 == "kernels" && $3 == "tuned" { counts[$2] = $4 }
        END { for (i in ports) if (ports[i] == port) sum += counts[i]; print sum + 0 }'
}

# expect_same_bits SEED ROUNDS FORM...: each form is for another block of the program.
expect_same_bits() {
    local blocks=("${@:3}")
    blocks=("${blocks[@]#for=}") && blocks=("${blocks[@]%% *}")
    add_forms "${@:3}"
    run "$PLAIN" all "$1" "$2" "${blocks[@]}" >plain.txt 2>/dev/null
    run tuned.ptx all "$1" "$2" "${blocks[@]}" >tuned.txt 2>/dev/null
    diff plain.txt tuned.txt || fail "forms differ from the plain ports: ${*:3}"
}

# expect_tuned COUNT PORT...
expect_tuned() {
    local port
    for port in "${@:2}"; do
        expect_equal "$port $(tuned_launches tuned.ptx.results "$port")" "$port $1"
    done
}

test_other_blocks_keep_the_bits_and_the_programs_numbers() {
    expect_same_bits 1 3 'for=32x1x1 block=128x1x1' 'for=37x1x1 block=8x1x1' \
        'for=64x1x1 block=16x4x1' 'for=8x4x2 block=32x1x1' 'for=5x3x1 block=4x4x4' \
        'for=16x4x1 block=1x32x1'
    expect_tuned 9 axpy bytes quotients branches gather local_array stencil places
    expect_tuned 6 product
}

test_several_elements_a_thread_keep_the_bits() {
    expect_same_bits 2 3 'for=32x1x1 elements=4x' 'for=33x1x1 block=16x1x1 elements=3x' \
        'for=16x1x1 block=3x2x1 elements=16x' 'for=8x4x1 elements=2x' 'for=7x3x1 block=8x2x1 elements=4y' \
        'for=8x2x2 elements=4z'
    expect_tuned 9 axpy bytes quotients branches gather stencil places
    expect_tuned 6 product
    expect_in refused.txt 'local_array has no for=32x1x1 elements=4x'
}

test_loads_ahead_keep_the_bits() {
    expect_same_bits 3 4 'for=32x1x1 unroll=1' 'for=33x1x1 unroll=8' 'for=16x4x1 unroll=3' \
        'for=8x4x1 unroll=8 registers=64'
    expect_tuned 8 axpy branches gather local_array rows block_sums histogram raw_copy product \
        two_sums in_place
}

test_wide_accesses_keep_the_bits_at_any_alignment() {
    expect_same_bits 4 6 'for=32x1x1 elements=4x unroll=1 wide' 'for=16x1x1 unroll=8 wide' \
        'for=8x4x1 elements=4x unroll=4 wide' 'for=8x2x1 elements=2y unroll=2 wide'
    expect_tuned 12 axpy bytes product
    expect_in tuned.ptx ld.global.nc.v4.b32 st.global.v4.b32 st.global.v4.b8
}

# A divisor that is negative, or a quotient that is NaN, leaves the launch to the plain port.
test_values_from_the_host_keep_the_bits() {
    expect_same_bits 5 15 'for=4x1x1 uniform' 'for=5x1x1 elements=2x unroll=1 uniform'
    local count form
    count=$(tuned_launches tuned.ptx.results quotients)
    ((count > 15 && count < 30)) || fail "$count of 30 launches were tuned"
    form=$(sed -n '/^\.visible \.entry quotients.tuned0/,/^}/p' tuned.ptx)
    [[ $form == *mul.hi.u64* && ! $form =~ [[:space:]](div|rem|rcp)\.(s32|u32|u64|s64) ]] ||
        fail "the form still divides"
}

test_random_forms_keep_the_bits() {
    local axes=(x y z) forms seed launched axis form
    for seed in ${TEST_SEEDS:-1 2 3}; do
        RANDOM=$seed forms=()
        for launched in $((1 + RANDOM % 30))x1x1 $((31 + RANDOM % 30))x1x1 \
            $((1 + RANDOM % 12))x$((2 + RANDOM % 4))x1 $((1 + RANDOM % 9))x$((1 + RANDOM % 3))x2; do
            axis=$((RANDOM % 3))
            [[ $launched != *x1x1 ]] || axis=0
            form="for=$launched block=$((1 + RANDOM % 40))x$((1 + RANDOM % 3))x$((1 + RANDOM % 2))"
            form+=" elements=$((1 + RANDOM % 5))${axes[axis]} unroll=$((1 + RANDOM % 9))"
            ((RANDOM % 2)) || form+=' wide'
            ((RANDOM % 2)) || form+=' uniform'
            forms+=("$form")
        done
        expect_same_bits "$seed" 2 "${forms[@]}"
        expect_tuned 4 axpy branches stencil
    done
}

test_threads_that_depend_on_each_other_are_not_moved() {
    add_forms 'for=32x1x1 block=64x1x1'
    expect_in refused.txt 'rows has no for=32x1x1 block=64x1x1: it has unordered memory' \
        'histogram has no for=32x1x1 block=64x1x1: it has atomics' \
        'raw_copy has no for=32x1x1 block=64x1x1: it has unsafe code' \
        'block_sums has no for=32x1x1 block=64x1x1: it has '
    expect_equal "$(wc -l <refused.txt)" 4
}

test_a_panic_names_the_programs_thread() {
    local form
    for form in 'block=8x1x1' 'elements=4x' 'block=16x1x1 elements=2x unroll=1 wide'; do
        add_forms "for=32x1x1 $form"
        expect_exit 125 run tuned.ptx panic 32
        expect_output 'gather' 'index out of bounds' 7777 'in block (4, 0, 0), thread (5, 0, 0)'
    done
}

test_another_block_or_architecture_runs_the_plain_port() {
    add_forms 'for=32x1x1 elements=4x'
    run tuned.ptx axpy 1000 64
    expect_tuned 0 axpy
    run tuned.ptx axpy 1000 32
    expect_tuned 1 axpy
    TEST_ARCHITECTURE=70 add_forms 'for=32x1x1 elements=4x'
    run tuned.ptx axpy 1000 32
    expect_tuned 0 axpy
}

test_a_graph_runs_the_form() {
    add_forms 'for=32x1x1 block=64x1x1 elements=4x'
    expect_equal "$(run tuned.ptx axpy 1001 32 graph)" "$(run "$PLAIN" axpy 1001 32)"
    expect_tuned 1 axpy
}

test_repeated_launches_run_a_form_of_the_copy_without_checks() {
    add_forms 'for=32x1x1 block=64x1x1 elements=4x unroll=2 wide uniform repeated'
    expect_equal "$(run tuned.ptx repeat 32)" "$(run "$PLAIN" repeat 32)"
    (($(tuned_launches tuned.ptx.results product) > 0)) || fail "no launch ran the form"
}

# The plain port is right, so only a shadow of the form can differ.
test_a_shadow_compares_the_form() {
    local shadow=(ferry verify --shadow --device "$DEVICE" --only axpy) how
    TEST_WRONG=1 add_forms 'for=32x1x1 elements=4x'
    mv tuned.ptx wrong.ptx
    add_forms 'for=32x1x1 elements=4x'
    for how in stream graph; do
        expect_exit 0 "${shadow[@]}" --kernels tuned.ptx -- "$PROGRAM" axpy 1001 32 "$how"
        expect_no_output 'plain form'
        expect_exit 1 "${shadow[@]}" --kernels wrong.ptx -- "$PROGRAM" axpy 1001 32 "$how"
    done
    expect_exit 0 "${shadow[@]}" --kernels tuned.ptx -- "$PROGRAM" axpy 1001 64
    expect_output 'axpy ran only in its plain form'
}

# A swap here would run the plain port, and on that GPU the form.
test_a_shadow_compares_the_form_of_another_gpu() {
    local shadow=(ferry verify --shadow --device "$DEVICE" --only axpy --kernels tuned.ptx)
    TEST_ARCHITECTURE=75 add_forms 'for=32x1x1 elements=4x'
    expect_exit 0 "${shadow[@]}" -- "$PROGRAM" axpy 1001 32
    expect_no_output 'plain form'
    TEST_WRONG=1 TEST_ARCHITECTURE=75 add_forms 'for=32x1x1 elements=4x'
    expect_exit 1 "${shadow[@]}" -- "$PROGRAM" axpy 1001 32
    expect_output 'the port agrees, but its tuned form for sm_75 does not'
}

# The captured launch adds to zeros with a factor of 1, which no rounding changes.
test_variations_are_run_on_the_form() {
    ferry capture --device "$DEVICE" --kernel axpy -o captures -- "$PROGRAM" axpy 1001 32 zeros
    local replay=(ferry replay captures --kernels tuned.ptx --device "$DEVICE")
    TEST_WRONG=1 add_forms 'for=32x1x1 elements=4x'
    expect_exit 0 "${replay[@]}"
    expect_exit 1 "${replay[@]}" --vary 4
}

test_the_lock_covers_the_form() {
    local options=(--device "$DEVICE" --only axpy) job=(-- "$PROGRAM" axpy 1001 32)
    add_forms 'for=32x1x1 elements=4x'
    expect_exit 0 ferry verify --shadow "${options[@]}" --kernels "$PLAIN" "${job[@]}"
    expect_exit 0 ferry run --require-verified "${options[@]}" --kernels "$PLAIN" "${job[@]}"
    expect_exit 125 ferry run --require-verified "${options[@]}" --kernels tuned.ptx "${job[@]}"
    expect_exit 0 ferry verify --shadow "${options[@]}" --kernels tuned.ptx "${job[@]}"
    expect_exit 0 ferry run --require-verified "${options[@]}" --kernels tuned.ptx "${job[@]}"
}

run_tests "$@"
