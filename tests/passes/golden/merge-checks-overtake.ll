; RUN: merge-checks
; When a load may move above a check. Most functions break one condition of overtake.c.
declare void @ferry.check(i1, i32, i32, i64, i64) nounwind memory(inaccessiblemem: readwrite)

; If n is 0, the first check fails whatever j is.
; CHECK-LABEL: @gather(
; CHECK-NEXT: %j = load
; CHECK-NEXT: %[[EMPTY:.*]] = icmp eq i64 %n, 0
; CHECK-NEXT: call void @ferry.check(i1 %[[EMPTY]], i32 1, i32 0, i64 %j, i64 %n)
; CHECK-NEXT: %later = load
; CHECK:      select i1 %outside, i1 true, i1 %last
define void @gather(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; 0 passes this check, whatever the bound.
; CHECK-LABEL: @constant_bound(
; CHECK-NEXT: %j = load
; CHECK-NEXT: %later = load
define void @constant_bound(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %outside = icmp ugt i64 %j, 15
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 16)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; Unsafe code may rely on what its buffers hold.
; CHECK-LABEL: @unsafe_kernel(
; CHECK:      call void @ferry.check(i1 %outside,
; CHECK-NEXT: %later = load
define void @unsafe_kernel(ptr %index, ptr %other, i64 %n, i64 %k) {
  %j = load i64, ptr %index, !invariant.load !{}
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; This check also shows that k < n.
; CHECK-LABEL: @sum(
; CHECK:      call void @ferry.check(i1 %outside,
; CHECK-NEXT: %later = load
define void @sum(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %sum = add nuw i64 %j, %k
  %outside = icmp uge i64 %sum, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %sum, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; 0 fails this check.
; CHECK-LABEL: @lower_bound(
; CHECK:      call void @ferry.check(i1 %outside,
; CHECK-NEXT: %later = load
define void @lower_bound(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %outside = icmp ult i64 %j, %k
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; LLVM may know what the kernel has stored there.
; CHECK-LABEL: @written_index(
; CHECK:      call void @ferry.check(i1 %outside,
; CHECK-NEXT: %later = load
define void @written_index(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; The bound is as free as the index.
; CHECK-LABEL: @loaded_bound(
; CHECK:      call void @ferry.check(i1 %outside,
; CHECK-NEXT: %later = load
define void @loaded_bound(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %m = load i64, ptr %other, !invariant.load !{}
  %outside = icmp uge i64 %j, %m
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; Together the checks show that k < n.
; CHECK-LABEL: @two_checks(
; CHECK:      select i1 %low, i1 true, i1 %outside
; CHECK:      call void @ferry.check(
; CHECK-NEXT: %later = load
define void @two_checks(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %low = icmp ult i64 %j, %k
  call void @ferry.check(i1 %low, i32 2, i32 0, i64 %j, i64 %n)
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %later = load i64, ptr %other, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; The check is there for this load.
; CHECK-LABEL: @dependent_address(
; CHECK:      call void @ferry.check(i1 %outside,
; CHECK-NEXT: %at = getelementptr
; CHECK-NEXT: %later = load
define void @dependent_address(ptr %index, ptr %other, i64 %n, i64 %k) "ferry-safe" {
  %j = load i64, ptr %index, !invariant.load !{}
  %outside = icmp uge i64 %j, %n
  call void @ferry.check(i1 %outside, i32 1, i32 0, i64 %j, i64 %n)
  %at = getelementptr i64, ptr %other, i64 %j
  %later = load i64, ptr %at, !invariant.load !{}
  %last = icmp uge i64 %later, %n
  call void @ferry.check(i1 %last, i32 9, i32 0, i64 %later, i64 %n)
  ret void
}

; Once the first element has passed, it is a witness for the second.
; CHECK-LABEL: @repeated_form(
; CHECK:      call void @ferry.check(i1 %first_outside,
; CHECK-NEXT: %second = load
; CHECK-NEXT: %third = load
define void @repeated_form(ptr %p, ptr %q, ptr %r, i64 %n, i64 %k) "ferry-safe" {
  %first = load i64, ptr %p, !invariant.load !{}
  %first_sum = add i64 %first, %k
  %first_outside = icmp uge i64 %first_sum, %n
  call void @ferry.check(i1 %first_outside, i32 1, i32 0, i64 %first_sum, i64 %n)
  %second = load i64, ptr %q, !invariant.load !{}
  %second_sum = add i64 %second, %k
  %second_outside = icmp uge i64 %second_sum, %n
  call void @ferry.check(i1 %second_outside, i32 2, i32 0, i64 %second_sum, i64 %n)
  %third = load i64, ptr %r, !invariant.load !{}
  %third_sum = add i64 %third, %k
  %third_outside = icmp uge i64 %third_sum, %n
  call void @ferry.check(i1 %third_outside, i32 3, i32 0, i64 %third_sum, i64 %n)
  ret void
}

; That the first element passed says nothing of another sum.
; CHECK-LABEL: @other_form(
; CHECK:      call void @ferry.check(i1 %second_outside,
; CHECK-NEXT: %third = load
define void @other_form(ptr %p, ptr %q, ptr %r, i64 %n, i64 %k) "ferry-safe" {
  %first = load i64, ptr %p, !invariant.load !{}
  %first_sum = add i64 %first, %k
  %first_outside = icmp uge i64 %first_sum, %n
  call void @ferry.check(i1 %first_outside, i32 1, i32 0, i64 %first_sum, i64 %n)
  %second = load i64, ptr %q, !invariant.load !{}
  %second_sum = add i64 %second, 7
  %second_outside = icmp uge i64 %second_sum, %n
  call void @ferry.check(i1 %second_outside, i32 2, i32 0, i64 %second_sum, i64 %n)
  %third = load i64, ptr %r, !invariant.load !{}
  %third_sum = add i64 %third, %k
  %third_outside = icmp uge i64 %third_sum, %n
  call void @ferry.check(i1 %third_outside, i32 3, i32 0, i64 %third_sum, i64 %n)
  ret void
}

; 0 passes one check of the second element, and the first element passes the other.
; CHECK-LABEL: @two_witnesses(
; CHECK:      select i1 %large, i1 true, i1 %second_outside
; CHECK:      call void @ferry.check(
; CHECK-NEXT: %third = load
define void @two_witnesses(ptr %p, ptr %q, ptr %r, i64 %n, i64 %k) "ferry-safe" {
  %first = load i64, ptr %p, !invariant.load !{}
  %first_sum = add i64 %first, %k
  %first_outside = icmp uge i64 %first_sum, %n
  call void @ferry.check(i1 %first_outside, i32 1, i32 0, i64 %first_sum, i64 %n)
  %second = load i64, ptr %q, !invariant.load !{}
  %large = icmp ugt i64 %second, 15
  call void @ferry.check(i1 %large, i32 4, i32 0, i64 %second, i64 16)
  %second_sum = add i64 %second, %k
  %second_outside = icmp uge i64 %second_sum, %n
  call void @ferry.check(i1 %second_outside, i32 2, i32 0, i64 %second_sum, i64 %n)
  %third = load i64, ptr %r, !invariant.load !{}
  %third_sum = add i64 %third, %k
  %third_outside = icmp uge i64 %third_sum, %n
  call void @ferry.check(i1 %third_outside, i32 3, i32 0, i64 %third_sum, i64 %n)
  ret void
}
