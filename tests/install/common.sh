# shellcheck shell=bash
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Installs this build, moves it to $PREFIX, and puts that first on the PATH.
install_and_move() {
    PREFIX=$PWD/moved
    expect_exit 0 cmake --install "$BUILD" --prefix "$PWD/first"
    mv first "$PREFIX"
    PATH=$PREFIX/bin:$PATH
}

needs() {
    local program
    for program; do
        type -P "$program" >/dev/null || skip "$program is not installed"
    done
}

# only_programs NAME...: prints a PATH that has these, and what is in the folder bin, and no others.
only_programs() {
    local program
    mkdir -p bin
    for program; do
        ln -sf "$(type -P "$program")" bin/
    done
    echo "$PWD/bin"
}
