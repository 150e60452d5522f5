#!/usr/bin/env bash
# All of bridge/ compiles for AArch64, with the flags of this build. Nothing is linked or run.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

CROSS=aarch64-linux-gnu-gcc

# Files with code for one architecture are assembled. The others are only checked, which is faster.
write_commands() {
    local command file
    while read -r command && read -r file; do
        [[ $file == "$ROOT"/bridge/* ]] || continue
        echo "$file" >>files
        command="$CROSS ${command#* }"
        command="${command% -o *} -Werror -g0"
        if grep -qE '__(asm|x86_64|aarch64)__|FERRY_VECTORISED' "$file"; then
            echo "$command -O0 -c -o /dev/null ${file@Q}"
        else
            echo "$command -O0 -fsyntax-only ${file@Q}"
        fi
    done < <(json_lines "$BUILD/compile_commands.json" | sed -n 's/^[0-9]*\.\(command\|file\)=//p')
}

test_every_file_compiles() {
    needs $CROSS
    [[ $NVCC != "$ROOT"/* ]] || skip "this build's flags do not suit $CROSS"
    write_commands >commands
    expect_equal "$(xargs -d '\n' realpath <files | sort -u)" \
        "$(find "$ROOT/bridge" -name '*.c' | sort)"
    expect_exit 0 sh -e commands
}

run_tests "$@"
