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

; CHECK-DAG: ![[PLAIN]] = distinct !{![[PLAIN]], ![[FOUR:[0-9]+]],
; CHECK-DAG: ![[FOUR]] = !{!"llvm.loop.unroll.count", i32 4}
; CHECK-DAG: ![[CHECKED]] = distinct !{![[CHECKED]], ![[EIGHT:[0-9]+]]}
; CHECK-DAG: ![[EIGHT]] = !{!"llvm.loop.unroll.count", i32 8}
; CHECK-DAG: ![[OWN]] = distinct !{![[OWN]], ![[NONE:[0-9]+]]}
; CHECK-DAG: ![[NONE]] = !{!"llvm.loop.unroll.disable"}
!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
