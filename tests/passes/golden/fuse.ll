; RUN: fuse

; CHECK-LABEL: @left_product_wins(
; CHECK: call double @llvm.fma.f64(double %a, double %b, double %right)
define double @left_product_wins(double %a, double %b, double %c, double %d) "ferry-fused" {
  %left = fmul double %a, %b
  %right = fmul double %c, %d
  %sum = fadd double %left, %right
  ret double %sum
}

; CHECK-LABEL: @subtracted(
; CHECK:      %[[NEGATED:.*]] = fneg double %b
; CHECK-NEXT: call double @llvm.fma.f64(double %a, double %[[NEGATED]], double %c)
define double @subtracted(double %a, double %b, double %c) "ferry-fused" {
  %product = fmul double %a, %b
  %difference = fsub double %c, %product
  ret double %difference
}

; CHECK-LABEL: @product_is_stored(
; CHECK: %sum = fadd double %product, %c
define double @product_is_stored(double %a, double %b, double %c, ptr %p) "ferry-fused" {
  %product = fmul double %a, %b
  store double %product, ptr %p
  %sum = fadd double %product, %c
  ret double %sum
}

; CHECK-LABEL: @one_arm_needs_it(
; CHECK: arm:
; CHECK: call double @llvm.fma.f64(double %a, double %b, double %c)
define double @one_arm_needs_it(double %a, double %b, double %c, i1 %which) "ferry-fused" {
  %product = fmul double %a, %b
  br i1 %which, label %arm, label %other
arm:
  %sum = fadd double %product, %c
  ret double %sum
other:
  ret double %c
}

; A constant that is used once can change its sign, so the difference counts as a sum, and the
; product on its left is fused first. One that is used twice cannot.
; CHECK-LABEL: @constant_used_once(
; CHECK: call double @llvm.fma.f64(double %a, double %b,
define double @constant_used_once(double %a, double %b, double %c) "ferry-fused" {
  %shared = fmul double %a, %b
  %scaled = fmul double %c, 3.0
  %difference = fsub double %shared, %scaled
  %sum = fadd double %shared, %difference
  ret double %sum
}

; CHECK-LABEL: @constant_used_twice(
; CHECK: call double @llvm.fma.f64(double %c, double -3.0
define double @constant_used_twice(double %a, double %b, double %c, ptr %p) "ferry-fused" {
  store double 3.0, ptr %p
  %shared = fmul double %a, %b
  %scaled = fmul double %c, 3.0
  %difference = fsub double %shared, %scaled
  %sum = fadd double %shared, %difference
  ret double %sum
}

; CHECK-LABEL: @strict(
; CHECK-NOT: call
; CHECK: ret double
define double @strict(double %a, double %b, double %c) {
  %product = fmul double %a, %b
  %sum = fadd double %product, %c
  ret double %sum
}
