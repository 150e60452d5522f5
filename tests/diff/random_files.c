/* random_files SEED DATASETS [--abs=X | --rel-to-max=X]: writes a pair, and expected.json.
 * random_files REPORT: checks ferry's JSON against expected.json. */
#include "base/text.h"
#include "diff/random_pair.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    json_t *expected;
    bool done;
    if (argc <= 2) {
        expected = json_load_file("expected.json", 0, NULL);
        done = argc == 2 && json_array_size(expected) && random_pair_agrees(expected, argv[1]);
    } else {
        ferry_tolerance tolerance = {.by_value = argc > 3};
        if (argc > 3) {
            *(ferry_starts_with(argv[3], "--abs") ? &tolerance.absolute : &tolerance.of_largest) =
                strtod(argv[3] + strcspn(argv[3], "=") + 1, NULL);
        }
        expected = random_pair_write(strtoull(argv[1], NULL, 10),
                                     (unsigned)strtoul(argv[2], NULL, 10), tolerance);
        done = json_dump_file(expected, "expected.json", 0) == 0;
    }
    json_decref(expected);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
