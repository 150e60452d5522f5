; RUN: lower-casts

; CHECK-LABEL: @narrow(
; CHECK-NEXT: %[[CUT:.*]] = call i64 @llvm.nvvm.d2ll.rz(double %x)
; CHECK-NEXT: %[[NUMBER:.*]] = fcmp ord double %x, %x
; CHECK-NEXT: select i1 %[[NUMBER]], i64 %[[CUT]], i64 0
define i64 @narrow(double %x) {
  %n = call i64 @llvm.fptosi.sat.i64.f64(double %x)
  ret i64 %n
}

; CHECK-LABEL: @wide(
; CHECK-NEXT: fpext float %x to double
; CHECK-NEXT: call i128 @ferry.f64_to_i128(
; CHECK-NEXT: call double @ferry.u128_to_f64(
define double @wide(float %x) {
  %n = call i128 @llvm.fptosi.sat.i128.f32(float %x)
  %real = uitofp i128 %n to double
  ret double %real
}

; CHECK-LABEL: @rounded(
; CHECK: call i32 @llvm.nvvm.d2i.rz(double %floor)
; CHECK-NEXT: fcmp ord double %x, %x
define i32 @rounded(double %x) {
  %floor = call double @llvm.floor.f64(double %x)
  %n = call i32 @llvm.fptosi.sat.i32.f64(double %floor)
  ret i32 %n
}
