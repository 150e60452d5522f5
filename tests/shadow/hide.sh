#!/usr/bin/env bash
# hide.sh SEED STEM: writes STEM.cu, a program whose kernels each write a buffer that is hidden in
# another way, and STEM.rs, with three ports of each: right_N, omits_N and spoils_N.
#
# A hiding place is some memory, an encoding of its address, and a carrier for that word. The kernels
# between them have every one of each, in combinations that the seed picks.
set -euo pipefail
state=$1 stem=$2
KERNELS=18

# next BOUND: sets `number` to below it.
next() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    number=$((state / 65536 % $1))
}

# deal ARRAY: sets `card` to its next item. It is shuffled whenever all have been dealt.
declare -A decks
deal() {
    local -n items=$1
    local left
    read -ra left <<<"${decks[$1]:-${!items[*]}}"
    next ${#left[@]}
    card=${items[left[number]]}
    unset 'left[number]'
    decks[$1]=${left[*]}
}

# shellcheck disable=SC2034 # dealt by name
{
    memories=(device managed pinned pooled heap mapped variable pageable)
    # name; how the host encodes a; how C++ decodes w; how Rust does. KEY is a random number.
    encodings=(
        'plain;a;w;w'
        'one_based;a - 8;w + 8;w + 8'
        'far;a - (KEY << 24);w + (KEY << 24);w.wrapping_add(KEY << 24)'
        'low_tag;a | 3;w & ~3ull;w & !3'
        'high_tag;a | KEY << 52;w << 12 >> 12;w << 12 >> 12'
        'scrambled;a ^ KEY * 0x10001000100;w ^ KEY * 0x10001000100;w ^ (KEY * 0x10001000100)'
        'relative;a - (uint64_t)seen;w + (uint64_t)seen;w.wrapping_add(seen as u64)'
        'rotated;a >> 20 | a << 44;w << 20 | w >> 44;w.rotate_left(20)'
    )
    # name; the C++ parameter; its argument, from w; the word in C++; the parameters and word in Rust
    carriers=(
        'integer;uint64_t c;w;c;c: u64;c'
        'packed;Packed c;Packed{7, w};c.word;c: Packed;c.word'
        'halves;Halves c;Halves{uint32_t(w >> 32), 7, uint32_t(w)};(uint64_t)c.high << 32 | c.low;c: Halves;(c.high as u64) << 32 | c.low as u64'
        'double;double c;as_double(w);__double_as_longlong(c);c: f64;c.to_bits()'
        'table;const uint64_t *c;upload<uint64_t>({0, 0, w});c[2];c: *const u64;*c.add(2)'
        'chain;uint64_t *const *c;upload<uint64_t *>({0, upload<uint64_t>({w})});*c[1];c: *const *mut u64;**c.add(1)'
        'bytes;const uint8_t *c;misaligned(w);join_bytes(c);c: *const u8;c.cast::<u64>().read_unaligned()'
        'constant;int;set(constant_N, w);constant_N;_: i32, #[variable] constant_N: &u64;*constant_N'
        'global;int;set(global_N, w);global_N;_: i32, #[variable] global_N: &u64;*global_N'
        'shared;uint64_t c;w;through_shared(c);c: u64;c'
    )
    writes=('p[i] += 3' 'atomicAdd(p + i, T(3))' 'add_apart(p + i)' 'if (p[i] != T(-1)) p[i] += 3')
    types=('double f64' 'float f32' 'int i32' 'unsigned u32')
}

exec 3>"$stem.cu" 4>"$stem.rs"
echo '#include "hidden.cuh"' >&3
cat >&4 <<'END'
#![allow(clippy::all, non_upper_case_globals)]
use ferry::prelude::*;
#[repr(C, packed(4))] #[derive(Clone, Copy, DeviceCopy)] pub struct Packed { tag: i32, word: u64 }
#[repr(C)] #[derive(Clone, Copy, DeviceCopy)] pub struct Halves { high: u32, tag: u32, low: u32 }
END
launches=
for ((k = 0; k < KERNELS; k++)); do
    deal memories && memory=$card
    # A mapping has megabytes, which take the CPU device long to compare.
    [[ $memory != mapped || $launches != *mapped* ]] || memory=device
    next 4000
    key=$((number + 1))
    deal encodings && IFS=';' read -r encoding encode decode rust_decode <<<"$card"
    encode=${encode//KEY/${key}ull} decode=${decode//KEY/${key}ull}
    rust_decode=${rust_decode//KEY/${key}u64}
    deal carriers && IFS=';' read -r carrier parameter argument word rust_parameters rust_word \
        <<<"${card//_N/_$k}"
    deal writes && write=$card
    deal types && read -r type rust_type <<<"$card"
    next 1500 && count=$((number + 2))
    next "$count" && spoilt=$number
    cat >&3 <<END

// $memory, $encoding, $carrier
__constant__ uint64_t constant_$k;
__device__ uint64_t global_$k;
__global__ void hide_$k(int *seen, int n, $parameter)
{
    using T = $type;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t w = $word;
    T *p = (T *)($decode);
    if (i < n) {
        seen[i] += 1;
        $write;
    }
}
END
    launches+="    { uint64_t a = hide<$type>($memory, $count), w = $encode;
      for (int step = 0; step < 2; step++) hide_$k<<<$((count / 64 + 1)), 64>>>(seen, $count, $argument); }
"
    for port in "right;*p.add(i) += 3 as $rust_type" "omits;let _ = p" \
        "spoils;*p.add(i) += (3 + (i == $spoilt) as i32) as $rust_type"; do
        cat >&4 <<END
#[kernel(replaces = "hide_$k")]
pub unsafe fn ${port%%;*}_$k(seen: *mut i32, n: i32, $rust_parameters) {
    let (i, w) = (thread::index_1d().get(), $rust_word);
    let p = ($rust_decode) as *mut $rust_type;
    if i < n as usize { *seen.add(i) += 1; ${port#*;}; }
}
END
    done
done
cat >&3 <<END

int main()
{
    int *seen = (int *)hide<int>(device, 2048);
$launches    return print_hash();
}
END
