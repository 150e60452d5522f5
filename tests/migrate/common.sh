# shellcheck shell=bash disable=SC2034
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

export FERRY_DEVICE=cpu
APP=$BUILD/tests/migrate/app
SOURCE=$ROOT/tests/migrate/app.cu

set_up_script() {
    need_clang
}

# row_of FILE NAME: the path of the item of `kernels` that has that name, as in kernels.2.
row_of() {
    json_lines "$1" | sed -n "s/^\(kernels\.[0-9]*\)\.name=$2\$/\1/p" | grep .
}

# expect_kernel FILE NAME KEY=VALUE...
expect_kernel() {
    local row values=("${@:3}")
    row=$(row_of "$1" "$2")
    expect_json "$1" "${values[@]/#/$row.}"
}
