; RUN: lower-markers
declare void @ferry.together(ptr)
declare void @ferry.unroll(i32)
declare ptr @ferry.tile(i64, i64)

; CHECK: @shared = internal addrspace(3) externally_initialized global [128 x i8] undef, align 4
; CHECK-LABEL: loop:
; CHECK-NEXT: store i32 0, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
; CHECK-NEXT: br i1 %more, label %loop, label %done, !llvm.loop
; CHECK: !{!"llvm.loop.unroll.count", i32 3}
define void @k(i1 %more) {
  %tile = call ptr @ferry.tile(i64 128, i64 4)
  br label %loop
loop:
  call void @ferry.unroll(i32 3)
  call void @ferry.together(ptr %tile)
  store i32 0, ptr %tile
  br i1 %more, label %loop, label %done
done:
  ret void
}
