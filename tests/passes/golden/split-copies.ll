; RUN: split-copies
; CHECK-LABEL: @copies(
; CHECK:      %[[WIDE:.*]] = load <4 x i64>, ptr %from, align 16
; CHECK-NEXT: store <4 x i64> %[[WIDE]], ptr %to, align 16
; CHECK-NEXT: %[[NARROW:.*]] = load <3 x i32>, ptr %from, align 4
; CHECK-NEXT: store <3 x i32> %[[NARROW]], ptr %to, align 8
; CHECK-NEXT: memcpy{{.*}}%local
; CHECK-NEXT: memcpy{{.*}}i64 4096
define void @copies(ptr %to, ptr %from) {
  %local = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 4 %from, i64 12, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 4096, i1 false)
  ret void
}
