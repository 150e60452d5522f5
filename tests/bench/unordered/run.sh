#!/usr/bin/env bash
# run.sh PROGRAM PORTS.ptx [SIDE]: times each kernel of kernels.cu and its port, and compares their
# results. Build the two with nvcc -O3 -cudart shared and ferry build.
set -euo pipefail
ferry=${FERRY:-ferry}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

"$ferry" run --results "$folder/cpp" -- "$1" "${@:3}" >"$folder/cpp.txt"
"$ferry" run --results "$folder/rust" --kernels "$2" -- "$1" "${@:3}" >"$folder/rust.txt"
paste "$folder/cpp.txt" "$folder/rust.txt" |
    awk '{ printf "%-18s nvcc %8.4f ms  Rust %8.4f ms  %5.2f  %s\n", $1, $2, $5, $5 / $2,
                  $3 == $6 ? "same bits" : "DIFFERS"
           differs += $3 != $6 }
         END { exit differs > 0 }'
