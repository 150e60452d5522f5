#include "replay/variation.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "replay/recorded_run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static ferry_status read_result(const ferry_vary_request *request, const ferry_trial *trial,
                                ferry_variation_result *result)
{
    if (trial->end.exit_status) {
        return ferry_fail(FERRY_FAILED, "cannot vary %s: its program ended with exit status %d",
                          request->capture, trial->end.exit_status);
    }
    char *path = ferry_path_join(trial->folder, FERRY_VARIATION_RESULT);
    json_t *root;
    ferry_status status =
        ferry_document_read(path, FERRY_VARIATION_FORMAT, FERRY_VARIATION_VERSION, &root);
    if (status == FERRY_OK) {
        ferry_variation_result_decode(json_object_get(root, "result"), result);
        json_decref(root);
    }
    free(path);
    return status;
}

static ferry_status run(const ferry_vary_request *request, const char *how, uint64_t count,
                        const char *source, ferry_variation_result *result)
{
    /* What --check finds on data that the program never had is of no use. */
    ferry_settings plain = *request->launch->settings;
    plain.values[FERRY_SETTING_CHECK] = (ferry_setting_value){0};
    ferry_launch launch = *request->launch;
    launch.settings = &plain;
    char *name = ferry_format("%.200s.variations", ferry_path_name(request->capture));
    char *number = ferry_format("%" PRIu64, count);
    const char *arguments[] = {how, number, source, request->results, request->capture, NULL};
    ferry_trial trial = {0};
    ferry_status status = ferry_replay_run_part(&launch, FERRY_LAUNCH_BARE, request->results, name,
                                                FERRY_VARIATION_PART, arguments, &trial);
    if (status == FERRY_OK) {
        status = read_result(request, &trial, result);
    }
    ferry_trial_free(&trial);
    free(number);
    free(name);
    return status;
}

ferry_status ferry_vary_try(const ferry_vary_request *request, const ferry_vary_changes *variations,
                            size_t count, ferry_variation_result *result)
{
    *result = (ferry_variation_result){0};
    ferry_text bytes = {0};
    for (const ferry_vary_changes *at = variations; at < variations + count; at++) {
        uint64_t length = at->count;
        ferry_text_append(&bytes, (const char *)&length, sizeof length);
        if (length) {
            ferry_text_append(&bytes, (const char *)at->changes, length * sizeof *at->changes);
        }
    }
    char *path =
        ferry_format("%s/" FERRY_PATH_OWN_PREFIX "changes.%d", request->results, (int)getpid());
    ferry_status status = ferry_folder_make(request->results);
    if (status == FERRY_OK) {
        status = ferry_file_write(path, ferry_text_view(&bytes), bytes.length);
    }
    if (status == FERRY_OK) {
        status = run(request, "given", count, path, result);
        unlink(path);
    }
    free(path);
    free(bytes.data);
    return status;
}

ferry_status ferry_vary_search(const ferry_vary_request *request, uint64_t count, uint64_t seed,
                               ferry_variation_result *result)
{
    *result = (ferry_variation_result){0};
    char *digits = ferry_format("%" PRIu64, seed);
    ferry_status status = run(request, "search", count, digits, result);
    free(digits);
    return status;
}
