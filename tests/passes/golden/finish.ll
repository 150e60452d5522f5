; RUN: finish
; CHECK-NOT:   @twice
; CHECK-LABEL: @kernel(
; CHECK-NEXT:  shl i32 %x, 1
; CHECK-NEXT:  ret
define internal i32 @twice(i32 %x) alwaysinline {
  %result = shl i32 %x, 1
  ret i32 %result
}

define i32 @kernel(i32 %x) {
  %unused = mul i32 %x, %x
  %result = call i32 @twice(i32 %x)
  ret i32 %result
}
