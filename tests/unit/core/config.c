#include "settings/compare_rules.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

static ferry_status load(const char *yaml, ferry_rules *rules)
{
    ferry_settings settings;
    unit_write_file("ferry.yaml", yaml);
    unit_log_clear();
    ferry_status status = ferry_settings_load(FERRY_COMMAND_DIFF, 1, (char *[]){"diff"}, &settings);
    if (status == FERRY_OK) {
        status = ferry_rules_load(&settings, rules);
        ferry_settings_free(&settings);
    }
    return status;
}

UNIT_TEST(a_tolerance_reads_the_same_however_it_is_typed)
{
    static const char *const files[] = {
        "rel: 1e-12",
        "rel: 1E-12\n",
        "rel: 1.0d-12\n",
        "rel: +.1D-11\n",
        "rel: '1.e-12'\n",
        "\xef\xbb\xbf# parity\r\nrel:   0.000000000001  # tight\r\n\r\n",
        "---\nversion: 1\nrel:\t1e-12\nrules:\n...\n",
        "{\"rel\": 1e-12}",
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(files); i++) {
        ferry_rules rules = {0};
        CU_ASSERT(load(files[i], &rules) == FERRY_OK);
        CU_ASSERT(rules.fallback.by_value && rules.fallback.relative == 1e-12);
        ferry_rules_free(&rules);
    }
}

UNIT_TEST(a_file_with_no_settings_asks_for_identity)
{
    ferry_rules rules = {0};
    CU_ASSERT(load("# rel: 1\n", &rules) == FERRY_OK && !rules.fallback.by_value);
    ferry_rules_free(&rules);
}

UNIT_TEST(a_mistake_gets_its_line_and_a_remedy)
{
    static const char *const cases[][3] = {
        {"abs: 1\nrell: 1\n", "ferry.yaml:2: unknown key 'rell'", "Did you mean rel?"},
        {"\r\nabs: 0,5\r\n", "ferry.yaml:2: abs cannot be '0,5'", "decimal point"},
        {"abs: -1e-3\n", "ferry.yaml:1:", "cannot be negative"},
        {"abs: .inf\n", "ferry.yaml:1:", "not a finite number"},
        {"abs: 1e999\n", "ferry.yaml:1:", "not a finite number"},
        {"rel: 1e12\n", "ferry.yaml:1:", "minus sign"},
        {"rel: 5%\n", "ferry.yaml:1:", "not a finite number"},
        {"ulp: 1.5\n", "ferry.yaml:1:", "not a whole number"},
        {"abs:\n", "ferry.yaml:1:", "it is empty"},
        {"abs: [1, 2]\n", "ferry.yaml:1:", "takes one value"},
        {"abs:1e-9\n", "ferry.yaml:1:", "a colon and a space"},
        {"abs: 1\nabs: 2\n", "ferry.yaml:2:", "already given at ferry.yaml:1"},
        {"abs: 1\n---\nrel: 2\n", "ferry.yaml:3:", "a second document"},
        {"abs: 1\n# \xe9\n", "ferry.yaml:2:", "UTF-8"},
        {"json: r.json\n", "ferry.yaml:1:", "use --json"},
        {"version: 2\nnew: 1\n", "ferry.yaml:1:", "use a newer ferry"},
        {"rules:\n\t- path: /x\n", "ferry.yaml:2:", "not tabs"},
        {"rules:\n  path: /x\n", "ferry.yaml:1:", "begins with a dash"},
        {"rules:\n- {path: /x, rel: 0,5}\n", "ferry.yaml:2:", "decimal point"},
        {"rules:\n- path: /x\n  exlude: true\n", "ferry.yaml:3:", "Did you mean exclude?"},
        {"rules:\n- path: /x\n  exclude: false\n", "ferry.yaml:3:", "leave it out"},
        {"rules:\n- path: *x\n", "ferry.yaml:2:", "quote it"},
        {"rules:\n- path: /x\n- rel: 1\n", "ferry.yaml:2:", "exactly one of"},
        {"rules:\n- rel: 1\n", "ferry.yaml:2:", "does not say what it is for"},
        {"rules:\n- {path: /x, abs: 1, exclude: true}\n", "ferry.yaml:2:", "exactly one of"},
        {"rules: [[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]\n", "ferry.yaml:1:", "16 levels"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        CU_ASSERT(load(cases[i][0], &(ferry_rules){0}) != FERRY_OK);
        UNIT_LOGGED(cases[i][1]);
        UNIT_LOGGED(cases[i][2]);
    }
}

UNIT_TEST(a_path_pattern_covers_whole_names_and_what_is_below_them)
{
    static const struct {
        const char *pattern, *path;
        bool covered;
    } cases[] = {
        {"/a", "/a", true},          {"a/", "/a/b", true},           {"/a", "/ab", false},
        {"/a", "/b/a", false},       {"/a/b", "/a", false},          {"/*/c", "/a/c", true},
        {"/*/c", "/a/b/c", false},   {"/**/c", "/c", true},          {"/**/c", "/a/b/c", true},
        {"/**/c", "/a/b", false},    {"/**/a/c", "/a/a/c", true},    {"/s[0-4]?", "/s42", true},
        {"/s[0-4]?", "/s52", false}, {"/rho[kg]", "/rho[kg]", true},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        char *yaml = ferry_format("exclude-path: '%s'\n", cases[i].pattern);
        ferry_rules rules = {0};
        UNIT_REQUIRE(load(yaml, &rules) == FERRY_OK && rules.count == 1);
        CU_ASSERT(!ferry_rules_apply(&rules, "f.h5", cases[i].path, NULL) == cases[i].covered);
        CU_ASSERT(rules.items[0].used == cases[i].covered);
        ferry_rules_free(&rules);
        free(yaml);
    }
}

/* The absolute tolerance that applies, or -1 for an exclusion. */
static double limit_at(ferry_rules *rules, const char *file, const char *path, const char *name)
{
    const ferry_tolerance *tolerance = ferry_rules_apply(rules, file, path, name);
    return tolerance ? tolerance->absolute : -1;
}

UNIT_TEST(the_last_rule_that_matches_replaces_the_tolerance_and_any_can_exclude)
{
    ferry_rules rules = {0};
    UNIT_REQUIRE(load("abs: 1\n"
                      "rules:\n"
                      "- {attribute: 'date*', exclude: true}\n"
                      "- {path: /f, abs: 2}\n"
                      "- {path: /f/id, exact: true}\n"
                      "- {path: /f/p, rel: 0.5}\n"
                      "- {file: 'late*.h5', path: /f, abs: 3}\n",
                      &rules) == FERRY_OK);
    CU_ASSERT(limit_at(&rules, "a.h5", "/g", NULL) == 1);
    CU_ASSERT(limit_at(&rules, "a.h5", "/date", NULL) == 1);
    CU_ASSERT(limit_at(&rules, "a.h5", "/f/rho", "scale") == 2);
    CU_ASSERT(limit_at(&rules, "a.h5", "/f/rho", "date_written") == -1);
    CU_ASSERT(limit_at(&rules, "a.h5", "/f/p", NULL) == 0);
    CU_ASSERT(!ferry_rules_apply(&rules, "a.h5", "/f/id", NULL)->by_value);
    CU_ASSERT(!rules.items[4].used);
    CU_ASSERT(limit_at(&rules, "out/late9.h5", "/f/id", NULL) == 3);
    ferry_rules_free(&rules);
}
