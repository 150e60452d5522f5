/* ferry-manual SHARE complete.sh: the build's step that writes the man pages and the completion. */
#include "base/file.h"
#include "base/log.h"
#include "cli/manual/manual.h"

#include <stdlib.h>

#define SCRIPT_LIMIT ((size_t)1 << 20)

/* Consumes `path` and `text`. */
static bool save(char *path, ferry_text *text)
{
    char *folder = ferry_path_parent(path);
    bool saved = ferry_folder_make(folder) == FERRY_OK &&
                 ferry_file_write(path, text->data, text->length) == FERRY_OK;
    free(ferry_text_take(text));
    free(folder);
    free(path);
    return saved;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return ferry_fail(EXIT_FAILURE, "Usage: ferry-manual SHARE complete.sh");
    }
    const char *share = argv[1];
    ferry_text text = {0};
    if (ferry_file_read(argv[2], "script", SCRIPT_LIMIT, &text) != FERRY_OK) {
        return EXIT_FAILURE;
    }
    ferry_manual_completion(&text);
    bool saved = save(ferry_format("%s/bash-completion/completions/ferry", share), &text);
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        ferry_manual_page(&ferry_commands[i], &text);
        saved &= save(ferry_format("%s/man/man1/ferry-%s.1", share, ferry_commands[i].name), &text);
    }
    ferry_manual_overview(&text);
    saved &= save(ferry_format("%s/man/man1/ferry.1", share), &text);
    return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
