# shellcheck shell=bash
# The harness of the end-to-end tests. A script sources this, defines test_* functions named after
# the behaviour that they pin, and ends with `run_tests "$@"`. Each test runs under `set -e` in an
# empty folder of its own. Arguments pick tests by a part of their name.
#
#   TEST_BUILD    the build folder (default: build)
#   TEST_DEVICE   cpu or gpu (default: cpu)
#   TEST_JOBS     how many tests run at once (default: 1)

set -u -o pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$(cd "${TEST_BUILD:-$ROOT/build}" && pwd) || exit 1
DEVICE=${TEST_DEVICE:-cpu}
SKIPPED=77

unset "${!FERRY_@}"
export ROOT BUILD DEVICE

# cmake_path NAME: a path that the build found, or nothing.
cmake_path() {
    [[ ! -f $BUILD/CMakeCache.txt ]] || sed -n "s|^$1:[A-Z]*=/|/|p" "$BUILD/CMakeCache.txt"
}

# Tests get the toolkit that the build found, which need not be on the PATH.
NVCC=$(cmake_path FERRY_NVCC)
export PATH=$BUILD/bin:${NVCC:+${NVCC%/*}:}$PATH
export XDG_CACHE_HOME=$BUILD/cache
# Open MPI on one machine: as any user, with more ranks than cores, and on loopback only.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo

fail() {
    echo "FAILED: $*" >&2
    if [[ -s $OUTPUT ]]; then
        echo "The last command printed:" >&2
        tail -n 60 "$OUTPUT" | sed 's/^/  | /' >&2
    fi
    exit 1
}

skip() {
    echo "$*"
    exit $SKIPPED
}

# expect_exit STATUS COMMAND...: runs it, with stdout and stderr in the file $OUTPUT.
expect_exit() {
    local expected=$1 status=0
    shift
    "$@" >"$OUTPUT" 2>&1 </dev/null || status=$?
    [[ $status == "$expected" ]] || fail "exit status $status, not $expected, from: $*"
}

# expect_output TEXT...: the last command printed each TEXT.
expect_output() {
    local text
    for text; do
        grep -qF -- "$text" "$OUTPUT" || fail "the output lacks: $text"
    done
}

expect_no_output() {
    ! grep -qF -- "$1" "$OUTPUT" || fail "the output has: $1"
}

expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

json_lines() {
    "$BUILD/tests/tools/json_lines" "$@"
}

# expect_json FILE PATH=VALUE...: as in `expect_json r.json kernels.0.swaps=3`.
expect_json() {
    local file=$1 lines line
    shift
    lines=$(json_lines "$file") || fail "$file is not JSON"
    for line; do
        grep -qxF -- "$line" <<<"$lines" || fail "$file lacks $line; it has:"$'\n'"$lines"
    done
}

# cuda_program PATH: of the two builds of a program under the build folder, the one for $DEVICE.
cuda_program() {
    if [[ $DEVICE == cpu ]]; then echo "$BUILD/$1-shared"; else echo "$BUILD/$1"; fi
}

# preloadable FILE: a path to it for LD_PRELOAD, which splits at spaces.
preloadable() {
    ln -sf "$1" "${OUTPUT%/*}/"
    echo "${OUTPUT%/*}/${1##*/}"
}

# run_test NAME: prints the outcome in one piece, since tests may run side by side.
run_test() {
    local folder status report
    folder=$(mktemp -d "${TMPDIR:-/tmp}/ferry-test-XXXXXX")
    mkdir "$folder/work"
    OUTPUT=$folder/output
    (
        set -eE
        trap 'fail "status $? at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"' ERR
        cd "$folder/work"
        "$1"
    ) >"$folder/log" 2>&1
    status=$?
    case $status in
    0) report="ok       ${1#test_}" ;;
    "$SKIPPED") report="SKIPPED  ${1#test_}: $(tail -n 1 "$folder/log")" ;;
    *) report="FAILED   ${1#test_}"$'\n'$(sed 's/^/    /' "$folder/log") ;;
    esac
    echo "$report"
    chmod -R u+w "$folder"
    rm -rf "$folder"
    return $status
}

run_tests() {
    local name part job jobs=() statuses=() passed=0 failed=0 skipped=0
    if [[ $DEVICE == gpu && $("$BUILD/tests/tools/count_gpus") == 0 ]]; then
        skip "SKIPPED: this machine has no GPU"
    fi
    for name in $(compgen -A function test_); do
        for part; do
            [[ $name == *"$part"* ]] || continue 2
        done
        if ((${TEST_JOBS:-1} == 1)); then
            run_test "$name"
            statuses+=($?)
            continue
        fi
        while (($(jobs -pr | wc -l) >= TEST_JOBS)); do sleep 0.05; done
        set -m # or the test would ignore SIGINT, as background commands do
        run_test "$name" &
        jobs+=($!)
        set +m
    done
    for job in "${jobs[@]}"; do
        wait "$job"
        statuses+=($?)
    done
    for job in "${statuses[@]}"; do
        case $job in
        0) ((++passed)) ;;
        "$SKIPPED") ((++skipped)) ;;
        *) ((++failed)) ;;
        esac
    done
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0)) || exit 1
    ((passed > 0)) || exit $SKIPPED
}
