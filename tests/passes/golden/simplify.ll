; RUN: simplify
; The branch on an Option's tag joins the branch that set it, and the sum keeps its order.
; CHECK-LABEL: @option(
; CHECK-NOT: phi i1
; CHECK:      %sum = fadd float %y, %x
; CHECK-NEXT: store float %sum, ptr %p
; CHECK-NOT: br i1
define void @option(i1 %some, float %x, float %y, ptr %p) {
  br i1 %some, label %yes, label %no
yes:
  store volatile i32 1, ptr %p
  br label %join
no:
  store volatile i64 2, ptr %p
  br label %join
join:
  %tag = phi i1 [ true, %yes ], [ false, %no ]
  br i1 %tag, label %use, label %done
use:
  %sum = fadd float %y, %x
  store float %sum, ptr %p
  br label %done
done:
  ret void
}
