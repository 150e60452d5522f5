/* The file of stored choices. */
#include "compile/tuning/tuning.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

#define MARK "ferry-tuning "
#define LIMIT (16 << 20)
#define BLANKS " \t"

char *ferry_tuning_path(const char *source)
{
    return ferry_ends_with(source, ".rs")
               ? ferry_format("%.*s.tuning", (int)(strlen(source) - strlen(".rs")), source)
               : ferry_path_join(source, "ferry.tuning");
}

/* Orders choices by what they are for. */
static int compare_choices(const void *left, const void *right)
{
    const ferry_tuning_choice *a = left;
    const ferry_tuning_choice *b = right;
    int order = strcmp(a->port, b->port);
    order = order ? order : (int)a->architecture - (int)b->architecture;
    for (int axis = 0; axis < 3 && !order; axis++) {
        order = (int)a->form.launched[axis] - (int)b->form.launched[axis];
    }
    return order ? order : a->form.repeated - b->form.repeated;
}

void ferry_tuning_add(ferry_tuning *tuning, const ferry_tuning_choice *choice)
{
    ferry_tuning_choice *added = FERRY_APPEND(tuning->choices, tuning->count);
    *added = *choice;
    added->port = ferry_strdup(choice->port);
}

void ferry_tuning_forget(ferry_tuning *tuning, const ferry_tuning_choice *like)
{
    size_t kept = 0;
    for (size_t i = 0; i < tuning->count; i++) {
        ferry_tuning_choice *choice = &tuning->choices[i];
        if (strcmp(choice->port, like->port) == 0 && choice->architecture == like->architecture &&
            (!compare_choices(choice, like) || strcmp(choice->code.hex, like->code.hex) != 0)) {
            free(choice->port);
        } else {
            tuning->choices[kept++] = *choice;
        }
    }
    tuning->count = kept;
}

static const char *read_choice(char *line, ferry_tuning *tuning)
{
    char *words = NULL;
    ferry_tuning_choice choice = {.port = strtok_r(line, BLANKS, &words)};
    const char *architecture = strtok_r(NULL, BLANKS, &words);
    const char *code = strtok_r(NULL, BLANKS, &words);
    if (!code || strlen(code) != sizeof choice.code.hex - 1) {
        return "a line has a port, an architecture, a hash and a form";
    }
    size_t digits =
        ferry_starts_with(architecture, "sm_") ? strspn(architecture + 3, "0123456789") : 0;
    if (digits < 2 || digits > 3 || architecture[3 + digits]) {
        return "an architecture is written as sm_90";
    }
    choice.architecture = (unsigned)strtoul(architecture + 3, NULL, 10);
    memcpy(choice.code.hex, code, sizeof choice.code.hex);
    const char *problem = ferry_ptx_form_parse(words + strspn(words, BLANKS), &choice.form);
    if (!problem) {
        ferry_tuning_add(tuning, &choice);
    }
    return problem;
}

static const char *read_version(const char *line)
{
    if (!ferry_starts_with(line, MARK)) {
        return "it does not begin as a file of ferry tune does";
    }
    return strtol(line + strlen(MARK), NULL, 10) == FERRY_TUNING_VERSION
               ? NULL
               : "it has a version that this ferry does not read";
}

static ferry_status read_lines(char *text, ferry_tuning *tuning)
{
    text += ferry_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    bool begun = false;
    for (size_t number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "#\r")] = '\0';
        line += strspn(line, BLANKS);
        const char *problem = !*line  ? NULL
                              : begun ? read_choice(line, tuning)
                                      : read_version(line);
        if (problem) {
            return ferry_fail(FERRY_INVALID,
                              "%s:%zu: %s\n  Correct it, or remove the file and tune again.",
                              tuning->path, number, problem);
        }
        begun |= *line;
    }
    ferry_sort(tuning->choices, tuning->count, sizeof *tuning->choices, compare_choices);
    for (size_t i = 1; i < tuning->count; i++) {
        if (!compare_choices(&tuning->choices[i - 1], &tuning->choices[i])) {
            return ferry_fail(FERRY_INVALID,
                              "%s has two forms of %s for one architecture and block\n"
                              "  Remove one of them.",
                              tuning->path, tuning->choices[i].port);
        }
    }
    return FERRY_OK;
}

ferry_status ferry_tuning_read(const char *path, ferry_tuning *tuning)
{
    *tuning = (ferry_tuning){.path = ferry_strdup(path)};
    if (!ferry_path_taken(path)) {
        return FERRY_OK;
    }
    ferry_text text = {0};
    ferry_status status = ferry_file_read(path, "tuning file", LIMIT, &text);
    if (status == FERRY_OK && strlen(text.data) != text.length) {
        status = ferry_fail(FERRY_INVALID, "%s is not plain text\n  Save it as UTF-8.", path);
    }
    status = status == FERRY_OK ? read_lines(text.data, tuning) : status;
    free(text.data);
    return status;
}

ferry_status ferry_tuning_write(ferry_tuning *tuning)
{
    ferry_sort(tuning->choices, tuning->count, sizeof *tuning->choices, compare_choices);
    if (!tuning->count && !ferry_path_taken(tuning->path)) {
        return FERRY_OK;
    }
    ferry_text text = {0};
    ferry_text_printf(&text,
                      MARK "%d\n# Written by ferry tune, and read by ferry build. Keep it with the "
                           "source.\n",
                      FERRY_TUNING_VERSION);
    for (size_t i = 0; i < tuning->count; i++) {
        const ferry_tuning_choice *choice = &tuning->choices[i];
        ferry_text_printf(&text, "%s sm_%u %s ", choice->port, choice->architecture,
                          choice->code.hex);
        ferry_ptx_form_print(&choice->form, &text);
        ferry_text_add(&text, "\n");
    }
    ferry_status status = ferry_file_write(tuning->path, text.data, text.length);
    free(text.data);
    return status;
}

void ferry_tuning_free(ferry_tuning *tuning)
{
    for (size_t i = 0; i < tuning->count; i++) {
        free(tuning->choices[i].port);
    }
    free(tuning->choices);
    free(tuning->path);
    *tuning = (ferry_tuning){0};
}
