#include "replay/saving.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "protocol/replay.h"
#include "replay/recorded_run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ferry_status ferry_saving_check(const char *path)
{
    bool usable = ferry_path_is_file(path) || !ferry_path_taken(path);
    return usable && !ferry_file_is_foreign(path, 0, FERRY_REPLAY_SAVE_MARK)
               ? FERRY_OK
               : ferry_fail(FERRY_INVALID,
                            "--save %s is not an earlier save, so ferry will not replace it\n"
                            "  Choose another name, or remove it.",
                            path);
}

typedef struct {
    ferry_launch launch;
    const char *results;
    const char *capture;
    const char *partial;
} saver;

static ferry_status run_side(const saver *self, bool port, bool *ran)
{
    const char *side = port ? "port" : "original";
    ferry_trial trial = {0};
    ferry_status status = ferry_replay_run_part(
        &self->launch, port ? FERRY_LAUNCH_SWAPPED : FERRY_LAUNCH_BASELINE, self->results, "save",
        FERRY_REPLAY_SAVE_PART, (const char *[]){side, self->partial, self->capture, NULL}, &trial);
    int exit_status = trial.end.exit_status;
    bool excused =
        port && (exit_status == FERRY_EXIT_REFUSED || exit_status == FERRY_REPLAY_NO_RESULTS);
    if (status == FERRY_OK && exit_status && !excused) {
        status = ferry_fail(FERRY_FAILED, "--save failed: its program ended with exit status %d",
                            exit_status);
    }
    *ran = !exit_status;
    ferry_trial_free(&trial);
    return status;
}

static ferry_status unwritable(const char *path)
{
    return ferry_fail(FERRY_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

ferry_status ferry_saving_write(const ferry_launch *launch, const char *results,
                                const char *capture, const char *path, bool *with_port)
{
    /* Each kernel runs alone, and once. */
    ferry_settings plain = *launch->settings;
    plain.values[FERRY_SETTING_SHADOW] = plain.values[FERRY_SETTING_CHECK] =
        (ferry_setting_value){0};
    char *target = ferry_path_resolve(path, NULL);
    char *partial = ferry_format("%s.%d.partial", target, (int)getpid());
    saver self = {*launch, results, capture, partial};
    self.launch.settings = &plain;

    int made = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ferry_status status = made >= 0 && close(made) == 0 ? FERRY_OK : unwritable(path);
    for (int port = 0; port < 2 && status == FERRY_OK; port++) {
        status = run_side(&self, port, with_port);
    }
    if (status == FERRY_OK) {
        status = ferry_saving_check(path);
    }
    if (status == FERRY_OK && rename(partial, target) != 0) {
        status = unwritable(path);
    }
    if (status != FERRY_OK && made >= 0) {
        unlink(partial);
    }
    free(partial);
    free(target);
    return status;
}
