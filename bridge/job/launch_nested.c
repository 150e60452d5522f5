#include "job/launch_nested.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/rank.h"
#include "protocol/plan.h"
#include "record/record.h"

#include <ferry/ferry.h>
#include <stdlib.h>
#include <unistd.h>

static void leave_record(const ferry_plan *outer, const char *device, const char *trouble)
{
    ferry_rank self = ferry_rank_from_environment();
    ferry_record record = {.ferry_version = ferry_version(),
                           .rank = self.rank,
                           .world = self.world,
                           .job = self.job,
                           .host = self.host,
                           .pid = (int)getpid(),
                           .program = "ferry",
                           .device = device,
                           .swapping = outer->swapping,
                           .shadowing = outer->shadowing,
                           .trouble = trouble};
    ferry_text text = {0};
    ferry_record_format(&record, &text);
    char *path =
        ferry_format("%s/%s.%d.nested" FERRY_RECORD_SUFFIX, outer->records, self.host, record.pid);
    ferry_file_write(path, text.data, text.length);
    free(path);
    free(text.data);
}

ferry_status ferry_launch_nested_check(const ferry_settings *settings)
{
    static ferry_plan outer; /* whose strings are never freed */
    const ferry_command *command = ferry_command_of(settings->command);
    const char *name = command->name;
    if (!ferry_command_runs_job(command) || command->id == FERRY_COMMAND_VERIFY ||
        !ferry_plan_import(&outer)) {
        return FERRY_OK;
    }
    if (!outer.verifying) {
        ferry_warn("this ferry %s is inside another ferry's job, whose kernel file and settings do "
                   "not reach its program\n  Keep one of the two.",
                   name);
        return FERRY_OK;
    }
    char *trouble =
        ferry_format("ferry %s cannot be part of a job that ferry verify runs, since the "
                     "verdict would not cover its program\n"
                     "  Let the job start that program without ferry %s.",
                     name, name);
    leave_record(&outer, ferry_setting_text(settings, FERRY_SETTING_DEVICE), trouble);
    ferry_log("%s", trouble);
    free(trouble);
    return FERRY_INVALID;
}
