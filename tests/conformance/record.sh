#!/usr/bin/env bash
# record.sh FOLDER: writes there what this machine's GPU gives for every case and for heat3d. It
# needs compute capability 9.0 or later. The tests read tests/conformance/recordings.
TEST_DEVICE=gpu
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
set -e

folder=$(realpath "${1:?Usage: record.sh FOLDER}")
scratch=$(mktemp -d "${TMPDIR:-/tmp}/ferry-record-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
gather_cases
for name in "${NAMES[@]}"; do
    conform record "$name" >"$name.txt"
done
mpirun -n 2 "$BUILD/legacy/heat3d/heat3d" "${HEAT3D_JOB[@]}" --output heat3d.h5
mkdir -p "$folder"
cp ./*.txt heat3d.h5 "$folder"
