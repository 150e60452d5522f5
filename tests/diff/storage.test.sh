#!/usr/bin/env bash
# Where values lie: layouts, filters, fill values, other files, links, and damage.
source "$(dirname "$0")/lib.sh"

test_layout_chunking_and_compression_are_not_differences() {
    local layout
    h5 a.h5 '/x f64 5x7 = 1 2 3'
    for layout in compact chunk=2x3 'chunk=5x2 shuffle gzip fletcher' 'chunk=3x3 nbit' \
        'chunk=9x9 max=*x* gzip' external=x.raw; do
        h5 b.h5 latest userblock "/x f64be 5x7 $layout = 1 2 3"
        matches
        h5 b.h5 latest userblock "/x f64be 5x7 $layout = 1 2 3" '/x write 4x6 1x1 = 9'
        differs
        expect_output "1 of 35 values, worst 7.0e+00 at [4, 6]"
    done
}

test_matlabs_user_block_is_passed_over_and_mentioned() {
    h5 a.h5 '/x f64 100 = 1 2 3' '/unwritten f64 100'
    h5 b.h5 userblock '/x f64 100 = 1 2 3' '/unwritten f64 100'
    overwrite b.h5 0 "MATLAB 7.3"
    matches
    expect_output "the user block of b.h5, 1,024 bytes, is not compared"
}

test_unwritten_chunks_hold_the_fill_value() {
    h5 a.h5 '/x i32 8 chunk=2 fill=7' '/x write 2 2 = 1'
    h5 b.h5 '/x i32 8 = 7 7 1 1 7 7 7 7'
    matches
    h5 b.h5 '/x i32 8 chunk=2 fill=8' '/x write 2 2 = 1'
    differs
    expect_output "6 of 8 values" "all within [0] to [7]"
    pair 'f64 4 fill=1' 'f64 4 fill=2'
    differs
}

test_a_huge_sparse_dataset_is_compared_by_its_chunks() {
    local format huge='/x f64 1000000000x1000000000 chunk=10x10 max=*x* gzip'
    for format in userblock latest; do
        h5 a.h5 $format "$huge" '/x write 0x0 1x1 = 1' '/x write 999999999x500 1x1 = 2'
        h5 b.h5 $format "$huge" '/x write 0x0 1x1 = 1' '/x write 77x123456789 1x1 = 3'
        expect_exit 1 timeout 60 ferry diff a.h5 b.h5
        expect_output "2 of 1,000,000,000,000,000,000 values, worst 3.0e+00 at [77, 123456789]"
    done
}

test_more_values_than_can_be_counted_are_refused() {
    local huge='[16]i8 1073741824x1073741824 chunk=4x4'
    pair "$huge fill=1" "$huge fill=2"
    is_trouble
    expect_output "over the limit of 2^63 values"
}

test_equal_chunks_are_left_unread_only_for_equal_types() {
    pair 'f64 8 chunk=4 gzip = nan 1' 'f64 8 chunk=4 gzip = nan 1'
    matches --json r.json
    expect_json r.json pairs.0.unread=8
    expect_output "not inflated: 8 values"
    matches --read-all
    expect_output "both hold 4 NaN"
    expect_no_output "not inflated"
    pair 'u16 8 chunk=4 gzip = #0102' 'u16be 8 chunk=4 gzip = #0201'
    differs
    pair '{x:i8,y:i8} 8 chunk=4 gzip = 1 2' '{y:i8,x:i8} 8 chunk=4 gzip = 1 2'
    differs
    pair 'enum(a:1,b:2) 8 chunk=4 gzip = #1' 'enum(b:1,a:2) 8 chunk=4 gzip = #1'
    differs
    pair 'u8 4x4 chunk=2x4 gzip = 1 2 3 4 5 6 7 8' 'u8 4x4 chunk=4x2 gzip = 1 2 1 2 3 4 3 4 5 6 5 6 7 8 7 8'
    differs
    pair 'u16 2 chunk=2 gzip = #0201 #0403' 'u16 2 chunk=2 shuffle gzip = #0301 #0402'
    differs
}

test_a_missing_filter_is_trouble_even_if_the_bytes_are_equal() {
    pair 'f64 8 chunk=4 private = 1' 'f64 8 chunk=4 private = 1'
    is_trouble
    expect_output "need filter 300" HDF5_PLUGIN_PATH
}

test_external_storage_is_read_beside_each_file() {
    h5 a/x.h5 '/x i32 4 external=x.raw = 1 2 3 4'
    h5 b/x.h5 '/x i32 4 external=x.raw = 1 2 3 5'
    cp a/x.raw .
    differs a/x.h5 b/x.h5
    truncate -s 15 b/x.raw
    is_trouble a/x.h5 b/x.h5
    expect_output "is cut short: 15 bytes of 16"
    rm b/x.raw x.raw
    is_trouble a/x.h5 b/x.h5
    expect_output "the external storage x.raw of b/x.h5 is missing"
}

test_a_virtual_dataset_is_compared_by_its_values() {
    h5 a.h5 '/x f64 3x2 = 1 2 9 9 3 4'
    h5 top.h5 '/part f64be 1x2 = 1 2'
    h5 b.h5 '/.part f32 1x2 chunk=1x1 gzip = 3 4' \
        '/x f64 3x2 fill=9 map=top.h5,/part,0x0,1x2 map=.,/.part,2x0,1x2'
    matches /x
    h5 top.h5 '/part f64be 1x2 = 1 5'
    differs /x
    expect_output "at [0, 1]: 2 against 5"
    h5 top.h5 '/other f64be 1x2 = 1 2'
    is_trouble /x
    expect_output "the virtual source top.h5:/part of b.h5 is missing"
}

test_a_gap_in_numbered_virtual_sources_is_trouble() {
    local i
    for i in 0 1 2; do
        h5 part$i.h5 "/p i32 2 = $i"
    done
    pair 'i32 6 = 0 0 1 1 2 2' 'i32 0 max=* map=part%b.h5,/p,0,2'
    matches
    rm part2.h5
    differs
    h5 part2.h5 '/p i32 2 = 2'
    rm part1.h5
    is_trouble
    expect_output "the virtual source part1.h5 of b.h5 is missing"
}

test_a_cycle_of_virtual_datasets_is_trouble() {
    pair 'i32 2 = 0' 'i32 2 map=.,/x,0,2'
    is_trouble
    expect_output "form a cycle"
}

test_an_input_that_both_sides_reach_must_be_declared() {
    h5 mesh.h5 '/m f64 2 = 1 2'
    h5 a.h5 '/v f64 2 map=mesh.h5,/m,0,2' '/l external mesh.h5 /m'
    cp a.h5 b.h5
    is_trouble
    expect_output "/v: both sides resolve to one file" "/l: both sides resolve to one file"
    is_trouble --follow-symlinks
    matches --shared 'mesh.*'
}

test_links_are_compared_by_their_text_unless_followed() {
    h5 a.h5 '/p i8 1 = 1' '/q i8 1 = 1' '/l soft /p'
    h5 b.h5 '/p i8 1 = 1' '/q i8 1 = 1' '/l soft q'
    differs
    expect_output "a soft link to /p against a soft link to q"
    matches --follow-symlinks
}

test_dangling_links_match_only_each_other() {
    h5 a.h5 '/l soft /nowhere' '/e external none.h5 /x' '/loop soft /loop'
    cp a.h5 b.h5
    matches --follow-symlinks
    expect_output "both are a dangling link to /nowhere"
    is_trouble --follow-symlinks --no-dangling-links
    h5 b.h5 '/l i8 1 = 1' '/e external none.h5 /x' '/loop soft /loop'
    differs --follow-symlinks
}

test_cycles_end_and_every_name_of_an_object_is_compared() {
    h5 a.h5 '/g/x i8 1 = 1' '/g/up hard /' '/g/self soft /g' '/h hard /g'
    cp a.h5 b.h5
    matches --follow-symlinks
    h5 b.h5 '/g/x i8 1 = 1' '/g/up hard /' '/g/self soft /g' '/h/x i8 1 = 2' '/h/up hard /' \
        '/h/self soft /g'
    differs --follow-symlinks
    expect_output "/h/x: 1 against 2"
}

test_excluding_one_name_of_a_group_does_not_hide_another() {
    h5 a.h5 '/g/x i8 1 = 1' '/h hard /g'
    h5 b.h5 '/g/x i8 1 = 2' '/h hard /g'
    differs --exclude-path /g/x
    expect_output "/h/x: 1 against 2"
}

# NetCDF-4 keeps a dimension as an unwritten dataset, tied to its variables by references.
test_netcdf_dimensions_are_compared_through_their_references() {
    netcdf() {
        h5 "$1" "/$2 f32be 2" "/$3 f32be 2" "/$4@CLASS s16 scalar = DIMENSION_SCALE" \
            '/t f32 2x2 chunk=1x2 shuffle gzip fill=9.96921e36 = 1 2 3 4' \
            "/t@DIMENSION_LIST <ref> 2 = 1 /$4 1 /$5" \
            "/$4@REFERENCE_LIST {dataset:ref,dimension:i32} 1 = /t 0"
    }
    netcdf a.h5 lat lon lat lon
    netcdf b.h5 lon lat lat lon
    matches
    netcdf b.h5 lat lon lat lat
    differs
    expect_output "/t@DIMENSION_LIST" "/lon against /lat"
}

test_a_file_that_cannot_be_read_is_trouble() {
    h5 a.h5 '/x f64 1000 = 1'
    is_trouble
    expect_output "cannot read b.h5: No such file"
    : >b.h5
    is_trouble
    expect_output "b.h5 is empty"
    echo "time,energy" >b.h5
    is_trouble
    expect_output "b.h5 is not an HDF5 file"
    head -c 5000 a.h5 >b.h5
    is_trouble
    expect_output "truncated"
    rm b.h5
    mkfifo b.h5
    is_trouble
    expect_output "not a regular file"
}

test_a_damaged_chunk_is_trouble() {
    local filter
    for filter in gzip fletcher; do
        pair "i32 400 chunk=400 $filter = $(seq -s ' ' 400)" "i32 400 chunk=400 $filter = $(seq -s ' ' 400)"
        overwrite b.h5 $(($(stat -c %s b.h5) - 100)) damage
        is_trouble
        expect_output "the chunk at [0] in b.h5" "The file is damaged."
        cp b.h5 a.h5
        is_trouble --read-all
    done
}

test_no_damage_ends_in_a_signal() {
    local size status offset seen=
    h5 a.h5 '/g/s str 2 = one two' '/g@n i32 1 = 3' '/c {x:f64,v:<i8>} 2 chunk=1 gzip = 1 1 5' \
        '/x f64 64 = 1'
    size=$(stat -c %s a.h5)
    RANDOM=6
    for _ in {1..60}; do
        cp a.h5 b.h5
        overwrite b.h5 $((offset = RANDOM % 2 ? RANDOM % 2048 : RANDOM % size)) $'\xff\x7f\xff'
        status=0
        ferry diff a.h5 b.h5 >"$OUTPUT" 2>&1 || status=$?
        ((status <= 2)) || fail "exit status $status with damage at $offset"
        seen+=$status
    done
    [[ $seen == *2* ]] || fail "no damage was noticed"
}

test_h5pys_lzf_is_read() {
    for type in "f64 1000 chunk=300 shuffle" "i32 1000 chunk=300 nbit" "str 1000 chunk=300"; do
        h5 a.h5 "/x $type lzf = 1 1 1 2"
        h5 b.h5 "/x ${type% chunk*} = 1 1 1 2"
        matches
        h5 b.h5 "/x $type lzf = 1 1 1 2" "/x write 777 1 = 3"
        differs
        expect_output "1 of 1,000 values" "at [777]"
    done
}

run_tests "$@"
