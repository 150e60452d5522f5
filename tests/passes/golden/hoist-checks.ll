; RUN: hoist-checks
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)
declare void @print()

; The check of k leaves the loop, and that of the loaded index stays.
; CHECK-LABEL: @gather(
; CHECK:      call void @ferry.inspector(
; CHECK:      loop:
; CHECK-NOT:  i32 1, i32 0
; CHECK:      call void @ferry.check(i1 %stray, i32 2
define void @gather(ptr %index, i64 %n, i64 %rounds) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %outside = icmp uge i64 %k, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %k, i64 %n)
  %at = getelementptr i64, ptr %index, i64 %k
  %j = load i64, ptr %at, !invariant.load !{}
  %stray = icmp uge i64 %j, %n
  call void @ferry.check(i1 %stray, i32 2, i32 0, i64 %j, i64 %n)
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An inspector could not tell what this loop loads, nor whether that one reaches its check, and it
; would leave out what the third prints.
; CHECK-LABEL: @written(
; CHECK-NOT:   @ferry.inspector
; CHECK-LABEL: @guarded(
; CHECK-NOT:   @ferry.inspector
; CHECK-LABEL: @prints(
; CHECK-NOT:   @ferry.inspector
; CHECK:       ret void
define void @written(ptr %index, i64 %n, i64 %rounds) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %outside = icmp uge i64 %k, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %k, i64 %n)
  %j = load i64, ptr %index
  %stray = icmp uge i64 %j, %n
  call void @ferry.check(i1 %stray, i32 2, i32 0, i64 %j, i64 %n)
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @guarded(i1 %way, i64 %n, i64 %rounds) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %latch ]
  br i1 %way, label %aside, label %latch
aside:
  %outside = icmp uge i64 %k, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %k, i64 %n)
  br label %latch
latch:
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @prints(i64 %n, i64 %rounds) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  call void @print()
  %outside = icmp uge i64 %k, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %k, i64 %n)
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A strided loop's counter is one round behind the value that it adds to. A tensor operation neither
; prints nor ends the thread.
; CHECK-LABEL: @strided(
; CHECK:      call void @ferry.inspector
; CHECK-NOT:  @ferry.check
; CHECK:      ret void
define void @strided(i32 %n, i32 %end) {
start:
  br label %loop
loop:
  %ahead = phi i32 [ 16, %start ], [ %next, %loop ]
  %k = phi i32 [ 0, %start ], [ %ahead, %loop ]
  %outside = icmp uge i32 %k, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 0, i64 0)
  %row = call i32 asm sideeffect "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {$0}, [$1];", "=r,r"(i32 %k)
  %next = add i32 %ahead, 16
  %more = icmp slt i32 %ahead, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The inspector has both checks, in order.
; CHECK-LABEL: define void @ferry.inspector(
; CHECK: call void @ferry.check(i1 %{{.*}}, i32 1, i32 0
; CHECK: load i64
; CHECK: call void @ferry.check(i1 %{{.*}}, i32 2, i32 0
