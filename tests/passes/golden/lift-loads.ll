; RUN: lift-loads
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)
@tile = addrspace(3) global [64 x i32] undef

; ferry: kernel stage contract safe "k.rs" 1 0 0 0
; ferry: buffer a "&[Unordered<i32>]" i32 written
; ferry: value n "u64" u64
; ferry: length a "1" 1
; CHECK-LABEL: @ferry.entry.stage(
define ptx_kernel void @ferry.entry.stage(ptr %a, i64 %n) {
; It goes above the store to the tile, behind both checks.
; CHECK-NEXT: %empty = icmp
; CHECK-NEXT: call void @ferry.check(i1 %empty
; CHECK-NEXT: %short = icmp
; CHECK-NEXT: call void @ferry.check(i1 %short
; CHECK-NEXT: %second = getelementptr
; CHECK-NEXT: %lifted = load
; CHECK-NEXT: store atomic i32 1
  store atomic i32 1, ptr addrspacecast (ptr addrspace(3) @tile to ptr) unordered, align 4
  %empty = icmp eq i64 %n, 0
  call void @ferry.check(i1 %empty, i32 1, i32 0, i64 0, i64 %n)
  %short = icmp ult i64 %n, 2
  call void @ferry.check(i1 %short, i32 2, i32 0, i64 1, i64 %n)
  %second = getelementptr i32, ptr %a, i64 1
  %lifted = load atomic i32, ptr %second unordered, align 4

; It stays behind a store that it may read.
; CHECK-NEXT: store atomic i32 2
; CHECK-NEXT: store atomic i32 3
; CHECK-NEXT: %stored = load
  store atomic i32 2, ptr addrspacecast (ptr addrspace(3) @tile to ptr) unordered, align 4
  store atomic i32 3, ptr %a unordered, align 4
  %stored = load atomic i32, ptr %a unordered, align 4

; And behind a check of what was loaded from the tile.
; CHECK-NEXT: store atomic i32 4
; CHECK-NEXT: %index = load
; CHECK-NEXT: %outside = icmp
; CHECK-NEXT: call void @ferry.check(i1 %outside
; CHECK-NEXT: %guarded = load
  store atomic i32 4, ptr addrspacecast (ptr addrspace(3) @tile to ptr) unordered, align 4
  %index = load atomic i64, ptr addrspacecast (ptr addrspace(3) @tile to ptr) unordered, align 8
  %outside = icmp uge i64 %index, %n
  call void @ferry.check(i1 %outside, i32 3, i32 0, i64 %index, i64 %n)
  %guarded = load atomic i32, ptr %second unordered, align 4
  ret void
}
