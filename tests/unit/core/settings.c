#include "settings/settings.h"

#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

static ferry_settings settings;

static ferry_status load(ferry_command_id command, const char *line)
{
    char *copy = ferry_strdup(line);
    char *argv[16] = {"command"};
    int argc = 1;
    for (char *word = strtok(copy, " "); word; word = strtok(NULL, " ")) {
        argv[argc++] = word;
    }
    ferry_settings_free(&settings);
    ferry_status status = ferry_settings_load(command, argc, argv, &settings);
    free(copy);
    return status;
}

UNIT_TEST(a_flag_beats_the_environment_which_beats_the_default)
{
    UNIT_REQUIRE(load(FERRY_COMMAND_RUN, "") == FERRY_OK);
    UNIT_EQUAL(ferry_setting_text(&settings, FERRY_SETTING_ON_REFUSAL), "stop");
    setenv("FERRY_ON_REFUSAL", "original", 1);
    UNIT_REQUIRE(load(FERRY_COMMAND_RUN, "") == FERRY_OK);
    UNIT_EQUAL(settings.values[FERRY_SETTING_ON_REFUSAL].origin, "FERRY_ON_REFUSAL");
    UNIT_REQUIRE(load(FERRY_COMMAND_RUN, "--on-refusal=stop") == FERRY_OK);
    UNIT_EQUAL(ferry_setting_text(&settings, FERRY_SETTING_ON_REFUSAL), "stop");
    unsetenv("FERRY_ON_REFUSAL");
}

UNIT_TEST(the_programs_own_flags_are_left_to_it)
{
    UNIT_REQUIRE(load(FERRY_COMMAND_VERIFY, "--output a --output b ./app --output c") == FERRY_OK);
    CU_ASSERT_EQUAL(ferry_setting_list(&settings, FERRY_SETTING_OUTPUT)->count, 2);
    CU_ASSERT_EQUAL(settings.operands.count, 3);
    UNIT_REQUIRE(load(FERRY_COMMAND_BUILD, "port -oport.ptx --float fast") == FERRY_OK);
    UNIT_EQUAL(ferry_setting_text(&settings, FERRY_SETTING_OUT), "port.ptx");
    CU_ASSERT_EQUAL(settings.operands.count, 1);
}

UNIT_TEST(a_wrong_flag_or_value_is_explained)
{
    static const char *const cases[][2] = {{"--devise cpu", "Did you mean --device?"},
                                           {"--device tpu", "choose from gpu|cpu"},
                                           {"--kernels -- ./app", "needs a value"},
                                           {"--abs -1", "negative"},
                                           {"--rel 0,5", "decimal point"},
                                           {"--rel nan", "finite"},
                                           {"--ulp 1.5", "whole number"},
                                           {"--noise-cap 1e5", "minus sign"},
                                           {"--float fast", "unknown flag"}};
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        unit_log_clear();
        CU_ASSERT_EQUAL(load(FERRY_COMMAND_VERIFY, cases[i][0]), FERRY_INVALID);
        UNIT_LOGGED(cases[i][1]);
    }
}

UNIT_TEST(a_value_that_does_not_count_is_noted_or_refused)
{
    UNIT_REQUIRE(load(FERRY_COMMAND_VERIFY, "--abs 1e-3 --abs 0.001 --shadow --shadow=yes --only a "
                                            "--only b --kernels k --kernels k") == FERRY_OK);
    CU_ASSERT_EQUAL(settings.overridden.count, 0);
    UNIT_REQUIRE(load(FERRY_COMMAND_VERIFY, "--device gpu --device cpu") == FERRY_OK);
    UNIT_REQUIRE(settings.overridden.count == 1);
    UNIT_EQUAL(settings.overridden.items[0],
               "device is 'cpu' from --device, and not 'gpu' from the earlier --device");
    static const char *const refused[] = {"--kernels a --kernels=b", "--ranks 0 --ranks 1",
                                          "--config a --config b"};
    for (size_t i = 0; i < FERRY_COUNT_OF(refused); i++) {
        unit_log_clear();
        CU_ASSERT_EQUAL(load(FERRY_COMMAND_VERIFY, refused[i]), FERRY_INVALID);
        UNIT_LOGGED("is given twice");
    }
}

UNIT_TEST(a_misspelt_variable_is_pointed_out)
{
    setenv("FERRY_KERNEL", "k.ptx", 1);
    CU_ASSERT_EQUAL(load(FERRY_COMMAND_RUN, ""), FERRY_OK);
    UNIT_LOGGED("Did you mean FERRY_KERNELS?");
    unsetenv("FERRY_KERNEL");
}
