# shellcheck shell=bash
# Shared by the tests of kernels from other Rust compilers.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PROGRAM=$(cuda_program tests/foreign/program)
VECADD='void vecadd(const float *a, const float *b, float *c, int n)'

# use oxide|rust_cuda: its PTX becomes k.ptx, and its mappings ferry.yaml.
use() {
    cp "$BUILD/tests/foreign/$1.ptx" k.ptx
    cp "$ROOT/tests/foreign/$1.yaml" ferry.yaml
}

# map CALL [DECLARATION]: the only mapping.
map() {
    printf 'foreign:\n  - cpp: %s\n    rust: %s\n' "${2:-$VECADD}" "$1" >ferry.yaml
}

# on_device STATUS COMMAND ARGUMENT...
on_device() {
    expect_exit "$1" ferry "$2" --device "$DEVICE" --kernels k.ptx "${@:3}"
}

# verify STATUS [WAY]
verify() {
    on_device "$1" verify --shadow --stdout --json verdict.json -- "$PROGRAM" "${@:2}"
}
