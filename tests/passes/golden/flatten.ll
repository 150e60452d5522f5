; RUN: flatten
declare void @ferry.together(ptr)
declare ptr @ferry.shared(i64, i64)

; CHECK: @shared = internal addrspace(3) externally_initialized global [64 x i8] undef, align 8
; CHECK-LABEL: @ferry.entry.k(
; CHECK-NEXT: call void @ferry.together(ptr addrspacecast (ptr addrspace(3) @shared to ptr))
; CHECK-NEXT: %kept = call i32 @apart(i32 %x)
; CHECK-NEXT: ret i32 %kept
define i32 @ferry.entry.k(i32 %x) {
  %local = alloca i32
  store i32 %x, ptr %local
  call void @waits()
  %loaded = load i32, ptr %local
  %kept = call i32 @apart(i32 %loaded)
  ret i32 %kept
}

; A function with a marker is inlined, whatever it asks for.
define internal void @waits() noinline {
  %memory = call ptr @ferry.shared(i64 64, i64 8)
  call void @ferry.together(ptr %memory)
  ret void
}

define internal i32 @apart(i32 %x) noinline {
  ret i32 %x
}
