#!/usr/bin/env bash
# NumPy's .npy files.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# header DESCR SHAPE [FORTRAN [VERSION]]
header() {
    local text="{'descr': $1, 'fortran_order': ${3:-False}, 'shape': $2, }"$'\n' length LC_ALL=C
    printf -v length '\\x%02x\\x%02x' $((${#text} % 256)) $((${#text} / 256))
    ((${4:-1} == 1)) || length+='\x00\x00'
    printf '\x93NUMPY%b\x00%b%s' "\\x0${4:-1}" "$length" "$text"
}

test_a_difference_has_its_place_norms_and_map() {
    { header "'<f8'" "(2, 3)" && binary f64 1 2 3 4 5 6; } >a.npy
    { header "'<f8'" "(2, 3)" && binary f64 1 2 3 4.5 5 6; } >b.npy
    differs a.npy b.npy --json r.json --plot maps
    expect_output "/data: 1 of 6 values, worst 5.0e-01 at [1, 0]" "4 against 4.5" "plotted in maps/"
    expect_json r.json pairs.0.format=npy pairs.0.differences.0.linf=0.5
    matches a.npy b.npy --abs 0.5
    differs a.npy b.npy --rel-to-max 0.08
    matches a.npy b.npy --rel-to-max 0.09
    mkdir one two
    cp a.npy one/u
    cp b.npy two/u
    differs one/ two/
}

test_version_byte_order_and_fortran_order_are_storage() {
    { header "'<f4'" "(2, 3)" && binary f32 1 2 3 4 5 6; } >a.npy
    for version in 1 2 3; do
        { header "'>f4'" "(2L, 3L)" True $version && binary f32be 1 4 2 5 3 6; } >b.npy
        matches a.npy b.npy
    done
    { header "'<f4'" "(2, 3)" True && binary f32 1 2 3 4 5 6; } >b.npy
    differs a.npy b.npy
    expect_output "4 of 6 values" "first at [0, 1]: 2 against 3"
    { header $'[("\xe9", "|u1")]' "()" && printf x; } >a.npy
    { header '[("é", "|u1")]' "()" False 3 && printf x; } >b.npy
    matches a.npy b.npy
}

test_fortran_order_is_read_rightly_in_any_tiles() {
    local c=() fortran=() i j k
    for ((i = 0; i < 700; i++)); do
        for ((j = 0; j < 3; j++)); do
            for ((k = 0; k < 2; k++)); do
                c+=($((i * 6 + j * 2 + k)))
                fortran[(k * 3 + j) * 700 + i]=${c[-1]}
            done
        done
    done
    { header "'<i8'" "(700, 3, 2)" && binary i64 "${c[@]}"; } >a.npy
    fortran[(1 * 3 + 2) * 700 + 600]=0
    { header "'<i8'" "(700, 3, 2)" True && binary i64 "${fortran[@]}"; } >b.npy
    for tile in 64 10000 1000000; do
        FERRY_INTERNAL_DIFF_TILE=$tile differs a.npy b.npy --threads 3
        expect_output "1 of 4,200 values" "at [600, 2, 1]: 3605 against 0"
    done
}

test_structured_and_complex_values_have_a_verdict_for_each_field() {
    local descr="[('id', '>u2'), ('', '|V2'), (('Title', 'z'), '<c8'), ('p', [('v', '<f2', (2,))])]"
    { header "$descr" "()" && binary u16be 7 && printf ab && binary f32 1 2 && binary f16 3 4; } >a.npy
    { header "$descr" "()" && binary u16be 7 && printf cd && binary f32 1 2 && binary f16 3 4; } >b.npy
    matches a.npy b.npy
    { header "$descr" "()" && binary u16be 7 && printf ab && binary f32 1 9 && binary f16 3 8; } >b.npy
    differs a.npy b.npy
    expect_output "/data.z.i: 2 against 9" "/data.p.v: 1 of 2 values" "4 against 8"
    expect_no_output data.id data.z.r
}

test_no_tolerance_applies_to_what_is_not_a_number() {
    for type in "'|b1' (8,)" "'|S4' (2,)" "'<U2' ()" "'|V8' (1,)" "'<M8[ns]' (1,)"; do
        { header "${type% *}" "${type#* }" && binary u64 1; } >a.npy
        { header "${type% *}" "${type#* }" && binary u64 0; } >b.npy
        differs a.npy b.npy --abs 100
        cp a.npy b.npy
        matches a.npy b.npy
    done
    { header "'<M8[s]'" "(1,)" && binary u64 1; } >b.npy
    differs a.npy b.npy
    expect_output "a time in M8[ns] against a time in M8[s]"
}

test_every_array_that_was_saved_to_a_file_is_compared() {
    for last in 2 3; do
        { header "'<i4'" "(1,)" && binary i32 1 && header "'<i4'" "(1,)" && binary i32 $last; } >$last.npy
    done
    differs 2.npy 3.npy
    expect_output "/data2: 2 against 3"
}

# refused MESSAGE: for two copies of what it reads.
refused() {
    tee a.npy >b.npy
    is_trouble a.npy b.npy
    expect_output "$1"
}

test_a_file_that_is_cut_short_or_empty_never_matches() {
    { header "'<f8'" "(2,)" && binary f64 1 2; } >whole
    head -c -1 whole | refused "a.npy is cut short: it holds 1 of 2 elements"
    head -c 30 whole | refused "is cut short in its header"
    head -c 7 whole | refused "is cut short in its header"
    head -c 3 whole | refused "a.npy is not a .npy file"
    refused "a.npy is empty" </dev/null
    { cat whole && binary f64 3; } | refused "has 8 bytes that belong to no array"
}

test_objects_and_what_is_over_a_limit_are_refused() {
    header "'|O'" "(1,)" | refused "holds Python objects"
    header "[('x', '<f8'), ('o', '|O')]" "(1,)" | refused "holds Python objects"
    header "'<f3'" "(0,)" | refused "a type that ferry does not know"
    header "'<f8'" "(0,)" False 4 | refused "not 1.0, 2.0 or 3.0"
    header "'<f8'" "(0,)" Maybe | refused "a header that is not NumPy's"
    header "'<f8'" "($(printf '1,%.0s' {0..32}))" | refused "the limit of 32 dimensions"
    header "'<f8'" "(4294967296, 4294967296)" | refused "the limit of 2^63 values"
    header "[('x', '<f8', (3000000,))]" "(0,)" | refused "the limit of 16 MiB"
    printf '\x93NUMPY\x02\x00\x01\x00\x10\x00' | refused "the limit of 1 MiB"
}

run_tests "$@"
