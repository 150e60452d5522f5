; RUN: prove
declare void @ferry.fail(i32, i32, i64, i64) noreturn

; i < m <= n proves the first check, and says nothing of the second.
; CHECK-LABEL: @guarded(
; CHECK-NOT: @ferry.fail(i32 1,
; CHECK: call void @ferry.fail(i32 2,
define void @guarded(i64 %i, i64 %j, i64 %m, i64 %n) {
  %fits = icmp ule i64 %m, %n
  call void @llvm.assume(i1 %fits)
  %guard = icmp ult i64 %i, %m
  br i1 %guard, label %first, label %done
first:
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %second, label %first_fails
first_fails:
  call void @ferry.fail(i32 1, i32 0, i64 %i, i64 %n)
  unreachable
second:
  %also = icmp ult i64 %j, %n
  br i1 %also, label %done, label %second_fails
second_fails:
  call void @ferry.fail(i32 2, i32 0, i64 %j, i64 %n)
  unreachable
done:
  ret void
}
