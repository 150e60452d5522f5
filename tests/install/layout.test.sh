#!/usr/bin/env bash
# .ci/layout passes a sound tree, and finds each fault that is planted in it.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

make_sound_tree() {
    needs ctags
    mkdir -p tree/low tree/high/part
    printf 'set(layers low\n           high)\n' >tree/CMakeLists.txt
    printf '%s\n' '#include <sys/types.h>' '#define FERRY_LIMIT 1' 'int ferry_open(void);' \
        'typedef struct ferry_opaque ferry_opaque;' 'typedef int ferry_type;' >tree/low/a.h
    printf '%s\n' 'struct ferry_opaque { int x; };' 'int ferry_open(void) { return 0; }' >tree/low/a.c
    echo '#include "low/a.h"' >tree/high/part/b.c
    touch tree/low/{2..16}.c
    expect_exit 0 "$ROOT/.ci/layout" tree
}

test_an_include_of_a_later_folder_is_refused() {
    local include
    make_sound_tree
    for include in '"high/part/b.h"' '<high/part/b.h>' '"../high/part/b.h"'; do
        echo "#include $include" >tree/low/b.h
        expect_exit 1 "$ROOT/.ci/layout" tree
        expect_output "low/b.h: low may not include ${include:1:-1}"
    done
}

test_a_folder_that_is_not_listed_is_refused() {
    make_sound_tree
    mkdir tree/other
    cp tree/high/part/b.c tree/other
    expect_exit 1 "$ROOT/.ci/layout" tree
    expect_output "other is not among the layers"
}

test_a_seventeenth_source_is_refused() {
    make_sound_tree
    touch tree/low/17.c
    expect_exit 1 "$ROOT/.ci/layout" tree
    expect_output "low: 17 C sources"
}

test_a_second_definition_of_a_name_is_refused() {
    make_sound_tree
    printf '%s\n' '#define FERRY_LIMIT 2' 'typedef struct { int y; } ferry_opaque;' \
        'typedef long ferry_type;' 'static int ferry_open(int x) { return x; }' >tree/high/c.c
    expect_exit 1 "$ROOT/.ci/layout" tree
    expect_output {FERRY_LIMIT,ferry_opaque,ferry_type,ferry_open}": defined in"
}

test_a_prefix_in_two_folders_is_refused() {
    make_sound_tree
    echo 'int ferry_open_again(void);' >tree/high/c.h
    expect_exit 1 "$ROOT/.ci/layout" tree
    expect_output "ferry_open: a prefix in"
}

run_tests "$@"
