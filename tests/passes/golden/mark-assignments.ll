; RUN: mark-assignments

; CHECK-LABEL: @assigns(
; CHECK:      %[[MARKED:.*]] = call double @llvm.arithmetic.fence.f64(double %product)
; CHECK-NEXT: store double %[[MARKED]], ptr %variable
; CHECK-NEXT: store double 1.0
; CHECK-NEXT: store i32 %count
define void @assigns(double %a, i32 %n, ptr %variable) {
  %count = add i32 %n, 1
  %product = fmul double %a, %a
  store double %product, ptr %variable
  store double 1.0, ptr %variable
  store i32 %count, ptr %variable
  ret void
}
