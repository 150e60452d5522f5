/* The ports that --only and --except choose. */
#ifndef FERRY_KERNEL_SELECTION_H
#define FERRY_KERNEL_SELECTION_H

#include "kernel/kernel_file.h"
#include "settings/settings.h"

/* Reads the file that --kernels names, and adds the names of the chosen ports. Without --kernels it
 * leaves both as they are. Free both in any case. PTX that ferry.yaml has mappings for gives the
 * adapted file (foreign/foreign.h), which is written out for the job's processes to read. */
ferry_status ferry_selection_read(const ferry_settings *settings, ferry_kernel_file *file,
                                  ferry_strings *selected);

/* The same for a file that has been read. */
ferry_status ferry_selection_choose(const ferry_settings *settings, const ferry_kernel_file *file,
                                    ferry_strings *selected);

/* Adds the ports that another setting names, as --only does. Every name must be a port's. */
ferry_status ferry_selection_named(const ferry_settings *settings, const ferry_kernel_file *file,
                                   ferry_setting id, ferry_strings *named);

/* The PTX entries of those ports, as ",a,b,". Free it. */
char *ferry_selection_entries(const ferry_kernel_file *file, const ferry_strings *selected);

/* Drops the file's other ports. */
void ferry_selection_keep(ferry_kernel_file *file, const char *entries);

bool ferry_selection_has(const char *entries, const char *entry);

#endif
