; RUN: expand-checks
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @two(
; CHECK-NEXT: br i1 %first, label %[[FAIL:.*]], label %[[PASS:.*]], !prof
; CHECK:      [[FAIL]]:
; CHECK-NEXT: call void @ferry.fail(i32 1, i32 0, i64 %i, i64 8)
; CHECK-NEXT: unreachable
; CHECK:      [[PASS]]:
; CHECK-NEXT: %x = load i32, ptr %p
; CHECK-NEXT: br i1 %second,
; CHECK:      call void @ferry.fail(i32 2, i32 0, i64 0, i64 0)
define i32 @two(i1 %first, i1 %second, i1 %holds, i64 %i, ptr %p) {
  call void @llvm.assume(i1 %holds)
  call void @ferry.check(i1 %first, i32 1, i32 0, i64 %i, i64 8)
  %x = load i32, ptr %p
  call void @ferry.check(i1 %second, i32 2, i32 0, i64 0, i64 0)
  ret i32 %x
}
