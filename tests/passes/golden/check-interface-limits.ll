; REFUSE: check-interface-limits

; CHECK-NOT: fits
; CHECK: k.rs:7: kernel padded: 32,776 bytes of parameters are past the limit of 32,764
; CHECK: k.rs:9: kernel supplied: 32,768 bytes of parameters are past the limit of 32,764

; ferry: kernel fits contract safe "k.rs" 3 0 0 0
; ferry: value a "" array 32764 u8
; ferry: kernel padded contract safe "k.rs" 7 0 0 0
; ferry: value a "" array 32753 u8
; ferry: value b "" struct Pair 16 8 2 x 0 u64 y 8 u64
; ferry: kernel supplied contract safe "k.rs" 9 0 0 0
; ferry: value a "" array 32752 u8
; ferry: buffer b "" f32 rest
