#!/usr/bin/env bash
# Data that a comparison could pass over, and tolerances that could excuse anything, give no match.
source "$(dirname "$0")/lib.sh"

# Two runs whose HDF5 files agree.
write_folders() {
    h5 old/out.h5 '/x f64 2 = 1 2'
    h5 new/out.h5 '/x f64 2 = 1 2'
}

test_what_an_external_link_leads_to_is_compared() {
    h5 a/part.h5 '/p i8 1 = 1'
    h5 b/part.h5 '/p i8 1 = 1'
    h5 a/top.h5 '/l external part.h5 /p'
    cp a/top.h5 b/
    matches a/top.h5 b/top.h5
    expect_output "1 dataset of 1 value"
    h5 b/part.h5 '/p i8 1 = 2'
    differs a/top.h5 b/top.h5
    expect_output "/l: 1 against 2"
    h5 b/part.h5 '/q i8 1 = 1'
    differs a/top.h5 b/top.h5
    expect_output "a dataset against a dangling link to part.h5:/p"
}

test_so_is_its_text_unless_links_are_followed() {
    h5 one.h5 '/p i8 1 = 1'
    cp one.h5 two.h5
    h5 a.h5 '/l external one.h5 /p'
    h5 b.h5 '/l external two.h5 /p'
    differs
    expect_output "an external link to one.h5:/p against an external link to two.h5:/p"
    matches --follow-symlinks
}

test_a_link_to_a_file_that_neither_side_has_is_trouble() {
    h5 a.h5 '/x i8 1 = 1' '/l external gone.h5 /p'
    cp a.h5 b.h5
    is_trouble
    expect_output "the link target gone.h5 of a.h5 is missing"
    matches --exclude-path /l
}

test_a_soft_link_that_leaves_what_is_compared_is_followed() {
    h5 a/part.h5 '/g/l soft /outside' '/outside i8 1 = 1'
    h5 b/part.h5 '/g/l soft /outside' '/outside i8 1 = 2'
    differs a/part.h5 b/part.h5 /g
    expect_output "/g/l: 1 against 2"
    h5 a/top.h5 '/e external part.h5 /g'
    cp a/top.h5 b/
    differs a/top.h5 b/top.h5
    expect_output "/e/l: 1 against 2"
}

test_so_is_a_reference_in_what_a_link_leads_to() {
    h5 a/part.h5 '/axis i8 1 = 1' '/p i8 1 = 1' '/p@scale ref 1 = /axis' '/axis@back ref 1 = /p'
    h5 a/top.h5 '/l external part.h5 /p'
    cp -r a b
    matches a/top.h5 b/top.h5
    expect_output "2 datasets"
    h5 b/part.h5 '/axis i8 1 = 2' '/p i8 1 = 1' '/p@scale ref 1 = /axis' '/axis@back ref 1 = /p'
    expect_exit 1 timeout 300 mpirun -n 2 ferry diff a/top.h5 b/top.h5
    expect_output "/axis: 1 against 2"
}

test_other_files_of_folders_are_compared_by_their_bytes() {
    write_folders
    mkdir old/raw new/raw
    head -c 300000 /dev/zero | tee old/raw/rho.bin >new/raw/rho.bin
    matches old/ new/
    expect_output "1 other file with the same bytes"
    overwrite new/raw/rho.bin 299999 x
    is_trouble old/ new/ --json r.json
    expect_output "raw/rho.bin is of no format that ferry knows, and its bytes differ, first at offset 299,999" \
        "--exclude-file 'raw/rho.bin'"
    expect_json r.json pairs.0.verdict=match pairs.1.hdf5=false pairs.1.troubles.0.kind=other_file
    matches old/ new/ --exclude-file raw/rho.bin
    matches old/ new/ /x
    head -c 300001 /dev/zero >new/raw/rho.bin
    is_trouble old/ new/
    expect_output "300,000 against 300,001 bytes"
    echo 'exclude-file: ["*.bin"]' >ferry.yaml
    matches old/ new/
    expect_output "using    ferry.yaml: the exclusion of *.bin"
}

test_another_file_on_one_side_only_or_out_of_reach_is_trouble() {
    write_folders
    touch "new/Ann's"
    is_trouble old/ new/
    expect_output "is only in new/" "--exclude-file 'Ann'\\''s'"
    mkdir "old/Ann's"
    is_trouble old/ new/
    rm -r "old/Ann's" "new/Ann's"
    ln -s purged old/rho.bin
    ln -s purged new/rho.bin
    is_trouble old/ new/
    expect_output "cannot read old/rho.bin"
}

test_logs_and_pipes_get_a_note() {
    write_folders
    echo 1 >old/run.log
    echo 2 >new/run.log
    touch old/slurm-1.out new/slurm-2.out new/node.1.record.json
    mkfifo old/control new/control
    matches old/ new/
    expect_output "not compared: 5 logs" "control: is a pipe"
    h5 old/fields.log '/x i8 1 = 1'
    h5 new/fields.log '/x i8 1 = 2'
    differs old/ new/
}

test_ranks_find_the_same_among_other_files() {
    write_folders
    local name
    for name in a b c; do echo $name | tee old/$name >new/$name; done
    echo other >new/b
    is_trouble old/ new/ --json 1.json
    expect_exit 2 timeout 300 mpirun -n 2 ferry diff old/ new/ --json 2.json
    cmp 1.json 2.json
}

test_two_folders_that_lead_to_one_file_are_trouble() {
    write_folders
    h5 scratch/mesh.h5 '/m i8 1 = 1'
    echo 1 >scratch/mesh.bin
    local file link
    for file in mesh.h5 mesh.bin; do
        for link in -s -P; do
            ln $link "$PWD/scratch/$file" old/
            ln $link "$PWD/scratch/$file" new/
            is_trouble -q old/ new/
            expect_output "both sides resolve to one file"
            matches old/ new/ --shared 'mesh.*'
            [[ $file != *.h5 ]] || is_trouble old/mesh.h5 new/mesh.h5
            rm old/$file new/$file
        done
    done
    ln -s new latest
    is_trouble new/ latest/
}

test_one_file_that_is_named_twice_matches() {
    h5 run/a.h5 '/x i8 1 = 1'
    ln -s a.h5 run/last.h5
    matches run/a.h5 "$PWD/run/../run/a.h5"
    expect_output "both sides are one file"
    matches run/a.h5 run/last.h5
}

test_exclusions_that_leave_no_values_are_trouble() {
    h5 old/out.h5 '/x f64 1 = 1' '/@title str 1 = run' '/l soft /x'
    h5 new/out.h5 '/x f64 1 = 2' '/@title str 1 = run' '/l soft /x'
    is_trouble old/out.h5 new/out.h5 --exclude-path /x
    expect_output "the exclusions leave nothing to compare"
    echo same | tee old/input >new/input
    is_trouble old/ new/ --exclude-file '*.h5'
    h5 a.h5 '/@title str 1 = run' '/@date str 1 = Monday'
    h5 b.h5 '/@title str 1 = run' '/@date str 1 = Friday'
    matches --exclude-attribute @date
}

test_user_blocks_are_compared() {
    h5 a.h5 userblock '/x i8 1 = 1'
    overwrite a.h5 100 "energy 1.5"
    cp a.h5 b.h5
    matches
    overwrite b.h5 100 "energy 1.6"
    is_trouble
    expect_output "first at offset 109" --exclude-user-block
    matches --exclude-user-block
    h5 b.h5 '/x i8 1 = 1'
    is_trouble
}

test_a_mark_of_missing_data_is_no_largest_value() {
    local kind
    for kind in f32=9.969209968386869e36 f64=9.969209968386869e36 f64=9.96921e36 \
        f32=-3.4028234e38 f64=1.7976931348623157e308 i16=-32767 u16=65535 i32=-2147483647 \
        u32=4294967295 i64=-9223372036854775806 u64=18446744073709551614; do
        pair "${kind%=*} 2 = 280 ${kind#*=}" "${kind%=*} 2 = 300 ${kind#*=}"
        differs --rel-to-max 0.06
        matches --rel-to-max 0.07
    done
    h5 a.h5 '/x i8 1 = 1' '/x@range f32 2 = 280 9.969209968386869e36'
    h5 b.h5 '/x i8 1 = 1' '/x@range f32 2 = 300 9.969209968386869e36'
    differs --rel-to-max 0.06
    for kind in 'valid_range f64 2 = -400 400' 'valid_max f64 1 = 400' \
        "missing_value f64 41 = $(echo {1001..1040}) 1e20"; do
        h5 a.h5 '/x f64 2 = 280 1e20' "/x@$kind"
        h5 b.h5 '/x f64 2 = 300 1e20' "/x@$kind"
        differs --rel-to-max 0.06
    done
}

test_a_tolerance_that_nothing_can_fail_is_refused() {
    pair 'f32 1 = -900' 'f32 1 = 7e9'
    local flag
    for flag in --rel=2 --rel-to-max=2 -p1e12 -d1e308 --ulp=18446744073709551615; do
        is_trouble $flag
        expect_output "cannot be"
    done
    is_trouble --ulp 4294967296
    expect_output "span the whole range of its type"
    echo 'rules: [{path: /x, rel-to-max: 1d12}]' >ferry.yaml
    is_trouble
    expect_output "ferry.yaml:1: rel-to-max cannot be '1d12'" "minus sign"
}

run_tests "$@"
