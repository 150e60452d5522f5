# shellcheck shell=bash
# shellcheck source=../lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# h5 FILE STATEMENT...: see write_file.c. Relative names in FILE start at its own folder.
h5() {
    local file=$1
    shift
    mkdir -p "$(dirname "$file")"
    (cd "$(dirname "$file")" && "$BUILD/tests/diff/write_file" "${file##*/}" "$@")
}

# pair A B: writes a.h5 and b.h5, each with the dataset /x of that description.
pair() {
    h5 a.h5 "/x $1"
    h5 b.h5 "/x $2"
}

# binary TYPE VALUE...: prints the values as they are stored.
binary() {
    local scratch=${OUTPUT%/*}/binary
    "$BUILD/tests/diff/write_file" "$scratch.h5" "/x $1 $(($# - 1)) = ${*:2}"
    h5dump -d /x -b FILE -o "$scratch" "$scratch.h5" >/dev/null
    cat "$scratch"
}

# These run ferry diff, on a.h5 and b.h5 unless the arguments name files.
verdict_is() {
    local status=$1 files=(a.h5 b.h5) argument
    shift
    for argument; do
        [[ $argument != *.h5 && $argument != *.nc && $argument != *.npy && $argument != *.bin &&
            $argument != */ ]] || files=()
    done
    expect_exit "$status" ferry diff "${files[@]}" "$@"
}
matches() { verdict_is 0 "$@"; }
differs() { verdict_is 1 "$@"; }
is_trouble() { verdict_is 2 "$@"; }

# overwrite FILE OFFSET TEXT
overwrite() {
    printf '%s' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}
