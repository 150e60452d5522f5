; RUN: inline-inspectors
; CHECK-NOT:   @ferry.inspector
; CHECK-LABEL: @kernel(
; CHECK-NEXT:  call void @ferry.check(i1 %failed
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)

define void @ferry.inspector.1(i1 %failed) noinline {
  call void @ferry.check(i1 %failed, i32 1, i32 0, i64 0, i64 0)
  ret void
}

define void @kernel(i1 %failed) {
  call void @ferry.inspector.1(i1 %failed)
  ret void
}
