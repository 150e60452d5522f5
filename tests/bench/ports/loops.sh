#!/usr/bin/env bash
# The time loops of heat3d, euler2d and md, with no ports and with each set of them, in turns.
#
#   loops.sh FOLDER [ROUNDS]
#
# FOLDER is from prepare.sh. Each figure is the least of the rounds, in seconds, so the driver has
# compiled the ports in an earlier one. TEST_BUILD names the build folder.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"

folder=$(realpath "${1:?usage: loops.sh FOLDER [ROUNDS]}") rounds=${2:-2}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 2

# measure CODE ARGUMENT...
measure() {
    local set wrapper
    for ((round = 0; round < rounds; round++)); do
        for set in none ${SETS:-written translated}; do
            wrapper=(ferry run --kernels "$folder/$1/$set.ptx" --)
            [[ $set != none ]] || wrapper=()
            "${wrapper[@]}" "$folder/$1/app" "${@:2}" --timing 2>log |
                awk -v set="$set" '/time loop took/ { print set, $(NF - 1) }'
        done
    done | sort -k 1,1 -k 2,2n | awk -v code="$1" '!seen[$1]++ { print code, $0 }'
}

measure heat3d --size 384 --steps 400 --no-output
measure euler2d --nx 2048 --ny 2048 --steps 1500
measure md --size 64 --steps 300
