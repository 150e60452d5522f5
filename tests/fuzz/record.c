/* The reader of run records, and the verdict that verify --shadow draws from one. */
#include "base/file.h"
#include "fuzz.h"
#include "verify/judge/judge.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *folder, *path;

__attribute__((destructor)) static void clear_up(void)
{
    if (path) {
        unlink(path);
        rmdir(folder);
    }
}

static void require_innocence(const ferry_record *record)
{
    REQUIRE(record->finished && record->shadowing && !record->trouble);
    bool compared = false;
    for (size_t i = 0; i < record->kernel_count; i++) {
        const ferry_record_kernel *kernel = &record->kernels[i];
        if (kernel->port && strcmp(kernel->port, "step") == 0 && kernel->launches) {
            const ferry_record_shadow_record *shadow = kernel->shadow;
            REQUIRE(shadow && shadow->compared + shadow->skipped == kernel->launches);
            REQUIRE(!shadow->differed && !shadow->failed && !shadow->first.launch);
            compared |= shadow->compared > 0;
        }
    }
    REQUIRE(compared);
}

static void judge(const ferry_trial *trial)
{
    ferry_verdict verdict = {
        .device = "gpu", .kernel_file = "k.ptx", .kernel_hash = ferry_strdup("hash")};
    ferry_judge_trial(trial, &verdict);
    ferry_judge_shadow(&(ferry_strings){(char *[]){"step"}, 1}, trial, (ferry_excuses){0},
                       &verdict);
    if (ferry_verdict_exit_status(&verdict) == FERRY_EXIT_MATCH) {
        require_innocence(trial->records.records);
    }
    ferry_text text = {0};
    ferry_verdict_text(&verdict, &text);
    REQUIRE(text.length && !strchr(text.data, '\033'));
    json_t *json = ferry_verdict_encode(&verdict);
    REQUIRE(json_array_size(json_object_get(json, "kernels")) == 1);
    json_decref(json);
    free(text.data);
    ferry_verdict_free(&verdict);
}

ferry_status fuzz_read(const char *bytes, size_t length)
{
    if (!path) {
        folder = ferry_format("%s/ferry-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder));
        path = ferry_format("%s/input" FERRY_RECORD_SUFFIX, folder);
    }
    unlink(path); /* some file systems write through to the disk when a file is replaced */
    REQUIRE(ferry_file_write(path, bytes, length) == FERRY_OK);
    ferry_trial trial = {.name = "shadow", .kind = FERRY_TRIAL_SHADOW};
    ferry_status status = ferry_record_set_read(folder, &trial.records);
    if (status == FERRY_OK) {
        judge(&trial);
        ferry_record_set_free(&trial.records);
    }
    return status;
}
