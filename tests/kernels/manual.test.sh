#!/usr/bin/env bash
# The examples in the manual's pages on kernels build, and so does each entry of their tables.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

# split_blocks PAGE LANGUAGE: writes each fenced block to a file that is named after its line.
split_blocks() {
    awk -v fence="\`\`\`$2" '$0 == fence { file = "line" NR ".block"; next }
                             /^```/ { file = "" }
                             file { print >file }' "$ROOT/docs/$1.md"
    compgen -G '*.block' >/dev/null || fail "$1.md has no $2 block"
}

# table_entries HEADING: each piece of code in the guide's columns of that heading, one a line.
table_entries() {
    awk -F ' [|] ' -v heading="$1 |" '
        !/^[|]/ { inside = 0 }
        inside { for (i = 2; i <= split($2, pieces, "`"); i += 2) print pieces[i] }
        $2 == heading { inside = 1 }' "$ROOT/docs/reference/cuda-to-rust.md"
}

# expect_kernels FILE COUNT: it builds without a warning, and the assembler accepts the result.
expect_kernels() {
    expect_exit 0 ferry build "$1" -o out.ptx
    expect_no_output warning
    (($(grep -c '\.entry ' out.ptx) >= $2)) || fail "$1 gave fewer than $2 kernels"
    expect_exit 0 nvcc -cubin -arch=sm_90 -Xptxas -O0 -o out.cubin out.ptx
}

expect_examples_build() {
    local block
    split_blocks "$1" rust
    for block in *.block; do
        echo "pub mod ${block%.block} { use ferry::prelude::*;"
        grep -v '^use ferry::prelude' "$block"
        echo "}"
    done >examples.rs
    expect_kernels examples.rs "$(grep -c '^#\[kernel' examples.rs)"
}

test_the_examples_of_writing_kernels_build() {
    expect_examples_build guides/writing-kernels
    rm ./*.block
    expect_examples_build reference/link
}

test_the_examples_of_newer_gpus_build() {
    expect_examples_build guides/newer-gpus
}

test_the_examples_of_asynchronous_copies_build() {
    expect_examples_build guides/async-copies
}

test_the_examples_of_half_precision_build() {
    expect_examples_build guides/half-and-complex
}

test_the_examples_of_tensor_cores_build() {
    expect_examples_build guides/tensor-cores
}

test_the_examples_of_the_guide_build_in_both_languages() {
    expect_examples_build reference/cuda-to-rust
    rm ./*.block
    split_blocks reference/cuda-to-rust cuda
    cat ./*.block >examples.cu
    expect_exit 0 nvcc -ptx -o examples.ptx examples.cu
}

test_every_parameter_and_expression_in_the_guide_builds() {
    local values='n: i32, nx: i32, ny: i32, pitch: usize'
    local more='x: f32, y: f32, z: f32, d: f64, u: u32, mask: u32, c: bool, p: *mut f32,
                a: &Atomic<i32>, t: Texture<f32>'
    table_entries "Rust parameter" >parameters
    table_entries "Rust expression" >expressions
    (($(wc -l <parameters) > 20 && $(wc -l <expressions) > 80)) || fail "a table was not found"
    {
        echo '#![allow(unused)] use ferry::prelude::*;'
        awk -v values="$values" '{ print "#[kernel] unsafe fn k" NR "(" values ", " $0 ") {}" }' parameters
        echo "#[kernel] unsafe fn all($values, $more) { let tile = Tile::<f32, 1>::new();"
        sed 's/.*/core::hint::black_box(&);/' expressions
        echo '}'
    } >tables.rs
    expect_kernels tables.rs $(($(wc -l <parameters) + 1))
}

test_the_unsound_examples_fail_as_their_comments_say() {
    local block reason
    split_blocks internals/soundness rust,compile_fail
    for block in *.block; do
        reason=$(sed -n 's|.* // ||p' "$block")
        [[ $reason ]] || fail "$block gives no reason"
        sed -e '1i use ferry::prelude::*;' -e 's| // .*||' "$block" >example.rs
        expect_exit 2 ferry build example.rs -o out.ptx
        expect_output "$reason"
    done
}

run_tests "$@"
