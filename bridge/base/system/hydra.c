#include "base/system/hydra.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *open_part(int pid, const char *part)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    return fopen(path, "re");
}

/* A command's name may hold any character, so the fields are counted from its last bracket. */
static bool read_stat(ferry_hydra_proxy *process, int *parent, bool *is_proxy)
{
    char line[1024] = "";
    FILE *file = open_part(process->pid, "stat");
    if (file) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        fclose(file);
    }
    *is_proxy = strstr(line, "pmi_proxy)");
    const char *field = strrchr(line, ')');
    for (int number = 3; field && (field = strchr(field + 1, ' ')); number++) {
        if (number == 4) {
            *parent = (int)strtol(field, NULL, 10);
        } else if (number == 22) {
            process->start = strtoull(field, NULL, 10);
            return true;
        }
    }
    return false;
}

/* False also if its environment cannot be read, as that of a container's setuid starter. */
static bool is_outside_the_launch(int pid)
{
    FILE *file = open_part(pid, "environ");
    char *entry = NULL;
    size_t capacity = 0;
    bool outside = file;
    while (outside && getdelim(&entry, &capacity, '\0', file) > 0) {
        outside = !ferry_starts_with(entry, FERRY_HYDRA_MARK "=");
    }
    free(entry);
    if (file) {
        fclose(file);
    }
    return outside;
}

static void read_control(ferry_hydra_proxy *proxy)
{
    FILE *file = open_part(proxy->pid, "cmdline");
    char *word = NULL;
    size_t capacity = 0;
    for (bool is_next = false; file && getdelim(&word, &capacity, '\0', file) > 0;) {
        if (is_next) {
            /* Of a long name, the end has the port. */
            size_t length = strlen(word), room = sizeof proxy->control - 1;
            snprintf(proxy->control, room + 1, "%s", word + (length > room ? length - room : 0));
        }
        is_next = strcmp(word, "--control-port") == 0;
    }
    free(word);
    if (file) {
        fclose(file);
    }
}

/* The proxy is known by its name. Failing that, it is the nearest ancestor that is not of the
 * launch, unless that is the first process, which adopts the orphans of all launches. */
bool ferry_hydra_find_proxy(ferry_hydra_proxy *proxy)
{
    int saved_errno = errno;
    bool found = false, is_proxy = false;
    for (int pid = getppid(); pid > 1 && !is_proxy;) {
        ferry_hydra_proxy process = {.pid = pid};
        if (!read_stat(&process, &pid, &is_proxy)) {
            break;
        }
        if (is_proxy || (!found && is_outside_the_launch(process.pid))) {
            *proxy = process;
            found = true;
        }
    }
    if (is_proxy && found) {
        read_control(proxy);
    }
    errno = saved_errno;
    return found;
}
