#!/usr/bin/env bash
# NetCDF's classic formats, and the order of definitions in NetCDF-4.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# nc FILE KIND CDL
nc() {
    echo "netcdf file { $3 }" | ncgen -k "$2" -o "$1"
}

RUN='dimensions: time = UNLIMITED; x = 3;
     variables: short n(time); double u(time, x); u:units = "m"; float x(x); char name(x); :dt = 0.5;
     data: n = 1, 2; u = 1, 2, 3, 4, 5, 6; x = 0, 1, 2; name = "abc";'

test_the_three_classic_formats_hold_the_same_values() {
    nc a.nc classic "$RUN"
    for kind in classic 64-bit-offset cdf5; do
        nc b.nc $kind "$RUN"
        matches a.nc b.nc --json r.json
        expect_json r.json pairs.0.format=netcdf pairs.0.datasets=4 pairs.0.finite=11
        nc b.nc $kind "${RUN/4, 5/4, 5.5}"
        FERRY_INTERNAL_DIFF_TILE=8 differs a.nc b.nc --threads 2
        expect_output "/u: 1 of 6 values, worst 5.0e-01 at [1, 1]"
        matches a.nc b.nc --abs 0.5
        matches a.nc b.nc /x
    done
}

test_attributes_text_and_the_names_of_dimensions_count() {
    nc a.nc classic "$RUN"
    nc b.nc classic "${RUN/\"m\"/\"km\"}"
    differs a.nc b.nc
    expect_output '/u@units: "m" against "km"'
    matches a.nc b.nc --exclude-attribute @units
    nc b.nc classic "${RUN/0.5/0.25}"
    differs a.nc b.nc
    nc b.nc classic "${RUN/abc/abd}"
    differs a.nc b.nc --abs 5
    nc a.nc classic 'dimensions: x = 2; y = 2; variables: int u(x, y); data: u = 1, 2, 3, 4;'
    nc b.nc classic 'dimensions: x = 2; y = 2; variables: int u(y, x); data: u = 1, 2, 3, 4;'
    differs a.nc b.nc
    expect_output '/u@(dimensions): "x, y" against "y, x"'
}

test_cdf5s_integers_keep_all_their_digits() {
    nc a.nc cdf5 'variables: uint64 n; ubyte b; data: n = 18446744073709551613; b = 200;'
    nc b.nc cdf5 'variables: uint64 n; ubyte b; data: n = 18446744073709551612; b = 201;'
    differs a.nc b.nc
    expect_output "18446744073709551613 against 18446744073709551612" "200 against 201"
}

test_fill_values_are_neither_evidence_nor_the_largest_value() {
    local head='dimensions: x = 3; variables: float u(x); u:_FillValue = -999.f; double never(x);'
    nc a.nc classic "$head data: u = 1, _, 2;"
    nc b.nc classic "$head data: u = 1, _, 2.5;"
    differs a.nc b.nc --rel-to-max 0.01 --json r.json
    expect_json r.json pairs.0.finite=2
}

test_a_file_that_is_cut_short_or_empty_never_matches() {
    for kind in classic 64-bit-offset cdf5; do
        nc whole $kind "$RUN"
        for length in -1 -28 100 6; do
            head -c $length whole | tee a.nc >b.nc
            is_trouble a.nc b.nc
            expect_output "a.nc is cut short"
        done
    done
    truncate -s 0 a.nc b.nc
    is_trouble a.nc b.nc
    echo "no output" | tee a.nc >b.nc
    is_trouble a.nc b.nc
    expect_output "a.nc is not a NetCDF file"
}

test_records_that_the_header_does_not_count_are_trouble() {
    nc a.nc classic "$RUN"
    overwrite a.nc 7 $'\1'
    cp a.nc b.nc
    is_trouble a.nc b.nc
    expect_output "holds more than the 1 record"
}

test_a_header_that_is_damaged_or_over_a_limit_is_refused() {
    nc a.nc classic 'variables: int u; int v; data: u = 1; v = 2;'
    overwrite a.nc "$(grep -abo v a.nc | cut -d: -f1)" u
    cp a.nc b.nc
    is_trouble a.nc b.nc
    expect_output "a header that is not NetCDF's"
    nc a.nc classic "dimensions: x = 1; variables: int u($(printf 'x, %.0s' {1..32})x);"
    is_trouble a.nc b.nc
    expect_output "the limit of 32 dimensions"
    nc a.nc classic "variables: $(printf ':a%d = 1; ' {0..8192})"
    is_trouble a.nc b.nc
    expect_output "the limit of 8,192"
}

test_the_records_of_a_lone_variable_have_no_padding() {
    nc a.nc classic 'dimensions: t = UNLIMITED; variables: byte u(t); data: u = 1, 2, 3, 4, 5;'
    nc b.nc classic 'dimensions: t = UNLIMITED; variables: byte u(t); data: u = 1, 2, 3, 4, 6;'
    differs a.nc b.nc
    expect_output "at [4]: 5 against 6"
}

test_the_order_of_definitions_is_no_difference() {
    local data='data: x = 1, 2; y = 1, 2, 3, 4; u = 1, 2, 3, 4; v = 5, 6; z = 7, 8;'
    for kind in classic netCDF-4; do
        nc a.nc $kind "dimensions: x = 2; y = 2; z = 2;
            variables: int x(x); int y(y, z); int u(x, y); int v(x); int z(x); $data"
        nc b.nc $kind "dimensions: z = 2; y = 2; x = 2;
            variables: int z(x); int v(x); int u(x, y); int y(y, z); int x(x); $data"
        matches a.nc b.nc
        for other in "int u(y, x); int y(y, z);" "int u(x, y); int y(y, x);"; do
            nc b.nc $kind "dimensions: z = 2; y = 2; x = 2;
                variables: int z(x); int v(x); $other int x(x); $data"
            differs a.nc b.nc
        done
    done
}

run_tests "$@"
