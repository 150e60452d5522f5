; REFUSE: check-uniformity
; Each kernel but the last two is refused. tests/kernels/refused/barriers.rs has many more.
; ferry: kernel branch contract safe "k.rs" 1 0 0 0
; ferry: kernel masked contract safe "k.rs" 2 0 0 0
; ferry: kernel tiles contract safe "k.rs" 3 0 0 0
; ferry: kernel panics contract safe "k.rs" 4 0 0 0
; ferry: kernel inner contract safe "k.rs" 5 0 0 0
declare i32 @ferry.thread_x()
declare void @ferry.together(ptr)
declare ptr @ferry.inner_buffer(ptr)

; CHECK: kernel branch{{.*}} may get here without the rest
define void @ferry.entry.branch() {
  %thread = call i32 @ferry.thread_x()
  %first = icmp eq i32 %thread, 0
  br i1 %first, label %barrier, label %done
barrier:
  call void @ferry.together(ptr null)
  br label %done
done:
  ret void
}

; The store reaches the local variable through an intrinsic.
; CHECK: kernel masked{{.*}} may get here without the rest
define void @ferry.entry.masked() {
  %local = alloca i32
  %same = call ptr @llvm.ptrmask.p0.i64(ptr %local, i64 -4)
  %thread = call i32 @ferry.thread_x()
  store i32 %thread, ptr %same
  %stored = load i32, ptr %local
  %first = icmp eq i32 %stored, 0
  br i1 %first, label %barrier, label %done
barrier:
  call void @ferry.together(ptr null)
  br label %done
done:
  ret void
}

; CHECK: kernel tiles{{.*}} may pass different tiles
define void @ferry.entry.tiles(ptr %one, ptr %other) {
  %thread = call i32 @ferry.thread_x()
  %first = icmp eq i32 %thread, 0
  %tile = select i1 %first, ptr %one, ptr %other
  call void @ferry.together(ptr %tile)
  ret void
}

; CHECK-NOT: kernel {{panics|inner}}
define void @ferry.entry.panics() {
  %thread = call i32 @ferry.thread_x()
  %first = icmp eq i32 %thread, 0
  br i1 %first, label %fail, label %barrier
fail:
  unreachable
barrier:
  call void @ferry.together(ptr null)
  ret void
}

define void @ferry.entry.inner(ptr %field) {
  %buffer = call ptr @ferry.inner_buffer(ptr %field)
  %flag = load i1, ptr %buffer
  br i1 %flag, label %barrier, label %done
barrier:
  call void @ferry.together(ptr null)
  br label %done
done:
  ret void
}
