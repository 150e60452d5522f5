; RUN: lower-quotients

; CHECK-LABEL: @quotients(
; CHECK: call float @llvm.nvvm.rcp.approx.ftz.f(float %x)
; CHECK: call float @llvm.nvvm.rsqrt.approx.ftz.f(float %y)
; CHECK: call float @llvm.nvvm.div.approx.ftz.f(
; CHECK: fdiv double
; CHECK-NEXT: fptrunc
define float @quotients(float %x, float %y) "ferry-fast" {
  %reciprocal = call float @llvm.nvvm.div.approx.ftz.f(float 1.0, float %x)
  %root = call float @llvm.nvvm.sqrt.approx.ftz.f(float %y)
  %inverse_root = call float @llvm.nvvm.div.approx.ftz.f(float 1.0, float %root)
  %quotient = call float @llvm.nvvm.div.approx.ftz.f(float %reciprocal, float %inverse_root)
  %narrowed = fdiv float %quotient, %x
  ret float %narrowed
}

; CHECK-LABEL: @exact(
; CHECK-NEXT: fdiv float 1.0
define float @exact(float %x) {
  %reciprocal = fdiv float 1.0, %x
  ret float %reciprocal
}
