; RUN: unroll-fragments
; ferry: kernel k contract safe "k.rs" 1 0 0 0
; Four copies and a remainder, which are convergent again.
; CHECK-COUNT-5: wmma.load.a{{.*}} [[CONVERGENT:#[0-9]+]]
; CHECK: attributes [[CONVERGENT]] = { convergent }
define void @ferry.entry.k(ptr %from, i32 %n) {
start:
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %loop ]
  %at = getelementptr [4 x double], ptr %from, i32 %k
  %x = call double asm sideeffect "wmma.load.a.sync.aligned.row.m8n8k4.global.f64 {$0}, [$1];", "=l,l"(ptr %at) convergent
  %next = add nuw i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
