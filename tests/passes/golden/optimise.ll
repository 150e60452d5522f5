; RUN: optimise
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)

; LLVM hoists the product out of the loop. The check keeps the load and the division in it.
; CHECK-LABEL: @guarded(
; CHECK:      mul i32 %d, %x
; CHECK-NOT:  {{load|udiv}}
; CHECK:      phi i32
; CHECK-NOT:  {{load|udiv}}
; CHECK:      call void @ferry.check(
; CHECK-DAG:  load i32, ptr %a
; CHECK-DAG:  udiv i32 %x, %d
define void @guarded(ptr %a, ptr %out, i32 %x, i32 %d, i32 %n) {
start:
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %failed = icmp uge i32 %k, %d
  call void @ferry.check(i1 %failed, i32 1, i32 0, i64 0, i64 0)
  %element = load i32, ptr %a, !invariant.load !{}
  %quotient = udiv i32 %x, %d
  %product = mul i32 %d, %x
  store volatile i32 %element, ptr %out
  store volatile i32 %quotient, ptr %out
  store volatile i32 %product, ptr %out
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}

; Each branch keeps its own load of `out`, which then need not wait for its other one.
; CHECK-LABEL: @tails(
; CHECK-COUNT-2: load double, ptr %out
define void @tails(i1 %which, ptr %out, ptr %a) {
start:
  br i1 %which, label %left, label %right
left:
  %x = load volatile double, ptr %a
  %old = load double, ptr %out
  %new = fsub double %old, %x
  store double %new, ptr %out
  br label %done
right:
  %single = load volatile float, ptr %a
  %y = fpext float %single to double
  %before = load double, ptr %out
  %after = fsub double %before, %y
  store double %after, ptr %out
  br label %done
done:
  ret void
}
