# shellcheck shell=bash
# A working folder with ./app, app.o and k.ptx, each of which can be exchanged for another build.
# shellcheck source=../report/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../report/common.sh"

HERE=$BUILD/tests/evidence
RUNS=0
export FERRY_KERNELS=k.ptx FERRY_ONLY=scale

use_program() {
    rm -f app
    cp "$HERE/$1-shared" app
    cp "$HERE/$1.o" app.o
}

use_port() {
    cp "$HERE/$1.ptx" k.ptx
}

# start PORT
start() {
    use_program first
    use_port "$1"
}

# The job, for the arguments of app. It keeps the program's result in out.h5.
# shellcheck disable=SC2016,SC2034 # for the shell of the job, and for the tests
JOB=(sh -c 'x=$(./app "$@") && job nudge 0 "$x" write out.h5' sh)

# check STATUS ARGUMENT...: a verify, with its results below all/.
check() {
    expect_exit "$1" ferry verify --results "all/$((++RUNS))" "${@:2}"
}

# expect_gates STATE: run, link and report all treat the port as verified, unverified, doubted (a
# difference stands, but is not known to be its own) or differing.
expect_gates() {
    local run=(ferry run --results ../scratch) link=(ferry link app.o -o k.c)
    local refused=0 strict=125
    [[ $1 != differing ]] || refused=125
    [[ $1 != verified ]] || strict=0
    expect_exit $refused "${run[@]}" -- ./app 8
    case $1 in
    verified) expect_equal "$(<"$OUTPUT")" 5.0625 ;;
    unverified) expect_output "warning: scale: it is not verified: " ;;
    doubted) expect_output "warning: scale: it is not verified, and may differ" ;;
    differing) expect_output "known to differ" ;;
    esac
    expect_exit $strict "${run[@]}" --require-verified -- ./app 8
    expect_exit $((refused > 0)) "${link[@]}"
    expect_exit '[012]' ferry report all --json r.json
    case $1 in
    verified) expect_kernel scale state=verified result=match ;;
    unverified) expect_not_in <(json_lines r.json) $'.state=verified\n' $'.result=differs\n' ;;
    doubted) expect_kernel scale state=ported result=differs known_to_differ=false ;;
    differing) expect_kernel scale state=ported result=differs known_to_differ=true ;;
    esac
}
