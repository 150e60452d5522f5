#!/usr/bin/env bash
# Files that differ, and that h5diff 1.10 or a careless fast path takes for equal.
source "$(dirname "$0")/lib.sh"

test_different_shapes() {
    pair 'f64 2x3 = 1' 'f64 3x2 = 1'
    differs
    expect_output "the shapes differ: [2, 3] against [3, 2]"
}

test_different_signedness() {
    pair 'i32 2 = 1' 'u32 2 = 1'
    differs
    expect_output "the types differ: i32 against u32"
}

test_float_against_integer() {
    pair 'f64 2 = 1' 'i64 2 = 1'
    differs
    expect_output "the types differ: f64 against i64"
}

test_variable_against_fixed_strings() {
    pair 'str 1 = same' 's8 1 = same'
    differs
    expect_output "a variable-length string against a fixed-length string"
}

test_written_against_never_written() {
    local layout values
    for layout in '' chunk=2; do
        for values in 0 5; do
            pair "f64 4 $layout = $values" "f64 4 $layout"
            differs
            expect_output "it was never written in b.h5"
        done
    done
    pair 'f64 4 fill=1' 'f64 4 = 5'
    differs
}

test_infinity_under_a_relative_tolerance() {
    pair 'f64 1 = inf' 'f64 1 = -inf'
    differs -p 1e-9
    pair 'f64 1 = inf' 'f64 1 = 1'
    differs -p 1e-9
}

test_tiny_values_under_a_relative_tolerance() {
    pair 'f64 1 = 1e-20' 'f64 1 = 2e-20'
    differs -p 1e-9
    expect_output "1e-20 against 2e-20"
}

test_virtual_datasets_whose_sources_are_missing() {
    pair 'f64 2 map=one.h5,/p,0,2' 'f64 2 map=two.h5,/p,0,2'
    is_trouble
    expect_output "the virtual source one.h5 of a.h5 is missing"
}

test_variable_length_data_with_identical_raw_chunks() {
    local type
    for type in '<i8>' '{v:<i8>}' '[1]<i8>' '[2]str' '{s:[2]str}' '[1]{n:i8,s:str}'; do
        pair "$type 1 chunk=1 gzip = 1 7" "$type 1 chunk=1 gzip = 1 8"
        # Only that one byte of the heap differs, apart from the headers' times and checksums.
        (($({ cmp -l a.h5 b.h5 || true; } | wc -l) <= 11)) || fail "the raw chunks of $type differ"
        differs
    done
}

test_references_with_identical_raw_chunks() {
    h5 a.h5 '/p group' '/q group' '/x ref 1 chunk=1 gzip = /p'
    h5 b.h5 '/q group' '/p group' '/x ref 1 chunk=1 gzip = /q'
    differs
}

test_two_copies_of_a_virtual_dataset_moved_aside() {
    local run
    for run in 1 2; do
        h5 part.h5 "/p f64 2 = $run"
        h5 out.h5 '/x f64 2 map=part.h5,/p,0,2'
        mv out.h5 run$run.h5
    done
    is_trouble run1.h5 run2.h5
    expect_output "both sides resolve to one file"
}

test_two_copies_of_a_run_whose_virtual_source_has_an_absolute_name() {
    local run
    for run in 1 2; do
        h5 job/part.h5 "/p f64 2 = $run"
        h5 job/out.h5 "/x f64 2 map=$PWD/job/part.h5,/p,0,2"
        cp -r job run$run
    done
    is_trouble run1/out.h5 run2/out.h5
    rm -r job
    differs run1/out.h5 run2/out.h5
}

run_tests "$@"
