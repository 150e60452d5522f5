#include "base/system/scratch.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ferry_status ferry_scratch_make(char **folder)
{
    const char *temporary = getenv("TMPDIR");
    char *name = ferry_format("%s/ferry-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    *folder = mkdtemp(name);
    if (!*folder) {
        ferry_log("cannot make %s: %s\n  Set TMPDIR.", name, strerror(errno));
        free(name);
        return FERRY_SYSTEM;
    }
    return FERRY_OK;
}

void ferry_scratch_remove(const char *folder)
{
    if (!folder) {
        return;
    }
    ferry_strings names = {0};
    ferry_folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = ferry_path_join(folder, names.items[i]);
        unlink(path);
        free(path);
    }
    ferry_strings_free(&names);
    rmdir(folder);
}
