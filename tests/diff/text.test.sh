#!/usr/bin/env bash
# ferry diff on text.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# texts STATUS A B [FLAG...]: A and B are formats for printf.
# shellcheck disable=SC2059
texts() {
    printf -- "$2" >a.txt
    printf -- "$3" >b.txt
    expect_exit "$1" ferry diff a.txt b.txt "${@:4}"
}

test_numbers_match_in_any_spelling_and_the_match_tells_their_digits() {
    texts 0 '1.500 1.0e-100 0.75 inf nan 2.5 2.5 2.5 7\n' \
        '0.1500D+01 1.0-100 0x1.8p-1 +Infinity NaN 3*2.5 7.00\n' --json r.json
    expect_output "MATCH    a.txt and b.txt: 9 numbers printed with 1 to 4 digits"
    expect_no_output identical
    expect_json r.json pairs.0.format=text pairs.0.most_digits=4 pairs.0.shared_nan=1
    texts 0 'A = 2*1.5, 1.6\n' 'A = 1.5, 1.5, 1.6\n'
    texts 1 '3*1.5\n' '1.5 1.5\n'
    texts 1 '3*1.5\n' '2*1.5, 1.6\n'
}

test_a_difference_gives_its_line_and_column() {
    texts 1 'x y\n1 2.50\nénergie = 3.25\n' 'x y\n1 2.50\nénergie = 3.26\n' --json r.json
    expect_output "/énergie: 1 of 1 values, worst 1.0e-02 at line 3, column 11" "3.25 against 3.26"
    expect_json r.json pairs.0.differences.0.first.0.at.0=3 pairs.0.differences.0.first.0.at.1=11
    texts 1 '1.5\n it PASSED\n' '1.5\n it FAILED\n'
    expect_output 'at line 2, column 5: "PASSED" against "FAILED"'
    texts 1 '1.5 2.5\n' '1.5\n2.5\n'
    expect_output 'line 1, column 5: "2.5" against the end of the line'
    texts 1 '1.5\n' '1.5\n\n2.5\n'
    expect_output 'line 2, column 1: the end of the text against "2.5"'
    texts 1 '1.5\n' ''
}

test_the_first_difference_in_the_text_comes_first() {
    texts 1 'a 1.5\nb 1.5\na 1.5\n' 'a 1.5\nb 1.6\na 9.5\n' --json r.json
    expect_json r.json pairs.0.differences.0.path=/b pairs.0.differences.1.path=/a
}

test_text_is_read_as_people_save_it() {
    texts 0 '\xef\xbb\xbfx,y\r\n1.0,\t2.0\r\n\r\n' 'x, y\n1.0, 2.0'
    texts 0 '1.0\t2.0\r3.0\r' '  1.0   2.0 \n3.0\n'
    texts 1 '1.0,,2.0\n' '1.0,2.0,\n'
    texts 1 '1.0\t\t2.0\n' '1.0\t2.0\t\n'
    expect_output "an empty cell"
    texts 1 '\t2.0\n' '2.0\t\n'
    texts 1 '0,05;1\n' '0,5;1\n' --abs 1
    texts 2 '\xff\xfe1\0.\0005\0' '1.5\n'
    expect_output "a.txt is UTF-16" iconv
    texts 2 '1.5\n' '1.5\n\0\0' --text
    expect_output "b.txt is not text" "offset 4"
}

test_a_tolerance_excuses_floats_alone() {
    texts 0 '1.00 1\n' '1.01 1.001\n' --abs 0.01
    expect_output "2 of them only within the tolerance"
    texts 1 '1.00\n' '1.02\n' --abs 0.01
    texts 0 '1.0000000000000002\n' '1.0000000000000004\n' --ulp 1
    texts 1 '1.0000000000000002\n' '1.0000000000000007\n' --ulp 1
    local pair
    for pair in 'step 1000000|step 1000001' 'run_1.5 1.0|run_1.6 1.0' '13.0.88 1|13.0.89 1' \
        '1.0 nan|1.0 2.0' '1.0 inf|1.0 -inf' '1e400|2e400' '1e400|inf' '1 3e5f1a|1 3e6f1a' \
        '18446744073709551617|1' '1.0 ******|1.0 999.99'; do
        texts 1 "${pair%|*}\n" "${pair#*|}\n" --rel 0.5 --abs 10
    done
}

test_digits_beyond_a_double_count() {
    texts 1 '1.00000000000000000000001\n' '1.00000000000000000000002\n'
    texts 0 '1.00000000000000000000001\n' '1.00000000000000000000002\n' --rel 1e-15
    texts 1 '1e-400\n' '0.0\n'
    texts 1 '9007199254740993\n' '9007199254740992.0\n'
    texts 1 '-0.0\n' '0.0\n'
    texts 0 '-0.0\n' '0.0\n' --abs 0
}

test_columns_that_touch_are_read_or_explained() {
    texts 0 ' 1.0E+00-2.0E+001.5E+00\n' ' 1.0 -2.001 1.5\n' --rel 1e-3
    texts 0 '  12.3451000.456\n' '  12.3461000.457\n' --abs 0.001
    texts 1 '  12.3451000.456\n' '  12.3451001.456\n' --abs 0.001
    texts 1 '1.0 1.234512345.67\n' '1.0 1.234512346.67\n' --abs 0.001
    expect_output "numbers that touch" "print a blank"
}

test_an_overflow_on_both_sides_is_not_compared_and_an_ornament_is() {
    local text
    for text in '1.0 ****** 2.0\n' '1 2.0\nE = *****\n' '  1.00\n******\n' '*******  2.0E+00\n'; do
        texts 2 "$text" "$text"
        expect_output asterisks "Widen the format"
    done
    text='**********\n*** Step 1 ***\n# *****\n1.0 2.0\n*************\n*clover\n'
    texts 0 "$text" "$text"
}

test_lines_can_be_ignored_but_not_all() {
    local a='Time 1.5 s\nsum 2.5\n' b='warning\nTime 1.7 s\nsum 2.5\n'
    texts 1 "$a" "${b#*n}" --ignore-lines warning
    texts 0 "$a" "$b" --ignore-lines '(?i)^time \d' --ignore-lines 'warning$' --ignore-lines absent
    expect_output "1 line ignored" "1 against 2" "--ignore-lines 'absent' matches nothing"
    texts 1 "$a" "${b/2.5/2.6}" --ignore-lines 'Time|warning'
    expect_output "line 2, column 5"
    texts 2 "$a" "$b" --ignore-lines 'x*'
    expect_output "leaves no number"
    texts 2 "$a" "$b" --ignore-lines '('
    expect_output "is not a regular expression"
    texts 2 'PASSED\n' 'PASSED\n'
    expect_output "has no number"
    printf 'ignore-lines: ["^Time", warning]\n' >ferry.yaml
    texts 0 "$a" "$b"
    expect_output "using    ferry.yaml:1: ignore-lines '^Time'"
}

test_a_timing_comes_with_the_flag_that_ignores_it() {
    texts 1 'Time step 1\nTime 0.5\n' 'Time step 1\nTime 0.6\n'
    expect_output "--ignore-lines '^\\s*Time\\s*-?\\d'"
    expect_exit 0 ferry diff a.txt b.txt --ignore-lines '^\s*Time\s*-?\d'
    expect_output "1 number"
    texts 1 'step,sum,seconds\n1,2.5,0.5\n' 'step,sum,seconds\n1,2.5,0.6\n'
    expect_output "--exclude-path /seconds"
    expect_exit 0 ferry diff a.txt b.txt --exclude-path /seconds
}

test_each_column_and_label_has_its_own_largest_value_and_its_own_rule() {
    local a='# x p\n1.0 1e9\n2.0 5.0\nerror: 1.0e-9\n'
    texts 0 "$a" "${a/5.0/5.5}" --rel-to-max 1e-6
    texts 1 "$a" "${a/2.0/2.5}" --rel-to-max 1e-6
    texts 1 "$a" "${a/0e-9/5e-9}" --rel-to-max 1e-6
    texts 1 'big\n1e9\nsmall\n1.0\n' 'big\n1e9\nsmall\n1.5\n' --rel-to-max 1e-6
    printf 'rules:\n  - {path: /p, abs: 1}\n' >ferry.yaml
    texts 0 "$a" "${a/5.0/5.5}"
    texts 1 "$a" "${a/2.0/2.5}"
}

test_fields_past_the_limit_get_no_looser_tolerance() {
    seq 6000 | tr 0-9 a-j | sed 's/$/ 1e9/' >labels
    { cat labels && echo 'small 1.0'; } >a.txt
    { cat labels && echo 'small 1.5'; } >b.txt
    expect_exit 1 ferry diff a.txt b.txt --rel-to-max 1e-6
    expect_output "line 6001"
    printf 'rules:\n  - {path: /small, exact: true}\n' >ferry.yaml
    expect_exit 1 ferry diff a.txt b.txt --abs 1
}

test_very_long_lines_take_no_more_memory() {
    { seq -f %.3f 400000 | tr '\n' ' ' && printf '%2000000s\n' x; } >line
    { sed 's/^/skip /' line && cat line; } >a.txt
    sed 's/ 399999.000 / 399999.001 /' line >b.txt
    expect_exit 1 command time -f %M -o long ferry diff a.txt b.txt --ignore-lines ^skip
    expect_output "line 2, column 4288874"
    texts 1 '1.0\n' '2.0\n'
    expect_exit 1 command time -f %M -o short ferry diff a.txt b.txt
    (($(tail -n 1 long) < $(tail -n 1 short) + 6000)) || fail "$(cat long short)"
}

test_tokens_do_not_depend_on_where_the_buffer_ends() {
    awk 'BEGIN {for (i = 0; i < 60000; i++) printf "%.*e w%d,%s", i % 17, i / 7, i, i % 9000 ? " " : "\n"}' >a.txt
    sed 's/ /   /g; s/$/\r/; s/e+/D+/g' a.txt >b.txt
    expect_exit 0 ferry diff a.txt b.txt
    expect_output "60,000 numbers"
}

test_the_ranks_interleaving_is_no_difference_but_their_values_are() {
    local tags a
    for tags in '0:|1:' '[0]|[1]' '[7,0]<stdout>:|[7,1]<stdout>:' 'rank 0|rank 1'; do
        local x=${tags%|*} y=${tags#*|}
        a="$x e 1.5\n$y e 2.5\n$x e 3.5\nsum 4.0\n"
        texts 0 "$a" "$y e 2.5\n$x e 1.5\nsum 4.0\n$x e 3.5\n" --stdout
        expect_exit 1 ferry diff a.txt b.txt
    done
    texts 1 "$a" "$y e 1.5\n$x e 2.5\n$x e 3.5\nsum 4.0\n" --stdout
    texts 1 "$a" "$x e 3.5\n$y e 2.5\n$x e 1.5\nsum 4.0\n" --stdout
    texts 1 "$a" "$x e 1.5\n$x e 3.5\nsum 4.0\n" --stdout
    texts 1 "$a" "${a}rank 2 e 1.0\n" --stdout
    texts 1 '12:30:00 e 1.5\n7' '7\n12:30:00 e 1.5' --stdout
}

test_text_names_files_in_folders_and_may_stand_before_two_files() {
    h5 a/u.h5 '/x f64 1'
    h5 b/u.h5 '/x f64 1'
    echo 1.50 | tee a/run.log >a/u.dat
    echo 1.5e0 | tee b/run.log >b/u.dat
    is_trouble a/ b/
    matches a/ b/ --text '*.dat' --text run.log
    expect_output "3 files" "in text, 2 numbers"
    expect_exit 0 mpirun -n 2 ferry diff a/ b/ --text '*'
    expect_output "in text, 2 numbers printed with 2 digits"
    echo 1.6 >b/u.dat
    differs a/ b/ --text '*.dat' --plot maps --junit r.xml
    expect_output "plotted in maps/"
    expect_in r.xml "line 1, column 1"
    expect_exit 1 ferry diff --text a/u.dat b/u.dat
    expect_exit 0 ferry diff --text --abs 0.1 a/u.dat b/u.dat
    rm b/u.dat
    differs a/ b/ --text '*.dat'
}

run_tests "$@"
