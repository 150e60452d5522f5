# shellcheck shell=bash
# shellcheck source=../verify/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../verify/common.sh"

export HEAT3D=$BUILD/legacy/heat3d/heat3d-shared
export RIGHT_HEAT3D=$BUILD/tests/toolchain/heat3d.ptx WRONG_HEAT3D=$BUILD/tests/toolchain/heat3d-wrong.ptx

# values KEY FOLDER: what the records in that folder have for the key, sorted, on one line.
values() {
    local record
    for record in "$2"/*.record.json; do
        json_lines "$record" | sed -n "s/^$1=//p"
    done | sort -V | paste -sd ' '
}

# distinct KEY FOLDER: likewise, with each value once.
distinct() {
    values "$@" | tr ' ' '\n' | uniq | paste -sd ' '
}
