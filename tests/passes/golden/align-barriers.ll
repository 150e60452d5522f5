; RUN: align-barriers
; ferry: kernel apart contract safe "k.rs" 1 0 0 0
; ferry: kernel together contract safe "k.rs" 2 0 0 0
declare i32 @ferry.thread_x()
declare i32 @ferry.block_x()
declare void @ferry.unaligned_barrier()

; Threads that skip the first barrier meet the others at the second, so neither may change.
; CHECK-LABEL: @ferry.entry.apart(
; CHECK-COUNT-2: call void @ferry.unaligned_barrier()
define void @ferry.entry.apart() {
  %thread = call i32 @ferry.thread_x()
  %first = icmp eq i32 %thread, 0
  br i1 %first, label %barrier, label %done
barrier:
  call void @ferry.unaligned_barrier()
  br label %done
done:
  call void @ferry.unaligned_barrier()
  ret void
}

; CHECK-LABEL: @ferry.entry.together(
; CHECK-COUNT-2: call void @ferry.barrier()
define void @ferry.entry.together() {
  %block = call i32 @ferry.block_x()
  %first = icmp eq i32 %block, 0
  br i1 %first, label %barrier, label %done
barrier:
  call void @ferry.unaligned_barrier()
  br label %done
done:
  call void @ferry.unaligned_barrier()
  ret void
}
