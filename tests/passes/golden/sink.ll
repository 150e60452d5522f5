; RUN: sink
declare void @report(i32) noreturn

; What only a report needs is computed on the way to it.
; CHECK-LABEL: @reported(
; CHECK-NEXT: br i1 %failed
; CHECK:      fail:
; CHECK-NEXT: %site = select i1 %first, i32 1, i32 2
define void @reported(i1 %failed, i1 %first) {
  %site = select i1 %first, i32 1, i32 2
  br i1 %failed, label %fail, label %pass
fail:
  call void @report(i32 %site)
  unreachable
pass:
  ret void
}

; A quotient goes behind a branch. A sum of two loads does not, nor what is always needed.
; CHECK-LABEL: @branches(
; CHECK:      %sum = fadd
; CHECK-NEXT: %square = fmul
; CHECK-NEXT: br i1 %way
; CHECK:      aside:
; CHECK-NEXT: %quotient = fdiv
define double @branches(i1 %way, ptr %p, ptr %q, double %x) {
  %a = load double, ptr %p
  %b = load double, ptr %q
  %sum = fadd double %a, %b
  %quotient = fdiv double 1.0, %x
  %square = fmul double %x, %x
  br i1 %way, label %aside, label %join
aside:
  store double %sum, ptr %p
  store double %quotient, ptr %q
  br label %join
join:
  ret double %square
}
