/* ferry report: the state of a migration, from results folders. */
#include "report/report.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    ferry_setting setting;
    const char *mark;
    void (*render)(const json_t *report, ferry_text *text); /* NULL for the JSON itself */
} forms[] = {
    {FERRY_SETTING_HTML, FERRY_REPORT_HTML_MARK, ferry_report_html},
    {FERRY_SETTING_JUNIT, FERRY_REPORT_JUNIT_MARK, ferry_report_junit},
    {FERRY_SETTING_LCOV, FERRY_REPORT_LCOV_MARK, ferry_report_lcov},
    {FERRY_SETTING_JSON, FERRY_DOCUMENT_MARK(FERRY_REPORT_FORMAT), NULL},
};

static ferry_status write_form(const ferry_settings *settings, size_t form, json_t *report)
{
    const char *path = ferry_setting_text(settings, forms[form].setting);
    ferry_status status = path ? ferry_file_check_ours(path, "report", forms[form].mark) : FERRY_OK;
    if (!path || status != FERRY_OK) {
        return status;
    }
    if (!report) {
        /* An earlier pass must not outlive a report that fails. */
        return ferry_file_remove_regular(path);
    }
    if (!forms[form].render) {
        return ferry_document_write(json_incref(report), path);
    }
    ferry_text text = {0};
    forms[form].render(report, &text);
    status = ferry_file_write(path, text.data, text.length);
    free(text.data);
    return status;
}

static ferry_status write_forms(const ferry_settings *settings, json_t *report)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        ferry_status outcome = write_form(settings, i, report);
        status = status == FERRY_OK ? outcome : status;
    }
    return status;
}

static bool has_one_file_twice(const ferry_settings *settings)
{
    ferry_strings paths = {0};
    bool twice = false;
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        const char *path = ferry_setting_text(settings, forms[i].setting);
        if (path) {
            twice |= ferry_strings_contain(&paths, path);
            ferry_strings_add(&paths, path);
        }
    }
    ferry_strings_free(&paths);
    return twice;
}

static double gate(const ferry_settings *settings, ferry_setting id)
{
    return ferry_setting_given(settings, id) ? ferry_setting_real(settings, id) : -1;
}

static void print(const ferry_settings *settings, const json_t *report)
{
    FILE *stream = stdout;
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        const char *path = ferry_setting_text(settings, forms[i].setting);
        stream = path && strcmp(path, "/dev/stdout") == 0 ? stderr : stream;
    }
    ferry_text text = {0};
    ferry_report_text(report, &text);
    fputs(text.data, stream);
    free(text.data);
}

int ferry_cli_report(const ferry_settings *settings, char **argv)
{
    (void)argv;
    ferry_report_gates gates = {gate(settings, FERRY_SETTING_MAX_SLOWDOWN),
                                gate(settings, FERRY_SETTING_MIN_PORTED),
                                gate(settings, FERRY_SETTING_MIN_COVERAGE)};
    if (has_one_file_twice(settings)) {
        return ferry_cli_command_misuse(settings,
                                        "give --html, --junit, --lcov and --json a file each");
    }
    if (write_forms(settings, NULL) != FERRY_OK) {
        return FERRY_EXIT_TROUBLE;
    }
    if (!settings->operands.count) {
        return ferry_cli_command_misuse(settings, "name results folders, such as ferry-results");
    }
    static const ferry_setting shares[] = {FERRY_SETTING_MIN_PORTED, FERRY_SETTING_MIN_COVERAGE};
    for (size_t i = 0; i < FERRY_COUNT_OF(shares); i++) {
        double share = gate(settings, shares[i]);
        if (share > 100 || (share > 0 && share < 1)) {
            return ferry_fail(FERRY_EXIT_TROUBLE,
                              "%s is a percentage, from 1 to 100\n  Write 80 for four fifths.",
                              settings->values[shares[i]].origin);
        }
    }
    json_t *made;
    if (ferry_report_make(&settings->operands, ferry_setting_text(settings, FERRY_SETTING_LOCK),
                          gates, &made) != FERRY_OK) {
        return FERRY_EXIT_TROUBLE;
    }
    print(settings, made);
    int status = write_forms(settings, made) == FERRY_OK ? ferry_report_exit_status(made)
                                                         : FERRY_EXIT_TROUBLE;
    json_decref(made);
    return status;
}
