; RUN: widen-late
; CHECK-LABEL: later:
; CHECK-NEXT: %kept = phi i64 [ %wide, %first ]
; CHECK-NEXT: %[[COPY:.*]] = sext i32 %i to i64
; CHECK-NEXT: %offset = mul i64 %[[COPY]], %kept
define i64 @index(i32 %i) {
first:
  %wide = sext i32 %i to i64
  br label %later
later:
  %kept = phi i64 [ %wide, %first ]
  %offset = mul i64 %wide, %kept
  ret i64 %offset
}
