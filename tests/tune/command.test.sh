#!/usr/bin/env bash
# ferry tune, and its stored choices. The CPU device stands in for a GPU, and the search has the
# rigged times of rigged.c.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/tune
PROGRAM=$HERE/program-shared
FORM='for=32x1x1 elements=4x unroll=1'

# Makes k.rs, k.ptx and captures/.
prepare() {
    cp "$ROOT/tests/tune/version-1/k.rs" .
    ferry build k.rs -o k.ptx
    ferry capture --device cpu --kernel axpy -o captures -- "$PROGRAM" axpy 4001 32 >/dev/null 2>&1
}

# ferry finds its parts beside itself.
rigged() {
    if [[ ! -d rigged ]]; then
        mkdir -p rigged/{bin,libexec/ferry}
        cp "$BUILD/bin/ferry" rigged/bin/
        ln -s "$BUILD"/{lib,share} rigged/
        ln -s "$BUILD"/libexec/ferry/* rigged/libexec/ferry/
        ln -sf "$HERE/rigged_search" rigged/libexec/ferry/ferry-tune
    fi
    LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu rigged/bin/ferry "$@"
}

# It has no Rust.
tune() {
    rigged --version >/dev/null
    PATH=/nowhere rigged tune "$@"
}

test_the_fastest_form_is_stored_and_later_builds_repeat_it() {
    prepare
    expect_exit 0 tune captures --kernels k.ptx --json tune.json
    expect_output 'tuning axpy (1 of 1)' 'elements a thread: ' '0.50 of the plain time' \
        'TUNED  1 of 1 on sm_90' "$FORM"
    expect_json tune.json format=ferry-tune architecture=90 kernels.0.port=axpy \
        "kernels.0.form=$FORM"
    expect_in k.tuning 'ferry-tuning 1' 'axpy sm_90 ' "$FORM" "$FORM repeated"
    expect_exit 0 ferry replay captures --kernels k.ptx --device cpu
    ferry build k.rs -o again.ptx
    cmp k.ptx again.ptx
    expect_exit 0 tune captures --kernels k.ptx
    cmp k.ptx again.ptx
}

test_a_candidate_with_other_bits_is_rejected() {
    prepare
    TEST_WRONG=1 expect_exit 0 tune captures --kernels k.ptx
    expect_output "rejected $FORM: its bits differ"
    expect_in k.tuning elements=2x
    expect_not_in k.tuning elements=4
}

test_a_gain_within_the_noise_is_not_kept_and_takes_back_an_earlier_choice() {
    prepare
    cp k.ptx plain.ptx
    TEST_GAIN=noisy expect_exit 0 tune captures --kernels k.ptx
    expect_output 'NO GAIN' 'no form beats it beyond the noise'
    [[ ! -e k.tuning ]]
    expect_exit 0 tune captures --kernels k.ptx
    TEST_GAIN=noisy expect_exit 0 tune captures --kernels k.ptx
    expect_not_in k.tuning axpy
    cmp k.ptx plain.ptx
}

test_a_launch_that_finds_its_results_there_is_checked_on_other_data() {
    cp "$ROOT/tests/tune/ports.rs" k.rs
    ferry build k.rs -o k.ptx
    ferry capture --device cpu --kernel bytes --launch 2 -o captures -- "$PROGRAM" axpy 3999 32 again
    expect_exit 0 tune captures --kernels k.ptx
    expect_output 'TUNED  1 of 1'
}

test_a_choice_goes_stale_when_its_kernel_changes_and_not_when_it_moves() {
    prepare
    expect_exit 0 tune captures --kernels k.ptx
    sed -i 's|^#\[kernel\]|// A comment.\n&|' k.rs
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_in k.ptx "$FORM"
    sed -i 's/mul_add(a, /mul_add(-a, /' k.rs
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_output 'axpy has changed since it was tuned for sm_90'
    expect_not_in k.ptx ferry-form
    sed -i 's/fn axpy/fn saxpy/' k.rs
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_output 'has a form for axpy, which is no port'
}

test_each_architecture_keeps_its_choice_and_machine_code_has_the_forms() {
    prepare
    expect_exit 0 tune captures --kernels k.ptx
    sed -i 's/sm_90\(.*\)4x/sm_80\18x/' k.tuning
    expect_exit 0 tune captures --kernels k.ptx
    expect_equal "$(grep -c '^axpy sm_[89]0 .*unroll=1$' k.tuning)" 2
    expect_exit 0 ferry build k.rs -o k.ptx --arch sm_90
    expect_in k.ptx 'sm_80 for=32x1x1 elements=8x' 'ferry-architecture: sm_90'
    expect_exit 0 ferry replay captures --kernels k.ptx --device cpu
}

test_away_from_the_source_the_choices_go_beside_the_kernel_file() {
    prepare
    mv k.rs away.rs
    expect_exit 0 tune captures --kernels k.ptx
    expect_output 'The source is not here' "$PWD/k.tuning"
    mv away.rs k.rs && mv k.ptx.tuning k.tuning
    ferry build k.rs -o again.ptx
    cmp k.ptx again.ptx
}

test_a_linked_program_runs_the_form() {
    prepare
    expect_exit 0 tune captures --kernels k.ptx
    ferry link --kernels k.ptx --device cpu "$HERE/program.o" -o ports.c
    nvcc ports.c "$HERE/program.o" "$BUILD/lib/libferry_link.a" -cudart shared -o linked
    local plain
    plain=$(ferry run --device cpu -- "$PROGRAM" axpy 777 32)
    expect_equal "$(ferry run --device cpu --results linked.results -- ./linked axpy 777 32)" "$plain"
    expect_json linked.results/*.record.json kernels.0.name=axpy "kernels.0.symbol=axpy\$tuned0"
}

# A migration's steps go through bin/ferry, which here gives them the CPU device for a GPU.
test_a_migration_tunes_and_then_verifies_the_forms() {
    need_clang
    cat >app.cu <<'END'
__global__ void scale(float *y, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i] + 1;
}
int main() {
    float *y, *x;
    cudaMalloc(&y, 8000), cudaMalloc(&x, 8000), cudaMemset(x, 1, 8000), cudaMemset(y, 0, 8000);
    scale<<<63, 32>>>(y, x, 2000);
    return cudaDeviceSynchronize();
}
END
    nvcc -arch=sm_90 -cudart shared app.cu -o app
    rigged --version
    mv rigged/bin/ferry rigged/bin/real
    cat >rigged/bin/ferry <<END
#!/usr/bin/env bash
[[ \$1 != doctor ]] || exit 0
[[ \$1 != tune ]] || export LD_LIBRARY_PATH=${BUILD@Q}/lib/ferry/cpu
exec "\${0%/*}/real" "\${@/--device=gpu/--device=cpu}"
END
    chmod +x rigged/bin/ferry
    expect_exit 0 rigged/bin/real migrate --source app.cu -o port --vary 2 -- ./app
    expect_output 'tune     1 port' 'What tuning has gained'
    expect_in port/ferry.tuning 'scale sm_90' elements=
    expect_exit 0 ferry run --device cpu --require-verified --kernels port/target/port.ptx \
        --results run -- ./app
    expect_json run/*.record.json kernels.0.tuned=1
}

# The hash in the fixture is that of another compiler's code.
test_version_1_of_the_file_is_read_as_editors_save_it() {
    prepare
    expect_exit 0 tune captures --kernels k.ptx
    local code
    code=$(awk '$1 == "axpy" { print $3; exit }' k.tuning)
    { printf '\xef\xbb\xbf' && sed -E "s/[0-9a-f]{32}/$code/; s/\$/\r/" \
        "$ROOT/tests/tune/version-1/k.tuning"; } >k.tuning
    expect_exit 0 ferry build k.rs -o k.ptx
    expect_in k.ptx 'sm_80 for=256x1x1 block=128x1x1 elements=4x unroll=1 wide uniform registers=32' \
        'sm_90 for=32x8x1 unroll=16'
}

test_a_file_of_choices_that_is_wrong_or_the_users_is_left_alone() {
    prepare
    local hash=0123456789abcdef0123456789abcdef content
    for content in 'my notes' 'ferry-tuning 2' $'ferry-tuning 1\naxpy sm_90' \
        $'ferry-tuning 1\naxpy sm_90 '$hash' for=32x1x1 elements=99x' \
        $'ferry-tuning 1\naxpy sm_90 '$hash' for=32x1x1 block=1024x1x1 registers=128'; do
        echo "$content" >k.tuning
        expect_exit 2 tune captures --kernels k.ptx
        expect_output k.tuning: 'remove the file'
        expect_equal "$(<k.tuning)" "$content"
    done
    expect_exit 2 ferry build k.rs -o k.ptx
}

test_a_stored_form_cannot_move_threads_that_depend_on_each_other() {
    cp "$ROOT/tests/tune/ports.rs" k.rs
    "$HERE/add_forms" "$HERE/ports.ptx" k.tuning 'for=32x1x1 unroll=2' >/dev/null
    sed -i '/^histogram/s/unroll=2/elements=2x/' k.tuning
    expect_exit 2 ferry build k.rs -o k.ptx
    expect_output 'histogram cannot have its form for sm_90, since it has atomics'
}

test_with_no_gpu_or_nothing_to_tune_it_exits_2() {
    prepare
    CUDA_VISIBLE_DEVICES='' expect_exit 2 ferry tune captures --kernels k.ptx
    expect_output 'no GPU'
    expect_exit 2 ferry tune captures --kernels k.ptx --device cpu
    expect_output 'no GPU'
    expect_exit 2 tune captures --kernels "$HERE/ports.ptx" --only rows
    expect_output 'nothing to tune'
    expect_exit 2 tune captures --kernels k.ptx --time-limit 0
    truncate -s -20 captures/*.capture
    expect_exit 2 tune captures --kernels k.ptx
    [[ ! -e k.tuning ]]
}

run_tests "$@"
