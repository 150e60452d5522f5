; RUN: join-stores
; ferry: kernel k contract safe "k.rs" 1 0 0 0
; ferry: buffer out "&[Unordered<f32>]" f32 written
; ferry: length out "64" 64
; CHECK-LABEL: @ferry.entry.k(
define void @ferry.entry.k(ptr %out, ptr %elsewhere, i32 %x, i32 %y) {
  %a = getelementptr i8, ptr %out, i64 4
  %b = getelementptr i8, ptr %out, i64 8
  %c = getelementptr i8, ptr %out, i64 12
; CHECK: call void @ferry.store_v4_b32(ptr %out, i32 %x, i32 %y, i32 %sum, i32 0)
  store atomic i32 %x, ptr %out unordered, align 16
  store atomic i32 %y, ptr %a unordered, align 4
  %sum = add i32 %x, %y
  store atomic i32 %sum, ptr %b unordered, align 8
  store atomic i32 0, ptr %c unordered, align 4

; The first pair is not aligned, the second has a load between, and the third is in no buffer.
; CHECK-NOT: call
; CHECK: ret void
  store atomic i32 %x, ptr %a unordered, align 4
  store atomic i32 %y, ptr %b unordered, align 4
  store atomic i32 %x, ptr %out unordered, align 8
  %loaded = load atomic i32, ptr %out unordered, align 4
  store atomic i32 %loaded, ptr %a unordered, align 4
  %next = getelementptr i8, ptr %elsewhere, i64 4
  store atomic i32 %x, ptr %elsewhere unordered, align 8
  store atomic i32 %y, ptr %next unordered, align 4
  ret void
}
