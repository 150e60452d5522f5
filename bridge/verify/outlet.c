#include "verify/outlet.h"

#include "core/file.h"
#include "core/log.h"
#include "verify/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stream(const char *path)
{
    return ferry_starts_with(path, "/dev/std") || ferry_starts_with(path, "/dev/fd/");
}

char *ferry_outlet_json_path(const ferry_settings *settings)
{
    const char *given = ferry_setting_text(settings, FERRY_SETTING_JSON);
    return !given ? NULL : is_stream(given) ? ferry_strdup(given) : ferry_path_resolve(given, NULL);
}

ferry_status ferry_outlet_reserve(const char *json_path)
{
    struct stat about;
    bool exists = stat(json_path, &about) == 0;
    if (is_stream(json_path) || (exists && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))) {
        return FERRY_OK;
    }
    if (exists && about.st_size && !ferry_verdict_is_stored_at(json_path)) {
        return ferry_fail(FERRY_INVALID,
                          "--json %s is not an earlier verdict, so ferry will not replace it\n"
                          "  Choose another name, or remove it.",
                          ferry_path_shown(json_path));
    }
    ferry_verdict unfinished = {0};
    ferry_verdict_problem(&unfinished, "interrupted", "the verify has not finished");
    ferry_status status = ferry_verdict_write_json(&unfinished, json_path);
    ferry_verdict_free(&unfinished);
    return status;
}

void ferry_outlet_print_text(const ferry_text *text, const char *json_path)
{
    bool json_has_stdout = json_path && strcmp(json_path, "/dev/stdout") == 0;
    ferry_write_all(json_has_stdout ? STDERR_FILENO : STDOUT_FILENO, text->data, text->length);
}

void ferry_outlet_print(const ferry_verdict *verdict, const char *json_path)
{
    ferry_text text = {0};
    ferry_verdict_text(verdict, &text);
    ferry_outlet_print_text(&text, json_path);
    free(text.data);
}
