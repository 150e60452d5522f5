; RUN: fold-maths

declare double @__nv_log(double)
declare double @__nv_pow(double, double)
declare double @__nv_cbrt(double)
declare double @__nv_fabs(double)
declare float @__nv_sqrtf(float)

; CHECK-LABEL: @chain(
; CHECK-NEXT: ret float 4.0{{0*e\+00}}
define float @chain() {
  %eight = call double @__nv_pow(double 2.0, double 3.0)
  %sixteen = fadd double %eight, %eight
  %narrow = fptrunc double %sixteen to float
  %root = call float @__nv_sqrtf(float %narrow)
  ret float %root
}

; CHECK-LABEL: @left(
; CHECK-NEXT: %[[NEGATIVE:.*]] = call double @ferry.reading.f64(double -1.0
; CHECK-NEXT: @__nv_log(double %[[NEGATIVE]])
; CHECK-NEXT: %[[EIGHT:.*]] = call double @ferry.reading.f64(double 8.0
; CHECK-NEXT: @__nv_cbrt(double %[[EIGHT]])
; CHECK-NEXT: @__nv_pow(double 2.0
; CHECK-NEXT: @__nv_fabs(double %x)
define void @left(double %x) {
  call double @__nv_log(double -1.0)
  call double @__nv_cbrt(double 8.0)
  call double @__nv_pow(double 2.0, double %x)
  call double @__nv_fabs(double %x)
  ret void
}
