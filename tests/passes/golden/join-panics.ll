; RUN: join-panics
declare void @ferry.fail(i32, i32, i64, i64) noreturn

; CHECK-LABEL: one:
; CHECK-NEXT: br label %[[TAIL:.*]]
; CHECK:      two:
; CHECK-NEXT: br label %[[TAIL]]
; CHECK:      %[[SITE:.*]] = phi i32 [ 1, %one ], [ 2, %two ]
; CHECK:      %[[INDEX:.*]] = phi i64 [ %i, %one ], [ 0, %two ]
; CHECK:      call void @ferry.panic(i32 %[[SITE]], i32 %{{.*}}, i64 %[[INDEX]], i64 %{{.*}})
; CHECK-NEXT: unreachable
define void @both(i1 %which, i64 %i) {
  br i1 %which, label %one, label %two
one:
  call void @ferry.fail(i32 1, i32 0, i64 %i, i64 8)
  unreachable
two:
  call void @ferry.fail(i32 2, i32 0, i64 0, i64 0)
  unreachable
}
