; REFUSE: emit
; Each of these is what an LLVM might do that ignored an attribute, or kept a flag.

; ferry: kernel kept fast raw "k.rs" 1 0 0 0
; ferry: kernel exact fast raw "k.rs" 2 0 0 0
; ferry: kernel approximate contract raw "k.rs" 3 0 0 0
; ferry: kernel open strict raw "k.rs" 4 0 0 0
; ferry: kernel fused strict raw "k.rs" 5 0 0 0
; ferry: kernel asked fast raw "k.rs" 6 0 0 0

; CHECK: k.rs:1: kernel kept: its float policy flushes f32 subnormals, {{.*}} mul.rn.f32
define ptx_kernel void @ferry.entry.kept(ptr %out, float %x) "ferry-fast" {
  %y = fmul float %x, %x
  store float %y, ptr %out
  ret void
}

; CHECK: kernel exact: its float policy {{.*}} div.rn{{.*}}.f32
define ptx_kernel void @ferry.entry.exact(ptr %out, float %x) "ferry-fast"
    "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %y = fdiv float 3.0, %x
  store float %y, ptr %out
  ret void
}

; CHECK: kernel approximate: its float policy rounds division and roots, {{.*}} div.approx.f32
define ptx_kernel void @ferry.entry.approximate(ptr %out, float %x) {
  %y = fdiv afn float 3.0, %x
  store float %y, ptr %out
  ret void
}

; CHECK: kernel open: its float policy leaves ptxas nothing to fuse, {{.*}} mul.f64
define ptx_kernel void @ferry.entry.open(ptr %out, double %x) {
  %y = fmul contract double %x, %x
  store double %y, ptr %out
  ret void
}

; CHECK: kernel fused: its float policy leaves LLVM nothing to fuse, {{.*}} fma.rn.f64
define ptx_kernel void @ferry.entry.fused(ptr %out, double %x) {
  %y = fmul contract double %x, %x
  %z = fadd contract double %y, 1.0
  store double %z, ptr %out
  ret void
}

; CHECK-NOT: kernel asked:
define ptx_kernel void @ferry.entry.asked(ptr %out, float %x) "ferry-fast" {
  %y = call float @llvm.nvvm.div.rn.ftz.f(float 3.0, float %x)
  store float %y, ptr %out
  ret void
}
