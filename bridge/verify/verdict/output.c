#include "verify/verdict/output.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "protocol/document.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *ferry_verdict_json_path(const ferry_settings *settings)
{
    const char *given = ferry_setting_text(settings, FERRY_SETTING_JSON);
    return !given                        ? NULL
           : ferry_path_is_stream(given) ? ferry_strdup(given)
                                         : ferry_path_resolve(given, NULL);
}

ferry_status ferry_verdict_reserve(const char *json_path)
{
    if (ferry_path_is_stream(json_path)) {
        return FERRY_OK;
    }
    if (ferry_document_is_foreign(json_path, FERRY_VERDICT_FORMAT)) {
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

void ferry_verdict_print_text(const ferry_text *text, const char *json_path)
{
    bool json_has_stdout = json_path && strcmp(json_path, "/dev/stdout") == 0;
    ferry_file_write_all(json_has_stdout ? STDERR_FILENO : STDOUT_FILENO, text->data, text->length);
}

void ferry_verdict_print(const ferry_verdict *verdict, const char *json_path)
{
    ferry_text text = {0};
    ferry_verdict_text(verdict, &text);
    ferry_verdict_print_text(&text, json_path);
    free(text.data);
}
