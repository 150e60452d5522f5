# shellcheck shell=bash
# Shared by the tests of ferry prove.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PROGRAM=$(cuda_program tests/prove/program)
PORTS=$BUILD/tests/prove/ports.ptx

# capture KERNEL...: of program.cu, into the folder c.
capture() {
    expect_exit 0 ferry capture --device "$DEVICE" -o c "${@/#/--kernel=}" -- "$PROGRAM"
}

# with_port STATUS COMMAND PORT ARGUMENT...
with_port() {
    expect_exit "$1" ferry "$2" --device "$DEVICE" --kernels "$PORTS" --only "$3" "${@:4}"
}

# prove STATUS PORT [FLAG...]
prove() {
    with_port "$1" prove "$2" c --json verdict.json "${@:3}"
}
