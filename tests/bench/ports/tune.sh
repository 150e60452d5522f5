#!/usr/bin/env bash
# Adds a tuned set for each set of kernel files, on the captures that run.sh has left, and times it.
#
#   tune.sh FOLDER RESULTS [PROGRAM...]
#
# Only kernels whose original takes at least 20 us are tuned. ferry tune stores its choices with the
# source, so this removes the file of choices that it has made, and stops at one that was there.
TEST_DEVICE=gpu
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"

folder=$(realpath "${1:?usage: tune.sh FOLDER RESULTS [PROGRAM...]}") results=$(realpath "$2")
[[ -e $results/untuned.txt ]] || cp "$results/times.txt" "$results/untuned.txt" || exit
sets=()
while read -r set program ports; do
    (($# == 2)) || [[ " ${*:3} " == *" $program "* ]] || continue
    tuned=$folder/$program/tuned-$set.ptx
    cp "$folder/$program/$set.ptx" "$tuned"
    choices=$(sed -n 's|^// ferry-tuning: "\(.*\)"$|\1|p' "$tuned")
    printf -v choices %b "${choices//%/\\x}"
    [[ ! -e $choices ]] || fail "$program has been tuned already: $choices"
    ferry tune "$results/captures/$program"/*/ --kernels "$tuned" --only "$ports" \
        >"$results/logs/$program.$set.tune" 2>&1 || echo "$program, $set: see $results/logs"
    rm -f "$choices" "$tuned.tuning"
    sets+=("tuned-$set")
done < <(awk '$6 >= 20 { ports[$3 " " $4] = ports[$3 " " $4] $5 "," }
    END { for (key in ports) print key, ports[key] }' "$results/untuned.txt" | sort)
SETS="${sets[*]}" "$(dirname "$0")/run.sh" "$@"
