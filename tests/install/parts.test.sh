#!/usr/bin/env bash
# The parts of an installation that has been moved.
# shellcheck source=common.sh disable=SC2016
. "$(dirname "$0")/common.sh"

commands() {
    ferry --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'
}

flags_of() {
    ferry "$1" --help | sed -n '/^Flags:/,$ s/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p' | sort
}

test_no_link_leads_out_of_the_prefix_and_no_file_names_the_builds_folders() {
    install_and_move
    local file links=0
    while read -r file; do
        [[ $(realpath -e "$file") == "$PREFIX"/* ]] || fail "$file leads outside"
        ((++links))
    done < <(find "$PREFIX" -type l)
    ((links > 0))
    [[ $NVCC != "$ROOT"/* ]] || skip "this build uses libraries inside the checkout"
    readelf -d "$PREFIX"/{bin,libexec/ferry,lib/ferry/cpu}/* "$PREFIX/lib/libferry.so" >dynamic
    expect_exit 1 grep -F -e "$ROOT" -e "$BUILD" -e "$PWD/first" -e ':]' -e '::' dynamic
    expect_exit 1 grep -rlF -e "$ROOT" -e "$BUILD" -e "$PWD/first" "$PREFIX"
}

test_pkg_config_finds_both_libraries() {
    install_and_move
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    local flags
    cat >version.c <<'END'
#include <ferry/ferry.h>
#include <stdio.h>
int main(void) { return printf("ferry %s\n", ferry_version()) < 0; }
END
    read -ra flags < <(pkg-config --cflags --libs ferry)
    expect_exit 0 cc version.c "${flags[@]}" -o version
    expect_equal "$(LD_LIBRARY_PATH=$PREFIX/lib ./version)" "$(ferry --version)"
    expect_equal "ferry $(pkg-config --modversion ferry-link)" "$(ferry --version)"

    read -ra flags < <(pkg-config --libs ferry-link)
    echo 'int main(void) { return 0; }' >empty.c
    expect_exit 0 cc empty.c -Wl,--require-defined=ferry_linked_start "${flags[@]}" -o linked
    ./linked
}

test_cmake_finds_the_package() {
    install_and_move
    mkdir project
    cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(ferry 0.1 REQUIRED)
message(STATUS "command ${FERRY_COMMAND}")
file(SIZE ${FERRY_FORTRAN} size)
END
    expect_exit 0 cmake -S project -B project/build -DCMAKE_PREFIX_PATH="$PREFIX"
    expect_output "command $PREFIX/bin/ferry"
}

test_the_module_loads_and_unloads_through_a_link() {
    needs modulecmd
    local before=$PATH
    install_and_move
    mkdir -p site/ferry
    ln -s "$PREFIX"/share/ferry/modulefiles/ferry/* site/ferry/
    PATH=$before
    export MODULEPATH=$PWD/site
    eval "$(modulecmd bash load ferry)"
    expect_equal "$(type -P ferry)" "$PREFIX/bin/ferry"
    expect_equal "$(realpath "$(pkg-config --variable=libdir ferry)")" "$PREFIX/lib"
    eval "$(modulecmd bash unload ferry)"
    expect_equal "$PATH" "$before"
}

test_each_command_has_a_man_page_with_all_of_its_flags() {
    needs groff
    install_and_move
    local command pages=$PREFIX/share/man/man1
    expect_exit 0 groff -man -ww -z "$pages"/*.1
    [[ ! -s $OUTPUT ]] || fail "groff has warnings"
    groff -man -Tutf8 -P-cbou "$pages/ferry.1" >overview
    for command in $(commands); do
        grep -qF "ferry-$command(1)" overview || fail "ferry(1) lacks $command"
        expect_exit 0 groff -man -Tutf8 -P-cbou "$pages/ferry-$command.1"
        expect_output "EXIT STATUS" "ferry $command"
        expect_equal "$(sed -n '/^OPTIONS/,/^EXIT/ s/^ \{5,7\}\(-., \)\?\(--[a-z-]\+\).*/\2/p' \
            "$OUTPUT" | sort)" "$(flags_of "$command")"
    done
    expect_exit 0 groff -man -Tutf8 -P-cbou "$pages/ferry-verify.1"
    expect_output "--against 'OLD CMD'" FERRY_NOISE_CAP \
        "ferry verify --kernels port.ptx --output heat.h5 -- mpirun -n 4 ./heat3d"
}

# offers WORD...: what Tab offers for the last word after ferry.
offers() {
    COMP_WORDS=(ferry "$@")
    COMP_CWORD=$#
    trap - ERR # as in a user's shell; it is always called in a subshell
    _ferry || true
    printf '%s\n' "${COMPREPLY[@]}" | sort -u
}

test_completion_knows_commands_flags_and_what_follows_them() {
    install_and_move
    # shellcheck source=/dev/null
    . "$PREFIX/share/bash-completion/completions/ferry"
    local command
    for command in $(commands); do
        grep -qx "$command" <<<"$(offers '')" || fail "$command is not offered"
        expect_equal "$(offers "$command" --)" "$(flags_of "$command")"
    done
    touch 'my port.ptx'
    expect_equal "$(offers help ver)" verify
    expect_equal "$(offers run --device '')" $'cpu\ngpu'
    expect_equal "$(offers run --device = c)" cpu
    expect_equal "$(offers run --device =)" $'cpu\ngpu'
    expect_equal "$(offers run --device = cpu --suppress race : step --kern)" --kernels
    expect_equal "$(offers run --shadow --kernels my)" 'my port.ptx'
    expect_equal "$(offers build -o my)" 'my port.ptx'
    expect_equal "$(offers diff my)" 'my port.ptx'
    expect_equal "$(offers diff --abs my)" ''
    expect_equal "$(offers run -- cargo-ferr)" cargo-ferry
    expect_equal "$(offers run -- ./app --dev)" ''
    expect_equal "$(offers run ./app my)" 'my port.ptx'
}

test_the_deb_holds_the_installation_and_needs_no_rust() {
    needs dpkg-shlibdeps file
    [[ $NVCC != "$ROOT"/* ]] || skip "this build's libraries are not Debian's"
    install_and_move
    expect_exit 0 cpack --config "$BUILD/CPackConfig.cmake" -G DEB -B "$PWD/packages"
    expect_exit 0 dpkg-deb --field packages/ferry_*.deb Depends
    expect_output libc6 libdw1 libhdf5 libnetcdf
    expect_no_output rust
    dpkg-deb --extract packages/ferry_*.deb root
    expect_equal "$(find root/usr -printf '%P %y %l\n' | sort)" \
        "$(find "$PREFIX" -printf '%P %y %l\n' | sort)"
    expect_exit 0 root/usr/bin/ferry doctor ferry shadow cpu hdf5
}

test_a_crate_is_told_where_ferry_has_moved() {
    install_and_move
    expect_exit 0 ferry new "$BUILD/tests/install/triad" triad -o port
    mv "$PREFIX" again
    expect_exit 2 again/bin/ferry build port -o port.ptx
    expect_output "a ferry that has moved" "ferry = { path = \"$PWD/again/share/ferry/kernels/ferry\" }"
}

test_a_crate_without_ferry_is_given_the_line_to_add() {
    install_and_move
    mkdir -p port/src
    printf '[package]\nname = "port"\nedition = "2021"\n' >port/Cargo.toml
    local source
    for source in '#![no_std]' '#![no_std] use ferry::prelude::*;'; do
        echo "$source" >port/src/lib.rs
        expect_exit 2 ferry build port -o port.ptx
        expect_output "does not depend on ferry" "path = \"$PREFIX/share/ferry/kernels/ferry\""
    done
}

test_a_lone_file_builds_without_a_change_to_the_prefix() {
    install_and_move
    cp -a "$PREFIX" before
    echo 'use ferry::prelude::*; #[kernel] pub fn idle() {}' >idle.rs
    expect_exit 0 ferry build idle.rs -o port.ptx
    expect_exit 0 diff -r before "$PREFIX"
}

run_tests "$@"
