#!/usr/bin/env bash
# HDF5 files that lie in several parts: families, and split files.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# write NAME DRIVER LAST: two datasets of 1,500 values, whose last is LAST.
write() {
    h5 "$1" "$2" "/x f64 1500 = 1" "/z f64 1500 chunk=500 gzip = 1" "/x write 1499 1 = $3" \
        "/z write 1499 1 = $3"
}

test_a_family_is_named_by_its_pattern_or_its_first_member() {
    for pattern in _%05d.h5 0_%d_0.h5; do
        write "a$pattern" family 2
        write "b$pattern" family 2
        write "c$pattern" family 3
        # shellcheck disable=SC2059 # it is a pattern
        for end in "$pattern" "$(printf "$pattern" 0)"; do
            matches "a$end" "b$end"
            differs "a$end" "c$end"
            expect_output "/x: 1 of 1,500 values" "/z: 1 of 1,500 values"
        done
    done
    h5 whole.h5 "/x f64 1500 = 1" "/x write 1499 1 = 2"
    matches a_%05d.h5 whole.h5 /x --vfd-name-1 family
}

test_a_split_file_is_named_by_its_stem_or_its_metadata() {
    write a split 2
    write b split 2
    write c split 3
    expect_exit 0 ferry diff a b
    expect_exit 1 ferry diff a c
    h5 new latest split "/x f64 1500 = 1" "/x write 1499 1 = 2"
    matches a-m.h5 new-m.h5 /x
    differs a-m.h5 c-m.h5
    is_trouble a-r.h5 b-r.h5
    expect_output "a-r.h5 is only a part of a-m.h5"
    ln -sf a-r.h5 b-r.h5
    is_trouble a-m.h5 b-m.h5
    expect_output "both sides resolve to one file"
}

test_folders_compare_the_parts_through_the_whole() {
    for folder in one two; do
        write $folder/f%d.h5 family 2
        write $folder/s split 2
    done
    matches one/ two/
    write two/f%d.h5 family 3
    differs one/ two/
    write two/f%d.h5 family 2
    write two/s split 3
    differs one/ two/
}

test_a_part_that_is_missing_or_cut_short_never_matches() {
    for damage in "rm" "truncate -s 0" "truncate -s -8"; do
        for side in a b; do
            write $side%d.h5 family 2
            h5 $side split "/x f64 1500 = 1"
            $damage ${side}1.h5 $side-r.h5
        done
        is_trouble a%d.h5 b%d.h5
        is_trouble a-m.h5 b-m.h5
    done
    for side in a b; do
        write $side%d.h5 family 2
        write $side split 2
        truncate -s -8 ${side}3.h5 $side-m.h5 # the last member that holds anything
    done
    is_trouble a%d.h5 b%d.h5
    is_trouble a-m.h5 b-m.h5
}

run_tests "$@"
