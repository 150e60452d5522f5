/* Prints JSON files as "path=value" lines, for scripts to match: kernels.0.name=step
 * Fails on a file that is not strict JSON. */
#include "base/text.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const char *path, json_t *value)
{
    const char *dot = *path ? "." : "";
    if (json_is_object(value)) {
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            char *inner = ferry_format("%s%s%s", path, dot, json_object_iter_key(at));
            print(inner, json_object_iter_value(at));
            free(inner);
        }
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            char *inner = ferry_format("%s%s%zu", path, dot, i);
            print(inner, json_array_get(value, i));
            free(inner);
        }
    } else if (json_is_string(value)) {
        printf("%s=%s\n", path, json_string_value(value));
    } else {
        char *text = json_dumps(value, JSON_ENCODE_ANY);
        printf("%s=%s\n", path, text);
        free(text);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        json_error_t error;
        json_t *root = json_load_file(argv[i], JSON_REJECT_DUPLICATES, &error);
        if (!root) {
            fprintf(stderr, "%s:%d: %s\n", argv[i], error.line, error.text);
            return EXIT_FAILURE;
        }
        print("", root);
        json_decref(root);
    }
    return EXIT_SUCCESS;
}
