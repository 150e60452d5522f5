; RUN: fold-guards
; CHECK-LABEL: inside:
; CHECK-NEXT: %bin = urem i32 %key, %n
define i32 @known_divisor(i32 %i, i32 %key, i32 noundef %n) {
  %within = icmp ult i32 %i, %n
  br i1 %within, label %inside, label %outside
inside:
  %frozen = freeze i32 %n
  %zero = icmp eq i32 %frozen, 0
  %divisor = select i1 %zero, i32 1, i32 %frozen
  %bin = urem i32 %key, %divisor
  ret i32 %bin
outside:
  ret i32 0
}
