# shellcheck shell=bash
# The harness of the end-to-end tests. A script sources this, defines test_* functions named after
# the behaviour that they pin, and ends with `run_tests "$@"`. Each test runs under `set -e` in an
# empty folder of its own, and a failure in any of its subshells fails it. Arguments pick tests by a
# part of their name, or one test by its function's name; --list prints those names. A script may
# define set_up_script, which is called with its arguments before the first test.
#
#   TEST_BUILD    the build folder (default: build)
#   TEST_DEVICE   cpu or gpu (default: cpu)
#   TEST_JOBS     how many tests run at once (default: 1)
#   TEST_SKIPS    a file like .ci/skips; a test then fails if it skips and is not listed there

set -u -o pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$(cd "${TEST_BUILD:-$ROOT/build}" && pwd) || exit 1
DEVICE=${TEST_DEVICE:-cpu}
SKIPPED=77
# CTest knows a test as AREA.SCRIPT.TEST, or AREA.SCRIPT.DEVICE.TEST.
TEST_NAME=$(realpath -s "$0")
TEST_NAME=${TEST_NAME#"${TEST_NAME%/*/*}/"}
TEST_NAME=${TEST_NAME%.test.sh} TEST_NAME=${TEST_NAME/%.device.sh/.$DEVICE} TEST_NAME=${TEST_NAME/\//.}
TEST_FOLDER=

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

# In a test this writes to a file, which outlives a subshell whose status nobody reads.
fail() {
    local report="FAILED: $*"
    if [[ -s ${OUTPUT:-} ]]; then
        report+=$'\nThe last command printed:\n'$(tail -n 60 "$OUTPUT" | sed 's/^/  | /')
    fi
    if [[ $TEST_FOLDER ]]; then echo "$report" >>"$TEST_FOLDER/failed"; else echo "$report" >&2; fi
    exit 1
}

# skip_is_listed REASON
skip_is_listed() {
    local names reason
    while read -r names reason; do
        # shellcheck disable=SC2053 # the names are a pattern
        [[ $TEST_NAME != $names || $1 != "$reason" ]] || return 0
    done <"$TEST_SKIPS"
    return 1
}

# skip REASON: ends the test, or outside of one the script.
skip() {
    [[ -z ${TEST_SKIPS:-} ]] || skip_is_listed "$1" ||
        fail "it skips, and $TEST_SKIPS lacks the line: $TEST_NAME $1"
    if [[ $TEST_FOLDER ]]; then echo "$1" >"$TEST_FOLDER/skipped"; else echo "SKIPPED: $1"; fi
    exit $SKIPPED
}

has_clang() {
    [[ -x $BUILD/libexec/ferry/ferry-clang ]]
}

need_clang() {
    has_clang || skip "this ferry was built with -DFERRY_CLANG=OFF"
}

# expect_exit STATUS COMMAND...: runs it, with stdout and stderr in the file $OUTPUT. STATUS is
# a number, or a pattern like [12].
expect_exit() {
    (($# > 1)) || fail "expect_exit has no command"
    local expected=$1 status=0
    shift
    "$@" >"$OUTPUT" 2>&1 </dev/null || status=$?
    # shellcheck disable=SC2053
    [[ $status == $expected ]] || fail "exit status $status, not $expected, from: $*"
}

# expect_texts has|lacks FILE TEXT...: a TEXT of several lines counts only as a whole.
expect_texts() {
    local expected=$1 file=$2 name=$2 contents text found LC_ALL=C
    shift 2
    if [[ $file == "$OUTPUT" ]]; then
        name="the output"
        [[ -e $file ]] || fail "no command has run, so there is no output to check"
    fi
    (($#)) || fail "there is no text to look for in $name"
    contents=$(tr -d '\0' <"$file")$'\n' || fail "$name cannot be read"
    for text; do
        [[ $text ]] || fail "the text to look for in $name is empty"
        if [[ $contents == *"$text"* ]]; then found=has; else found=lacks; fi
        [[ $found == "$expected" ]] || fail "$name $found: $text"
    done
}

# expect_in FILE TEXT..., expect_not_in FILE TEXT...: the file has each TEXT, or none.
expect_in() { expect_texts has "$@"; }
expect_not_in() { expect_texts lacks "$@"; }

# expect_output TEXT..., expect_no_output TEXT...: the last command printed each TEXT, or none.
expect_output() { expect_in "$OUTPUT" "$@"; }
expect_no_output() { expect_not_in "$OUTPUT" "$@"; }

expect_equal() {
    (($# == 2)) || fail "expect_equal takes two values, not $#: $*"
    [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# matching GREP_ARGUMENT...: a grep for which no match is a result, and only an error is a failure.
matching() {
    grep "$@" || (($? == 1))
}

json_lines() {
    "$BUILD/tests/tools/json_lines" "$@"
}

# expect_json FILE PATH=VALUE...: as in `expect_json r.json kernels.0.swaps=3`.
expect_json() {
    local file=$1 lines line
    shift
    (($#)) || fail "there is no value to look for in $file"
    lines=$(json_lines "$file") || fail "$file is not JSON"
    for line; do
        [[ $line == *=* ]] || fail "'$line' is not PATH=VALUE"
        [[ $'\n'$lines$'\n' == *$'\n'"$line"$'\n'* ]] || fail "$file lacks $line; it has:"$'\n'"$lines"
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

# run_test FUNCTION: prints the outcome in one piece, since tests may run side by side.
run_test() {
    local TEST_NAME=$TEST_NAME.${1#test_} TEST_FOLDER status report
    TEST_FOLDER=$(mktemp -d "${TMPDIR:-/tmp}/ferry-test-XXXXXX") || return
    mkdir "$TEST_FOLDER/work"
    OUTPUT=$TEST_FOLDER/output
    (
        set -eE
        trap 'fail "status $? at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"' ERR
        cd "$TEST_FOLDER/work"
        "$1"
        : >"$TEST_FOLDER/finished"
    ) >"$TEST_FOLDER/log" 2>&1
    status=$?
    # bash calls no trap for these two mistakes in $(...) or after a `!`.
    if [[ -e $TEST_FOLDER/failed ]] ||
        grep -qE '\.sh: line [0-9]+: .*: (unbound variable|command not found)$' "$TEST_FOLDER/log"; then
        status=1
    elif [[ -e $TEST_FOLDER/skipped ]]; then
        status=$SKIPPED
    elif [[ $status != 0 || ! -e $TEST_FOLDER/finished ]]; then
        echo "FAILED: it ended early, with status $status" >"$TEST_FOLDER/failed"
        status=1
    fi
    case $status in
    0) report="ok       ${1#test_}" ;;
    "$SKIPPED") report="SKIPPED  ${1#test_}: $(<"$TEST_FOLDER/skipped")" ;;
    *) report="FAILED   ${1#test_}"$'\n'$(sed 's/^/    /' "$TEST_FOLDER"/{log,failed} 2>/dev/null) ;;
    esac
    echo "$report"
    chmod -R u+w "$TEST_FOLDER"
    rm -rf "$TEST_FOLDER"
    return $status
}

# pick_tests [PART...]: prints the functions that the arguments pick.
pick_tests() {
    local name part
    for name in $(compgen -A function test_); do
        for part; do
            [[ $name == "$part" || ($part != test_* && $name == *"$part"*) ]] || continue 2
        done
        echo "$name"
    done
}

run_tests() {
    local names name twice job jobs=() statuses=() passed=0 failed=0 skipped=0
    twice=$(grep -oE '^test_\w+\(' "$0" | sort | uniq -d)
    [[ -z $twice ]] || fail "a second test hides the first of its name: ${twice//(/}"
    if [[ ${1:-} == --list ]]; then
        pick_tests
        return
    fi
    names=$(pick_tests "$@")
    [[ $names ]] || fail "no test is named like: $*"
    if [[ $DEVICE == gpu && $("$BUILD/tests/tools/count_gpus") == 0 ]]; then
        skip "this machine has no GPU"
    fi
    if [[ $(type -t set_up_script) == function ]]; then
        # When CTest runs one test, a skip in the set-up is that test's.
        name=$TEST_NAME
        [[ ${1:-} != test_* ]] || name+=.${1#test_}
        TEST_NAME=$name set_up_script "$@"
    fi
    for name in $names; do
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
