/* Putting questions to other programs. */
#include "base/system/process.h"
#include "base/wording.h"
#include "cli/doctor/doctor.h"

#include <stdlib.h>
#include <string.h>

static int ask(char *const *argv, const ferry_strings *environment, ferry_text *said)
{
    free(ferry_text_take(said));
    int exit_status = 127;
    ferry_process process = {
        .argv = argv, .environment = environment, .output = said, .merge_errors = true};
    if (ferry_process_run(&process, &exit_status) != FERRY_OK) {
        ferry_text_add(said, "it cannot be started");
    } else if (exit_status && !said->length) {
        ferry_text_printf(said, "exit status %d", exit_status);
    }
    return exit_status;
}

int ferry_doctor_ask(char *const *argv, ferry_text *said)
{
    return ask(argv, NULL, said);
}

const char *ferry_doctor_first_line(ferry_text *said)
{
    if (said->data) {
        said->length = strcspn(said->data, "\n");
        said->data[said->length] = '\0';
    }
    return ferry_text_view(said);
}

char *ferry_doctor_lacking(const char *program)
{
    ferry_strings environment = {0};
    ferry_strings_add(&environment, "LD_TRACE_LOADED_OBJECTS=1");
    ferry_text said = {0};
    ask((char *[]){(char *)program, NULL}, &environment, &said);
    ferry_strings lacking = {0};
    char *rest = said.data;
    for (char *line; (line = strsep(&rest, "\n\t"));) {
        bool lost = ferry_ends_with(line, " => not found");
        line[strcspn(line, " ")] = '\0';
        if (lost && !ferry_strings_contain(&lacking, line)) {
            ferry_strings_add(&lacking, line);
        }
    }
    char *list = lacking.count ? ferry_wording_list(&lacking) : NULL;
    ferry_strings_free(&lacking);
    ferry_strings_free(&environment);
    free(said.data);
    return list;
}
