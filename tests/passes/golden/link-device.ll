; RUN: link-device
; CHECK: define {{.*}}i32 @ferry.thread_x()
; CHECK-NEXT: call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
; CHECK-NOT: @ferry.thread_y
declare i32 @ferry.thread_x()

define i32 @k() {
  %thread = call i32 @ferry.thread_x()
  ret i32 %thread
}
