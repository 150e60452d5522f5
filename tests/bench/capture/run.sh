#!/usr/bin/env bash
# What it costs to capture one launch of heat3d's step and to replay it, beside writing the same
# number of bytes with dd.
#
#   run.sh [SIZE [LAUNCH]]
#
# TEST_BUILD names the build folder, TEST_DEVICE the device (here gpu by default), and TMPDIR the
# disk. Needs no more than bash and coreutils.
TEST_DEVICE=${TEST_DEVICE:-gpu}
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
set -e

size=${1:-512} launch=${2:-100}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
OUTPUT=output
job=("$(cuda_program legacy/heat3d/heat3d)" --size "$size" --steps "$launch" --timing)
mib=$((2 * (size + 2) ** 3 * 8 >> 20))

# measure LABEL COMMAND...
measure() {
    local start=${EPOCHREALTIME//[!0-9]/}
    expect_exit 0 "${@:2}"
    printf '%-32s %6d ms\n' "$1" $(((${EPOCHREALTIME//[!0-9]/} - start) / 1000))
    grep "time loop" output || true
}

measure "plain job" ferry run --device "$DEVICE" -- "${job[@]}"
measure "job with a capture" ferry capture --device "$DEVICE" --kernel step --launch "$launch" \
    -o c -- "${job[@]}"
measure "dd of $mib MiB, with fsync" dd if=/dev/zero of=zeros bs=1M count="$mib" conv=fsync
echo "The capture holds $mib MiB in $(($(cat c/* | wc -c) >> 20)) MiB."
measure replay ferry replay c --device "$DEVICE" --kernels "$BUILD/tests/toolchain/heat3d.ptx"
grep -E "^MATCH|matches|device" output
