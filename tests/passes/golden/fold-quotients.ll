; RUN: fold-quotients

; CHECK-LABEL: @constants(
; CHECK-NEXT: ret float 2.5{{0*e-01}}
define float @constants() "ferry-fast" {
  %half = call float @llvm.nvvm.div.approx.ftz.f(float 1.0, float 2.0)
  %four = fmul float %half, 8.0
  %quarter = call float @llvm.nvvm.div.approx.ftz.f(float 1.0, float %four)
  ret float %quarter
}

; Under another policy, only `fast::divide` gives this instruction, and it stays.
; CHECK-LABEL: @asked_for(
; CHECK-NEXT: div.approx
define float @asked_for() {
  %third = call float @llvm.nvvm.div.approx.ftz.f(float 1.0, float 3.0)
  ret float %third
}
