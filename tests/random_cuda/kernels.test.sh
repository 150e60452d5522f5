#!/usr/bin/env bash
# A short run of the translator's fuzzer, and a translator that is wrong in each way that it sees.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

RUN=$ROOT/tests/random_cuda/run
export TEST_BUILD=$BUILD

set_up_script() {
    need_clang
}

test_random_kernels_agree_with_nvccs() {
    TMPDIR=$PWD expect_exit 0 "$RUN" 1 20
    expect_output "20 kernels, 0 failed"
}

test_what_random_kernels_have_found_stays_mended() {
    local source=$ROOT/tests/random_cuda/found.cu
    nvcc -std=c++17 -arch=compute_80 -cudart shared -w -g "$source" -o app
    expect_exit 0 ferry port ./app --source "$source" -o port
    expect_json port/ferry.port kernels.0.caution=inferred
    expect_exit 0 ferry verify --device cpu --shadow --kernels port/target/port.ptx -- ./app
}

test_a_wrong_value_a_panic_and_a_stub_are_failures() {
    cat >spoiled <<'END'
#!/usr/bin/env bash
sed -i -e '/void k1(/,/^}/s/{{seed}}/{{seed + 1LL}}/' \
    -e '/void k2(/,/^}/s/{{seed}}/{{ints[n << 20]}}/' \
    -e '/void k3(/,/^}/s/results\[i\] = kept;/again: if (n++ < 0) goto again; &/' kernels.cu
exec ferry "$@"
END
    chmod +x spoiled
    TMPDIR=$PWD FERRY=$PWD/spoiled expect_exit 1 "$RUN" 1 4
    expect_output "seed 1: differs: results[" "seed 2: panic: " "seed 3: stub: " "4 kernels, 3 failed"
}

test_bad_arguments_are_trouble() {
    expect_exit 2 "$RUN" 1
    expect_output "FIRST COUNT"
}

run_tests "$@"
