#include "kernel/selection.h"

#include "base/log.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static ferry_status no_such_port(const ferry_kernel_file *file, const char *origin,
                                 const char *pattern)
{
    ferry_log("%s: %s has no kernel '%s'\n  The nearest that it has is %s.", origin, file->path,
              pattern, ferry_kernel_file_nearest(file, pattern));
    return FERRY_NOT_FOUND;
}

/* Sets chosen[i] to `value` for each port that the setting names. Every name must be a port's. */
static ferry_status mark_ports(const ferry_settings *settings, const ferry_kernel_file *file,
                               ferry_setting id, bool value, bool *chosen)
{
    const ferry_strings *lists = ferry_setting_list(settings, id);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < lists->count && status == FERRY_OK; i++) {
        char *list = ferry_strdup(lists->items[i]);
        char *rest = NULL;
        for (char *pattern = strtok_r(list, ", ", &rest); pattern && status == FERRY_OK;
             pattern = strtok_r(NULL, ", ", &rest)) {
            bool found = false;
            for (size_t port = 0; port < file->port_count; port++) {
                if (fnmatch(pattern, file->ports[port].name, 0) == 0) {
                    chosen[port] = value;
                    found = true;
                }
            }
            if (!found) {
                status = no_such_port(file, settings->values[id].origin, pattern);
            }
        }
        free(list);
    }
    return status;
}

ferry_status ferry_selection_choose(const ferry_settings *settings, const ferry_kernel_file *file,
                                    ferry_strings *selected)
{
    size_t count = file->port_count;
    bool *chosen = ferry_alloc(count, sizeof *chosen);
    memset(chosen, !ferry_setting_given(settings, FERRY_SETTING_ONLY), count);
    ferry_status status = mark_ports(settings, file, FERRY_SETTING_ONLY, true, chosen);
    if (status == FERRY_OK) {
        status = mark_ports(settings, file, FERRY_SETTING_EXCEPT, false, chosen);
    }
    for (size_t i = 0; i < count; i++) {
        if (chosen[i]) {
            ferry_strings_add(selected, file->ports[i].name);
        }
    }
    free(chosen);
    if (status == FERRY_OK && !selected->count) {
        return ferry_fail(FERRY_INVALID,
                          "--only and --except leave no kernel of %s to swap\n"
                          "  To run with none, leave out --kernels.",
                          file->path);
    }
    return status;
}

ferry_status ferry_selection_named(const ferry_settings *settings, const ferry_kernel_file *file,
                                   ferry_setting id, ferry_strings *named)
{
    bool *chosen = ferry_alloc(file->port_count + 1, sizeof *chosen);
    ferry_status status = mark_ports(settings, file, id, true, chosen);
    for (size_t i = 0; i < file->port_count; i++) {
        if (chosen[i]) {
            ferry_strings_add(named, file->ports[i].name);
        }
    }
    free(chosen);
    return status;
}

char *ferry_selection_entries(const ferry_kernel_file *file, const ferry_strings *selected)
{
    ferry_text entries = {0};
    for (size_t i = 0; i < file->port_count; i++) {
        if (ferry_strings_contain(selected, file->ports[i].name)) {
            ferry_text_printf(&entries, "%s%s,", entries.length ? "" : ",", file->ports[i].entry);
        }
    }
    return ferry_text_take(&entries);
}

bool ferry_selection_has(const char *entries, const char *entry)
{
    char *listed = ferry_format(",%s,", entry);
    bool found = strstr(entries, listed);
    free(listed);
    return found;
}

void ferry_selection_keep(ferry_kernel_file *file, const char *entries)
{
    size_t kept = 0;
    for (size_t i = 0; i < file->port_count; i++) {
        if (ferry_selection_has(entries, file->ports[i].entry)) {
            file->ports[kept++] = file->ports[i];
        }
    }
    file->port_count = kept;
}
