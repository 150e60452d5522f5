#include "verify/run/trial.h"

#include <stdlib.h>

bool ferry_trial_succeeded(const ferry_trial *trial)
{
    const ferry_job_end *end = &trial->end;
    return end->cut_short || (!end->signal && end->exit_status == trial->expected_status);
}

void ferry_trial_files_add(ferry_trial_files *files, const char *was, const char *now)
{
    *FERRY_APPEND(files->items, files->count) =
        (ferry_trial_file){ferry_strdup(was), ferry_strdup(now)};
}

void ferry_trial_files_free(ferry_trial_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].was);
        free(files->items[i].now);
    }
    free(files->items);
    *files = (ferry_trial_files){0};
}

void ferry_trial_free(ferry_trial *trial)
{
    for (size_t i = 0; i < trial->output_count; i++) {
        free(trial->outputs[i].name);
        free(trial->outputs[i].path);
    }
    free(trial->outputs);
    ferry_trial_files_free(&trial->kept);
    ferry_strings_free(&trial->shared);
    ferry_record_set_free(&trial->records);
    free(trial->run_folder);
    free(trial->folder);
    *trial = (ferry_trial){0};
}
