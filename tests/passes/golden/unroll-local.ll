; RUN: simplify unroll-local
; LLVM alone finds this loop too long to unroll.
; CHECK-LABEL: @local(
; CHECK-NOT:   alloca
; CHECK:       ret double
declare double @f(double, i32)

define double @local(ptr %from) {
start:
  %array = alloca [120 x double]
  call void @llvm.memcpy.p0.p0.i64(ptr %array, ptr %from, i64 960, i1 false)
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %sum = phi double [ 0.0, %start ], [ %total, %loop ]
  %at = getelementptr inbounds double, ptr %array, i32 %k
  %x = load double, ptr %at
  %y = call double @f(double %x, i32 %k)
  %z = call double @f(double %y, i32 %k)
  %total = fadd double %sum, %z
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 120
  br i1 %more, label %loop, label %done
done:
  ret double %total
}

; Data decides the place in the small array, so unrolling would not take it out of memory.
; CHECK-LABEL: @counts(
; CHECK:       load i32
; CHECK-NOT:   load i32
; CHECK:       ret double
define double @counts(ptr %from) {
start:
  %array = alloca [8 x double]
  store [8 x double] zeroinitializer, ptr %array
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %source = getelementptr inbounds i32, ptr %from, i32 %k
  %bin = load i32, ptr %source
  %at = getelementptr inbounds double, ptr %array, i32 %bin
  %x = load double, ptr %at
  %y = call double @f(double %x, i32 %k)
  store double %y, ptr %at
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 120
  br i1 %more, label %loop, label %done
done:
  %first = load double, ptr %array
  ret double %first
}
