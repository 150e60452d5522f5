; REFUSE: check-copies
; Each kernel but the last is refused. tests/kernels/refused/copies.rs has more.
declare void @ferry.copy_source(ptr)
declare void @ferry.copy_target(ptr)
declare ptr @ferry.tile(i64, i64)
declare ptr @ferry.dynamic_shared()
@cells = internal addrspace(3) global [64 x i8] undef, align 4

; ferry: kernel either contract safe "k.rs" 1 0 0 0
; ferry: buffer out "&mut [i32]" i32 written
; ferry: buffer in "&[i32]" i32
; ferry: value which "bool" bool
; ferry: length out "1" 1
; ferry: length in "1" 1
; CHECK: kernel either{{.*}} may not be from a read-only buffer
define void @ferry.entry.either(ptr %out, ptr %in, i1 %which) {
  %chosen = select i1 %which, ptr %in, ptr %out
  call void @ferry.copy_source(ptr %chosen)
  ret void
}

; ferry: kernel tile contract safe "k.rs" 2 0 0 0
; CHECK: kernel tile{{.*}} may not be to unordered shared memory
define void @ferry.entry.tile() {
  %tile = call ptr @ferry.tile(i64 64, i64 16)
  call void @ferry.copy_target(ptr %tile)
  ret void
}

; ferry: kernel sound contract safe "k.rs" 3 0 0 0
; ferry: buffer in "&[i32]" i32
; ferry: value which "bool" bool
; ferry: length in "2" 2
; CHECK-NOT: kernel sound{{.*}} may not
define void @ferry.entry.sound(ptr %in, i1 %which) {
  %second = getelementptr i32, ptr %in, i64 1
  call void @ferry.copy_source(ptr %second)
  %dynamic = call ptr @ferry.dynamic_shared()
  %chosen = select i1 %which, ptr %dynamic, ptr addrspacecast (ptr addrspace(3) @cells to ptr)
  call void @ferry.copy_target(ptr %chosen)
  ret void
}
