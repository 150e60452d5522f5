#!/usr/bin/env bash
# plain-rustc.sh CACHE SOURCE OUTPUT [FLAG...]: compiles to PTX with rustc alone. Only the core
# library is borrowed from ferry's cache, since distributions ship none for this target.
set -u
while read -r rustc; do
    for sysroot in "$1"/ferry/*/sysroot; do
        log=$(RUSTC_BOOTSTRAP=1 "$rustc" --edition 2021 --crate-type lib -O --sysroot "$sysroot" \
            --target nvptx64-nvidia-cuda -C target-cpu=sm_75 --emit "asm=$3" "$2" "${@:4}" \
            2>&1) && exit
    done
done < <(type -aP rustc)
echo "$log" >&2
exit 1
