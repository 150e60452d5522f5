; REFUSE: check-memory-limits

; CHECK-NOT: fits
; CHECK: k.rs:7: kernel tiles: 49,153 bytes of static shared memory are past the limit of 49,152
; CHECK: k.rs:9: kernel stack: 131,072 bytes of alignment are past the limit of 65,536
; CHECK: k.rs:9: kernel stack: 524,289 bytes of local variables are past the limit of 524,288

; ferry: kernel fits contract raw "k.rs" 3 0 0 0
; ferry: kernel tiles contract raw "k.rs" 7 0 0 0
; ferry: kernel stack contract raw "k.rs" 9 0 0 0

@most = internal addrspace(3) global [49152 x i8] undef, align 8
@more = internal addrspace(3) global i8 undef, align 1

define void @touch_more() {
  store volatile i8 0, ptr addrspace(3) @more
  ret void
}

define ptx_kernel void @ferry.entry.fits() {
  %array = alloca [524288 x i8]
  store volatile i8 0, ptr addrspace(3) @most
  ret void
}

define ptx_kernel void @ferry.entry.tiles() {
  store volatile i8 0, ptr addrspace(3) @most
  call void @touch_more()
  ret void
}

define ptx_kernel void @ferry.entry.stack() {
  %array = alloca [524288 x i8], align 131072
  %byte = alloca i8
  ret void
}
