; RUN: order-sums
declare double @ferry.reading.f64(double, i64)

; The product of what was read first goes on the left, though its load comes later.
; CHECK-LABEL: @by_reading(
; CHECK-NOT: call
; CHECK: %sum = fadd double %early, %late
define double @by_reading(ptr %p, ptr %q, double %s) "ferry-fused" {
  %a = load double, ptr %p
  %b = load double, ptr %q
  %first = call double @ferry.reading.f64(double %b, i64 1)
  %second = call double @ferry.reading.f64(double %a, i64 2)
  %late = fmul double %second, %s
  %early = fmul double %first, %s
  %sum = fadd double %late, %early
  ret double %sum
}

; CHECK-LABEL: @negative_factor(
; CHECK-NEXT: %product = fmul double %y, 3.0
; CHECK-NEXT: fsub double %x, %product
define double @negative_factor(double %x, double %y) "ferry-fused" {
  %product = fmul double %y, -3.0
  %sum = fadd double %x, %product
  ret double %sum
}

; CHECK-LABEL: @strict(
; CHECK-NEXT: fadd double %y, %x
define double @strict(double %x, double %y) {
  %sum = fadd double %y, %x
  ret double %sum
}
