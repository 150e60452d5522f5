/* The man pages, in roff. */
#include "cli/manual/manual.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Adds text that roff prints as it is, so that a flag or a quote can be pasted into a shell. */
static void add_plain(ferry_text *page, const char *text, size_t length)
{
    static const char special[] = "\\-'`~^";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
    for (size_t i = 0; i < length; i++) {
        const char *found = strchr(special, text[i]);
        if (text[i] == '.' && page->data[page->length - 1] == '\n') {
            ferry_text_add(page, "\\&");
        }
        if (found) {
            ferry_text_add(page, escapes[found - special]);
        } else {
            ferry_text_append(page, text + i, 1);
        }
    }
}

/* `before` and `after` are roff. */
static void add(ferry_text *page, const char *before, const char *text, const char *after)
{
    ferry_text_add(page, before);
    add_plain(page, text, strlen(text));
    ferry_text_add(page, after);
}

static void add_head(ferry_text *page, const char *name, const char *summary)
{
    ferry_text_add(page, ".nr HY 0\n.TH ");
    for (const char *at = name; *at; at++) {
        ferry_text_printf(page, "%c", toupper((unsigned char)*at));
    }
    ferry_text_printf(page, " 1 \"\" \"ferry %s\" \"ferry manual\"\n.nh\n.ad l\n", ferry_version());
    add(page, ".SH NAME\n", name, " \\- ");
    add(page, "", summary, "\n.SH SYNOPSIS\n");
}

/* Where the command's details start on its exit status, which is always their end. */
static const char *find_exit_status(const char *details)
{
    const char *found = strstr(details, "The exit status");
    found = found ? found : strstr(details, "Exits ");
    return found ? found : details + strlen(details);
}

/* Blank lines part the paragraphs, and those that are indented are examples. */
static void add_paragraphs(ferry_text *page, const char *text, const char *end)
{
    while (text < end) {
        const char *gap = strstr(text, "\n\n");
        size_t length = (size_t)((gap && gap < end ? gap : end) - text);
        const char *next = text + length + strspn(text + length, "\n");
        bool example = *text == ' ';
        while (length && isspace((unsigned char)text[length - 1])) {
            length--;
        }
        ferry_text_add(page, example ? ".PP\n.EX\n" : ".PP\n");
        add_plain(page, text, length);
        ferry_text_add(page, example ? "\n.EE\n" : "\n");
        text = next;
    }
}

static void add_setting(ferry_text *page, ferry_setting id)
{
    const ferry_setting_info *info = &ferry_setting_table[id];
    ferry_text_add(page, ".TP\n");
    if (info->letter) {
        ferry_text_printf(page, "\\fB\\-%c\\fR, ", info->letter);
    }
    add(page, info->sources & FERRY_SOURCE_FLAG ? "\\fB\\-\\-" : "\\fB", info->name, "\\fR");
    if (info->argument) {
        bool optional = info->type == FERRY_VALUE_SWITCH;
        add(page, optional ? "[=\\fI" : " \\fI", info->argument, optional ? "\\fR]" : "\\fR");
    }
    add(page, "\n", info->help, "\n");
    if (info->fallback) {
        add(page, "The default is \\fB", info->fallback, "\\fR.\n");
    }
    if (info->sources & FERRY_SOURCE_ENV) {
        char *variable = ferry_setting_variable(id);
        add(page, ".br\nVariable: \\fB", variable, "\\fR.\n");
        free(variable);
    }
    if (info->sources & FERRY_SOURCE_YAML) {
        add(page, info->sources & FERRY_SOURCE_ENV ? "" : ".br\n", "Key in ferry.yaml: ", "");
        add(page, "\\fB", info->name, "\\fR.\n");
    }
}

void ferry_manual_page(const ferry_command *command, ferry_text *page)
{
    char *name = ferry_format("ferry-%s", command->name);
    add_head(page, name, command->summary);
    free(name);
    add(page, ".B ferry ", command->name, "\n");
    add(page, "", command->usage, "\n.SH DESCRIPTION\n");
    const char *exit_status = find_exit_status(command->details);
    add_paragraphs(page, command->details, exit_status);
    ferry_text_add(page, ".SH OPTIONS\n");
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        if (ferry_manual_lists(command, &ferry_setting_table[id],
                               FERRY_SOURCE_FLAG | FERRY_SOURCE_ENV | FERRY_SOURCE_YAML)) {
            add_setting(page, id);
        }
    }
    if (*exit_status) {
        ferry_text_add(page, ".SH EXIT STATUS\n");
        add_paragraphs(page, exit_status, exit_status + strlen(exit_status));
    }
    ferry_text_add(page, ".SH SEE ALSO\n.BR ferry (1)\n");
}

void ferry_manual_overview(ferry_text *page)
{
    static const char *const variables[][2] = {
        {"FERRY_*", "A setting comes from its flag, else its variable, else ferry.yaml, else its "
                    "default. Each command's page names the variables and the keys."},
        {"CUDA_HOME, CUDA_PATH", "The CUDA toolkit. By default, the one with nvcc on the PATH."},
        {"XDG_CACHE_HOME", "Compiled Rust is kept in its folder ferry. By default, ~/.cache."},
    };
    add_head(page, "ferry", "move a CUDA C++ simulation to Rust, one kernel at a time");
    ferry_text_add(page,
                   ".B ferry\nCOMMAND [flags]\n.br\n.B ferry \\-\\-version\n.SH DESCRIPTION\n"
                   "ferry compiles a Rust kernel to PTX, swaps it in behind the C++ kernel's own\n"
                   "signature in the unmodified program, and checks that the numbers held.\n"
                   ".SH COMMANDS\n");
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        add(page, ".TP\n.BR ferry\\-", ferry_commands[i].name, " (1)\n");
        add(page, "", ferry_commands[i].summary, "\n");
    }
    ferry_text_add(page, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < FERRY_COUNT_OF(variables); i++) {
        add(page, ".TP\n.B ", variables[i][0], "\n");
        add(page, "", variables[i][1], "\n");
    }
    ferry_text_add(page, ".SH SEE ALSO\nThe manual, in share/doc/ferry under ferry's prefix.\n");
}
