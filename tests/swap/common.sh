# shellcheck shell=bash
# Shared by the swap tests. In these programs a C++ kernel adds 1 and its port adds 100.
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

HERE=$BUILD/tests/swap
APP=$(cuda_program tests/swap/runtime_app)
KERNELS=$HERE/ports.ptx

# swap STATUS PORTS [FLAG...] COMMAND...: runs COMMAND with those ports, and records in ./records.
swap() {
    local status=$1 ports=$2
    shift 2
    rm -rf records
    expect_exit "$status" ferry run --device "$DEVICE" --results records --kernels "$KERNELS" \
        --only "$ports" "$@"
}

# driver_app STATUS WAY [PORT]
driver_app() {
    swap "$1" "${3:-bump}" "$HERE/driver_app" "$HERE/module.ptx" "$2"
}

# expect_printed TEXT: that is all that was printed, but for the warning about an unverified port.
expect_printed() {
    expect_equal "$(sed '/^ferry: warning: .*: it is not verified: /,+1d' "$OUTPUT")" "$1"
}

# expect_mean MEAN: the program's last line.
expect_mean() {
    [[ $(grep '^mean ' "$OUTPUT" | tail -n 1) == "mean $1" ]] || fail "the mean is not $1"
}

# expect_record PATH=VALUE...: in the run's only record.
expect_record() {
    local records=(records/*.record.json)
    expect_equal "${#records[@]}" 1
    expect_json "${records[0]}" "$@"
}

# expect_swaps WAY COUNT MEAN: the runtime program swaps every launch of bump.
expect_swaps() {
    swap 0 bump "$APP" "$1"
    expect_mean "$3"
    expect_record kernels.0.name=bump "kernels.0.launches=$2" "kernels.0.swaps=$2" \
        kernels.0.errors=0 finished=true trouble=null
}

# expect_refusal PORT WAY TEXT...: the program is stopped before it prints a result.
expect_refusal() {
    swap 125 "$1" "$APP" "$2"
    shift 2
    expect_output "cannot swap" "$@"
    expect_no_output "mean "
    expect_record finished=false
}
