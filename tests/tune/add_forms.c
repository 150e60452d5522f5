/* add_forms K.ptx TUNING FORM...: stores each form for every port that can have it, as ferry tune
 * would, and prints the kernel file with them. Why a port cannot have one goes to stderr. With
 * TEST_WRONG set, the forms round their multiply-adds towards zero. */
#include "compile/tuning/tuning.h"
#include "program/port_code.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void choose(const ferry_kernel_file *file, const ferry_kernel_form_writer *writer,
                   const char *words, ferry_tuning *tuning)
{
    const char *architecture = getenv("TEST_ARCHITECTURE");
    ferry_tuning_choice choice = {(char *)writer->port->name,
                                  architecture ? (unsigned)strtoul(architecture, NULL, 10) : 90,
                                  ferry_program_plain_port_code(file, writer->port),
                                  {.axis = 0}};
    ferry_arena arena = {0};
    ferry_text text = {0};
    ferry_kernel_form written;
    const char *why = ferry_ptx_form_parse(words, &choice.form);
    why = why ? why : ferry_kernel_form_write(writer, &choice.form, 0, 0, &arena, &text, &written);
    if (why) {
        fprintf(stderr, "%s has no %s: %s\n", choice.port, words, why);
    } else {
        ferry_tuning_add(tuning, &choice);
    }
    free(text.data);
    ferry_arena_free(&arena);
}

static void spoil_forms(ferry_text *file)
{
    for (char *at = strstr(file->data, "// ferry-form"); at && (at = strstr(at, "fma.rn."));) {
        at[strlen("fma.r")] = 'z';
    }
    const char *body = strchr(file->data, '\n') + 1;
    ferry_text sealed = {0};
    ferry_text_printf(&sealed, FERRY_MANIFEST_START "1 %zu %s\n%s", strlen(body),
                      ferry_hash_bytes(body, strlen(body)).hex, body);
    free(file->data);
    *file = sealed;
}

int main(int argc, char **argv)
{
    ferry_kernel_file file;
    ferry_text code = {0};
    ferry_ptx_module module;
    if (argc < 3 || ferry_kernel_file_read(argv[1], &file) != FERRY_OK) {
        return 2;
    }
    ferry_kernel_forms_plain_code(&file, &code);
    if (ferry_ptx_module_parse(code.data, code.length, &module) != FERRY_OK) {
        return 2;
    }
    ferry_tuning tuning = {.path = argv[2]};
    for (size_t i = 0; i < file.port_count; i++) {
        ferry_kernel_form_writer writer =
            ferry_kernel_form_writer_open(&file.ports[i], code.data, &module);
        for (int k = 3; k < argc; k++) {
            choose(&file, &writer, argv[k], &tuning);
        }
        ferry_kernel_form_writer_free(&writer);
    }
    ferry_text tuned = {0};
    if (ferry_tuning_write(&tuning) != FERRY_OK ||
        ferry_tuning_apply(&tuning, &file, &(ferry_strings){0}, &tuned) != FERRY_OK) {
        return 2;
    }
    if (getenv("TEST_WRONG")) {
        spoil_forms(&tuned);
    }
    return fputs(tuned.data, stdout) < 0;
}
