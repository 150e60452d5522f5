; RUN: guard-reuse
; ferry: kernel apart contract safe "k.rs" 1 0 0 0
; ferry: kernel again contract safe "k.rs" 2 0 0 0
; ferry: kernel rounds contract safe "k.rs" 3 0 0 0
; ferry: kernel parted contract safe "k.rs" 4 0 0 0
@a = global i32 0
@b = global i32 0
declare void @ferry.claim(ptr)
declare void @ferry.release(ptr)
declare void @ferry.unaligned_barrier()
declare void @work()

; Other memory needs no barrier, and nor does the same behind the program's own.
; CHECK-LABEL: @ferry.entry.apart(
; CHECK-NEXT: @work
; CHECK-NEXT: @work
; CHECK-NEXT: @ferry.unaligned_barrier
; CHECK-NEXT: @work
; CHECK-NEXT: ret
define void @ferry.entry.apart() {
  call void @ferry.claim(ptr @a)
  call void @work()
  call void @ferry.release(ptr @a)
  call void @ferry.claim(ptr @b)
  call void @work()
  call void @ferry.release(ptr @b)
  call void @ferry.unaligned_barrier()
  call void @ferry.claim(ptr @a)
  call void @work()
  call void @ferry.release(ptr @a)
  ret void
}

; CHECK-LABEL: @ferry.entry.again(
; CHECK-NEXT: @work
; CHECK-NEXT: @ferry.unaligned_barrier
; CHECK-NEXT: @work
define void @ferry.entry.again() {
  call void @ferry.claim(ptr @a)
  call void @work()
  call void @ferry.release(ptr @a)
  call void @ferry.claim(ptr @a)
  call void @work()
  call void @ferry.release(ptr @a)
  ret void
}

; CHECK-LABEL: @ferry.entry.rounds(
; CHECK: round:
; CHECK-NEXT: @ferry.unaligned_barrier
; CHECK-NEXT: @work
define void @ferry.entry.rounds(i1 %more) {
  br label %round
round:
  call void @ferry.claim(ptr @a)
  call void @work()
  call void @ferry.release(ptr @a)
  br i1 %more, label %round, label %done
done:
  ret void
}

; A barrier on one of two paths is not enough.
; CHECK-LABEL: @ferry.entry.parted(
; CHECK: joined:
; CHECK-NEXT: @ferry.unaligned_barrier
; CHECK-NEXT: @work
define void @ferry.entry.parted(i1 %waits) {
  call void @ferry.release(ptr @a)
  br i1 %waits, label %barrier, label %joined
barrier:
  call void @ferry.unaligned_barrier()
  br label %joined
joined:
  call void @ferry.claim(ptr @a)
  call void @work()
  ret void
}

; Nothing is known of what came before a call that is not inlined.
; CHECK-LABEL: @helper(
; CHECK-NEXT: @ferry.unaligned_barrier
define void @helper() {
  call void @ferry.claim(ptr @a)
  ret void
}
