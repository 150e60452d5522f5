#include "base/system/ancestors.h"

#include <stdlib.h>
#include <string.h>

FILE *ferry_ancestor_open(int pid, const char *part)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    return fopen(path, "re");
}

/* A command's name may hold any character, so the fields are counted from its last bracket. */
bool ferry_ancestor_read(int pid, ferry_ancestor *process)
{
    char line[1024] = "";
    FILE *file = ferry_ancestor_open(pid, "stat");
    if (file) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        fclose(file);
    }
    const char *name = strchr(line, '('), *field = strrchr(line, ')');
    if (!name || !field) {
        return false;
    }
    *process = (ferry_ancestor){.pid = pid};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(field - name - 1), name + 1);
    for (int number = 3; (field = strchr(field + 1, ' ')); number++) {
        if (number == 4) {
            process->parent = (int)strtol(field, NULL, 10);
        } else if (number == 22) {
            process->start = strtoull(field, NULL, 10);
            return true;
        }
    }
    return false;
}
