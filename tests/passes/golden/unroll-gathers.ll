; RUN: unroll-gathers
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @plain(
; CHECK: br i1 %more, label %loop, label %done, !llvm.loop ![[PLAIN:[0-9]+]]
define void @plain(ptr %index, ptr %a, i64 %n) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %j = load i64, ptr %index
  %at = getelementptr i32, ptr %a, i64 %j
  %x = load i32, ptr %at
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @checked(
; CHECK: br i1 %more, label %loop, label %done, !llvm.loop ![[CHECKED:[0-9]+]]
define void @checked(ptr %index, ptr %a, i64 %n) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %j = load i64, ptr %index
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %at = getelementptr i32, ptr %a, i64 %j
  %x = load i32, ptr %at
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @no_gather(
; CHECK: br i1 %more, label %loop, label %done{{$}}
define void @no_gather(ptr %index, ptr %a, i64 %n) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %j = add i64 %k, 1
  %at = getelementptr i32, ptr %a, i64 %j
  %x = load i32, ptr %at
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @hinted(
; CHECK: br i1 %more, label %loop, label %done, !llvm.loop ![[OWN:[0-9]+]]
define void @hinted(ptr %index, ptr %a, i64 %n) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %j = load i64, ptr %index
  %at = getelementptr i32, ptr %a, i64 %j
  %x = load i32, ptr %at
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; Too long for LLVM to make four copies.
; CHECK-LABEL: @long(
; CHECK: br i1 %more, label %loop, label %done, !llvm.loop ![[LONG:[0-9]+]]
define void @long(ptr %a, i64 %n) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %at = getelementptr float, ptr %a, i64 %k
  %x0 = load float, ptr %at, !invariant.load !{}
  %x1 = fmul float %x0, %x0
  %x2 = fmul float %x1, %x0
  %x3 = fmul float %x2, %x0
  %x4 = fmul float %x3, %x0
  %x5 = fmul float %x4, %x0
  %x6 = fmul float %x5, %x0
  %x7 = fmul float %x6, %x0
  %x8 = fmul float %x7, %x0
  %x9 = fmul float %x8, %x0
  %x10 = fmul float %x9, %x0
  %x11 = fmul float %x10, %x0
  %x12 = fmul float %x11, %x0
  %x13 = fmul float %x12, %x0
  %x14 = fmul float %x13, %x0
  %x15 = fmul float %x14, %x0
  %x16 = fmul float %x15, %x0
  %x17 = fmul float %x16, %x0
  %x18 = fmul float %x17, %x0
  %x19 = fmul float %x18, %x0
  %x20 = fmul float %x19, %x0
  %x21 = fmul float %x20, %x0
  %x22 = fmul float %x21, %x0
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Too long for four copies, once its divisions are counted.
; CHECK-LABEL: @dividing(
; CHECK: br i1 %more, label %loop, label %done{{$}}
define void @dividing(ptr %a, i64 %n) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %at = getelementptr float, ptr %a, i64 %k
  %x0 = load float, ptr %at, !invariant.load !{}
  %x1 = fdiv float %x0, %x0
  %x2 = fdiv float %x1, %x0
  %x3 = fdiv float %x2, %x0
  %x4 = fdiv float %x3, %x0
  %x5 = fmul float %x4, %x0
  %x6 = fmul float %x5, %x0
  %x7 = fmul float %x6, %x0
  %x8 = fmul float %x7, %x0
  %x9 = fmul float %x8, %x0
  %x10 = fmul float %x9, %x0
  %x11 = fmul float %x10, %x0
  %x12 = fmul float %x11, %x0
  %x13 = fmul float %x12, %x0
  %x14 = fmul float %x13, %x0
  %x15 = fmul float %x14, %x0
  %x16 = fmul float %x15, %x0
  %x17 = fmul float %x16, %x0
  %x18 = fmul float %x17, %x0
  %x19 = fmul float %x18, %x0
  %x20 = fmul float %x19, %x0
  %x21 = fmul float %x20, %x0
  %x22 = fmul float %x21, %x0
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-DAG: ![[PLAIN]] = distinct !{![[PLAIN]], ![[FOUR:[0-9]+]],
; CHECK-DAG: ![[FOUR]] = !{!"llvm.loop.unroll.count", i32 4}
; CHECK-DAG: ![[LONG]] = distinct !{![[LONG]], ![[FOUR]],
; CHECK-DAG: ![[CHECKED]] = distinct !{![[CHECKED]], ![[EIGHT:[0-9]+]]}
; CHECK-DAG: ![[EIGHT]] = !{!"llvm.loop.unroll.count", i32 8}
; CHECK-DAG: ![[OWN]] = distinct !{![[OWN]], ![[NONE:[0-9]+]]}
; CHECK-DAG: ![[NONE]] = !{!"llvm.loop.unroll.disable"}
!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
