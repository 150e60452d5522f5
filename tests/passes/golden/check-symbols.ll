; REFUSE: check-symbols
; CHECK-NOT: vprintf
; CHECK: undefined symbol `other::missing`
declare i32 @vprintf(ptr, ptr)
declare void @_RNvCs0_5other7missing()

define void @k() {
  call i32 @vprintf(ptr null, ptr null)
  call void @_RNvCs0_5other7missing()
  ret void
}
