#include "job/launch_capture.h"

#include "base/file.h"

#include <stdlib.h>

static const char *folder_of(const ferry_settings *settings, bool shadowing)
{
    return ferry_setting_text(settings, shadowing ? FERRY_SETTING_CAPTURE_DIVERGENCE
                                                  : FERRY_SETTING_CAPTURE_OUT);
}

ferry_status ferry_launch_capture_check(const ferry_settings *settings)
{
    const char *folder = folder_of(settings, ferry_setting_on(settings, FERRY_SETTING_SHADOW));
    return folder
               ? ferry_folder_make(folder)
               : ferry_setting_refuse_idle(settings, FERRY_SETTING_CAPTURE_DIVERGENCE, "--shadow");
}

static const char *move_into(ferry_arena *arena, char *text)
{
    const char *moved = ferry_arena_strndup(arena, text, SIZE_MAX);
    free(text);
    return moved;
}

ferry_protocol_capture_plan ferry_launch_capture_plan(const ferry_settings *settings,
                                                      bool shadowing, ferry_arena *arena)
{
    const char *folder = folder_of(settings, shadowing);
    ferry_protocol_capture_plan plan = {
        .folder = folder ? move_into(arena, ferry_path_absolute(folder)) : NULL};
    const ferry_strings *names = ferry_setting_list(settings, FERRY_SETTING_CAPTURE_KERNEL);
    if (names->count) {
        ferry_text lines = {0};
        for (size_t i = 0; i < names->count; i++) {
            ferry_text_printf(&lines, "%s\n", names->items[i]);
        }
        plan.kernels = move_into(arena, lines.data);
        plan.launches = ferry_setting_text(settings, FERRY_SETTING_CAPTURE_LAUNCH);
        plan.ranks = ferry_setting_text(settings, FERRY_SETTING_CAPTURE_RANKS);
    }
    return plan;
}
