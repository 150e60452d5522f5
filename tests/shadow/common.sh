# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PROGRAM=$(cuda_program tests/shadow/program)
PORTS=$BUILD/tests/shadow/ports.ptx

# shadow CASE PORT [FLAG...]: shadows that port, with the record in ./records.
shadow() {
    rm -rf records
    expect_exit 0 ferry run --device "$DEVICE" --results records --shadow --only "$2" "${@:3}" \
        --kernels "$PORTS" -- "$PROGRAM" "$1"
}

# shadow_unseen CASE PORT [FLAG...]: and the program computes what it does without the port.
shadow_unseen() {
    local plain
    plain=$(ferry run --device "$DEVICE" --results plain -- "$PROGRAM" "$1")
    [[ $plain == "hash "* ]] || fail "the plain run printed: $plain"
    shadow "$@"
    expect_output "$plain"
}

# expect_shadow KEY=VALUE...: of the kernel that was shadowed.
expect_shadow() {
    local pair found
    found=$(json_lines records/*.record.json | sed -n 's/^kernels\.[0-9]*\.shadow\.//p')
    for pair; do
        grep -qxF -- "$pair" <<<"$found" || fail "the record lacks $pair; it has:"$'\n'"$found"
    done
}

# expect_first CASE PORT ELEMENT ORIGINAL PORT_VALUE [FLAG...]
expect_first() {
    shadow_unseen "$1" "$2" "${@:6}"
    expect_shadow "first_element=$3" "first_original=$4" "first_port=$5"
    expect_output "DIFFERS at launch" "$3  C++ $4  Rust $5"
}
