# shellcheck shell=bash
# Source this file. It gives examples/quickstart and tests/run their set-up:
#
#   ferry_setup_install [ci]     installs whatever is missing; ci adds the linters and the fuzzer
#   ferry_setup_build [FLAG...]  configures build/ with these CMake flags, and builds everything
#
# Packages come from apt. Without root, or without a CUDA toolkit, everything comes from conda-forge
# instead, into build/conda, or into ~/.cache/ferry-conda if that path has a space. Once that exists,
# sourcing this file puts it on the PATH.

ferry_setup_rust_minor=91
ferry_setup_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
ferry_setup_conda=$ferry_setup_root/build/conda
# conda's compilers and MPI's wrappers do not work from a path with a space.
[[ $ferry_setup_conda != *\ * ]] || ferry_setup_conda=$HOME/.cache/ferry-conda

# Debian ranks MPICH below Open MPI, which so keeps the names mpirun and mpicc.
# What ferry needs | how to tell that it is there | its Debian packages | its conda-forge packages
ferry_setup_needs() {
    cat <<'END'
C and C++ compilers|has_programs cc c++ ar make|build-essential|c-compiler cxx-compiler binutils make
CMake|has_programs cmake|cmake|cmake
Ninja|has_programs ninja|ninja-build|ninja
pkg-config|has_programs pkg-config|pkg-config|pkg-config
the CUDA toolkit, 12.5 or later|has_toolkit||cuda-nvcc cuda-cudart-dev cuda-nvrtc-dev cuda-nvtx-dev cuda-version>=12.5,<14
Rust 1.91 or later, with its sources|has_rust|rustc-web cargo-web rust-web-src|rust rust-src
rustfmt|has_rust rustfmt|rustfmt-web|
Open MPI|has_programs mpicc mpirun|openmpi-bin libopenmpi-dev|openmpi
parallel HDF5|has_parallel_hdf5|libhdf5-openmpi-dev|hdf5=1.*=mpi_openmpi*
NetCDF|has_netcdf|libnetcdf-mpi-dev|libnetcdf=*=mpi_openmpi*
LZF|has_lzf|liblzf-dev|liblzf
HDF5's tools|has_programs h5diff h5dump|hdf5-tools|
NetCDF's tools|has_programs ncgen|netcdf-bin|
CUnit|has_header CUnit/CUnit.h|libcunit1-dev|cunit
Jansson|has_header jansson.h|libjansson-dev|jansson
libyaml|has_header yaml.h|libyaml-dev|yaml
xxHash|has_header xxhash.h|libxxhash-dev|xxhash
zstd|has_header zstd.h|libzstd-dev|zstd zstd-static
LZ4|has_header lz4.h|liblz4-dev|lz4-c lz4-c-static
libdeflate|has_header libdeflate.h|libdeflate-dev|libdeflate
libpng and zlib|has_header png.h|libpng-dev|libpng zlib
libelf and libdw|has_header elfutils/libdw.h|libdw-dev|elfutils
Clang 22's libraries|has_libclang|libclang-22-dev libclang-cpp22-dev llvm-22-dev|clangdev=22 llvmdev=22
END
    [[ ${1:-} != ci ]] || cat <<'END'
clang with libFuzzer|has_fuzzer|clang libclang-rt-dev|clang clangxx compiler-rt
clang-format and clang-tidy|has_programs clang-format clang-tidy|clang-format clang-tidy|clang-tools
LLVM's C headers and FileCheck|has_llvm|llvm-22-dev|llvmdev
a Fortran compiler|has_programs gfortran|gfortran|gfortran
the AArch64 compiler|has_programs aarch64-linux-gnu-gcc|gcc-aarch64-linux-gnu libc6-dev-arm64-cross|
Environment Modules|has_programs modulecmd|environment-modules|
groff, file and git|has_programs groff file git|groff-base file git|groff file git
Chromium|has_programs chromium|chromium|
Slurm and munge|has_programs sbatch /usr/sbin/slurmctld /usr/sbin/slurmd /usr/sbin/munged ip ss|slurm-wlm munge iproute2|
MPICH's mpiexec|has_programs mpiexec.hydra|mpich|
Universal Ctags|has_programs ctags|universal-ctags|universal-ctags
ShellCheck|has_programs shellcheck|shellcheck|shellcheck
Clippy|has_rust cargo-clippy|rust-web-clippy|
END
}

ferry_setup_has_programs() {
    local program
    for program; do
        type -P "$program" >/dev/null || return 1
    done
}

ferry_setup_has_header() {
    local prefix prefixes flags=()
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do
        flags+=("-I$prefix/include")
    done
    cc "${flags[@]}" -E -include "$1" -x c /dev/null
}

ferry_setup_has_parallel_hdf5() {
    ferry_setup_has_programs h5pcc || pkg-config --exists hdf5-openmpi
}

ferry_setup_has_netcdf() {
    pkg-config --exists netcdf-mpi || [[ $(nc-config --has-parallel) == yes ]]
}

ferry_setup_has_lzf() {
    ferry_setup_has_header lzf.h || ferry_setup_has_header liblzf/lzf.h
}

ferry_setup_has_fuzzer() {
    compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*"
}

# Looks where the build does.
ferry_setup_has_libclang() {
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}" /usr/lib/llvm-22 /usr/lib64/llvm22 /usr; do
        [[ -e $prefix/lib/clang/22/include/stddef.h && -e $prefix/include/clang/Tooling/Tooling.h &&
            -e $prefix/include/llvm/Support/JSON.h ]] &&
            compgen -G "$prefix/lib*/libclang-cpp.so*" && return 0
    done
    return 1
}

ferry_setup_has_llvm() {
    compgen -G "/usr/lib/llvm-[2-9]?/include/llvm-c/Core.h" ||
        [[ -e $ferry_setup_conda/include/llvm-c/Core.h ]]
}

# Looks where the build does.
ferry_setup_has_toolkit() {
    local nvcc
    nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}${CUDA_PATH:+$CUDA_PATH/bin:}$PATH:/usr/local/cuda/bin \
        type -P nvcc) &&
        [[ $("$nvcc" --version) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
        ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 1205))
}

# Any rustc on the PATH will do that has its sources, and cargo and the given programs beside it.
ferry_setup_has_rust() {
    local rustc
    while read -r rustc; do
        [[ -d $("$rustc" --print sysroot)/lib/rustlib/src/rust/library/core ]] &&
            [[ $("$rustc" --version) =~ \ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= ferry_setup_rust_minor)) &&
            PATH=${rustc%/*} ferry_setup_has_programs cargo "$@" && return 0
    done < <(hash -r && type -aP rustc)
    return 1
}

# The rows of ferry_setup_needs that are not met.
ferry_setup_missing() {
    local row probe
    while read -r row; do
        IFS='|' read -r _ probe _ <<<"$row"
        read -ra probe <<<"ferry_setup_$probe"
        "${probe[@]}" >/dev/null 2>&1 </dev/null || echo "$row"
    done < <(ferry_setup_needs "$@")
}

# ferry_setup_column N ROWS: the words in that column, on one line.
ferry_setup_column() {
    local words
    read -rd '' -a words < <(cut -d '|' -f "$1" <<<"$2") || true
    echo "${words[*]}"
}

ferry_setup_apt() {
    local packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    read -ra packages < <(ferry_setup_column 3 "$1")
    echo "ferry: installing with apt: ${packages[*]}"
    "${apt[@]}" update || true # one source that fails need not stop the others
    # Debian 12 has its current Rust under names of its own.
    apt-cache show rustc-web >/dev/null 2>&1 || packages=("${packages[@]/-web/}")
    "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >/dev/null
}

ferry_setup_conda_client() {
    type -P "${MAMBA_EXE:-micromamba}" || type -P mamba || type -P "${CONDA_EXE:-conda}"
}

ferry_setup_conda() {
    local packages action=create
    read -ra packages < <(ferry_setup_column 4 "$(ferry_setup_needs "$@")")
    # A GPU's driver cannot compile the PTX of a toolkit that is newer than itself.
    if [[ $(nvidia-smi 2>/dev/null) =~ CUDA\ Version:\ ([0-9.]+) ]]; then
        packages+=("cuda-version<=${BASH_REMATCH[1]}")
    fi
    [[ ! -d $ferry_setup_conda/conda-meta ]] || action=install
    echo "ferry: installing from conda-forge into $ferry_setup_conda (about 3 GB)"
    "$(ferry_setup_conda_client)" $action -q -y -p "$ferry_setup_conda" --override-channels \
        -c conda-forge "${packages[@]}" >/dev/null || return
    # CMake remembers the compilers and libraries that it found before.
    rm -f "$ferry_setup_root"/build{,/sanitize}/CMakeCache.txt
    ferry_setup_activate
}

ferry_setup_activate() {
    [[ -x $ferry_setup_conda/bin/cc ]] || return 0
    export PATH=$ferry_setup_conda/bin:$PATH CUDA_HOME=$ferry_setup_conda
    export CC=$ferry_setup_conda/bin/cc CXX=$ferry_setup_conda/bin/c++
    export CMAKE_PREFIX_PATH=$ferry_setup_conda PKG_CONFIG_PATH=$ferry_setup_conda/lib/pkgconfig
}

# Asks for a password only if there is no other way.
ferry_setup_can_use_apt() {
    ferry_setup_has_programs apt-get && [[ ! -d $ferry_setup_conda/conda-meta ]] || return 1
    ((EUID == 0)) || sudo -n true || { ! ferry_setup_conda_client && [[ -t 0 ]] && sudo -v; }
}

ferry_setup_explain() {
    local name packages
    echo "ferry: these are missing, and could not be installed:"
    while IFS='|' read -r name _; do
        echo "    $name"
    done <<<"$1"
    echo "  Put micromamba, mamba or conda on the PATH and run this again: that needs no root."
    [[ $1 != *has_toolkit* ]] || echo "  Or install the CUDA toolkit, and put its nvcc on the PATH."
    packages=$(ferry_setup_column 3 "$1")
    [[ -z $packages ]] || echo "  As root on Debian 12: apt-get install $packages"
}

# shellcheck disable=SC2120 # its argument is optional
ferry_setup_install() {
    local missing
    export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    missing=$(ferry_setup_missing "$@")
    if [[ $missing && $missing != *has_toolkit* ]] && ferry_setup_can_use_apt >/dev/null 2>&1; then
        ferry_setup_apt "$missing" || true
        missing=$(ferry_setup_missing "$@")
    fi
    if [[ $missing ]] && ferry_setup_conda_client >/dev/null; then
        ferry_setup_conda "$@" || true
        missing=$(ferry_setup_missing "$@")
    fi
    [[ $missing ]] || return 0
    ferry_setup_explain "$missing" >&2
    return 2
}

# Installs the oldest Rust that ferry supports, apart from all else, and names it in TEST_RUST.
ferry_setup_oldest_rust() {
    local client version=1.$ferry_setup_rust_minor
    export TEST_RUST=$ferry_setup_conda-rust-$version
    [[ ! -x $TEST_RUST/bin/rustc ]] || return 0
    if ! client=$(ferry_setup_conda_client); then
        echo "ferry: Rust $version comes from conda-forge. Put micromamba, mamba or conda on the PATH." >&2
        return 2
    fi
    echo "ferry: installing Rust $version from conda-forge into $TEST_RUST"
    "$client" create -q -y -p "$TEST_RUST" --no-deps --override-channels -c conda-forge \
        {rust,rust-src,"rust-std-$(uname -m)-unknown-linux-gnu"}"=$version" >/dev/null
}

ferry_setup_configure() {
    cmake -S "$ferry_setup_root" -B "$ferry_setup_root/build" --log-level=WARNING "$@" >/dev/null
}

ferry_setup_build() {
    ferry_setup_configure "$@" && cmake --build "$ferry_setup_root/build" -j "$(nproc)"
}

ferry_setup_activate
