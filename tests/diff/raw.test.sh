#!/usr/bin/env bash
# Raw binary data, with a layout in ferry.yaml and without.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

layout() {
    echo "raw: [{file: '*.bin', $1}]" >ferry.yaml
}

test_data_with_no_type_is_compared_by_bytes_whatever_the_tolerance() {
    binary u8 0 1 2 3 >a.bin
    cp a.bin b.bin
    matches a.bin b.bin --json r.json
    expect_output "compared by its bytes"
    expect_json r.json pairs.0.format=bytes
    binary u8 0 1 3 3 >b.bin
    differs a.bin b.bin --abs 10
    expect_output "at [2]: 2 against 3" "give their type under raw in ferry.yaml"
    binary u8 0 1 2 >b.bin
    differs a.bin b.bin
    is_trouble <(cat a.bin) a.bin
    expect_output "it is a pipe"
    h5 b.h5 "/data u8 4 = 0 1 2 3"
    is_trouble a.bin b.h5
}

test_a_layout_gives_the_type_byte_order_and_shape() {
    binary f64be 1 2 3 4 5 6 >a.bin
    binary f64be 1 2 3 4.25 5 6 >b.bin
    layout "type: f64, byte-order: big, shape: [-1, 3]"
    differs a.bin b.bin
    expect_output "/data: 1 of 6 values, worst 2.5e-01 at [1, 0]"
    matches a.bin b.bin --abs 0.25
    layout "type: f64, byte-order: big, shape: [2, 3], order: fortran"
    differs a.bin b.bin
    expect_output "at [1, 1]: 4 against 4.25"
    layout "type: c128, byte-order: big"
    differs a.bin b.bin
    expect_output "/data.i: 1 of 3 values"
}

test_a_header_is_compared_unless_it_is_excluded() {
    { printf monday && binary i16 -1 2 && printf .; } >a.bin
    { printf friday && binary i16 -1 2 && printf .; } >b.bin
    layout "type: i16, header: 6, footer: 1"
    differs a.bin b.bin --abs 1000
    expect_output "/header: 3 of 6 values" "--exclude-path /header"
    matches a.bin b.bin --exclude-path /header --json r.json
    expect_json r.json pairs.0.finite=2
    { printf friday && binary i16 -2 2 && printf .; } >b.bin
    differs a.bin b.bin --exclude-path /header
    expect_output "-1 against -2"
}

test_folders_use_the_layouts_and_the_rules() {
    mkdir one two
    binary f32 1 2 >one/rho.bin
    binary f32 1 2.5 >two/rho.bin
    layout "type: f32"
    differs one/ two/
    echo "rules: [{file: rho.bin, abs: 0.5}]" >>ferry.yaml
    matches one/ two/
}

test_a_file_that_is_cut_short_or_empty_never_matches() {
    binary f32 1 2 3 | tee a.bin >b.bin
    layout "type: f64"
    is_trouble a.bin b.bin
    expect_output "a.bin has 12 bytes of values, where ferry.yaml:1 asks for a multiple of 8"
    for keys in "type: f32, shape: [2, 2]" "type: f32, shape: 2" "header: 12" "header: 8, footer: 8"; do
        layout "$keys"
        is_trouble a.bin b.bin
    done
    rm ferry.yaml
    truncate -s 0 a.bin b.bin
    is_trouble a.bin b.bin
    expect_output "a.bin is empty"
}

test_a_mistake_in_a_layout_is_named() {
    binary f32 1 2 | tee a.bin >b.bin
    while IFS='|' read -r keys message; do
        layout "$keys"
        is_trouble a.bin b.bin
        expect_output "ferry.yaml:1" "$message"
    done <<'END'
type: f8|type cannot be 'f8'
byteorder: big|byte-order
byte-order: network|write little or big
header: -4|a number of bytes
shape: [-1, -1]|one may be -1
type: [f32, f64]|type takes one value
END
    echo "raw: [{type: f32}]" >ferry.yaml
    is_trouble a.bin b.bin
    expect_output "does not name its file"
}

run_tests "$@"
