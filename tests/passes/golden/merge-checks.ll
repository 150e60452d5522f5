; RUN: merge-checks
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)
declare void @barrier() convergent

; The second condition is poison if the first check fails, so an `or` would not do.
; CHECK-LABEL: @neighbours(
; CHECK:      %[[EITHER:.*]] = select i1 %first, i1 true, i1 %second
; CHECK-NEXT: %[[SITE:.*]] = select i1 %first, i32 1, i32 2
; CHECK-NEXT: %[[INDEX:.*]] = select i1 %first, i64 %i, i64 %j
; CHECK-NEXT: call void @ferry.check(i1 %[[EITHER]], i32 %[[SITE]], i32 0, i64 %[[INDEX]], i64 %n)
; CHECK-NEXT: %x = load
; CHECK-NEXT: %y = load
; CHECK-NEXT: store
define void @neighbours(ptr %a, ptr %b, i64 %i, i64 %n) {
  %first = icmp uge i64 %i, %n
  call void @ferry.check(i1 %first, i32 1, i32 0, i64 %i, i64 %n)
  %x = load i32, ptr %a
  %j = add nuw i64 %i, 1
  %second = icmp uge i64 %j, %n
  call void @ferry.check(i1 %second, i32 2, i32 0, i64 %j, i64 %n)
  %y = load i32, ptr %b
  store i32 %y, ptr %a
  ret void
}

; CHECK-LABEL: @unsigned_division(
; CHECK:      %[[D:.*]] = freeze i64 %d
; CHECK-NEXT: %[[ZERO:.*]] = icmp eq i64 %[[D]], 0
; CHECK-NEXT: %[[SAFE:.*]] = select i1 %[[ZERO]], i64 1, i64 %[[D]]
; CHECK-NEXT: %bin = urem i64 %key, %[[SAFE]]
; CHECK-NEXT: %third = udiv i64 %bin, 3
; CHECK:      call void @ferry.check(
; CHECK-NEXT: %stays = udiv i64 %key, %d
define i64 @unsigned_division(i64 %key, i64 %d, i64 %n) {
  %zero = icmp eq i64 %d, 0
  call void @ferry.check(i1 %zero, i32 1, i32 0, i64 0, i64 0)
  %stays = udiv i64 %key, %d
  %bin = urem i64 %key, %d
  %third = udiv i64 %bin, 3
  %outside = icmp uge i64 %third, %n
  call void @ferry.check(i1 %outside, i32 2, i32 0, i64 %third, i64 %n)
  ret i64 %stays
}

; CHECK-LABEL: @signed_division(
; CHECK:      %[[D:.*]] = freeze i64 %d
; CHECK-NEXT: %[[ZERO:.*]] = icmp eq i64 %[[D]], 0
; CHECK-NEXT: %[[NEGATES:.*]] = icmp eq i64 %[[D]], -1
; CHECK-NEXT: %[[EITHER:.*]] = or i1 %[[ZERO]], %[[NEGATES]]
; CHECK-NEXT: %[[NEGATED:.*]] = sub i64 0, %x
; CHECK-NEXT: %[[X:.*]] = select i1 %[[NEGATES]], i64 %[[NEGATED]], i64 %x
; CHECK-NEXT: %[[SAFE:.*]] = select i1 %[[EITHER]], i64 1, i64 %[[D]]
; CHECK-NEXT: %quotient = sdiv i64 %[[X]], %[[SAFE]]
define void @signed_division(i1 %overflows, i64 %x, i64 %d, i64 %n) {
  call void @ferry.check(i1 %overflows, i32 1, i32 0, i64 0, i64 0)
  %quotient = sdiv i64 %x, %d
  %outside = icmp uge i64 %quotient, %n
  call void @ferry.check(i1 %outside, i32 2, i32 0, i64 %quotient, i64 %n)
  ret void
}

; CHECK-LABEL: @intrinsic_that_promises_no_poison(
; CHECK-NEXT: %j = sub nuw i64 %i, 1
; CHECK-NEXT: %least = call i64 @llvm.umin.i64(i64 %j, i64 7)
define void @intrinsic_that_promises_no_poison(i1 %zero, i64 %i, i64 %n) {
  call void @ferry.check(i1 %zero, i32 1, i32 0, i64 0, i64 0)
  %j = sub nuw i64 %i, 1
  %least = call noundef i64 @llvm.umin.i64(i64 noundef %j, i64 7)
  %outside = icmp uge i64 %least, %n
  call void @ferry.check(i1 %outside, i32 2, i32 0, i64 %least, i64 %n)
  ret void
}

; CHECK-LABEL: @assumption(
; CHECK:      call void @ferry.check(
; CHECK-NEXT: call void @llvm.assume(i1 %holds)
; CHECK-NEXT: ret void
define void @assumption(i1 %first, i1 %second, i1 %holds) {
  call void @ferry.check(i1 %first, i32 1, i32 0, i64 0, i64 0)
  call void @llvm.assume(i1 %holds)
  call void @ferry.check(i1 %second, i32 2, i32 0, i64 0, i64 0)
  ret void
}

; CHECK-LABEL: @load_after_store(
; CHECK-NEXT: call void @ferry.check(i1 %first,
; CHECK-NEXT: store i64 0, ptr %a
; CHECK-NEXT: %j = load i64, ptr %b
define void @load_after_store(i1 %first, ptr %a, ptr %b, i64 %n) {
  call void @ferry.check(i1 %first, i32 1, i32 0, i64 0, i64 0)
  store i64 0, ptr %a
  %j = load i64, ptr %b
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 2, i32 0, i64 %j, i64 %n)
  ret void
}

; CHECK-LABEL: @nothing_crosses(
; CHECK-NEXT: call void @barrier()
; CHECK-NEXT: call void @ferry.check(i1 %failed, i32 1,
; CHECK-NEXT: store atomic
; CHECK-NEXT: call void @ferry.check(i1 %failed, i32 2,
; CHECK-NEXT: load volatile
; CHECK-NEXT: call void @ferry.check(i1 %failed, i32 3,
define void @nothing_crosses(i1 %failed, ptr %p) {
  call void @barrier()
  call void @ferry.check(i1 %failed, i32 1, i32 0, i64 0, i64 0)
  store atomic i32 0, ptr %p monotonic, align 4
  call void @ferry.check(i1 %failed, i32 2, i32 0, i64 0, i64 0)
  load volatile i32, ptr %p
  call void @ferry.check(i1 %failed, i32 3, i32 0, i64 0, i64 0)
  ret void
}
