#!/usr/bin/env bash
# Holds ferry diff to h5diff's verdicts on h5diff's own test files, which are not part of ferry.
# TEST_H5DIFF_FILES names their folder. Its cases.tsv has a header, and then for each case h5diff's
# exit status, a tab, and the arguments.
source "$(dirname "$0")/lib.sh"

FILES=${TEST_H5DIFF_FILES:-$ROOT/../shared/h5diff-files}

# The departures of docs/reference/h5diff.md that occur there: h5diff's status, ferry's, and what
# ferry says. Each must occur.
DEPARTURES=(
    '0 1 the shapes differ'
    '0 1 the types differ'
    '0 1 it was never written'
    '0 1 : a (group|dataset|named type) against an? (group|dataset|named type|soft link|external link)'
    '0 1 /g2/dset7\.[di]: [12] against [12]$' # members in another order, paired by name
    '0 2 the link target no_file\.h5 of .* is missing'
    '1 2 the link target no_file\.h5 of .* is missing'
)

# Whether each of the differences that ferry listed, or each of its troubles, is such a departure.
departs() {
    local line departure finding=^DIFFERS
    (($2 != 2)) || finding=^ferry:
    grep -q $finding "$OUTPUT" || return 1
    while read -r line; do
        for departure in "${DEPARTURES[@]}"; do
            if [[ $departure == "$1 $2 "* && $line =~ ${departure:4} ]]; then
                echo "$departure" >>"$SEEN"
                continue 2
            fi
        done
        return 1
    done < <(grep $finding "$OUTPUT")
}

test_each_verdict_is_h5diffs_or_a_documented_departure() {
    [[ -f $FILES/cases.tsv ]] || skip "h5diff's test files are absent; set TEST_H5DIFF_FILES"
    local expected arguments status SEEN=$PWD/seen
    : >"$SEEN"
    cd "$FILES"
    while IFS=$'\t' read -r expected arguments; do
        status=0
        # shellcheck disable=SC2086
        ferry diff -r $arguments >"$OUTPUT" 2>&1 </dev/null || status=$?
        [[ $status == "$expected" ]] || departs "$expected" $status ||
            fail "exit status $status, where h5diff gives $expected, for: $arguments"
    done < <(tail -n +2 cases.tsv)
    expect_in "$SEEN" "${DEPARTURES[@]}"
}

run_tests "$@"
