#include "base/system/pmix.h"

#include "base/system/ancestors.h"
#include "base/system/helper.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NULL if the process has not loaded it. Free the path. */
static char *find_library_in(int pid)
{
    FILE *maps = ferry_ancestor_open(pid, "maps");
    char *line = NULL, *found = NULL;
    size_t capacity = 0;
    while (maps && !found && getline(&line, &capacity, maps) > 0) {
        const char *path = strstr(line, "/libpmix.so") ? strchr(line, '/') : NULL;
        found = path ? ferry_strndup(path, strcspn(path, "\n")) : NULL;
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
    return found;
}

/* The launcher's daemon has the version that fits it, wherever that is installed. */
static char *find_library(void)
{
    char *found = NULL;
    ferry_ancestor process = {.parent = (int)getppid()};
    while (!found && process.parent > 1 && ferry_ancestor_read(process.parent, &process)) {
        found = find_library_in(process.pid);
    }
    return found;
}

int ferry_pmix_world(const char *helper)
{
    ferry_strings argv = {0};
    char *library = find_library();
    ferry_strings_add(&argv, helper);
    ferry_strings_add(&argv, library ? library : "libpmix.so.2");
    for (char **variable = environ; *variable; variable++) {
        if (ferry_starts_with(*variable, "PMIX_")) {
            ferry_strings_add(&argv, *variable);
        }
    }
    ferry_text answer = {0};
    ferry_helper_run((const char *const *)argv.items, true, &answer);
    long world = strtol(ferry_text_view(&answer), NULL, 10);
    free(answer.data);
    free(library);
    ferry_strings_free(&argv);
    return world > 0 && world <= INT_MAX ? (int)world : 0;
}

bool ferry_pmix_is_served(void)
{
    return getenv("PMIX_SERVER_URI21") || getenv("PMIX_SERVER_URI4");
}
