#include "job/launch_cpu.h"

#include "base/file.h"
#include "base/log.h"
#include "cpu/machine/machine.h"
#include "protocol/cpu_environment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The loader takes a library that is already loaded before any in RPATH, so these are preloaded.
 * They do nothing until they are called, and a program binds to the runtime of its own version.
 * The prefix keeps RPATH from finding NVIDIA's, where the preload has to go by a bare name. */
static const char *const stand_ins[] = {"libcudart.so.13", "libcudart.so.12", "libcuda.so.1",
                                        "libcuda.so"};

static ferry_status check_count(const ferry_settings *settings, ferry_setting id, unsigned least,
                                unsigned most)
{
    if (!ferry_setting_is(settings, FERRY_SETTING_DEVICE, "cpu")) {
        return ferry_setting_refuse_idle(settings, id, "--device cpu");
    }
    uint64_t count = ferry_setting_count(settings, id);
    if (count < least || count > most) {
        return ferry_fail(FERRY_INVALID, "%s is %" PRIu64 "\n  Give a number from %u to %u.",
                          settings->values[id].origin, count, least, most);
    }
    return FERRY_OK;
}

static ferry_status check_list(const ferry_settings *settings, ferry_setting id)
{
    if (!ferry_setting_on(settings, FERRY_SETTING_CHECK)) {
        return ferry_setting_refuse_idle(settings, id, "--check");
    }
    const ferry_strings *list = ferry_setting_list(settings, id);
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i][0] || strchr(list->items[i], '\n')) {
            return ferry_fail(FERRY_INVALID,
                              "%s has an item that is empty or spans lines\n"
                              "  Give each item on its own.",
                              settings->values[id].origin);
        }
    }
    return FERRY_OK;
}

static ferry_status check_suppressions(const ferry_settings *settings)
{
    const ferry_strings *list = ferry_setting_list(settings, FERRY_SETTING_SUPPRESS);
    ferry_status status = check_list(settings, FERRY_SETTING_SUPPRESS);
    for (size_t i = 0; i < list->count && status == FERRY_OK; i++) {
        status = ferry_machine_suppression_validate(list->items[i]);
    }
    return status;
}

ferry_status ferry_launch_cpu_check(const ferry_settings *settings)
{
    if (ferry_setting_on(settings, FERRY_SETTING_CHECK) &&
        !ferry_setting_is(settings, FERRY_SETTING_DEVICE, "cpu")) {
        return ferry_fail(FERRY_INVALID,
                          "%s asks for checks that only the CPU device can make\n"
                          "  Add --device cpu.",
                          settings->values[FERRY_SETTING_CHECK].origin);
    }
    ferry_status status =
        check_count(settings, FERRY_SETTING_CPU_DEVICES, 1, FERRY_CPU_DEVICE_LIMIT);
    if (status == FERRY_OK) {
        status = check_count(settings, FERRY_SETTING_CPU_THREADS, 0, FERRY_CPU_THREAD_LIMIT);
    }
    if (status == FERRY_OK && !ferry_setting_is(settings, FERRY_SETTING_DEVICE, "cpu")) {
        status = ferry_setting_refuse_idle(settings, FERRY_SETTING_CPU_COHERENT, "--device cpu");
    }
    if (status == FERRY_OK) {
        status = check_list(settings, FERRY_SETTING_CHECK_ONLY);
    }
    return status == FERRY_OK ? check_suppressions(settings) : status;
}

static void pass_list(const char *variable, const ferry_strings *list, ferry_strings *changes)
{
    ferry_text change = {0};
    ferry_text_add(&change, variable);
    for (size_t i = 0; i < list->count; i++) {
        ferry_text_printf(&change, "%c%s", i ? '\n' : '=', list->items[i]);
    }
    ferry_strings_add(changes, change.data);
    free(change.data);
}

ferry_status ferry_launch_cpu_environment(const ferry_settings *settings, ferry_strings *changes,
                                          ferry_strings *preloads)
{
    char *folder;
    ferry_status status = ferry_part_find("lib/ferry/cpu", &folder);
    if (status != FERRY_OK) {
        return status;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(stand_ins); i++) {
        ferry_strings_printf(preloads, "%s/ferry-%s", folder, stand_ins[i]);
    }
    free(folder);

    ferry_strings_printf(changes, FERRY_CPU_DEVICES_VARIABLE "=%" PRIu64,
                         ferry_setting_count(settings, FERRY_SETTING_CPU_DEVICES));
    ferry_strings_printf(changes, FERRY_CPU_THREADS_VARIABLE "=%" PRIu64,
                         ferry_setting_count(settings, FERRY_SETTING_CPU_THREADS));
    ferry_strings_printf(changes, FERRY_CPU_COHERENT_VARIABLE "=%d",
                         ferry_setting_on(settings, FERRY_SETTING_CPU_COHERENT));
    ferry_strings_printf(changes, FERRY_CPU_SHUFFLE_VARIABLE "=%d",
                         ferry_setting_is(settings, FERRY_SETTING_TOLERANCE, "noise"));
    ferry_strings_printf(changes, FERRY_CPU_CHECK_VARIABLE "=%d",
                         ferry_setting_on(settings, FERRY_SETTING_CHECK));
    pass_list(FERRY_CPU_CHECK_ONLY_VARIABLE, ferry_setting_list(settings, FERRY_SETTING_CHECK_ONLY),
              changes);
    pass_list(FERRY_CPU_SUPPRESS_VARIABLE, ferry_setting_list(settings, FERRY_SETTING_SUPPRESS),
              changes);
    return FERRY_OK;
}
