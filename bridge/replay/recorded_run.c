#include "replay/recorded_run.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "job/signals.h"
#include "protocol/replay.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CAUSE_LIMIT (1 << 20)

static ferry_status make_new_folder(const char *results, const char *name, char **folder)
{
    ferry_status status = ferry_folder_make(results);
    for (unsigned number = 1; status == FERRY_OK; number++) {
        char *path = number > 1 ? ferry_format("%s/%s.%u", results, name, number)
                                : ferry_path_join(results, name);
        if (mkdir(path, 0777) == 0) {
            *folder = path;
            break;
        }
        if (errno != EEXIST) {
            status = ferry_fail(FERRY_SYSTEM,
                                "cannot make %s: %s\n  Give --results a folder that has room.",
                                path, strerror(errno));
        }
        free(path);
    }
    return status;
}

ferry_status ferry_replay_run(const ferry_launch *launch, ferry_launch_mode mode,
                              const char *results, const char *name, char *const *argv,
                              ferry_trial *trial)
{
    ferry_strings changes = {0};
    ferry_status status = make_new_folder(results, name, &trial->folder);
    if (status == FERRY_OK) {
        status = ferry_launch_environment(launch, mode, trial->folder, &changes);
    }
    if (status == FERRY_OK) {
        status = ferry_job_run(&(ferry_job){.argv = argv, .environment = &changes}, &trial->end);
    }
    if (status == FERRY_INTERRUPTED) {
        ferry_log("stopped by a signal (%s)", strsignal(ferry_signals_stop()));
    }
    ferry_strings_free(&changes);
    return status == FERRY_OK ? ferry_record_set_read(trial->folder, &trial->records) : status;
}

static ferry_status take_cause(const ferry_trial *trial)
{
    char *path = ferry_path_join(trial->folder, FERRY_REPLAY_CAUSE);
    ferry_text cause = {0};
    ferry_status status =
        ferry_path_taken(path) ? ferry_file_read(path, "message", CAUSE_LIMIT, &cause) : FERRY_OK;
    if (cause.length) {
        status = ferry_fail(FERRY_FAILED, "%s", cause.data);
    }
    free(cause.data);
    free(path);
    return status;
}

ferry_status ferry_replay_run_part(const ferry_launch *launch, ferry_launch_mode mode,
                                   const char *results, const char *name, const char *part,
                                   const char *const *arguments, ferry_trial *trial)
{
    char *program;
    ferry_status status = ferry_part_find(part, &program);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_strings argv = {0};
    ferry_strings_add(&argv, program);
    for (; *arguments; arguments++) {
        ferry_strings_add(&argv, *arguments);
    }
    status = ferry_replay_run(launch, mode, results, name, argv.items, trial);
    ferry_strings_free(&argv);
    free(program);
    return status == FERRY_OK && trial->end.exit_status == FERRY_EXIT_TROUBLE ? take_cause(trial)
                                                                              : status;
}
