#include "job/launch_shadow.h"

#include "base/log.h"
#include "base/system/rank.h"
#include "settings/compare_rules.h"

static ferry_status refuse_idle(const ferry_settings *settings, const ferry_setting *ids,
                                size_t count, const char *needed)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        status = ferry_setting_refuse_idle(settings, ids[i], needed);
    }
    return status;
}

static ferry_status check_idle_flags(const ferry_settings *settings)
{
    static const ferry_setting sampling[] = {FERRY_SETTING_EVERY, FERRY_SETTING_SKIP,
                                             FERRY_SETTING_LAUNCH_COUNT, FERRY_SETTING_RANKS,
                                             FERRY_SETTING_SHADOW_MEMORY};
    static const ferry_setting judging[] = {FERRY_SETTING_ABS, FERRY_SETTING_REL, FERRY_SETTING_ULP,
                                            FERRY_SETTING_REL_TO_MAX, FERRY_SETTING_TOLERANCE};
    static const ferry_setting noise[] = {FERRY_SETTING_NOISE_RUNS, FERRY_SETTING_NOISE_CAP};
    bool shadow = ferry_setting_on(settings, FERRY_SETTING_SHADOW);
    ferry_status status = FERRY_OK;
    if (!shadow) {
        status = refuse_idle(settings, sampling, FERRY_COUNT_OF(sampling), "--shadow");
    }
    if (status == FERRY_OK && !shadow && settings->command == FERRY_COMMAND_RUN) {
        status = refuse_idle(settings, judging, FERRY_COUNT_OF(judging), "--shadow");
    }
    if (status == FERRY_OK && !shadow && settings->command == FERRY_COMMAND_RUN) {
        status = ferry_setting_refuse_idle(settings, FERRY_SETTING_COVERAGE, "--shadow");
    }
    if (status == FERRY_OK && !ferry_setting_given(settings, FERRY_SETTING_LAUNCH_COUNT)) {
        status = ferry_setting_refuse_idle(settings, FERRY_SETTING_THEN_STOP, "--shadow --count N");
    }
    if (status == FERRY_OK && !ferry_setting_is(settings, FERRY_SETTING_TOLERANCE, "noise")) {
        status = refuse_idle(settings, noise, FERRY_COUNT_OF(noise), "--tolerance noise");
    }
    return status;
}

ferry_status ferry_launch_shadow_check(const ferry_settings *settings)
{
    static const ferry_setting positive[] = {FERRY_SETTING_EVERY, FERRY_SETTING_LAUNCH_COUNT,
                                             FERRY_SETTING_NOISE_RUNS};
    for (size_t i = 0; i < FERRY_COUNT_OF(positive); i++) {
        if (ferry_setting_given(settings, positive[i]) &&
            !ferry_setting_count(settings, positive[i])) {
            return ferry_fail(FERRY_INVALID, "%s is 0\n  Give 1 or more.",
                              settings->values[positive[i]].origin);
        }
    }
    const char *ranks = ferry_setting_text(settings, FERRY_SETTING_RANKS);
    if (ranks && ferry_rank_listed(ranks, 0) < 0) {
        return ferry_fail(FERRY_INVALID, "%s: '%s' is not a list of ranks\n  Write it as in 0,4-7.",
                          settings->values[FERRY_SETTING_RANKS].origin, ranks);
    }
    bool shadow = ferry_setting_on(settings, FERRY_SETTING_SHADOW);
    if (shadow && ferry_setting_on(settings, FERRY_SETTING_SPECIALIZE)) {
        return ferry_fail(FERRY_INVALID,
                          "%s has no effect under %s, which runs each port as it is\n"
                          "  Leave one out. verify --output checks specialised ports.",
                          settings->values[FERRY_SETTING_SPECIALIZE].origin,
                          settings->values[FERRY_SETTING_SHADOW].origin);
    }
    return check_idle_flags(settings);
}

static uint64_t limit_of(const ferry_settings *settings, ferry_setting id)
{
    return ferry_setting_given(settings, id) ? ferry_setting_count(settings, id) : UINT64_MAX;
}

ferry_protocol_coverage_plan ferry_launch_coverage_plan(const ferry_settings *settings)
{
    if (ferry_setting_is(settings, FERRY_SETTING_COVERAGE, "all")) {
        return FERRY_COVERAGE_ALL;
    }
    bool by_default =
        settings->command != FERRY_COMMAND_RUN && ferry_setting_on(settings, FERRY_SETTING_SHADOW);
    bool on = ferry_setting_given(settings, FERRY_SETTING_COVERAGE)
                  ? ferry_setting_on(settings, FERRY_SETTING_COVERAGE)
                  : by_default;
    return on ? FERRY_COVERAGE_SAMPLED : FERRY_COVERAGE_NONE;
}

ferry_protocol_shadow_plan ferry_launch_shadow_plan(const ferry_settings *settings)
{
    bool noise = ferry_setting_is(settings, FERRY_SETTING_TOLERANCE, "noise");
    return (ferry_protocol_shadow_plan){
        .every = ferry_setting_count(settings, FERRY_SETTING_EVERY),
        .skip = ferry_setting_count(settings, FERRY_SETTING_SKIP),
        .count = limit_of(settings, FERRY_SETTING_LAUNCH_COUNT),
        .then_stop = ferry_setting_on(settings, FERRY_SETTING_THEN_STOP),
        .ranks = ferry_setting_text(settings, FERRY_SETTING_RANKS),
        .memory_mib = limit_of(settings, FERRY_SETTING_SHADOW_MEMORY),
        .tolerance = ferry_settings_tolerance_of(settings),
        .noise_runs = noise ? ferry_setting_count(settings, FERRY_SETTING_NOISE_RUNS) : 0,
        .noise_cap = ferry_setting_real(settings, FERRY_SETTING_NOISE_CAP),
        .coverage = ferry_launch_coverage_plan(settings),
    };
}
