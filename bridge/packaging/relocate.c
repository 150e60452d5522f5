/* ferry-relocate FROM TO FOLDER: copies a kernel file of ferry's own for installing. Paths in its
 * PTX that began with FOLDER become relative, and its list of sources goes, so the copy does not
 * name where it was built. */
#include "base/file.h"
#include "kernel/kernel_file.h"
#include "kernel/manifest_parser.h"
#include "kernel/trailer.h"

#include <stdlib.h>
#include <string.h>

static void copy_line(const char *line, const char *folder, ferry_text *ptx)
{
    const char *found = strstr(line, folder);
    size_t before = found ? (size_t)(found - line) : strlen(line);
    ferry_text_append(ptx, line, before);
    ferry_text_printf(ptx, "%s\n", found ? found + strlen(folder) : "");
}

int main(int argc, char **argv)
{
    ferry_kernel_file from, to;
    if (argc != 4 || ferry_kernel_file_read(argv[1], &from) != FERRY_OK) {
        return EXIT_FAILURE;
    }
    ferry_text records = {0}, ptx = {0}, file = {0};
    char *rest = from.text.data;
    strsep(&rest, "\n"); /* the hash, which is made anew */
    for (char *line;
         (line = strsep(&rest, "\n")) && strcmp(line, FERRY_MANIFEST_MARK "end") != 0;) {
        ferry_text_printf(&records, "%s\n", line + strlen(FERRY_MANIFEST_MARK));
    }
    while (rest && *rest) {
        const char *line = strsep(&rest, "\n");
        if (!ferry_starts_with(line, FERRY_TRAILER_SOURCE_MARK)) {
            copy_line(line, argv[3], &ptx);
        }
    }
    ferry_manifest_seal(ferry_text_view(&records), ferry_text_view(&ptx), &file);
    bool sound = ferry_kernel_file_parse(argv[2], file.data, file.length, &to) == FERRY_OK;
    if (sound) {
        ferry_kernel_file_free(&to);
        sound = ferry_file_write(argv[2], file.data, file.length) == FERRY_OK;
    }
    ferry_kernel_file_free(&from);
    free(records.data);
    free(ptx.data);
    free(file.data);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
