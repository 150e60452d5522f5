; RUN: resolve-spaces
; ferry: kernel k contract safe "k.rs" 1 0 0 0
; CHECK: @shared = {{.*}} align 32
@shared = internal addrspace(3) global [64 x i8] undef, align 2
declare i32 @ferry.space(ptr)
declare i32 @ferry.misalignment(ptr)
declare void @take(i32, i32, i32, i32, i32)

; CHECK-LABEL: @ferry.entry.k(
; CHECK: %either = call i32 @ferry.space(ptr %chosen)
; CHECK: %own = call i32 @ferry.space(ptr %local)
; CHECK: call void @take(i32 3, i32 1, i32 %either, i32 %own, i32 8)
define void @ferry.entry.k(ptr %buffer, i1 %which) {
  %local = alloca i32
  %near = getelementptr i16, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i64 20
  %far = getelementptr i16, ptr %buffer, i64 20
  %chosen = select i1 %which, ptr %near, ptr %far
  %shared = call i32 @ferry.space(ptr %near)
  %global = call i32 @ferry.space(ptr %far)
  %either = call i32 @ferry.space(ptr %chosen)
  %own = call i32 @ferry.space(ptr %local)
  %bits = call i32 @ferry.misalignment(ptr %near)
  call void @take(i32 %shared, i32 %global, i32 %either, i32 %own, i32 %bits)
  ret void
}
