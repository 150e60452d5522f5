/* The check of structs that libferry.so and ferry verify ask for. */
#include "base/log.h"
#include "base/system/build_id.h"
#include "cli/inspect/inspect.h"
#include "kernel/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put(const char *text)
{
    fwrite(text, 1, strlen(text) + 1, stdout);
}

int ferry_inspect_layouts(char **argv)
{
    ferry_program program = {0};
    ferry_kernel_file file = {0};
    ferry_pairings pairings = {0};
    ferry_strings sources = {0};
    for (char **source = argv + 4; *source; source++) {
        ferry_strings_add(&sources, *source);
    }
    char *build = ferry_elf_id_of_file(argv[0]);
    ferry_status status = build && strcmp(build, argv[1]) == 0
                              ? ferry_program_add(&program, argv[0])
                              : ferry_fail(FERRY_MISMATCH, "%s is not the build that ran", argv[0]);
    if (status == FERRY_OK) {
        status = ferry_kernel_file_read(argv[2], &file);
    }
    if (status == FERRY_OK) {
        ferry_selection_keep(&file, argv[3]);
        status = ferry_program_check_ports(&program, &file, &sources, &pairings);
    }
    for (size_t i = 0; i < pairings.count && status == FERRY_OK; i++) {
        const ferry_pairing *pairing = &pairings.items[i];
        if (pairing->original && pairing->fields_checked) {
            put(pairing->original->kernel->signature.symbol);
            put(ferry_text_view(&pairing->fit.mismatch));
            put(ferry_text_view(&pairing->fit.unchecked));
        }
    }
    if (status == FERRY_OK) {
        put("");
    }
    ferry_pairings_free(&pairings);
    ferry_kernel_file_free(&file);
    ferry_program_free(&program);
    ferry_strings_free(&sources);
    free(build);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
