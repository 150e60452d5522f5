/* Numbers in text: their spellings, their values, and where each ends; and --ignore-lines. */
#include "diff/readers/text/token.h"
#include "unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The tokens of a line: a float as %g, an integer after #, and anything else in brackets. */
static void expect_tokens(const char *line, const char *expected)
{
    ferry_ignores ignores = {0};
    ferry_diff_lines lines;
    ferry_diff_token token = {0};
    ferry_text found = {0};
    unit_write_file("line", line);
    UNIT_REQUIRE(ferry_diff_lines_open("line", strlen(line), &ignores, &lines) == FERRY_OK);
    ferry_diff_lines_rewind(&lines, FERRY_DIFF_ALL_LINES);
    UNIT_REQUIRE(ferry_diff_lines_next(&lines));
    for (ferry_diff_token_read(&lines, &token); token.kind; ferry_diff_token_read(&lines, &token)) {
        ferry_text_add(&found, found.length ? " " : "");
        if (token.repeats > 1) {
            ferry_text_printf(&found, "%dx", (int)token.repeats);
        }
        if (token.kind == FERRY_DIFF_NUMERAL) {
            ferry_text_printf(&found, "%s%.10g", token.number.kind == FERRY_DIFF_WHOLE ? "#" : "",
                              ferry_diff_numeral_value(&token.number));
        } else {
            ferry_text_printf(&found, "[%.*s]", (int)token.length, token.text);
        }
    }
    UNIT_EQUAL(ferry_text_view(&found), expected);
    free(found.data);
    ferry_diff_lines_close(&lines);
}

UNIT_TEST(the_spellings_of_c_and_fortran_are_numbers)
{
    expect_tokens("1.5 -.5 +2.50 1e3 1.E-3 007 12.", "1.5 -0.5 2.5 1000 0.001 #7 #12");
    expect_tokens("1.5D+02 1.5d2 -2.Q-3 1.0E+0002", "150 150 -0.002 100");
    expect_tokens("1.0-100 -0.25+200 .5-300", "1e-100 -2.5e+199 5e-301");
    expect_tokens("0x1.8p+1 -0X1P-2 0xff 0x0p+0", "3 -0.25 #255 0");
    expect_tokens("nan -NaN nan(0x7) -nan(ind) NaNQ 1.#QNAN0 -1.#IND",
                  "nan -nan nan -nan nan nan -nan");
    expect_tokens("inf -Infinity +INF 1.#INF00", "inf -inf inf inf");
    expect_tokens("3*1.5, 2*-4 a=2*0.5/", "3x1.5 [,] 2x#-4 [a] [=] 2x0.5 [/]");
    expect_tokens("(1.5,-2.5) 3.5ms 12x", "[(] 1.5 [,] -2.5 [)] 3.5 [ms] #12 [x]");
}

UNIT_TEST(names_and_versions_are_no_numbers)
{
    expect_tokens("sm_90 x1.5 v2 13.0.88 10.0.0.1", "[sm_90] [x1.5] [v2] [13.0.88] [10.0.0.1]");
    expect_tokens("3e5f1a 1e5f 12e456789 0.5.dat", "[3e5f1a] [1e5f] [12e456789] [0.5] [.] [dat]");
    expect_tokens("info nano L-inf inf-norm", "[info] [nano] [L] [-] [inf] [inf] [-] [norm]");
    expect_tokens("0,05 2*3*4", "#0 [,] [05] #2 [*] #3 [*] #4");
}

UNIT_TEST(columns_that_touch_are_parted_where_that_is_certain)
{
    expect_tokens("1.5-2.5+3.5", "1.5 -2.5 3.5");
    expect_tokens("1.0E+00-2.0E-01-3.0D+00", "1 -0.2 -3");
    expect_tokens("1.0E+012.0E+020.3E+03", "10 200 300");
    expect_tokens(".1E+01.2E+02", "1 20");
    expect_tokens("1.0E+0012.0E+002", "10 200");
    expect_tokens("1.0-1002.0E+00", "1e-100 2");
    expect_tokens("0.15E+010.22-1190.12E+040.70+151", "1.5 2.2e-120 1200 7e+150");
    expect_tokens("1.0-100.5 12.5-100 1.5-10", "1 -100.5 12.5 #-100 1.5 #-10");
    expect_tokens("  12.3451000.4562000.789", "12.345 1000.456 2000.789");
    expect_tokens("-1.0001.0E+00", "[-1.0001.0E+00]");
    expect_tokens("1.234512345.67", "[1.234512345.67]");
    expect_tokens("1.0E+0112.5", "[1.0E+0112.5]");
    expect_tokens("1.5******2.5", "1.5 [******] 2.5");
}

UNIT_TEST(a_pattern_ignores_the_lines_that_regexec_matches)
{
    static const char *const parts[] = {"a",   "b",   "ab", "ba",    "|",    "(",    ")",
                                        "*",   "?",   "+",  "{0,1}", "[a|]", "[]b]", "[[:alpha:]]",
                                        "\\|", "\\b", "^",  "$",     "."};
    size_t compared = 0, wrong = 0;
    for (int i = 0; i < 2000; i++) {
        ferry_text pattern = {0};
        for (uint64_t left = 1 + unit_random() % 6; left; left--) {
            ferry_text_add(&pattern, parts[unit_random() % FERRY_COUNT_OF(parts)]);
        }
        ferry_settings settings = {0};
        settings.values[FERRY_SETTING_IGNORE_LINES] =
            (ferry_setting_value){.texts = {&pattern.data, 1}, .origin = "test"};
        ferry_ignores ignores = {0};
        bool valid = ferry_ignores_load(&settings, &ignores) == FERRY_OK;
        for (int j = 0; valid && j < 20; j++, compared++) {
            char line[6] = "";
            for (uint64_t k = unit_random() % sizeof line; k--;) {
                line[k] = "aab|])"[unit_random() % 6];
            }
            wrong += ferry_ignores_match(&ignores, line, false) !=
                     (regexec(&ignores.items[0].compiled, line, 0, NULL, 0) == 0);
        }
        ferry_ignores_free(&ignores);
        free(pattern.data);
        unit_log_clear();
    }
    CU_ASSERT(compared > 10000 && wrong == 0);
}

static ferry_diff_numeral numeral(char room[64], const char *text)
{
    ferry_diff_numeral number;
    memset(room, 0, 64);
    snprintf(room, 64, " %s", text);
    CU_ASSERT(ferry_diff_numeral_read(room + 1, 1, &number) && number.length == strlen(text));
    return number;
}

static bool equal(const char *a, const char *b)
{
    char rooms[2][64];
    ferry_diff_numeral x = numeral(rooms[0], a), y = numeral(rooms[1], b);
    CU_ASSERT_EQUAL(ferry_diff_numeral_equal(&x, &y), ferry_diff_numeral_equal(&y, &x));
    return ferry_diff_numeral_equal(&x, &y);
}

UNIT_TEST(equality_goes_beyond_a_double)
{
    CU_ASSERT(equal("1500", "0.150000000000000000000000D+04"));
    CU_ASSERT(equal("0x1.999999999999ap-4", "0.1"));
    CU_ASSERT(equal("0x10", "16") && equal("0.0", "0e10") && equal("1e4000", "10e3999"));
    CU_ASSERT(!equal("1.00000000000000000000000001", "1.00000000000000000000000002"));
    CU_ASSERT(!equal("18446744073709551617", "1") && !equal("1e400", "2e400"));
    CU_ASSERT(!equal("1e-400", "0") && !equal("-0.0", "0.0") && !equal("inf", "1e999"));
    CU_ASSERT(!equal("0x1.999999999999bp-4", "0.1") &&
              !equal("0x20000000000000", "9007199254740993"));
}

static bool converts_as_strtod(const char *text)
{
    char room[64];
    ferry_diff_numeral number = numeral(room, text);
    return ferry_diff_numeral_value(&number) == strtod(text, NULL);
}

UNIT_TEST(a_value_is_the_nearest_double)
{
    static const char *const hard[] = {"9007199254740993",
                                       "9007199254740995",
                                       "1e23",
                                       "1.7976931348623157e308",
                                       "4.9e-324",
                                       "1e-307",
                                       "2.2250738585072011e-308",
                                       "0.99999999999999999",
                                       "9999999999999999999e288",
                                       "1e400"};
    size_t wrong = 0;
    for (size_t i = 0; i < FERRY_COUNT_OF(hard); i++) {
        wrong += !converts_as_strtod(hard[i]);
    }
    for (int i = 0; i < 30000; i++) {
        /* Every other one lies about half way between two doubles. */
        double x = ldexp((double)(unit_random() >> 11), (int)(unit_random() % 2000) - 1080);
        long double tie = ((long double)x + nextafter(x, INFINITY)) / 2;
        char text[60];
        snprintf(text, sizeof text, "%.*Le", i % 2 ? 18 : i / 2 % 24, i % 2 ? tie : x);
        wrong += !converts_as_strtod(text);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}
