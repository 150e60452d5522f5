#!/usr/bin/env bash
# run.sh M N K: times two tensor-core matrix products in Rust against nvcc's, through ferry's swap,
# and compares their outputs bit for bit. Each launch has all its checks. TEST_BUILD names the build
# folder.
TEST_DEVICE=gpu
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
ferry run --recheck --kernels "$BUILD/tests/bench/tensor/products.ptx" --results "$results" \
    -- "$(cuda_program tests/bench/tensor/products)" "$@"
