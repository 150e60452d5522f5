; RUN: lower-unordered
declare double @ferry.load_unordered.f64(ptr)
declare void @ferry.store_unordered.u8(ptr, i8)

; CHECK-LABEL: @k(
; CHECK-NEXT: [[VALUE:%.*]] = load atomic double, ptr %from syncscope("device") unordered, align 8
; CHECK-NEXT: store atomic i8 1, ptr %to syncscope("device") unordered, align 1
; CHECK-NEXT: ret double [[VALUE]]
define double @k(ptr %from, ptr %to) {
  %value = call double @ferry.load_unordered.f64(ptr %from)
  call void @ferry.store_unordered.u8(ptr %to, i8 1)
  ret double %value
}
