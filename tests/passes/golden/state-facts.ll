; RUN: state-facts
declare i32 @ferry.block_x()
declare i32 @ferry.block_size_x()
declare i32 @ferry.thread_x()

; ferry: kernel limited contract safe "k.rs" 1 2147483647 1 1
; ferry: value n "i32" i32
; ferry: require 0 100 "n" n
; CHECK-LABEL: @ferry.entry.limited(i32 noundef %n)
; CHECK-SAME: #[[SAFE:[0-9]+]]
; CHECK:      icmp sge i64 %{{.*}}, 0
; CHECK-NEXT: call void @llvm.assume
; CHECK-NEXT: icmp sle i64 %{{.*}}, 100
; CHECK-NEXT: call void @llvm.assume
; CHECK:      %[[START:.*]] = mul nuw nsw i32 %block, %size
; CHECK-NEXT: add nuw nsw i32 %[[START]], %thread
define i64 @ferry.entry.limited(i32 %n) {
  %block = call i32 @ferry.block_x()
  %size = call i32 @ferry.block_size_x()
  %thread = call i32 @ferry.thread_x()
  %wide_block = zext i32 %block to i64
  %wide_size = zext i32 %size to i64
  %wide_thread = zext i32 %thread to i64
  %start = mul i64 %wide_block, %wide_size
  %index = add i64 %start, %wide_thread
  ret i64 %index
}

; No launch check keeps this index below 2^31.
; ferry: kernel unlimited contract raw "k.rs" 2 0 0 0
; CHECK-LABEL: @ferry.entry.unlimited() {
; CHECK:      %start = mul i32
; CHECK-NEXT: %index = add i32
define i32 @ferry.entry.unlimited() {
  %block = call i32 @ferry.block_x()
  %size = call i32 @ferry.block_size_x()
  %thread = call i32 @ferry.thread_x()
  %start = mul i32 %block, %size
  %index = add i32 %start, %thread
  ret i32 %index
}

; ferry: kernel shaped contract raw "k.rs" 3 0 0 0
; ferry: block 128 1 1
; CHECK-LABEL: @ferry.entry.shaped(
; CHECK:      icmp ult i32 %thread, 128
; CHECK-NEXT: call void @llvm.assume
; CHECK-NEXT: %left = sub i32 128, %thread
define i32 @ferry.entry.shaped() {
  %size = call i32 @ferry.block_size_x()
  %thread = call i32 @ferry.thread_x()
  %left = sub i32 %size, %thread
  ret i32 %left
}

; ferry: kernel packed contract raw "k.rs" 4 0 0 0
; ferry: value p "Packed" struct Packed 5 1 2 tag 0 u8 n 1 i32
; ferry: require 0 100 "p.n" p.n
; CHECK-LABEL: @ferry.entry.packed(
; CHECK: load i32, ptr %{{.*}}, align 1
define void @ferry.entry.packed(ptr byval([5 x i8]) align 1 %p) {
  ret void
}

; No thread has another y, and 2^20 threads are 4,096 blocks of 256.
; ferry: kernel flat contract safe "k.rs" 9 1048576 1 0
; ferry: block 256 1 1
; CHECK-LABEL: @ferry.entry.flat(
; CHECK:      icmp ult i32 %x, 4096
; CHECK:      %z = call i32 @ferry.block_z()
; CHECK-NEXT: or i32 0, %z
declare i32 @ferry.block_y()
declare i32 @ferry.block_z()
define i32 @ferry.entry.flat() {
  %x = call i32 @ferry.block_x()
  %y = call i32 @ferry.block_y()
  %z = call i32 @ferry.block_z()
  %others = or i32 %y, %z
  ret i32 %others
}

; CHECK: attributes #[[SAFE]] = { "ferry-safe" }
