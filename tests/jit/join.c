/* Prints the PTX of the given -rdc units as one module, with the kernels of the first. */
#include "base/file.h"
#include "ptx/rewrite/link.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    ferry_strings units = {0};
    for (int i = 1; i < argc; i++) {
        ferry_text unit = {0};
        if (ferry_file_read(argv[i], "PTX", 1 << 20, &unit) != FERRY_OK) {
            exit(2);
        }
        ferry_strings_add(&units, unit.data);
        free(unit.data);
    }
    ferry_text joined = {0};
    ferry_ptx_link_module(&units, 0, &joined);
    fputs(joined.data, stdout);
    free(joined.data);
    ferry_strings_free(&units);
    return 0;
}
