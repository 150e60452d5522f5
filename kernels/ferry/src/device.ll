; The functions that device.rs declares. ferry build links them into every kernel file.
; A `mode` or an `operation` is always a constant, so its switch folds away.

@dynamic_shared = external addrspace(3) global [0 x i8], align 16

define i32 @ferry.thread_x() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret i32 %value
}

define i32 @ferry.thread_y() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  ret i32 %value
}

define i32 @ferry.thread_z() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  ret i32 %value
}

define i32 @ferry.block_x() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  ret i32 %value
}

define i32 @ferry.block_y() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  ret i32 %value
}

define i32 @ferry.block_z() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  ret i32 %value
}

define i32 @ferry.block_size_x() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret i32 %value
}

define i32 @ferry.block_size_y() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  ret i32 %value
}

define i32 @ferry.block_size_z() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  ret i32 %value
}

define i32 @ferry.grid_size_x() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  ret i32 %value
}

define i32 @ferry.grid_size_y() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  ret i32 %value
}

define i32 @ferry.grid_size_z() {
  %value = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  ret i32 %value
}

; Later LLVMs have renamed these. Each upgrades an old name that is declared.
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.nvvm.barrier0.popc(i32)
declare void @llvm.nvvm.barrier.sync(i32)

define void @ferry.barrier() {
  call void @llvm.nvvm.barrier0()
  ret void
}

; Threads may come to this one from different places. It has a number of its own, so that it can
; never stand in for the barrier between the phases of a tile.
define void @ferry.unaligned_barrier() {
  call void @llvm.nvvm.barrier.sync(i32 1)
  ret void
}

define i32 @ferry.barrier_count(i32 %predicate) {
  %count = call i32 @llvm.nvvm.barrier0.popc(i32 %predicate)
  ret i32 %count
}

define void @ferry.warp_barrier(i32 %mask) {
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  ret void
}

define i32 @ferry.shuffle(i32 %mode, i32 %mask, i32 %value, i32 %lane, i32 %limit) {
  switch i32 %mode, label %idx [i32 1, label %up  i32 2, label %down  i32 3, label %bfly]
idx:
  %from_idx = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %value, i32 %lane, i32 %limit)
  ret i32 %from_idx
up:
  %from_up = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 %mask, i32 %value, i32 %lane, i32 %limit)
  ret i32 %from_up
down:
  %from_down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 %mask, i32 %value, i32 %lane, i32 %limit)
  ret i32 %from_down
bfly:
  %from_bfly = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %value, i32 %lane, i32 %limit)
  ret i32 %from_bfly
}

define i32 @ferry.ballot(i32 %mask, i32 %predicate) {
  %set = icmp ne i32 %predicate, 0
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %set)
  ret i32 %lanes
}

define void @ferry.exposed() {
  ret void
}

define void @ferry.unordered_shared() {
  ret void
}

define i32 @ferry.dynamic_shared_size() {
  %size = call i32 asm "mov.u32 $0, %dynamic_smem_size;", "=r"() nounwind willreturn memory(none)
  ret i32 %size
}

define ptr @ferry.dynamic_shared() {
  ret ptr addrspacecast (ptr addrspace(3) @dynamic_shared to ptr)
}

define i32 @ferry.space(ptr %place) {
  %is_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %place)
  %is_global = call i1 @llvm.nvvm.isspacep.global(ptr %place)
  %other = zext i1 %is_global to i32
  %space = select i1 %is_shared, i32 3, i32 %other
  ret i32 %space
}

define i32 @ferry.shared_address(ptr %place) {
  %shared = addrspacecast ptr %place to ptr addrspace(3)
  %address = ptrtoint ptr addrspace(3) %shared to i32
  ret i32 %address
}

define i32 @ferry.atomic_32(i32 %operation, ptr %place, i32 %value, i32 %expected) {
  switch i32 %operation, label %load [
    i32 1, label %store  i32 2, label %xchg  i32 3, label %cas  i32 4, label %add
    i32 5, label %fadd  i32 6, label %min  i32 7, label %umin  i32 8, label %max
    i32 9, label %umax  i32 10, label %and  i32 11, label %or  i32 12, label %xor]
load:
  %loaded = load atomic i32, ptr %place syncscope("device") monotonic, align 4
  ret i32 %loaded
store:
  store atomic i32 %value, ptr %place syncscope("device") monotonic, align 4
  ret i32 0
cas:
  %pair = cmpxchg ptr %place, i32 %expected, i32 %value syncscope("device") monotonic monotonic
  %found = extractvalue { i32, i1 } %pair, 0
  ret i32 %found
fadd:
  %real = bitcast i32 %value to float
  %before = atomicrmw fadd ptr %place, float %real syncscope("device") monotonic
  %bits = bitcast float %before to i32
  ret i32 %bits
xchg:
  %before_xchg = atomicrmw xchg ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_xchg
add:
  %before_add = atomicrmw add ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_add
min:
  %before_min = atomicrmw min ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_min
umin:
  %before_umin = atomicrmw umin ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_umin
max:
  %before_max = atomicrmw max ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_max
umax:
  %before_umax = atomicrmw umax ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_umax
and:
  %before_and = atomicrmw and ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_and
or:
  %before_or = atomicrmw or ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_or
xor:
  %before_xor = atomicrmw xor ptr %place, i32 %value syncscope("device") monotonic
  ret i32 %before_xor
}

define i64 @ferry.atomic_64(i32 %operation, ptr %place, i64 %value, i64 %expected) {
  switch i32 %operation, label %load [
    i32 1, label %store  i32 2, label %xchg  i32 3, label %cas  i32 4, label %add
    i32 5, label %fadd  i32 6, label %min  i32 7, label %umin  i32 8, label %max
    i32 9, label %umax  i32 10, label %and  i32 11, label %or  i32 12, label %xor]
load:
  %loaded = load atomic i64, ptr %place syncscope("device") monotonic, align 8
  ret i64 %loaded
store:
  store atomic i64 %value, ptr %place syncscope("device") monotonic, align 8
  ret i64 0
cas:
  %pair = cmpxchg ptr %place, i64 %expected, i64 %value syncscope("device") monotonic monotonic
  %found = extractvalue { i64, i1 } %pair, 0
  ret i64 %found
fadd:
  %real = bitcast i64 %value to double
  %before = atomicrmw fadd ptr %place, double %real syncscope("device") monotonic
  %bits = bitcast double %before to i64
  ret i64 %bits
xchg:
  %before_xchg = atomicrmw xchg ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_xchg
add:
  %before_add = atomicrmw add ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_add
min:
  %before_min = atomicrmw min ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_min
umin:
  %before_umin = atomicrmw umin ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_umin
max:
  %before_max = atomicrmw max ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_max
umax:
  %before_umax = atomicrmw umax ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_umax
and:
  %before_and = atomicrmw and ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_and
or:
  %before_or = atomicrmw or ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_or
xor:
  %before_xor = atomicrmw xor ptr %place, i64 %value syncscope("device") monotonic
  ret i64 %before_xor
}

; core compares slices with this.
define i32 @memcmp(ptr %left, ptr %right, i64 %length) {
entry:
  br label %test
test:
  %at = phi i64 [0, %entry], [%next, %compare]
  %done = icmp eq i64 %at, %length
  br i1 %done, label %finish, label %compare
compare:
  %left_at = getelementptr i8, ptr %left, i64 %at
  %right_at = getelementptr i8, ptr %right, i64 %at
  %left_byte = load i8, ptr %left_at
  %right_byte = load i8, ptr %right_at
  %order = call i32 @llvm.ucmp.i32.i8(i8 %left_byte, i8 %right_byte)
  %next = add i64 %at, 1
  %same = icmp eq i32 %order, 0
  br i1 %same, label %test, label %finish
finish:
  %result = phi i32 [0, %test], [%order, %compare]
  ret i32 %result
}

; Clusters, and the launch as a whole. LLVM compiles for sm_70, so these are inline PTX.

define i32 @ferry.cluster_rank() {
  %value = call i32 asm "mov.u32 $0, %cluster_ctarank;", "=r"() nounwind willreturn memory(none), !range !100
  ret i32 %value
}

define i32 @ferry.cluster_size_all() {
  %value = call i32 asm "mov.u32 $0, %cluster_nctarank;", "=r"() nounwind willreturn memory(none), !range !101
  ret i32 %value
}

define i32 @ferry.cluster_block_x() {
  %value = call i32 asm "mov.u32 $0, %cluster_ctaid.x;", "=r"() nounwind willreturn memory(none), !range !100
  ret i32 %value
}

define i32 @ferry.cluster_size_x() {
  %value = call i32 asm "mov.u32 $0, %cluster_nctaid.x;", "=r"() nounwind willreturn memory(none), !range !101
  ret i32 %value
}

define i32 @ferry.cluster_index_x() {
  %value = call i32 asm "mov.u32 $0, %clusterid.x;", "=r"() nounwind willreturn memory(none), !range !102
  ret i32 %value
}

define i32 @ferry.cluster_count_x() {
  %value = call i32 asm "mov.u32 $0, %nclusterid.x;", "=r"() nounwind willreturn memory(none), !range !102
  ret i32 %value
}

define i32 @ferry.cluster_block_y() {
  %value = call i32 asm "mov.u32 $0, %cluster_ctaid.y;", "=r"() nounwind willreturn memory(none), !range !100
  ret i32 %value
}

define i32 @ferry.cluster_size_y() {
  %value = call i32 asm "mov.u32 $0, %cluster_nctaid.y;", "=r"() nounwind willreturn memory(none), !range !101
  ret i32 %value
}

define i32 @ferry.cluster_index_y() {
  %value = call i32 asm "mov.u32 $0, %clusterid.y;", "=r"() nounwind willreturn memory(none), !range !102
  ret i32 %value
}

define i32 @ferry.cluster_count_y() {
  %value = call i32 asm "mov.u32 $0, %nclusterid.y;", "=r"() nounwind willreturn memory(none), !range !102
  ret i32 %value
}

define i32 @ferry.cluster_block_z() {
  %value = call i32 asm "mov.u32 $0, %cluster_ctaid.z;", "=r"() nounwind willreturn memory(none), !range !100
  ret i32 %value
}

define i32 @ferry.cluster_size_z() {
  %value = call i32 asm "mov.u32 $0, %cluster_nctaid.z;", "=r"() nounwind willreturn memory(none), !range !101
  ret i32 %value
}

define i32 @ferry.cluster_index_z() {
  %value = call i32 asm "mov.u32 $0, %clusterid.z;", "=r"() nounwind willreturn memory(none), !range !102
  ret i32 %value
}

define i32 @ferry.cluster_count_z() {
  %value = call i32 asm "mov.u32 $0, %nclusterid.z;", "=r"() nounwind willreturn memory(none), !range !102
  ret i32 %value
}

!100 = !{i32 0, i32 1024}
!101 = !{i32 1, i32 1025}
!102 = !{i32 0, i32 -2147483648}

define void @ferry.cluster_barrier() {
  call void asm sideeffect "barrier.cluster.arrive;\0A\09barrier.cluster.wait;", "~{memory}"() convergent nounwind
  ret void
}

define ptr @ferry.cluster_map(ptr %own, i32 %rank) {
  %other = call ptr asm "mapa.u64 $0, $1, $2;", "=l,l,r"(ptr %own, i32 %rank) nounwind willreturn memory(none)
  ret ptr %other
}

define ptr @ferry.cluster_map_shared(ptr %own, i32 %rank) {
  %other = call ptr @ferry.cluster_map(ptr %own, i32 %rank)
  ret ptr %other
}

define ptr @ferry.cluster_map_tile(ptr %own, i32 %rank) {
  %other = call ptr @ferry.cluster_map(ptr %own, i32 %rank)
  ret ptr %other
}

define void @ferry.wait_for_dependencies() {
  call void asm sideeffect "griddepcontrol.wait;", "~{memory}"() nounwind
  ret void
}

define i32 @ferry.has_panicked() {
  %claimed_at = getelementptr i32, ptr addrspace(1) @ferry_panic, i64 2
  %claimed = load volatile i32, ptr addrspace(1) %claimed_at
  ret i32 %claimed
}

define void @ferry.exit_unless(i32 %condition) {
  call void asm sideeffect "{ .reg .pred %ends; setp.eq.u32 %ends, $0, 0; @%ends exit; }", "r,~{memory}"(i32 %condition) nounwind
  ret void
}

define void @ferry.touch(ptr %buffer) {
  call void asm sideeffect "// $0", "l,~{memory}"(ptr %buffer) nounwind
  ret void
}

define void @ferry.grid_meeting() {
  ret void
}

; What only the fast float policy has: see floats.c and fusion.c.

define float @ferry.fast_tanh(float %x) {
  %value = call float asm "tanh.approx.f32 $0, $1;", "=f,f"(float %x) nounwind memory(none)
  ret float %value
}

define float @ferry.fusable_add(float %x, float %y) {
  %sum = call float asm "add.ftz.f32 $0, $1, $2;", "=f,f,f"(float %x, float %y) nounwind memory(none)
  ret float %sum
}

define float @ferry.fusable_sub(float %x, float %y) {
  %sum = call float asm "sub.ftz.f32 $0, $1, $2;", "=f,f,f"(float %x, float %y) nounwind memory(none)
  ret float %sum
}

; The GPU converts integers of up to 64 bits. conversions.c calls these for wider ones.

; The 64 highest bits that matter, of which the last is set if any lower one is: those round as the
; whole does. And the power of two that they stand for.
define {i64, i64} @ferry.leading_bits(i128 %value) {
  %nonzero = or i128 %value, 1
  %zeros = call i128 @llvm.ctlz.i128(i128 %nonzero, i1 true)
  %shifted = shl i128 %value, %zeros
  %upper = lshr i128 %shifted, 64
  %high = trunc i128 %upper to i64
  %low = trunc i128 %shifted to i64
  %inexact = icmp ne i64 %low, 0
  %sticky = zext i1 %inexact to i64
  %bits = or i64 %high, %sticky
  %count = trunc i128 %zeros to i64
  %exponent = sub i64 64, %count
  %first = insertvalue {i64, i64} poison, i64 %bits, 0
  %both = insertvalue {i64, i64} %first, i64 %exponent, 1
  ret {i64, i64} %both
}

define double @ferry.u128_to_f64(i128 %value) {
  %both = call {i64, i64} @ferry.leading_bits(i128 %value)
  %bits = extractvalue {i64, i64} %both, 0
  %exponent = extractvalue {i64, i64} %both, 1
  %rounded = uitofp i64 %bits to double
  %biased = add i64 %exponent, 1023
  %field = shl i64 %biased, 52
  %scale = bitcast i64 %field to double
  %real = fmul double %rounded, %scale
  ret double %real
}

define float @ferry.u128_to_f32(i128 %value) {
  %both = call {i64, i64} @ferry.leading_bits(i128 %value)
  %bits = extractvalue {i64, i64} %both, 0
  %exponent = extractvalue {i64, i64} %both, 1
  %rounded = uitofp i64 %bits to float
  %narrow = trunc i64 %exponent to i32
  %biased = add i32 %narrow, 127
  %field = shl i32 %biased, 23
  %scale = bitcast i32 %field to float
  %real = fmul float %rounded, %scale
  ret float %real
}

; These saturate, and make NaN 0, as `as` does.
define i128 @ferry.f64_to_u128(double %real) {
  %scaled = fmul double %real, 0x3BF0000000000000 ; 2^-64
  %high = call i64 @llvm.nvvm.d2ull.rz(double %scaled)
  %taken = uitofp i64 %high to double
  %rest = call double @llvm.fma.f64(double %taken, double 0xC3F0000000000000, double %real) ; -2^64
  %low = call i64 @llvm.nvvm.d2ull.rz(double %rest)
  %wide_high = zext i64 %high to i128
  %wide_low = zext i64 %low to i128
  %upper = shl i128 %wide_high, 64
  %joined = or i128 %upper, %wide_low
  %fits = fcmp olt double %real, 0x47F0000000000000 ; 2^128
  %capped = select i1 %fits, i128 %joined, i128 -1
  %positive = fcmp ogt double %real, 0.0
  %value = select i1 %positive, i128 %capped, i128 0
  ret i128 %value
}

define i128 @ferry.f64_to_i128(double %real) {
  %size = call double @llvm.fabs.f64(double %real)
  %magnitude = call i128 @ferry.f64_to_u128(double %size)
  %negative = fcmp olt double %real, 0.0
  %extra = zext i1 %negative to i128
  %greatest = lshr i128 -1, 1
  %limit = add i128 %greatest, %extra
  %capped = call i128 @llvm.umin.i128(i128 %magnitude, i128 %limit)
  %negated = sub i128 0, %capped
  %value = select i1 %negative, i128 %negated, i128 %capped
  ret i128 %value
}

; Every panic ends here. manifest.h describes the control block and the report.
@ferry_panic = addrspace(1) externally_initialized global [4 x i32] zeroinitializer, align 8

define void @ferry.panic(i32 %site, i32 %kernel, i64 %index, i64 %length) noreturn cold {
  %report = load volatile ptr addrspace(1), ptr addrspace(1) @ferry_panic
  %unwatched = icmp eq ptr addrspace(1) %report, null
  br i1 %unwatched, label %trap, label %claim
claim:
  %claimed_at = getelementptr i32, ptr addrspace(1) @ferry_panic, i64 2
  %claimed = atomicrmw xchg ptr addrspace(1) %claimed_at, i32 1 syncscope("device") monotonic
  %first = icmp eq i32 %claimed, 0
  br i1 %first, label %write, label %exit
write:
  %kernel_at = getelementptr i32, ptr addrspace(1) %report, i64 1
  store volatile i32 %kernel, ptr addrspace(1) %kernel_at
  %block_x = call i32 asm sideeffect "mov.u32 $0, %ctaid.x;", "=r"()
  %block_x_at = getelementptr i32, ptr addrspace(1) %report, i64 2
  store volatile i32 %block_x, ptr addrspace(1) %block_x_at
  %block_y = call i32 asm sideeffect "mov.u32 $0, %ctaid.y;", "=r"()
  %block_y_at = getelementptr i32, ptr addrspace(1) %report, i64 3
  store volatile i32 %block_y, ptr addrspace(1) %block_y_at
  %block_z = call i32 asm sideeffect "mov.u32 $0, %ctaid.z;", "=r"()
  %block_z_at = getelementptr i32, ptr addrspace(1) %report, i64 4
  store volatile i32 %block_z, ptr addrspace(1) %block_z_at
  %thread_x = call i32 asm sideeffect "mov.u32 $0, %tid.x;", "=r"()
  %thread_x_at = getelementptr i32, ptr addrspace(1) %report, i64 5
  store volatile i32 %thread_x, ptr addrspace(1) %thread_x_at
  %thread_y = call i32 asm sideeffect "mov.u32 $0, %tid.y;", "=r"()
  %thread_y_at = getelementptr i32, ptr addrspace(1) %report, i64 6
  store volatile i32 %thread_y, ptr addrspace(1) %thread_y_at
  %thread_z = call i32 asm sideeffect "mov.u32 $0, %tid.z;", "=r"()
  %thread_z_at = getelementptr i32, ptr addrspace(1) %report, i64 7
  store volatile i32 %thread_z, ptr addrspace(1) %thread_z_at
  %index_at = getelementptr i64, ptr addrspace(1) %report, i64 4
  store volatile i64 %index, ptr addrspace(1) %index_at
  %length_at = getelementptr i64, ptr addrspace(1) %report, i64 5
  store volatile i64 %length, ptr addrspace(1) %length_at
  call void @llvm.nvvm.membar.sys()
  store volatile i32 %site, ptr addrspace(1) %report
  call void @llvm.nvvm.membar.sys()
  %survive_at = getelementptr i32, ptr addrspace(1) @ferry_panic, i64 3
  %survive = load volatile i32, ptr addrspace(1) %survive_at
  %fatal = icmp eq i32 %survive, 0
  br i1 %fatal, label %trap, label %exit
trap:
  call void @llvm.trap()
  unreachable
exit:
  call void @llvm.nvvm.exit()
  unreachable
}

; `size` is 1, 2, 4, 8 or 16, and both places are aligned to it.
; ferry build joins the unordered stores of a vector into one of these.
define void @ferry.store_v2_b32(ptr %to, i32 %x, i32 %y) {
  %global = addrspacecast ptr %to to ptr addrspace(1)
  call void asm sideeffect "st.relaxed.gpu.global.v2.b32 [$0], {$1, $2};", "l,r,r,~{memory}"(ptr addrspace(1) %global, i32 %x, i32 %y) nounwind
  ret void
}

define void @ferry.store_v4_b32(ptr %to, i32 %x, i32 %y, i32 %z, i32 %w) {
  %global = addrspacecast ptr %to to ptr addrspace(1)
  call void asm sideeffect "st.relaxed.gpu.global.v4.b32 [$0], {$1, $2, $3, $4};", "l,r,r,r,r,~{memory}"(ptr addrspace(1) %global, i32 %x, i32 %y, i32 %z, i32 %w) nounwind
  ret void
}

define void @ferry.store_v2_b64(ptr %to, i64 %x, i64 %y) {
  %global = addrspacecast ptr %to to ptr addrspace(1)
  call void asm sideeffect "st.relaxed.gpu.global.v2.b64 [$0], {$1, $2};", "l,l,l,~{memory}"(ptr addrspace(1) %global, i64 %x, i64 %y) nounwind
  ret void
}

define void @ferry.load_read_only(ptr %to, ptr %from, i32 %size) {
  %global = addrspacecast ptr %from to ptr addrspace(1)
  switch i32 %size, label %one [
    i32 2, label %two  i32 4, label %four  i32 8, label %eight  i32 16, label %sixteen]
one:
  %byte = load i8, ptr addrspace(1) %global, !invariant.load !{}
  store i8 %byte, ptr %to
  ret void
two:
  %half = load i16, ptr addrspace(1) %global, !invariant.load !{}
  store i16 %half, ptr %to
  ret void
four:
  %word = load i32, ptr addrspace(1) %global, !invariant.load !{}
  store i32 %word, ptr %to
  ret void
eight:
  ; LLVM would split a wide load into its fields' loads, and drop the mark.
  %pair = call i64 asm "ld.global.nc.b64 $0, [$1];", "=l,l"(ptr addrspace(1) %global) nounwind memory(none)
  store i64 %pair, ptr %to, align 8
  ret void
sixteen:
  %quad = call {i64, i64} asm "ld.global.nc.v2.b64 {$0, $1}, [$2];", "=l,=l,l"(ptr addrspace(1) %global) nounwind memory(none)
  store {i64, i64} %quad, ptr %to, align 16
  ret void
}

; The driver supplies this one.
declare i32 @vprintf(ptr, ptr)

define void @ferry.print(ptr %format, ptr %arguments) {
  call i32 @vprintf(ptr %format, ptr %arguments)
  ret void
}
