; RUN: mark-invariant-loads
declare ptr @ferry.inner_buffer(ptr)

; ferry: kernel buffers contract safe "k.rs" 1 0 0 0
; ferry: buffer out "&mut [i32]" i32 written
; ferry: buffer in "&[i32]" i32
; ferry: buffer same "&[i32]" i32
; ferry: slice whole "&[i32]" i32
; ferry: value which "bool" bool
; ferry: length out "1" 1
; ferry: length in "2" 2
; ferry: length same "1" 1
; ferry: in-place same out
; CHECK-LABEL: @ferry.entry.buffers(
; CHECK: %written = load i32, ptr %out, align 4{{$}}
; CHECK: %read_only = load i32, ptr %second, align 4, !invariant.load
; CHECK: %in_place = load i32, ptr %same, align 4{{$}}
; CHECK: %pointer = load ptr, ptr %whole, align 8{{$}}
; CHECK: %of_slice = load i32, ptr %pointer, align 4, !invariant.load
; CHECK: %maybe_written = load i32, ptr %either, align 4{{$}}
; CHECK: %some = load i32, ptr %optional, align 4, !invariant.load
; CHECK: %volatile = load volatile i32, ptr %in, align 4{{$}}
define void @ferry.entry.buffers(ptr %out, ptr %in, ptr %same, ptr byval([16 x i8]) %whole,
                                 i1 %which) {
  %written = load i32, ptr %out
  %second = getelementptr i32, ptr %in, i64 1
  %read_only = load i32, ptr %second
  %in_place = load i32, ptr %same
  %pointer = load ptr, ptr %whole
  %of_slice = load i32, ptr %pointer
  %either = select i1 %which, ptr %in, ptr %out
  %maybe_written = load i32, ptr %either
  %optional = select i1 %which, ptr %in, ptr null
  %some = load i32, ptr %optional
  %volatile = load volatile i32, ptr %in
  ret void
}

; ferry: kernel fields contract raw "k.rs" 2 0 0 0
; ferry: value s "State" struct State 16 8 2 u 0 *mut i32 v 8 *mut i32
; ferry: inner s.v head "&[i32]" i32
; ferry: variable "scale" scale "&i32" i32 whole
; ferry: length head "1" 1
; ferry: length scale "1" 1
; CHECK-LABEL: @ferry.entry.fields(
; CHECK:      %not_the_variable = load i32, ptr %u, align 4{{$}}
; CHECK:      %beside_the_buffer = load i32, ptr %v, align 4{{$}}
; CHECK-NEXT: %of_the_buffer = load i32, ptr %v, align 4, !invariant.load
define void @ferry.entry.fields(ptr byval([16 x i8]) %s, ptr %scale) {
  %u = load ptr, ptr %s
  %not_the_variable = load i32, ptr %u
  %at = getelementptr i8, ptr %s, i64 8
  %v = load ptr, ptr %at
  %beside_the_buffer = load i32, ptr %v
  %head = call ptr @ferry.inner_buffer(ptr %v)
  %of_the_buffer = load i32, ptr %head
  ret void
}

; ferry: kernel pointers contract raw "k.rs" 3 0 0 0
; ferry: value p "*const u64" *const u64
; ferry: inner p table "&[u64]" u64
; ferry: length table "1" 1
; CHECK-LABEL: @ferry.entry.pointers(
; CHECK-NEXT: %element = load ptr, ptr %p, align 8, !invariant.load
; CHECK-NEXT: %through_it = load i32, ptr %element, align 4{{$}}
define void @ferry.entry.pointers(ptr %p) {
  %table = call ptr @ferry.inner_buffer(ptr %p)
  %element = load ptr, ptr %table
  %through_it = load i32, ptr %element
  ret void
}
