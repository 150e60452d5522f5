#!/usr/bin/env bash
# ferry build and cargo ferry build, as commands.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# kernel FILE EXPRESSION [ITEM...]: one kernel, which stores EXPRESSION on line 5.
kernel() {
    cat >"$1" <<END
use ferry::prelude::*;
#[kernel]
pub fn one(#[len(n)] y: &mut [f32], #[len(n)] x: &[f32], n: i32) {
    let i = thread::index_1d();
    y[i] = $2;
}
${*:3}
END
}

crate() {
    mkdir -p "$1/src"
    printf '%s\n' '[package]' 'name = "port"' 'version = "0.0.0"' 'edition = "2021"' \
        '[dependencies]' "ferry = { path = \"$BUILD/share/ferry/kernels/ferry\" }" >"$1/Cargo.toml"
    kernel "$1/src/lib.rs" 'x[i]'
    sed -i '1i #![no_std]' "$1/src/lib.rs"
}

test_an_error_reads_as_rustcs_own_and_keeps_the_last_file() {
    kernel k.rs 'x[i]'
    expect_exit 0 ferry build k.rs -o k.ptx
    cp k.ptx before
    kernel k.rs '1.0_f64'
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output "error[E0308]: mismatched types" "--> k.rs:5:12"
    cmp before k.ptx
}

test_an_unresolved_symbol_is_an_error_at_build_time() {
    kernel k.rs 'unsafe { nowhere(x[i]) }' 'extern "C" { fn nowhere(x: f32) -> f32; }'
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output nowhere k.rs:5
    [[ ! -e k.ptx ]] || fail "a file was written"
}

test_each_float_policy_shows_in_ptx_that_ptxas_takes() {
    local policy
    kernel k.rs '(x[i] * x[0] + 1.0).sin() / x[1]'
    for policy in contract strict fast; do
        expect_exit 0 ferry build k.rs --float $policy -o $policy.ptx
        expect_exit 0 ptxas -arch sm_90 $policy.ptx
    done
    expect_equal "$(grep -l 'div\.rn\.f32' ./*.ptx | xargs)" "./contract.ptx ./strict.ptx"
    expect_equal "$(grep -l 'sin\.approx\.ftz' ./*.ptx | xargs)" ./fast.ptx
    (($(grep -c fma contract.ptx) > $(grep -c fma strict.ptx))) || fail "strict fuses as much"
    grep -qE '\.loc\s+[0-9]+ 5 ' contract.ptx || fail "the line is not in the PTX"
}

# code FILE: without the path in its line information, and the hash that covers that.
code() {
    sed '1d; /\.file/d; /^\/\/ ferry-\(source\|tuning\):/d' "$1"
}

test_the_same_source_gives_the_same_code_in_any_folder() {
    crate a/port
    crate "b c/port"
    expect_exit 0 ferry build a/port -o a.ptx
    expect_exit 0 ferry build "b c/port" -o b.ptx
    cmp <(code a.ptx) <(code b.ptx)
    grep -q 'file.*b c/port/src/lib.rs' b.ptx
    sed -i 's/= x\[i\]/= -x[i]/' a/port/src/lib.rs
    expect_exit 0 ferry build a/port -o a.ptx
    ! cmp -s a.ptx b.ptx || fail "the edit was missed"
}

test_an_older_source_is_not_taken_for_the_one_that_was_built_last() {
    crate a/port
    crate b/port
    sed -i 's/= x\[i\]/= -x[i]/' b/port/src/lib.rs
    touch -d yesterday b/port/src/lib.rs
    expect_exit 0 ferry build a/port -o a.ptx
    ! grep -q neg.f32 a.ptx || fail "the first crate negates"
    expect_exit 0 ferry build b/port -o b.ptx
    grep -q neg.f32 b.ptx || fail "a crate of the same name was taken for it"
    cp -p b/port/src/lib.rs a/port/src/lib.rs
    expect_exit 0 ferry build a/port -o a.ptx
    grep -q neg.f32 a.ptx || fail "a file that was restored with its date was missed"
}

test_a_new_crate_does_not_compile_ferrys_own_again() {
    [[ $BUILD != *' '* ]] || skip "cargo reuses no crate whose path has a space"
    crate first
    crate second
    expect_exit 0 ferry build first -o first.ptx
    printf '#!/bin/sh\necho "$*" >>"%s/calls"\nexec "$@"\n' "$PWD" >wrapper
    chmod +x wrapper
    RUSTC_WRAPPER=$PWD/wrapper expect_exit 0 ferry build second -o second.ptx
    [[ $(grep -o -- '--crate-name [a-z][a-z_]*' calls) == '--crate-name port' ]] ||
        fail "compiled: $(cat calls)"
}

# cargo starts a crate as soon as it has the metadata of those that it depends on.
test_a_crate_may_be_finished_before_one_that_it_depends_on() {
    crate port
    mkdir -p slow/src
    printf '%s\n' '[package]' 'name = "slow"' 'edition = "2021"' >slow/Cargo.toml
    echo '#![no_std]' >slow/src/lib.rs
    echo 'slow = { path = "../slow" }' >>port/Cargo.toml
    cat >wrapper <<END
#!/bin/sh
"\$@" || exit
case "\$*" in
*'--crate-name port '*) touch "$PWD/finished" ;;
*'--crate-name slow '*) timeout 120 sh -c 'until [ -e "$PWD/finished" ]; do sleep 0.1; done; sleep 0.5' ;;
esac
END
    chmod +x wrapper
    CARGO_BUILD_JOBS=3 RUSTC_WRAPPER=$PWD/wrapper expect_exit 0 ferry build port -o port.ptx
    expect_in port.ptx '.entry one('
}

test_a_crate_that_lacks_ferry_is_told_the_line_to_add() {
    crate port
    sed -i '/^ferry/d' port/Cargo.toml
    expect_exit 2 ferry build port -o port.ptx
    expect_output 'ferry = { path = "'
}

test_cargo_ferry_builds_the_crate_that_it_is_in() {
    crate port
    expect_exit 0 ferry build port -o direct.ptx
    cd port/src
    expect_exit 0 cargo ferry build
    expect_output /port/target/port.ptx
    cmp ../target/port.ptx ../../direct.ptx
    cd ../..
    expect_exit 2 cargo ferry build
    expect_output "no Cargo.toml"
}

test_a_file_that_ferry_did_not_make_is_kept() {
    kernel k.rs 'x[i]'
    echo mine | tee mine.ptx >mine.h
    expect_exit 2 ferry build k.rs -o mine.ptx
    expect_exit 2 ferry build k.rs -o k.ptx --header mine.h
    expect_output "mine.h exists, and ferry build did not make it"
    expect_equal "$(cat mine.ptx mine.h | xargs)" "mine mine"
    expect_exit 2 ferry build k.rs -o both --header both
    grep -q '\.entry one' both || fail "the header took the kernel file's place"
}

test_source_that_has_no_kernel_is_named() {
    echo 'pub fn helper() {}' >k.rs
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output "k.rs has no kernel"
    expect_exit 2 ferry build missing.rs -o k.ptx
    expect_output "cannot read missing.rs"
}

test_the_header_of_every_kind_of_kernel_is_c_and_cpp() {
    local crate flags=(-Wall -Wextra -Werror -fsyntax-only -isystem "$(cmake_path FERRY_CUDA_INCLUDE)")
    kernel k.rs 'x[i]'
    expect_exit 0 ferry build k.rs -o k.ptx --header one.h
    for crate in tests/kernels/port kernels/euler2d; do
        expect_exit 0 ferry build "$ROOT/$crate" -o k.ptx --header k.h
        printf '#include "%s"\n' k.h one.h >two.c
        expect_exit 0 cc -std=c11 "${flags[@]}" two.c
        expect_exit 0 c++ -std=c++11 "${flags[@]}" -x c++ two.c
    done
}

run_tests "$@"
