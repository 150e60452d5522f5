# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# The script sets NAME to that of a program in this folder, and of its ports.
PROGRAM=$(cuda_program "tests/hopper/${NAME:?}")
PORTS=$BUILD/tests/hopper/$NAME.ptx

# plain CASE: what the program prints alone.
plain() {
    local printed
    printed=$(ferry run --device "$DEVICE" --results plain -- "$PROGRAM" "$1")
    [[ $printed == "hash "* ]] || fail "the plain run printed: $printed"
    echo "$printed"
}

# ported STATUS CASE PORT [FLAG...]: runs with that port, and the record in ./records.
ported() {
    rm -rf records
    expect_exit "$1" ferry run --device "$DEVICE" --results records --kernels "$PORTS" --only "$3" \
        "${@:4}" -- "$PROGRAM" "$2"
}

# expect_same CASE PORT LAUNCHES [FLAG...]: in a shadow, and swapped in.
expect_same() {
    local printed
    printed=$(plain "$1")
    ported 0 "$1" "$2" --shadow
    expect_output "$printed" "$3 of $3 launches compared here, and 0 differed"
    ported 0 "$1" "$2" "${@:4}"
    expect_output "$printed"
    json_lines records/*.record.json >record
    expect_in record "swaps=$3"
}

# expect_differs CASE PORT TEXT...: a shadow finds it out, and the program goes on unharmed.
expect_differs() {
    local printed
    printed=$(plain "$1")
    ported 0 "$1" "$2" --shadow
    expect_output "$printed" DIFFERS "${@:3}"
}

# translated: from here on the ports are those of ferry port.
translated() {
    PORTS=$BUILD/tests/hopper/$NAME-port/target/$NAME-port.ptx
    [[ -f $PORTS ]] || skip "ferry was built without Clang"
}

# Makes ./host of host.c.
build_host() {
    cc host.c -o host -I"$BUILD/include" -I"$(cmake_path FERRY_CUDA_INCLUDE)" -L"$BUILD/lib" \
        -lferry "$(cmake_path FERRY_CUDA_STUB)"
}

needs_hopper() {
    [[ $DEVICE == cpu ]] || "$BUILD/tests/hopper/clusters" pass >/dev/null 2>&1 ||
        skip "it needs compute capability 9.0"
}
