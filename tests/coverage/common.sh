# shellcheck shell=bash
# Shared by the tests of coverage and of variations. program.cu says what its arguments mean.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PROGRAM=$(cuda_program tests/coverage/program)
PORTS=$BUILD/tests/coverage/ports.ptx

# line_of FILE TEXT: the number of the first line that has TEXT, in a file of this folder.
line_of() {
    grep -nF -m 1 "$2" "$ROOT/tests/coverage/$1" | cut -d : -f 1
}

# with_port STATUS COMMAND PORT ARGUMENT...
with_port() {
    expect_exit "$1" ferry "$2" --device "$DEVICE" --kernels "$PORTS" --only "$3" "${@:4}"
}

# shadow STATUS PORT ARGUMENT...
shadow() {
    with_port "$1" verify "$2" --shadow --json verdict.json "${@:3}"
}

# capture KERNEL FIRST: into the folder c.
capture() {
    expect_exit 0 ferry capture --device "$DEVICE" -o c --kernel "$1" -- "$PROGRAM" "$@"
}

# vary STATUS PORT COUNT [FLAG...]
vary() {
    with_port "$1" replay "$2" c --json verdict.json --vary "${@:3}"
}
