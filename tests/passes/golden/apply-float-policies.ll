; RUN: apply-float-policies
; Each policy gets its own copy of what its kernels call, and of libdevice.
; ferry: kernel exact strict safe "k.rs" 1 0 0 0
; ferry: kernel quick fast safe "k.rs" 2 0 0 0
declare float @__nv_expf(float)

; CHECK-LABEL: define float @ferry.entry.exact(float %x) {
; CHECK-NEXT: call float @[[EXACT:shared[.0-9]*]](
; CHECK:      define internal float @[[EXACT]](
; CHECK-NEXT: call float @__nv_fmodf
; CHECK-NEXT: call float @__nv_expf
; CHECK-NEXT: fdiv float
define float @ferry.entry.exact(float %x) {
  %y = call float @shared(float %x)
  ret float %y
}

; CHECK:      define float @ferry.entry.quick(float %x) #[[FAST:[0-9]+]]
; CHECK-NEXT: call float @[[QUICK:shared[.0-9]*]](
; CHECK:      define internal float @[[QUICK]](
; CHECK-NEXT: call float @__nv_fmodf
; CHECK-NEXT: call float @__nv_fast_expf
; CHECK-NEXT: call float @llvm.nvvm.div.approx.ftz.f
; CHECK:      attributes #[[FAST]] = {{.*}}preserve{{-?}}sign{{.*}}"ferry-fused"
define float @ferry.entry.quick(float %x) {
  %y = call float @shared(float %x)
  ret float %y
}

define internal float @shared(float %x) {
  %rest = frem float %x, 3.0
  %power = call float @__nv_expf(float %rest)
  %quotient = fdiv float %x, %power
  ret float %quotient
}
