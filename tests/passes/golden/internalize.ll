; RUN: internalize
; CHECK-NOT: @unused
; CHECK: define void @ferry.entry.k()
; CHECK: define internal void @helper()
define void @unused() {
  ret void
}

define void @ferry.entry.k() {
  call void @helper()
  ret void
}

define void @helper() {
  ret void
}
