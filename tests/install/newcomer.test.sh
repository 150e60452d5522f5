#!/usr/bin/env bash
# A user who is not root clones ferry, installs it in both ways, deletes the clone, and ports a
# kernel with each installation. It is one test, since all of it needs the one build.
# shellcheck source=common.sh disable=SC2016
. "$(dirname "$0")/common.sh"

NOBODY=65534

# as_user COMMAND...: with nothing of this build in its environment.
as_user() {
    local become=() variable kept=()
    ((EUID)) || become=(setpriv "--reuid=$NOBODY" "--regid=$NOBODY" --clear-groups)
    for variable in CC CUDA_HOME CMAKE_GENERATOR CMAKE_PREFIX_PATH PKG_CONFIG_PATH; do
        [[ ! -v $variable ]] || kept+=("$variable=${!variable}")
    done
    "${become[@]}" env -i HOME="$PWD" PATH="$USER_PATH" "${kept[@]}" "$@"
}

# Root's Rust may lie where the user cannot read it. The user then gets a copy.
choose_path() {
    local rustc sysroot folder folders
    rustc=$(ferry doctor rust | sed -n '2s/^ *//p')
    sysroot=${rustc%/bin/rustc}
    USER_PATH=/usr/bin:/bin
    if ! as_user test -x "$rustc"; then
        mkdir rust
        cp -a "$sysroot"/{bin,lib} rust/
        sysroot=$PWD/rust
    fi
    local path=$sysroot/bin
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${folders[@]}"; do
        if [[ $folder != "$BUILD/bin" ]] && as_user test -x "$folder"; then
            path+=:$folder
        fi
    done
    USER_PATH=$path
    as_user test -x "$NVCC" || skip "a user who is not root cannot read this toolkit"
}

# The working tree as it is now, with what is not yet committed.
publish() {
    local git=(git "--git-dir=$PWD/ferry.git" "--work-tree=$ROOT")
    git init -q --bare ferry.git
    "${git[@]}" add --all
    "${git[@]}" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm test
}

install_both_ways() {
    expect_exit 0 as_user git clone "file://$PWD/ferry.git" clone
    # Rust's core library is compiled once, for the build and for the user.
    as_user mkdir clone/build .cache
    as_user ln -s "$PWD/.cache" clone/build/cache
    expect_exit 0 as_user cmake -S clone -B clone/build -DFERRY_TESTS=OFF -DCMAKE_BUILD_TYPE=None
    expect_exit 0 as_user cmake --build clone/build --parallel "$(nproc)"
    expect_exit 0 as_user cmake --install clone/build --prefix "$PWD/prefix"
    expect_exit 0 as_user cpack --config clone/build/CPackConfig.cmake -G TGZ -B "$PWD/packages"
    as_user tar -xzf packages/ferry-*.tar.gz
    as_user mv prefix "from a clone"
    as_user mv ferry-*-linux-* from-the-archive
    rm -rf clone ferry.git packages .cache/ferry/*/target
}

# write_port OPERATOR: fills in the stub.
write_port() {
    local body="let i = thread::index_1d(); if i < arg5 as usize { arg1[i] = arg2[i] $1 arg4 * arg3[i]; }"
    sed "s/todo!(.*/$body/" stub.rs >port/src/triad.rs
    expect_exit 0 as_user ferry build port -o port.ptx
}

port_with() {
    local prefix=$PWD/$1 USER_PATH=$PWD/$1/bin:$USER_PATH
    local verify=(as_user ferry verify --device cpu --kernels port.ptx)
    local job=(sh -c './triad >out.txt && h5import out.txt -d 64 -t TEXTFP -s 64 -o out.h5')
    chmod -R a-w "$prefix"
    rm -rf port ferry.lock
    expect_exit 0 as_user ferry doctor ferry shadow rust toolkit cpu hdf5
    expect_output "in $prefix"
    expect_exit 0 as_user ferry new ./triad triad -o port
    cp port/src/triad.rs stub.rs

    write_port -
    expect_exit 1 "${verify[@]}" --output out.h5 -- "${job[@]}"
    expect_exit 1 "${verify[@]}" --shadow -- ./triad
    expect_output DIFFERS triad
    # As on a compute node: no program on the PATH, and the loader lists what it loads.
    expect_exit 0 as_user env PATH=/nowhere LD_DEBUG=files "$prefix/bin/ferry" run --device cpu \
        --kernels port.ptx --allow-differing -- ./triad
    grep -qx -- -2 "$OUTPUT" || fail "the wrong port did not run"
    expect_output libferry.so libc.so
    expect_no_output libmpi
    expect_no_output libhdf5
    expect_no_output libLLVM

    write_port +
    expect_exit 0 "${verify[@]}" --output out.h5 -- "${job[@]}"
    expect_output "64 values"
    expect_exit 0 "${verify[@]}" --shadow -- ./triad
}

test_a_clone_and_an_archive_each_port_a_kernel_with_the_source_gone() {
    needs git cpack h5import
    ((EUID)) || needs setpriv
    chmod 755 ..
    choose_path
    publish
    cp "$BUILD/tests/install/triad-shared" triad
    ((EUID)) || chown -R "$NOBODY:$NOBODY" .
    install_both_ways
    port_with "from a clone"
    port_with from-the-archive
}

run_tests "$@"
