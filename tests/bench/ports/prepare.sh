#!/usr/bin/env bash
# Makes a folder for run.sh: the legacy codes, built for one GPU and at sizes that fill it, each with
# its hand-written ports and with what ferry port gives.
#
#   prepare.sh FOLDER [ARCHITECTURE]
#
# The architecture is sm_90 by default. A program that is already there is not built again.
# shellcheck source=../../lib.sh
source "$(dirname "$0")/../../lib.sh"
set -e

root=$(realpath "$(dirname "$0")/../../..") architecture=${2:-sm_90}
read -ra includes < <(pkg-config --cflags-only-I hdf5-openmpi ompi-c)
read -ra libraries < <(pkg-config --libs hdf5-openmpi ompi-c)
flags=(-O3 -g "-arch=$architecture" -DOMPI_SKIP_MPICXX "${includes[@]}")

# prepare CODE ARGUMENT...
prepare() (
    mkdir -p "$folder/$1" && cd "$folder/$1"
    echo "./app ${*:2}" >job
    [[ -x app ]] || nvcc "${flags[@]}" "$root/legacy/$1"/*.{cu,cpp} "${libraries[@]}" \
        -cudart shared -o app
    for file in "$root/legacy/$1"/*.cu; do
        printf '{"directory": "/", "file": "%s", "command": "nvcc %s -c '\''%s'\''"}\n' \
            "$file" "${flags[*]}" "$file"
    done | paste -sd , | sed 's/.*/[&]/' >compile_commands.json
    ferry build "$root/kernels/$1" -o written.ptx
    ferry port app --source compile_commands.json -o port
    cp port/target/port.ptx translated.ptx
)

mkdir -p "${1:?usage: prepare.sh FOLDER [ARCHITECTURE]}"
folder=$(realpath "$1")
prepare heat3d --size 384 --steps 2
prepare euler2d --nx 2048 --ny 2048 --steps 2
prepare md --size 64 --steps 2
