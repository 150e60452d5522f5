; REFUSE: check-remote-accesses
; An access to another block's memory has a barrier on each side, on every path.

declare ptr @ferry.tile(i64, i64)
declare ptr @ferry.cluster_map_tile(ptr, i32)
declare void @ferry.cluster_barrier()

; CHECK-NOT: has not begun
define void @ferry.entry.guarded(ptr %out) {
  %tile = call ptr @ferry.tile(i64 4, i64 4)
  %other = call ptr @ferry.cluster_map_tile(ptr %tile, i32 0)
  call void @ferry.cluster_barrier()
  %value = load i32, ptr %other
  call void @ferry.cluster_barrier()
  store i32 %value, ptr %out
  ret void
}

; CHECK: a block that has ended
; CHECK-NOT: a block that has
define void @ferry.entry.one_way_out_is_open(i1 %early) {
  %tile = call ptr @ferry.tile(i64 4, i64 4)
  call void @ferry.cluster_barrier()
  %other = call ptr @ferry.cluster_map_tile(ptr %tile, i32 0)
  %value = load i32, ptr %other
  br i1 %early, label %end, label %wait
wait:
  call void @ferry.cluster_barrier()
  br label %end
end:
  ret void
}
