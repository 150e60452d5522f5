#include "base/system/hydra.h"

#include "base/system/ancestors.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* False also if its environment cannot be read, as that of a container's setuid starter. */
static bool is_outside_the_launch(int pid)
{
    FILE *file = ferry_ancestor_open(pid, "environ");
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
    FILE *file = ferry_ancestor_open(proxy->pid, "cmdline");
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
    ferry_ancestor process = {.parent = (int)getppid()};
    while (!is_proxy && process.parent > 1 && ferry_ancestor_read(process.parent, &process)) {
        is_proxy = ferry_ends_with(process.name, "pmi_proxy");
        if (is_proxy || (!found && is_outside_the_launch(process.pid))) {
            *proxy = (ferry_hydra_proxy){.pid = process.pid, .start = process.start};
            found = true;
        }
    }
    if (is_proxy && found) {
        read_control(proxy);
    }
    errno = saved_errno;
    return found;
}
