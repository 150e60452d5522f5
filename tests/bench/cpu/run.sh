#!/usr/bin/env bash
# Runs heat3d on the CPU device, and prints Markdown tables of speed and memory. Needs GNU time.
# Exits 1 if a core runs under 200 million thread-instructions a second, or if memory passes the
# program's allocations by 100 MB.
#
#   TEST_BUILD      the build folder (default: build)
#   BENCH_REPEATS   each figure is the median of this many runs (default: 3)
# shellcheck source=../../lib.sh
. "$(dirname "$0")/../../lib.sh"
set -e

repeats=${BENCH_REPEATS:-3}
cores=$(nproc)
scratch=$(mktemp -d "${TMPDIR:-/tmp}/ferry-bench-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
OUTPUT=output
status=0

# measure SIZE STEPS FLAG...: sets `instructions`, `nanoseconds` (in launches, decoding included),
# `allocated` and `resident` (bytes).
measure() {
    local size=$1 steps=$2 i
    shift 2
    for ((i = 0; i < repeats; i++)); do
        expect_exit 0 command time -f %M -o resident ferry run --device cpu "$@" -- \
            env FERRY_INTERNAL_CPU_TOTALS=1 "$BUILD/legacy/heat3d/heat3d-shared" \
            --size "$size" --steps "$steps"
        [[ $(<output) =~ totals:\ ([0-9]+)\ instructions\ ([0-9]+)\ nanoseconds\ ([0-9]+) ]] ||
            fail "the CPU device gave no totals"
        echo "${BASH_REMATCH[2]} ${BASH_REMATCH[1]} ${BASH_REMATCH[3]} $((1024 * $(<resident)))"
    done >runs
    read -r nanoseconds instructions allocated resident < <(sort -n runs | sed -n "$((repeats / 2 + 1))p")
    # heat3d also holds one field on the host.
    allocated=$((allocated + 8 * (size + 2) ** 3))
}

speed_row() {
    rate=$((1000 * instructions / nanoseconds))
    echo "| $1 | $2 | $((instructions / 1000000)) | $((nanoseconds / 1000000)) | $rate | $((rate / $2)) |"
}

grep -m 1 'model name' /proc/cpuinfo | cut -d : -f 2 || true
echo
echo "| Run | Threads | Million instructions | ms | Million a second | For each thread |"
echo "|---|---:|---:|---:|---:|---:|"
for threads in $(printf '%s\n' 1 "$cores" | uniq); do
    measure 128 20 --cpu-threads "$threads"
    speed_row "128³, 20 steps" "$threads"
    ((rate / threads >= 200)) || status=1
done
measure 64 10 --check
speed_row "64³, 10 steps, \`--check\`" 1

echo
echo "| Run | The program's allocations, MB | Peak resident, MB | Beyond them, MB |"
echo "|---|---:|---:|---:|"
memory_row() {
    echo "| $1 | $((allocated / 1000000)) | $((resident / 1000000)) | $(((resident - allocated) / 1000000)) |"
}
repeats=1
for size in 64 320; do
    measure "$size" 1
    memory_row "$size³"
    ((resident - allocated <= 100000000)) || status=1
done
measure 128 1 --check
memory_row "128³, \`--check\`"
exit $status
