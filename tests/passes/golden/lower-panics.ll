; RUN: lower-panics
; ferry: kernel k contract safe "k.rs" 1 0 0 0
declare void @_RNvNtCs0_4core9panicking18panic_bounds_check(i64, i64) noreturn
declare void @_RNvNtCs0_4core9panicking5panic(ptr) noreturn
declare void @_RNvCs0_4user7forever() noreturn
@message = constant [4 x i8] c"cold"

; Two copies of one token share a site. Two tokens on one line do not.
; CHECK:      panic "k.rs" 4 "index out of bounds" index
; CHECK-NEXT: panic "k.rs" 4 "index out of bounds" index
; CHECK-NEXT: panic "k.rs" 5 "cold"
; CHECK-LABEL: @ferry.entry.k(
; CHECK-NEXT: call void @ferry.fail(i32 1, i32 0, i64 %i, i64 8)
; CHECK-NEXT: call void @ferry.fail(i32 1, i32 0, i64 %i, i64 9)
; CHECK-NEXT: call void @ferry.fail(i32 2, i32 0, i64 %i, i64 8)
; CHECK-NEXT: call void @ferry.fail(i32 3, i32 0, i64 0, i64 0)
; CHECK-NEXT: call void @_RNvCs0_4user7forever()
define void @ferry.entry.k(i64 %i) !dbg !3 {
  call void @_RNvNtCs0_4core9panicking18panic_bounds_check(i64 %i, i64 8), !dbg !4
  call void @_RNvNtCs0_4core9panicking18panic_bounds_check(i64 %i, i64 9), !dbg !4
  call void @_RNvNtCs0_4core9panicking18panic_bounds_check(i64 %i, i64 8), !dbg !5
  call void @_RNvNtCs0_4core9panicking5panic(ptr @message), !dbg !6
  call void @_RNvCs0_4user7forever()
  unreachable
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "k.rs", directory: "/")
!3 = distinct !DISubprogram(name: "k", file: !2, unit: !1, type: !DISubroutineType(types: !{}),
                            spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 4, column: 5, scope: !3)
!5 = !DILocation(line: 4, column: 20, scope: !3)
!6 = !DILocation(line: 5, column: 5, scope: !3)
