; RUN: optimise
; LLVM alone would keep this loop. nvcc unrolls it fully.
; CHECK-NOT: phi
; CHECK: ret void
define void @rounds(ptr %a) {
start:
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %loop ]
  %x0 = load volatile float, ptr %a
  %x1 = fmul float %x0, %x0
  %x2 = fmul float %x1, %x0
  %x3 = fmul float %x2, %x0
  %x4 = fmul float %x3, %x0
  %x5 = fmul float %x4, %x0
  %x6 = fmul float %x5, %x0
  %x7 = fmul float %x6, %x0
  %x8 = fmul float %x7, %x0
  %x9 = fmul float %x8, %x0
  %x10 = fmul float %x9, %x0
  %x11 = fmul float %x10, %x0
  %x12 = fmul float %x11, %x0
  %x13 = fmul float %x12, %x0
  %x14 = fmul float %x13, %x0
  %x15 = fmul float %x14, %x0
  %x16 = fmul float %x15, %x0
  %x17 = fmul float %x16, %x0
  %x18 = fmul float %x17, %x0
  store volatile float %x18, ptr %a
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  ret void
}
