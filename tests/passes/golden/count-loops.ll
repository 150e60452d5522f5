; RUN: count-loops
; CHECK-LABEL: @strided(
; CHECK:      %sure = select
; CHECK:      loop:
; CHECK-NEXT: %round = phi i32 [ 0, %outer ]
; CHECK:      %[[SURE:.*]] = icmp ult i32 %round, %[[COUNT:.*]]
; CHECK-NEXT: br i1 %[[SURE]], label %loop, label %again, !llvm.loop
; CHECK:      outer:
; CHECK-NEXT: %[[COUNT]] = phi i32 [ %sure, %start ], [ 0, %again ]
; CHECK:      again:
; CHECK-NEXT: br i1 %more, label %outer, label %done
define i32 @strided(ptr %a, i32 %first, i32 %n) {
start:
  br label %loop
loop:
  %i = phi i32 [ %first, %start ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i32 %i
  %x = load i32, ptr %at
  %next = add i32 %i, 256
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %x
}
