#!/usr/bin/env bash
# Times ferry diff on cached text files, by processor time, and prints a Markdown table. Needs GNU
# time. A speed counts the bytes of one file, although two are read.
#
#   tests/bench/diff/text.sh [MEBIBYTES]     the size of each file (default: 64)
#
#   TEST_BUILD      the build folder (default: build)
set -euo pipefail

build=$(cd "${TEST_BUILD:-$(dirname "$0")/../../../build}" && pwd)
size=${1:-64}
scratch=$(mktemp -d "${TMPDIR:-/tmp}/ferry-bench-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!FERRY_@}"

inputs() {
    "$build/tests/bench/diff/make_text" "$1" "$size" 0 >a.txt
    "$build/tests/bench/diff/make_text" "$1" "$size" 1 >b.txt
}

# row TITLE STATUS ARGUMENT...: the median of three runs, whose verdict must be the expected one.
row() {
    local title=$1 expected=$2 status run
    shift 2
    for run in 1 2 3; do
        status=0
        command time -q -f '%U %S %M' -o "run-$run" "$build/bin/ferry" diff a.txt b.txt "$@" \
            >output 2>&1 || status=$?
        if ((status != expected)); then
            echo "exit status $status, not $expected, for: $title" | cat - output >&2
            exit 1
        fi
    done
    awk '{print $1 + $2, $3}' run-? | sort -g | awk -v title="$title" -v bytes="$(wc -c <a.txt)" \
        'NR == 2 {printf "| %s | %.0f | %.0f |\n", title, bytes / $1 / 1e6, $2 * 1024 / 1e6}'
}

echo "One core of$(grep -m 1 'model name' /proc/cpuinfo | cut -d: -f2)"
printf '\n| Text, with every float off in its last digit | MB/s | Memory, MB |\n|---|---|---|\n'
inputs long
row "columns of \`%.16e\`, \`--rel 1e-12\`" 0 --rel 1e-12
row "the same, no tolerance" 1
row "the same, \`--rel-to-max 1e-12\`, which reads twice" 0 --rel-to-max 1e-12
cp a.txt b.txt
row "the same, but identical" 0
inputs line
row "\`%.16e\`, all in one line" 0 --rel 1e-12
inputs fortran
row "Fortran's \`5D15.8\`, with columns that touch" 0 --rel 1e-6
inputs short
row "a CSV of \`%.6f\`, \`--abs 1e-6\`" 0 --abs 1e-6
inputs log
row "a log, with \`--ignore-lines\`" 0 --rel 1e-12 --ignore-lines 'Wall clock|time per cell'
