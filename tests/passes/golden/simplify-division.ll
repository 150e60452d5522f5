; RUN: simplify optimise
; A division stays behind its branch, which the second pass shows by inlining it.
; CHECK-LABEL: @slope(
; CHECK:      br i1
; CHECK:      fdiv double
; CHECK:      phi double
define internal double @limited(double %x, double %y) {
start:
  %positive = fcmp ogt double %x, 0.0
  br i1 %positive, label %divide, label %join
divide:
  %quotient = fdiv double %x, %y
  br label %join
join:
  %result = phi double [ %quotient, %divide ], [ 0.0, %start ]
  ret double %result
}

define double @slope(double %x, double %y) {
  %result = call double @limited(double %x, double %y)
  ret double %result
}
