; RUN: narrow-checks
; CHECK-LABEL: @index(
; CHECK-NEXT: %[[LOW:.*]] = trunc i64 %n to i32
; CHECK-NEXT: %[[BACK:.*]] = sext i32 %[[LOW]] to i64
; CHECK-NEXT: %[[FITS:.*]] = icmp eq i64 %[[BACK]], %n
; CHECK-NEXT: %limit = select i1 %[[FITS]], i32 %[[LOW]], i32 -2147483648
; CHECK: %[[FAILED:.*]] = icmp uge i32 %i, %limit
; CHECK: %[[MIRRORED:.*]] = icmp ugt i32 %limit, %i
; CHECK: call void @use(i1 %[[FAILED]], i1 %[[MIRRORED]], i1 %inclusive, i1 %signed)
declare void @use(i1, i1, i1, i1)

define void @index(i32 %i, i64 %n) {
  %wide = sext i32 %i to i64
  %failed = icmp uge i64 %wide, %n
  %mirrored = icmp ugt i64 %n, %wide
  %inclusive = icmp ule i64 %wide, %n
  %signed = icmp slt i64 %wide, %n
  call void @use(i1 %failed, i1 %mirrored, i1 %inclusive, i1 %signed)
  ret void
}
