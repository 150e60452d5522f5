; RUN: straighten-checks
declare void @ferry.fail(i32, i32, i64, i64) noreturn
declare i64 @llvm.umin.i64(i64, i64)

; CHECK-LABEL: @bounds(
; CHECK:      %[[FAILED:.*]] = xor i1 %inside, true
; CHECK-NEXT: call void @ferry.check(i1 %[[FAILED]], i32 1, i32 0, i64 %i, i64 %n)
; CHECK-NEXT: br i1 true, label %pass, label %fail
define void @bounds(i64 %i, i64 %n) {
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %pass, label %fail
fail:
  call void @ferry.fail(i32 1, i32 0, i64 %i, i64 %n)
  unreachable
pass:
  ret void
}

; Only the report divides, and only if the divisor is not 0. The copy runs whatever it is.
; CHECK-LABEL: @report_divides(
; CHECK:      %[[D:.*]] = freeze i64 %d
; CHECK-NEXT: %[[ZERO:.*]] = icmp eq i64 %[[D]], 0
; CHECK-NEXT: %[[SAFE:.*]] = select i1 %[[ZERO]], i64 1, i64 %[[D]]
; CHECK-NEXT: %[[Q:.*]] = udiv i64 %x, %[[SAFE]]
; CHECK-NEXT: %[[LEAST:.*]] = call i64 @llvm.umin.i64(i64 %[[Q]], i64 %x)
; CHECK-NEXT: call void @ferry.check(i1 %nonzero, i32 1, i32 0, i64 %[[LEAST]], i64 0)
define void @report_divides(i64 %x, i64 %d) {
  %nonzero = icmp ne i64 %d, 0
  br i1 %nonzero, label %fail, label %pass
fail:
  %quotient = udiv i64 %x, %d
  %least = call noundef i64 @llvm.umin.i64(i64 noundef %quotient, i64 %x)
  call void @ferry.fail(i32 1, i32 0, i64 %least, i64 0)
  unreachable
pass:
  ret void
}

; CHECK-LABEL: @report_loads(
; CHECK-NEXT: br i1 %failed, label %fail, label %pass
define void @report_loads(i1 %failed, ptr %p) {
  br i1 %failed, label %fail, label %pass
fail:
  %index = load i64, ptr %p
  call void @ferry.fail(i32 1, i32 0, i64 %index, i64 0)
  unreachable
pass:
  ret void
}

; Without willreturn, LLVM moves no load or division above it.
; CHECK: declare void @ferry.check({{.*}}) #[[CHECK:[0-9]+]]
; CHECK: attributes #[[CHECK]] = { nounwind memory(inaccessiblemem: readwrite) }
