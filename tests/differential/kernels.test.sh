#!/usr/bin/env bash
# A short run of the differential fuzzer, and a compiler that is wrong in each way that it looks for.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

RUN=$ROOT/tests/differential/run
export TEST_BUILD=$BUILD

# spoil SOURCE_EDIT [PTX_EDIT]: from now on, kernels are built with these sed scripts applied.
spoil() {
    echo "$1" >source.sed
    echo "${2-}" >ptx.sed
    cat >spoiled <<'END'
#!/usr/bin/env bash
here=$(dirname "$0")
sed -f "$here/source.sed" "$2" >spoiled.rs && rm -f "$4" && ferry build spoiled.rs -o "$4" &&
    sed -i -f "$here/ptx.sed" "$4" && cat "$4" >>"$here/built.ptx"
END
    chmod +x spoiled
    export FERRY=$PWD/spoiled
}

# finds KIND: in some of the first kernels.
finds() {
    expect_exit 1 "$RUN" --list 1 8
    expect_output ": $1: "
}

test_random_kernels_agree_with_the_host() {
    local track counts='200 kernels, 0 failed; ([0-9]+) launches agreed, and ([0-9]+) rightly'
    spoil ''
    expect_exit 0 "$RUN" 1 200
    [[ $(<"$OUTPUT") =~ $counts ]] || fail "it gave no counts"
    ((BASH_REMATCH[1] > 4000 && BASH_REMATCH[2] > 4000)) || fail "one outcome is rare"
    for track in safe mixed raw; do
        (($(grep -c "^// ferry: kernel .* $track " built.ptx) >= 10)) || fail "few are $track"
    done
}

test_a_wrong_result_is_reduced_to_a_recipe_that_repeats_it() {
    local seed recipe
    spoil 's/ \* 3 + (v/ * 5 + (v/g'
    expect_exit 1 "$RUN" 1 8
    seed=$(sed -n 's/^seed \([0-9]*\): wrong-result: b0.* on the host, .*/\1/p' "$OUTPUT")
    recipe=$(sed -n 's/^To run it again: .* --reduce //p' "$OUTPUT")
    [[ $recipe == "$seed",* ]] || fail "nothing was cut"
    cd "$BUILD/tests/differential/seed-$seed"
    (($(sed -n '/^    ) {$/,$p' kernels.rs | wc -c) < 400)) || fail "it is still long"
    grep -q '^k0 fails in launch' report.txt || fail "the report lacks the arguments"
    rm -r "$PWD"
    cd "$OLDPWD"
    FERRY='' expect_exit 0 "$RUN" --reduce "$recipe"
    expect_output "seed $seed agrees"
}

test_a_panic_that_is_not_reported_is_found() {
    spoil '' 's/ferry_panic/unwatched/g; s/\btrap;/exit;/'
    finds lost-panic
}

test_a_panic_that_the_host_lacks_is_found() {
    spoil 's/let t = .*;/& assert!(t != 1);/'
    finds false-panic
}

test_a_panic_at_another_line_is_found() {
    spoil '1G'
    finds wrong-panic
}

test_a_stray_read_that_changes_no_result_is_found() {
    spoil 's/if b0.contains(i) {/& unsafe { b0.as_mut_ptr().sub(1).read_volatile() };/'
    finds stray-access
}

test_the_kernels_after_one_that_faults_still_run() {
    spoil '/fn k2(/,/let t =/s/let t = .*;/& unsafe { ptx!("trap;") };/'
    finds no-end
    expect_output "seed 3: " "8 kernels, 1 failed"
}

test_a_kernel_that_does_not_build_is_named() {
    spoil '/^\/\/ 6$/a compile_error!("spoiled");'
    finds no-build
    expect_output "seed 6: no-build: error: spoiled" "8 kernels, 1 failed"
}

test_bad_arguments_are_trouble() {
    expect_exit 2 "$RUN" 1
    expect_output "FIRST COUNT"
    expect_exit 2 "$RUN" --reduce seven
    expect_output "'seven' is no recipe"
}

run_tests "$@"
