#!/usr/bin/env bash
# Every class of HDF5 type and space, and what tolerances make of numbers.
source "$(dirname "$0")/lib.sh"

test_numbers_of_every_width_match_across_byte_orders() {
    local type same=() other=() changed=()
    for type in i8 u8 i16 u16 i24 i32 u32 i64 u64 i128 u128 i256 f16 f32 f64 f80 f128; do
        same+=("/$type $type 3 = 1 2 100")
        other+=("/$type ${type}be 3 = 1 2 100")
        changed+=("/$type ${type}be 3 = 1 3 100")
    done
    h5 a.h5 "${same[@]}"
    h5 b.h5 "${other[@]}"
    matches
    expect_output "17 datasets of 51 values"
    h5 b.h5 "${changed[@]}"
    differs -r
    expect_equal "$(grep -c '^DIFFERS.*: 1 of 3 values, .* at \[1\]$' "$OUTPUT")" 17
}

test_64_bit_integers_never_pass_through_a_double() {
    pair 'u64 1 = 18446744073709551615' 'u64 1 = 18446744073709551614'
    differs -d 0.5
    expect_output "18446744073709551615 against 18446744073709551614"
    differs --ulp 100
    matches -d 1
    pair 'i64 1 = -9223372036854775808' 'i64 1 = 9223372036854775807'
    differs -d 1.8e19
}

test_wide_floats_keep_their_last_bit() {
    pair 'f80 1 = #3fff8000000000000000' 'f80 1 = #3fff8000000000000001'
    differs --abs 1e-19
    matches --ulp 1
    pair 'f128 1 = #3fff0000000000000000000000000000' 'f128 1 = #3fff0000000000000000000000000002'
    differs --ulp 1
    matches --ulp 2
    pair 'f80 1 = 1e4000' 'f80 1 = 2e4000'
    differs --rel 0.4
}

test_the_padding_of_a_long_double_is_not_its_value() {
    pair 'f80 1 = #3fff8000000000000000' 'f80 1 = #abcdef0123453fff8000000000000000'
    matches
}

test_widths_of_one_class_are_compared_by_value() {
    pair 'f32 2 = 0.5 3' 'f64 2 = 0.5 3'
    matches
    expect_output "f32 against f64, compared by value"
    pair 'f32 1 = 0.1' 'f64 1 = 0.1'
    differs
    pair 'i8 1 = 127' 'i32 1 = 383'
    differs
}

test_zeros_and_nans_must_be_identical_until_there_is_a_tolerance() {
    pair 'f64 1 = 0' 'f64 1 = -0'
    differs
    expect_output "0 against -0"
    matches --abs 0
    pair 'f64 1 = #7ff8000000000000' 'f64 1 = #7ff8000000000001'
    differs
    expect_output "NaN against NaN(0x8000000000001)"
    matches --ulp 0
}

test_no_tolerance_excuses_nan_or_inf_against_a_number() {
    local type flag
    for type in f16 f32 f64 f80 f128; do
        pair "$type 5 = nan 1 inf inf nan" "$type 5 = 1 -inf -inf 1 inf"
        for flag in --abs=9e307 --rel=1.999 -p999 --rel-to-max=1.999 --ulp=9007199254740991; do
            differs "$flag"
            expect_output "5 of 5 values, 5 with NaN or Inf"
        done
    done
}

test_subnormals_are_ordinary_numbers() {
    pair 'f64 1 = #1' 'f64 1 = #2'
    differs --rel 0.4
    matches --rel 0.5
    pair 'f32 1 = #1' 'f32 1 = #80000001'
    differs --ulp 1
    matches --ulp 2
}

test_a_value_passes_if_it_meets_any_one_tolerance() {
    pair 'f64 2 = 0 1000' 'f64 2 = 0.001 1001'
    differs --abs 0.01
    differs --rel 0.01
    matches --abs 0.01 --rel 0.01
    expect_output "2 within the tolerance"
    matches --rel-to-max 0.001
    differs --rel-to-max 0.0009
}

test_the_largest_value_is_that_of_each_field() {
    pair '{big:f64,small:f64} 1 = 1e9 1' '{big:f64,small:f64} 1 = 1e9 2'
    differs --rel-to-max 1e-3
    pair 'f64 2 = inf 1' 'f64 2 = inf 2'
    differs --rel-to-max 1e-3
}

test_a_mark_for_missing_data_is_not_the_largest_value() {
    pair 'f32 3 fill=9.96921e36 = 9.96921e36 100 1' 'f32 3 fill=9.96921e36 = 9.96921e36 100 2'
    differs --rel-to-max 1e-3
    matches --rel-to-max 1e-2
    local mark
    for mark in missing_value _FillValue; do
        h5 a.h5 '/x f32 3 = -1e20 100 1' "/x@$mark f64 1 = -1e20"
        h5 b.h5 '/x f32 3 = -1e20 100 2' "/x@$mark f64 1 = -1e20"
        differs --rel-to-max 1e-3
        matches --rel-to-max 1e-2
    done
}

test_shared_nans_are_mentioned() {
    pair 'f64 4 = nan nan inf 1' 'f64 4 = nan nan inf 1'
    matches --json r.json
    expect_output "/x: both hold 2 NaN and 1 Inf, of 4 values"
    expect_json r.json pairs.0.finite=1 pairs.0.shared_nan=2 pairs.0.mostly_nonfinite.0=/x
}

test_strings_are_compared_without_their_padding() {
    pair 's8 2 = ab c~junk' 's5space 2 = ab c'
    matches
    pair 's8pad 1 = a~b' 's8pad 1 = a~c'
    differs
    pair 's8 1 = ab' 's8 1 = ab_'
    differs
    pair 'str 2 = one two' 'str 2 = one twofold'
    differs
    expect_output 'at [1]: "two" against "twofold"'
}

test_enums_are_compared_by_name() {
    pair 'enum(red:1,green:2) 2 = red green' 'enum(green:1,red:2) 2 = red green'
    matches
    pair 'enum(red:1,green:2) 1 = #1' 'enum(green:1,red:2) 1 = #1'
    differs -d 5
    expect_output "red against green"
    pair 'enum(red:1) 1 = #7' 'enum(red:1) 1 = #8'
    differs
}

test_bitfields_and_opaque_data_have_no_tolerance() {
    pair 'b16 1 = #0102' 'b16be 1 = #0102'
    matches
    pair 'b16 1 = #0102' 'b16 1 = #0103'
    differs -d 5
    pair 'o3:key 1 = #010203' 'o3:key 1 = #010203'
    matches
    pair 'o3:key 1 = #010203' 'o3:key 1 = #010204'
    differs -d 5
    expect_output "0x010203 against 0x010204"
    pair 'o3:key 1 = #010203' 'o3:lock 1 = #010203'
    differs
}

test_one_value_among_many_equal_ones_is_found_wherever_it_lies() {
    local kind name type usual odd at statements=() changed=()
    for kind in 'b enum(no:0,yes:1) no yes' 's s3 abc abd' 'o o2:key #0102 #0103'; do
        read -r name type usual odd <<<"$kind"
        for at in 0 7 64 511 512 1099; do
            statements+=("/$name$at $type 1100 = $usual")
            changed+=("${statements[-1]}" "/$name$at write $at 1 = $odd")
        done
    done
    h5 a.h5 "${statements[@]}"
    h5 b.h5 "${changed[@]}"
    differs -r
    expect_equal "$(grep -cE '^DIFFERS.* /.([0-9]+): 1 of 1,100 values, first at \[\1\]$' "$OUTPUT")" 18
}

test_compounds_pair_by_member_name() {
    pair '{x:f64,in:{n:i32,s:str}} 2 = 1 2 a 3 4 b' '{in:{s:str,n:i32be},x:f64} 2 = a 2 1 b 4 3'
    matches
    pair '{x:i32,y:i32} 1 = 1 2' '{y:i32,x:i32} 1 = 1 2'
    differs
    expect_output "/x.x: 1 against 2" "/x.y: 2 against 1"
    pair '{x:i32} 1 = 1' '{x:i32,y:i32} 1 = 1 2'
    differs
    expect_output "member y is only in the second"
}

test_arrays_and_sequences_are_compared_item_by_item() {
    pair '[2][3]f32 2 = 1 2 3 4 5 6' '[2][3]f32 2 = 1 2 3 4 5 6 1 2 3 4 9 6'
    differs
    expect_output "1 of 12 values, worst 4.0e+00 at [1] item 4"
    matches --abs 4
    pair '[2]f32 1 = 1' '[3]f32 1 = 1'
    differs
    pair '<<i32>> 2 = 0 2 1 7 2 8 9' '<<i32be>> 2 = 0 2 1 7 2 8 9'
    matches
    pair '<f64> 1 = 2 1 2' '<f64> 1 = 3 1 2 0'
    differs --abs 100
    expect_output "length 2 against length 3"
}

test_references_are_compared_by_target_and_not_by_address() {
    h5 a.h5 '/p i8 4 = 1' '/q i8 4 = 1' '/x ref 2 = /p null' '/y region 1 = /p:1:2'
    h5 b.h5 '/q i8 4 = 1' '/p i8 4 = 1' '/x ref 2 = /p null' '/y region 1 = /p:1:2'
    matches
    h5 b.h5 '/q i8 4 = 1' '/p i8 4 = 1' '/x ref 2 = /q null' '/y region 1 = /p:1:3'
    differs
    expect_output "/p against /q" "/p [1]-[2] against /p [1]-[3]"
}

test_a_chosen_object_brings_the_targets_of_its_references() {
    h5 a.h5 '/p i8 1 = 1' '/x ref 1 = /p'
    h5 b.h5 '/p i8 1 = 2' '/x ref 1 = /p'
    differs /x
    expect_output "/p: 1 against 2"
}

test_named_types_are_compared() {
    h5 a.h5 '/t type {x:f64,e:enum(a:1)}' '/t@units s4 scalar = m'
    h5 b.h5 '/t type {e:enum(a:1),x:f64be}' '/t@units s4 scalar = m'
    matches
    local type
    for type in '{x:f32,e:enum(a:1)}' '{x:f64,e:enum(a:2)}' '{x:f64,e:enum(a:1,b:2)}' f64; do
        h5 b.h5 "/t type $type" '/t@units s4 scalar = m'
        differs
    done
    h5 b.h5 '/t type {x:f64,e:enum(a:1)}' '/t@units s4 scalar = km'
    differs
}

test_attributes_are_compared_like_datasets() {
    h5 a.h5 '/@dt f64 scalar = 0.1' '/g group' '/g@tags str 2 = a b' '/g@none f64 null'
    h5 b.h5 '/@dt f64be scalar = 0.1' '/g group' '/g@none f64 null' '/g@tags str 2 = a b'
    matches
    h5 b.h5 '/@dt f64 scalar = 0.2' '/g group' '/g@tags str 2 = a c' '/g@more i8 1 = 1'
    differs
    expect_output "/@dt: 0.1 against 0.2" "/g@tags: 1 of 2" "/g@more: this attribute is only in b.h5" \
        "/g@none: this attribute is only in a.h5"
}

test_scalar_empty_and_null_spaces_are_all_distinct() {
    local a b spaces=('scalar = 1' '1 = 1' '1x1 = 1' null 0 0x2)
    for a in "${spaces[@]}"; do
        for b in "${spaces[@]}"; do
            pair "f64 $a" "f64 $b"
            if [[ $a == "$b" ]]; then matches; else differs; fi
        done
    done
}

test_small_floats_have_numbers_where_ieee_has_infinity() {
    pair "m43 2 = #79 #7e" "f32 2 = 288 448"
    matches
    pair "m43 2 = #79 #7f" "m43 2 = #7e #7f"
    differs --rel 0.1
    expect_output "288 against 448" "both hold 1 NaN and 0 Inf"
    pair "m43 2 = #78 #7f" "m43 2 = #78 #7f"
    matches
    expect_output "both hold 1 NaN and 0 Inf"
    for largest in "m23 #1f 7.5" "m32 #1f 28" "m21 #07 6" "m52 #7b 57344" "m87 #4049 3.140625"; do
        read -r type bits value <<<"$largest"
        pair "$type 1 = $bits" "f64 1 = $value"
        matches
        expect_no_output NaN
    done
}

# complex.h5 has /x = [1 + 2i, 3 + 4i], as H5T_COMPLEX_IEEE_F64BE.
test_complex_numbers_are_read_if_hdf5_can_and_else_refused() {
    cp "$ROOT/tests/diff/complex.h5" a.h5
    h5 b.h5 "/x {r:f64,i:f64} 2 = 1 2 3 5"
    if [[ $("$BUILD/libexec/ferry/ferry-sample" sample.h5 1) == "HDF5 1."* ]]; then
        is_trouble a.h5 b.h5
        expect_output "build ferry with HDF5 2"
    else
        differs
        expect_output "/x.i: 1 of 2 values" "4 against 5"
        matches --abs 1
    fi
}

run_tests "$@"
