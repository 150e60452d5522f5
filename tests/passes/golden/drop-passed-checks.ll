; RUN: drop-passed-checks
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @three(
; CHECK-NEXT: call void @ferry.check(i1 %failed, i32 2,
; CHECK-NEXT: call void @ferry.check(i1 true, i32 3,
; CHECK-NEXT: ret void
define void @three(i1 %failed) {
  call void @ferry.check(i1 false, i32 1, i32 0, i64 0, i64 0)
  call void @ferry.check(i1 %failed, i32 2, i32 0, i64 0, i64 0)
  call void @ferry.check(i1 true, i32 3, i32 0, i64 0, i64 0)
  ret void
}
