# shellcheck shell=bash
# What the conformance tests share with the script that records their fixtures.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

SUITE=$ROOT/tests/conformance
# shellcheck disable=SC2034
HEAT3D_JOB=(--size 14 --steps 50)

# Makes the folder cases, with the written files and the generated one, and lists them in NAMES.
gather_cases() {
    local file
    cp -r "$SUITE/cases" .
    awk -v count=600 -f "$SUITE/expressions.awk" >cases/expressions.cases
    NAMES=()
    for file in cases/*.cases; do
        [[ $file == */common.cases ]] || NAMES+=("$(basename "$file" .cases)")
    done
}

# conform ACTION NAME: on $DEVICE.
conform() {
    local command=("$BUILD/tests/conformance/conform")
    [[ $2 != libdevice ]] || command+=(-l "$BUILD/tests/conformance/libdevice.ptx")
    [[ $DEVICE == gpu ]] || command=(env "LD_LIBRARY_PATH=$BUILD/lib/ferry/cpu" "${command[@]}")
    "${command[@]}" "$1" "cases/$2.cases"
}
