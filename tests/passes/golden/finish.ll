; RUN: finish
; What only a report needs is computed on the way to it.
; CHECK-LABEL: @report(
; CHECK-NEXT: br i1 %failed
; CHECK:      fail:
; CHECK-NEXT: %site = select i1 %first, i32 1, i32 2
define i32 @report(i1 %failed, i1 %first) {
  %site = select i1 %first, i32 1, i32 2
  br i1 %failed, label %fail, label %pass
fail:
  ret i32 %site
pass:
  ret i32 0
}
