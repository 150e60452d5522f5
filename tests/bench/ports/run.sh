#!/usr/bin/env bash
# Times ports against their originals, from captures of whole programs.
#
#   run.sh FOLDER RESULTS [PROGRAM...]
#
# FOLDER has a folder for each program, as prepare.sh makes for the legacy codes. In it, the file
# `job` has the command line, and each K.ptx is a kernel file. The first launch of each ported kernel
# is captured, into RESULTS/captures, where a later run finds it. A job is stopped once nothing has
# been captured for 6 s, or 15 s at its start.
#
# Kernel files of one name form a set, and each set gets two lines of figures, over the kernels whose
# original takes from 20 us to 0.1 s. RESULTS/times.txt has every kernel. SETS="a b" chooses among them.
# TEST_BUILD names the build folder, and TEST_DEVICE=cpu rehearses without a GPU.
TEST_DEVICE=${TEST_DEVICE:-gpu}
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
shopt -s nullglob

mkdir -p "${2:?usage: run.sh FOLDER RESULTS [PROGRAM...]}"/{captures,logs}
folder=$(realpath "$1") results=$(realpath "$2") programs=("${@:3}")
if ((${#programs[@]} == 0)); then
    for job in "$folder"/*/job; do
        programs+=("$(basename "${job%/job}")")
    done
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# targets K.ptx...: the C++ kernel of each port, once.
targets() {
    awk '$1 $2 != "//ferry:" { next }
        $3 == "kernel" { names[++count] = $4 }
        $3 == "replaces" { split($0, quoted, "\""); names[count] = quoted[2] }
        END { for (i in names) print names[i] }' "$@" | sort -u
}

# capture PROGRAM PART KERNEL...
capture() {
    local captures=$results/captures/$1/$2 flags=() command kernel job seen='' now idle=0 saved
    for kernel in "${@:3}"; do
        flags+=(--kernel "$kernel")
    done
    read -ra command <"$folder/$1/job"
    mkdir -p "$captures" && cp -rs "$folder/$1" "$work/$1.$2" && cd "$work/$1.$2" || return
    ferry capture "${flags[@]}" --device "$DEVICE" -o "$captures" -- "${command[@]}" \
        >"$results/logs/$1.$2.capture" 2>&1 </dev/null &
    job=$!
    while kill -0 "$job" 2>/dev/null && sleep 0.5; do
        now=$(find "$captures" -type f -printf '%s ') saved=("$captures"/*.capture)
        if [[ $now == "$seen" ]]; then ((++idle)); else idle=0 seen=$now; fi
        if ((${#saved[@]} == $# - 2 || idle >= (${#seen} ? 12 : 30))); then
            kill "$job" 2>/dev/null
            break
        fi
    done
    wait "$job"
}

# measure PROGRAM PART SET
measure() {
    local captures=("$results/captures/$1/$2"/*.capture) log=$results/logs/$1.$2.$3
    ((${#captures[@]})) || return 0
    rm -rf "$log.results"
    ferry run --kernels "$folder/$1/$3.ptx" --device "$DEVICE" --results "$log.results" \
        --on-refusal original -- "$BUILD/tests/bench/ports/time_captures" "$work/lock" \
        "${captures[@]}" >"$log" 2>&1 || echo "$1, $3: FAILED, see $log"
    grep -h ' is refused: ' "$log"
    json_lines "$log.results"/*.record.json | awk -F '[.=]' -v place="$3 $1" '
        $1 == "kernels" && $3 == "swaps" { swaps = $4 }
        $1 == "kernels" && $3 == "repeated" { repeated = $4 }
        $1 == "kernels" && $3 == "port" {
            way[$4] = repeated ? "repeated" : swaps ? "checked" : "REFUSED"
            repeated = 0
        }
        $1 == "time" { sub(/^time/, place); print $0, way[$3] }' \
        - FS=' ' "$log" >"$work/$1.$2.$3.times"
}

# in_background COMMAND...: waits for a free core first.
in_background() {
    while (($(jobs -pr | wc -l) >= $(nproc))); do
        wait -n
    done
    "$@" &
}

# A program with many kernels runs several times at once, for a part of them each.
for program in "${programs[@]}"; do
    [[ ! -d $results/captures/$program ]] || continue
    mapfile -t kernels < <(targets "$folder/$program"/*.ptx)
    parts=$(((${#kernels[@]} + 11) / 12))
    for ((part = 0; part < parts; part++)); do
        mapfile -t share < <(printf '%s\n' "${kernels[@]}" | sed -n "$((part + 1))~${parts}p")
        in_background capture "$program" "$part" "${share[@]}"
    done
done
wait
echo "captured after $SECONDS s"
for program in "${programs[@]}"; do
    for file in "$folder/$program"/*.ptx; do
        set=$(basename "$file" .ptx)
        [[ " ${SETS:-$set} " == *" $set "* ]] || continue
        for part in "$results/captures/$program"/*; do
            in_background measure "$program" "${part##*/}" "$set"
        done
    done
done
wait
echo "timed after $SECONDS s"

# The columns: the ratios of a repeated and of a first launch, the set, program and port, the three
# times, the spread, the bits, the time of the proof, and which code the swap ran in the end.
awk '!seen[$1, $2, $3]++ { printf "%.3f %.3f %s\n", $5 / $4, $6 / $4, $0 }' "$work"/*.times /dev/null |
    sort -k 3,3 -k 1,1nr >"$results/times.txt"
awk '$10 == "DIFFER" || $12 == "REFUSED" { print }
    $6 >= 20 && $12 != "REFUSED" {
        for (i = 1; i <= 2; i++) {
            if (!$i) continue
            row = $3 (i == 1 ? ", repeated" : ", first")
            count[row]++
            proved[row] += $11 > 0
            logs[row] += log($i)
            near[row] += $i < 1.1
            if ($i > worst[row]) { worst[row] = $i; name[row] = $4 " " $5 }
        }
    }
    END {
        for (row in count) {
            printf "%s: %d kernels, geometric mean %.3f, %d under 1.10, worst %.2f (%s)%s\n", row,
                count[row], exp(logs[row] / count[row]), near[row], worst[row], name[row],
                (row ~ /repeated/ ? ", " proved[row] " proved on the host" : "") | "sort"
        }
    }' "$results/times.txt"
