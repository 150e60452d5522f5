# shellcheck shell=bash
# What the tests of the legacy codes share.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# simulate CODE RANKS FLAG...: runs a legacy code with no kernel swapped.
simulate() {
    local code=$1 ranks=$2
    shift 2
    expect_exit 0 ferry run --device "$DEVICE" -- \
        mpirun -n "$ranks" "$(cuda_program "legacy/$code/$code")" "$@"
}

# The size of the figure that the last run printed after a word, in units of 1e-12.
printed() {
    [[ $(<"$OUTPUT") =~ $1\ -?([0-9]{1,6})\.([0-9]{12}) ]] || fail "no $1 was printed"
    echo $((10#${BASH_REMATCH[1]}${BASH_REMATCH[2]}))
}

# expect_between WHAT LEAST VALUE MOST
expect_between() {
    (($2 <= $3 && $3 <= $4)) || fail "$1 is $3, not from $2 to $4"
}
