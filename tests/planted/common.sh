# shellcheck shell=bash
# What the tests of the three ports share. A script sets CODE before it sources this, and FLAGS, the
# code's own, after. Each bug in CODE.bugs becomes a test.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

BUGS=$ROOT/tests/planted/$CODE.bugs
PLANTED=$BUILD/tests/planted/$CODE.ptx
RANKS=1
FLAGS=()
TOLERANCE=() # that a correct port needs in a shadow run
ROUNDING=()  # by which two plain runs may differ; with none, they are equal byte for byte

# job STATUS run|verify FLAG...: runs the code under ferry with RANKS ranks, to write out.h5.
job() {
    expect_exit "$1" ferry "$2" --device "$DEVICE" "${@:3}" -- \
        mpirun -n "$RANKS" "$(cuda_program "legacy/$CODE/$CODE")" "${FLAGS[@]}" --output out.h5
}

# with_bug NAME STATUS run|verify FLAG...: likewise, with that bug among the correct kernels, or with
# no bug if NAME is "none".
with_bug() {
    local word name port left_out=()
    while read -r word name port; do
        if [[ $word == bug && $name == "$1" ]]; then
            left_out+=(--except "$port")
        elif [[ $word == bug ]]; then
            left_out+=(--except "bug_$name")
        fi
    done <"$BUGS"
    job "${@:2}" --kernels "$PLANTED" "${left_out[@]}"
}

# expect_plain_output FILE: it is what the code writes when no port is loaded.
expect_plain_output() {
    mv "$1" shadowed.h5
    job 0 run
    if ((${#ROUNDING[@]})); then
        expect_exit 0 ferry diff "${ROUNDING[@]}" out.h5 shadowed.h5
    else
        expect_equal "$(cksum <shadowed.h5)" "$(cksum <out.h5)"
    fi
}

# expect_located NAME LAUNCH RANK ELEMENT: the last three as in the list of bugs.
expect_located() {
    local name=$1 launch=$2 rank=$3 element=${4//\[/\\[} where
    element=${element//,/, } RANKS=$((rank + 1))
    with_bug "$name" 1 verify --shadow "${TOLERANCE[@]}" --output out.h5 --results results
    cat "$OUTPUT"
    where=$(grep -m 1 'first at' "$OUTPUT")
    local pattern="*first at bug_$name, launch $launch, rank $rank: $element*"
    # shellcheck disable=SC2053
    [[ $where == $pattern ]] ||
        fail "it is not placed at launch $launch, rank $rank, $4"
    expect_equal "$(grep -c '^DIFFERS' "$OUTPUT")" 1
    expect_no_output "differs only by"
    expect_plain_output results/shadow/outputs/out.h5
}

test_the_correct_ports_pass() {
    RANKS=2
    with_bug none 0 verify --shadow "${TOLERANCE[@]}" --output out.h5 --results results
    expect_output MATCH
    expect_plain_output results/shadow/outputs/out.h5
}

make_tests_of_bugs() {
    local word name rest place
    while read -r word rest; do
        if [[ $word == bug ]]; then
            name=${rest%% *}
        elif [[ $word == at ]]; then
            read -r -a place <<<"$rest"
            eval "test_${name}_is_located_and_harmless() { expect_located $name ${place[*]@Q}; }"
        fi
    done <"$BUGS"
}

make_tests_of_bugs
