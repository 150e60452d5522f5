#!/usr/bin/env bash
# Times ferry diff beside h5diff on cached files, and prints Markdown tables. Needs GNU time.
#
#   tests/bench/diff/run.sh [speed] [growth]     both by default; growth needs 21 GiB of disk
#   BENCH_OTHER=FERRY tests/bench/diff/run.sh other    processor time beside another ferry
#
#   TEST_BUILD      the build folder (default: build)
#   BENCH_INPUTS    a folder that keeps the inputs between runs (default: one in TMPDIR, removed)
#   BENCH_REPEATS   each time is the median of this many runs, after one to warm up (default: 3)
set -euo pipefail

build=$(cd "${TEST_BUILD:-$(dirname "$0")/../../../build}" && pwd)
ferry=$build/bin/ferry
repeats=${BENCH_REPEATS:-3}
scratch=$(mktemp -d "${TMPDIR:-/tmp}/ferry-bench-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
inputs=$(realpath "${BENCH_INPUTS:-$scratch}")
cd "$scratch"
unset "${!FERRY_@}"

# input KIND SIZE SIDE [COPY]: prints its path.
input() {
    local path=$inputs/$1-$2-$3${4:-}.h5
    if [[ ! -f $path ]]; then
        "$build/tests/bench/diff/make_input" "$1" "$2" "$3" "$path.part"
        mv "$path.part" "$path"
        sync "$path"
    fi
    echo "$path"
}

# measure STATUS COMMAND...: sets `seconds` and `megabytes`. The verdict must be the expected one.
measure() {
    local expected=$1 status start i
    shift
    for ((i = 0; i <= repeats; i++)); do
        status=0
        start=$EPOCHREALTIME
        command time -q -f %M -o memory "$@" >output 2>&1 || status=$?
        ((i == 0)) || echo "$start $EPOCHREALTIME $(<memory)"
        if ((status != expected)); then
            echo "exit status $status, not $expected, from: $*" | cat - output >&2
            exit 1
        fi
    done >runs
    seconds=$(awk '{print $2 - $1}' runs | sort -g | sed -n "$(((repeats + 1) / 2))p")
    megabytes=$(awk '$3 > most {most = $3} END {printf "%.0f", most * 1024 / 1e6}' runs)
}

# race TITLE STATUS ARGUMENT...
race() {
    local title=$1 status=$2 theirs
    shift 2
    measure "$status" h5diff "$@"
    theirs=$seconds
    measure "$status" "$ferry" diff "$@"
    printf '| %s | %.2f | %.2f | %.1f× | %s |\n' "$title" "$theirs" "$seconds" \
        "$(awk "BEGIN {print $theirs / $seconds}")" "$megabytes"
}

speed() {
    printf '\n| Files | h5diff, s | ferry, s | Faster by | ferry, MB |\n|---|---|---|---|---|\n'
    race "1 GiB of contiguous f64, identical" 0 "$(input plain 1024 0)" "$(input plain 1024 0 copy)"
    race "one ULP apart, \`-p 1e-9\`" 0 -p 1e-9 "$(input plain 1024 0)" "$(input plain 1024 1)"
    race "one ULP apart, no tolerance" 1 "$(input plain 1024 0)" "$(input plain 1024 1)"
    race "big-endian, identical" 0 "$(input big-endian 1024 0)" "$(input big-endian 1024 0 copy)"
    race "big-endian, one ULP apart, \`-p 1e-9\`" 0 -p 1e-9 "$(input big-endian 1024 0)" \
        "$(input big-endian 1024 1)"
    race "256 MiB with shuffle and gzip, one ULP apart, \`-p 1e-9\`" 0 -p 1e-9 \
        "$(input gzip 256 0)" "$(input gzip 256 1)"
    race "1 GiB of i32, one apart, \`-d 1\`" 0 -d 1 "$(input integers 1024 0)" "$(input integers 1024 1)"
    race "1 GiB of booleans, identical" 0 "$(input mask 1024 0)" "$(input mask 1024 0 copy)"
    race "100,000 datasets of 16 values, identical" 0 "$(input many 100000 0)" \
        "$(input many 100000 0 copy)"
}

# alone TITLE KIND SIZE
alone() {
    measure 0 "$ferry" diff --ulp 1 "$(input "$2" "$3" 0)" "$(input "$2" "$3" 1)"
    printf '| %s | %.2f | %s |\n' "$1" "$seconds" "$megabytes"
    rm -f "$scratch"/*.h5
}

growth() {
    printf '\n| Files, one ULP apart | ferry, s | ferry, MB |\n|---|---|---|\n'
    alone "1 GiB of contiguous f64" plain 1024
    alone "4 GiB" plain 4096
    alone "10 GiB" plain 10240
    alone "10¹⁸ values, 1,000 chunks written" sparse 1000
    alone "10,000 chunks" sparse 10000
    alone "100,000 chunks" sparse 100000
}

# beside TITLE ARGUMENT...: the two take turns, on one thread each, and must find a match.
beside() {
    local title=$1 TIMEFORMAT='%3U %3S' i who medians=()
    shift
    rm -f times.*
    for ((i = 0; i <= repeats; i++)); do
        { time "$BENCH_OTHER" diff --threads 1 "$@" >output 2>&1; } 2>>times.other
        { time "$ferry" diff --threads 1 "$@" >output 2>&1; } 2>>times.this
    done
    for who in other this; do
        medians+=("$(awk 'NR > 1 {print 1000 * ($1 + $2)}' times.$who | sort -g |
            sed -n "$(((repeats + 1) / 2))p")")
    done
    printf '| %s | %s | %s |\n' "$title" "${medians[@]}"
    rm -f "$scratch"/*.h5
}

other() {
    printf '\n| Files | The other, ms | This, ms |\n|---|---|---|\n'
    beside "one dataset of 16 values" "$(input many 1 0)" "$(input many 1 0 copy)"
    beside "256 MiB of f64, identical" "$(input plain 256 0)" "$(input plain 256 0 copy)"
    beside "one ULP apart" -p 1e-9 "$(input plain 256 0)" "$(input plain 256 1)"
    beside "64 MiB with gzip, one ULP apart" -p 1e-9 "$(input gzip 64 0)" "$(input gzip 64 1)"
    beside "256 MiB of booleans" "$(input mask 256 0)" "$(input mask 256 0 copy)"
    beside "1,000 sparse chunks" --ulp 1 "$(input sparse 1000 0)" "$(input sparse 1000 1)"
    beside "10,000 datasets" "$(input many 10000 0)" "$(input many 10000 0 copy)"
}

echo "$(nproc) cores of$(grep -m 1 'model name' /proc/cpuinfo | cut -d: -f2); $(h5diff --version)"
(($#)) || set -- speed growth
for part; do
    case $part in
    speed) speed ;;
    growth) growth ;;
    other) other ;;
    *) echo "Usage: $0 [speed] [growth] [other]" >&2 && exit 2 ;;
    esac
done
