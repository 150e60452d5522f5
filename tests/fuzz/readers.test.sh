#!/usr/bin/env bash
# A short, seeded run of each libFuzzer target. tests/fuzz/run makes longer ones.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=../../examples/setup.sh
. "$ROOT/examples/setup.sh"

# survives TARGET RUNS: with no fault, and with many inputs that get past the reader's checks.
survives() {
    ferry_setup_has_fuzzer &>/dev/null || skip "this machine has no clang with libFuzzer"
    TEST_BUILD=$BUILD FUZZ_CORPUS=$PWD expect_exit 0 "$ROOT/tests/fuzz/run" "$1" -seed=1 -runs="$2"
    [[ $(<"$OUTPUT") =~ ([0-9]+)\ accepted,\ ([0-9]+)\ refused ]] || fail "it gave no count"
    ((BASH_REMATCH[1] > $2 / 50 && BASH_REMATCH[2] > $2 / 50)) || fail "${BASH_REMATCH[0]}"
}

test_no_capture_breaks_its_reader() { survives capture 1500; }
test_no_fatbin_breaks_its_reader() { survives fatbin 20000; }
test_no_kernel_file_breaks_its_reader() { survives manifest 20000; }
test_no_netcdf_file_breaks_its_reader() { survives netcdf 2000; }
test_no_npy_file_breaks_its_reader() { survives npy 5000; }
test_no_raw_layout_breaks_its_reader() { survives raw 5000; }
test_no_ptx_breaks_its_reader_or_the_host_that_runs_it() { survives ptx 1500; }
test_no_run_record_breaks_its_reader_or_passes_wrongly() { survives record 10000; }
test_no_text_breaks_its_reader_or_hides_a_changed_digit() { survives text 1000; }

run_tests "$@"
