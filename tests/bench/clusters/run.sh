#!/usr/bin/env bash
# run.sh [--tiny]: times a cluster reduction in Rust against nvcc's, through ferry's swap, and
# compares their outputs bit for bit. TEST_BUILD names the build folder, and TEST_DEVICE=cpu
# rehearses without a GPU.
TEST_DEVICE=${TEST_DEVICE:-gpu}
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
ferry run --kernels "$BUILD/tests/bench/clusters/pairs.ptx" --device "$DEVICE" --results "$results" \
    -- "$(cuda_program tests/bench/clusters/pairs)" "$@"
