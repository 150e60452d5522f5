; RUN: state-architecture
declare i32 @ferry.architecture(i32)

; With no --arch and no original, the call's own architecture holds.
; CHECK-LABEL: define void @k(
; CHECK-NOT: store i32 90
; CHECK: store i32 80
define void @k(ptr %out) {
  %architecture = call i32 @ferry.architecture(i32 80)
  %is_new = icmp uge i32 %architecture, 90
  br i1 %is_new, label %new, label %old
new:
  store i32 90, ptr %out
  ret void
old:
  store i32 80, ptr %out
  ret void
}
