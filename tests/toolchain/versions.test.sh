#!/usr/bin/env bash
# Other releases of Rust, LLVM, cargo and ferry.
#
#   TEST_RUST   the folders of other Rust toolchains, separated by colons. CI names the oldest.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

HERE=$BUILD/tests/toolchain

# results KERNELS PROGRAM ARGUMENT...: what it prints with the ports, all of which must have run.
results() {
    rm -rf results
    ferry run --device cpu --results results --kernels "$1" -- "$(cuda_program "$2")" "${@:3}" \
        2>"$OUTPUT"
    json_lines results/*.record.json >record
    grep -q '\.swaps=[1-9]' record
    expect_equal "$(sed -n 's/\.swaps=/ /p' record)" "$(sed -n 's/\.launches=/ /p' record)"
}

# expect_same_bits OURS THEIRS PROGRAM ARGUMENT...
expect_same_bits() {
    results "$1" "${@:3}" >ours
    results "$2" "${@:3}" >theirs
    diff ours theirs >"$OUTPUT" || fail "$2 gives other bits"
}

test_each_toolchain_gives_the_same_bits() {
    local roots root group
    [[ ${TEST_RUST:-} ]] || skip "TEST_RUST names no other toolchain"
    IFS=: read -ra roots <<<"$TEST_RUST"
    echo '#[ferry::kernel] pub fn k(n: i32) { assert!(n == 0, "n is {n}, not 0") }' >panics.rs
    for root in "${roots[@]}"; do
        [[ -x $root/bin/rustc ]] || fail "$root has no rustc"
        # A toolchain that ferry refused would leave it none.
        mkdir -p path && ln -sf "$root/bin/rustc" "$(type -P cc)" "$(type -P ld)" path/
        build() { expect_exit 0 env PATH="$PWD/path" "$BUILD/bin/ferry" build "$@"; }
        build "$HERE/formulas.rs" -o formulas.ptx
        expect_same_bits "$HERE/formulas-contract.ptx" formulas.ptx tests/toolchain/formulas-contract
        build "$ROOT/tests/kernels/port/src/blocks.rs" -o blocks.ptx
        expect_same_bits "$BUILD/tests/kernels/port.ptx" blocks.ptx tests/kernels/cases blocks
        build panics.rs -o panics.ptx
        grep -q '"n is {}, not 0"' panics.ptx || fail "a panic has lost its message"
        build "$ROOT/tests/toolchain/pairs.rs" --float fast -o pairs.ptx
        for group in quotients maths casts large; do
            expect_same_bits "$HERE/pairs.ptx" pairs.ptx tests/toolchain/pairs $group
        done
    done
}

test_cargo_may_keep_its_files_elsewhere_and_in_another_layout() {
    local folder
    echo 'use ferry::prelude::*; #[kernel] pub fn one(a: &Atomic<i32>) { a.store(1) }' >k.rs
    expect_exit 0 ferry build k.rs -o usual.ptx
    # A cache that has core, and nothing that cargo has built.
    for folder in "$XDG_CACHE_HOME"/ferry/rust-*; do
        mkdir -p "cache/ferry/${folder##*/}"
        ln -s "$folder/sysroot" "cache/ferry/${folder##*/}/"
    done
    XDG_CACHE_HOME=$PWD/cache CARGO_BUILD_BUILD_DIR=$PWD/elsewhere \
        CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT=true CARGO_UNSTABLE_NO_EMBED_METADATA=true \
        expect_exit 0 ferry build k.rs -o k.ptx
    [[ -d elsewhere ]] || fail "cargo ignored the setting"
    cmp usual.ptx k.ptx
}

# The name that llvm-c has for each constant of llvm.h.
LLVM_NAMES='RET=Ret SWITCH=Switch UNREACHABLE=Unreachable ADD=Add FADD=FAdd SUB=Sub FSUB=FSub MUL=Mul
    FMUL=FMul UDIV=UDiv SDIV=SDiv FDIV=FDiv UREM=URem SREM=SRem FREM=FRem SHL=Shl LSHR=LShr ASHR=AShr
    AND=And OR=Or XOR=Xor ALLOCA=Alloca LOAD=Load STORE=Store GEP=GetElementPtr TRUNC=Trunc ZEXT=ZExt
    SEXT=SExt FPTOUI=FPToUI FPTOSI=FPToSI UITOFP=UIToFP SITOFP=SIToFP FPTRUNC=FPTrunc FPEXT=FPExt
    PTRTOINT=PtrToInt INTTOPTR=IntToPtr BITCAST=BitCast ICMP=ICmp FCMP=FCmp PHI=PHI CALL=Call
    SELECT=Select EXTRACT_ELEMENT=ExtractElement EXTRACT_VALUE=ExtractValue
    INSERT_VALUE=InsertValue FENCE=Fence
    CMPXCHG=AtomicCmpXchg ATOMICRMW=AtomicRMW ADDRSPACECAST=AddrSpaceCast FNEG=FNeg FREEZE=Freeze
    EXTERNAL=ExternalLinkage LINK_ONCE=LinkOnceODRLinkage WEAK=WeakODRLinkage
    APPENDING=AppendingLinkage INTERNAL=InternalLinkage PRIVATE=PrivateLinkage
    FLOAT_TYPE=FloatTypeKind DOUBLE_TYPE=DoubleTypeKind INTEGER_TYPE=IntegerTypeKind
    POINTER_TYPE=PointerTypeKind ORDERED=RealORD EQ=IntEQ UGT=IntUGT UGE=IntUGE ULT=IntULT ULE=IntULE
    NE=IntNE SGT=IntSGT SGE=IntSGE SLT=IntSLT SLE=IntSLE SEVERITY_ERROR=DSError ASSEMBLY=AssemblyFile
    RETURN_STATUS=ReturnStatusAction UNOPTIMISED=CodeGenLevelNone
    AGGRESSIVE=CodeGenLevelAggressive'

# check_against_llvm_c FOLDER: compiles assertions about FOLDER/toolchain/llvm.h and llvm.def.
check_against_llvm_c() {
    local name header
    {
        for header in Analysis BitReader Comdat Core DebugInfo Error ErrorHandling IRReader Linker \
            Support Target TargetMachine Transforms/PassBuilder; do
            echo "#include <llvm-c/$header.h>"
        done
        echo '#include "compile/llvm/llvm.h"'
        while read -r name; do
            [[ " $LLVM_NAMES" =~ [[:space:]]$name=([A-Za-z]+) ]] || BASH_REMATCH[1]=_name_of_$name
            echo "_Static_assert((int)IR_$name == LLVM${BASH_REMATCH[1]}, \"IR_$name\");"
        done < <(sed -nE 's/^    IR_([A-Z_0-9]+).*/\1/p' "$1/compile/llvm/llvm.h")
        cat <<'END'
_Static_assert(IR_WHOLE_FUNCTION == (unsigned)LLVMAttributeFunctionIndex, "IR_WHOLE_FUNCTION");
#define LLVM(result, name, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(LLVM##name), result(__VA_ARGS__)), #name);
#include "compile/llvm/llvm.def"
END
    } >check.c
    cc -fsyntax-only -w -I "$1" -I "$ROOT/bridge" -I "$ROOT/bridge/include" \
        -I "$LLVM_HEADERS" check.c
}

test_the_constants_and_functions_of_llvm_are_as_its_headers_have_them() {
    LLVM_HEADERS=$(cmake_path FERRY_LLVM_HEADERS)
    [[ $LLVM_HEADERS ]] || skip "LLVM's C headers are not installed"
    expect_exit 0 check_against_llvm_c "$ROOT/bridge"
    mkdir -p wrong/compile/llvm
    sed 's/IR_FNEG = 66/IR_FNEG = 67/' "$ROOT/bridge/compile/llvm/llvm.h" >wrong/compile/llvm/llvm.h
    sed 's/^LLVM(unsigned, CountParams/LLVM(long, CountParams/' "$ROOT/bridge/compile/llvm/llvm.def" \
        >wrong/compile/llvm/llvm.def
    expect_exit 1 check_against_llvm_c wrong
    expect_output IR_FNEG CountParams
}

# version-1/launchers.ptx is what the first release made of launchers.rs.
test_a_kernel_file_of_the_first_release_still_runs() {
    local file=$ROOT/tests/toolchain/version-1/launchers.ptx group
    for group in infer pass; do
        expect_exit 0 ferry run --device cpu -- "$HERE/launchers" "$file" $group
        expect_output "finished $group"
    done
    echo '#include <cstdio>
          __global__ void count(float *total) { atomicAdd(total, 1.0f); }
          int main() {
              float *total;
              cudaMallocManaged(&total, sizeof *total);
              *total = 0;
              count<<<2, 3>>>(total);
              return cudaDeviceSynchronize() || *total != 6;
          }' >app.cu
    nvcc -cudart shared app.cu -o app
    expect_exit 0 ferry scan ./app --kernels "$file" --only count
    expect_exit 0 ferry verify --device cpu --shadow --kernels "$file" --only count -- ./app
}

run_tests "$@"
