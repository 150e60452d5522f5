#!/usr/bin/env bash
# Outputs that are not one HDF5 file. The job writes HDF5, and converts it.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

TO_RAW="h5dump -d /u -b BE -o u.bin u.h5 >/dev/null"
# shellcheck disable=SC2016 # the job's shell expands it
VALUES='$(h5dump -d /u -y -m %.17g u.h5 | sed -n "/DATA {/,/}/{/[{}]/!p}" | tr -d "\n")'

# judges OUTPUT COMMAND: the port passes, and the wrong one fails.
judges() {
    verify 0 --output "$1" -- job scale write u.h5 sh "$2"
    verify 1 --kernels "$WRONG" --output "$1" -- job scale write u.h5 sh "$2"
}

test_netcdf_gives_a_verdict() {
    local head='netcdf u { dimensions: x = 16; variables: double u(x);'
    judges u.nc "echo \"$head data: u = $VALUES; }\" | ncgen -k cdf5 -o u.nc"
    expect_output "u.nc /u: "
    expect_trouble no-values --output u.nc -- job scale sh "echo '$head }' | ncgen -o u.nc"
    expect_trouble unreadable-output --output u.nc -- \
        job scale sh "echo '$head }' | ncgen -o u.nc && truncate -s -8 u.nc"
}

test_npy_gives_a_verdict() {
    printf '\x93NUMPY\x01\x00\x38\x00%s' "{'descr': '>f8', 'fortran_order': False, 'shape': (16,)}" >header
    judges u.npy "$TO_RAW && cat header u.bin >u.npy"
    expect_output "u.npy /data: "
    expect_trouble unreadable-output --output u.npy -- job scale sh "cat header >u.npy"
}

test_raw_data_gives_a_verdict_with_a_type_and_without() {
    judges u.bin "$TO_RAW"
    expect_output "of 128 values"
    expect_trouble unreadable-output --output u.bin -- job scale sh ": >u.bin"
    echo "raw: [{file: u.bin, type: f64, byte-order: big}]" >ferry.yaml
    judges u.bin "$TO_RAW"
    expect_output "of 16 values"
    expect_trouble not-finite --output u.bin -- job scale poison 12 write u.h5 sh "$TO_RAW"
}

test_bytes_with_no_type_do_not_make_up_for_launches_that_differ() {
    verify 0 --kernels "$WRONG" --output u.txt --rel 1e-12 -- sh -c 'job scale print 6 >u.txt'
    expect_output "unverified scale" "u.txt: compared by bytes" "--text"
    expect_no_output "  verified"
    verify 0 --output u.txt --rel 1e-12 -- sh -c 'job scale print 6 >u.txt'
    expect_output "  verified   scale"
}

test_numbered_steps_are_not_taken_for_a_family() {
    verify 0 --output step1 --output step2 -- job scale write u.h5 sh \
        "$TO_RAW && cp u.bin step1 && cp u.bin step2 && cp u.h5 step0"
    expect_json results/diff.json pairs.1.format=bytes pairs.1.values=128
}

test_a_family_gives_a_verdict_by_its_first_member_or_by_all() {
    judges part0.h5 "h5repart -m 1k u.h5 part%d.h5"
    judges 'part*.h5' "h5repart -m 1k u.h5 part%d.h5"
    verify 2 --output part1.h5 -- job scale write u.h5 sh "h5repart -m 1k u.h5 part%d.h5"
    expect_output "part1.h5 is not an HDF5 file"
}

run_tests "$@"
