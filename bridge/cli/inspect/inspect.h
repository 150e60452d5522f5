/* The commands of ferry-inspect, the part of ferry that reads programs. Each returns its exit
 * status. */
#ifndef FERRY_CLI_INSPECT_INSPECT_H
#define FERRY_CLI_INSPECT_INSPECT_H

#include "program/port_check.h"
#include "report/runs/usage.h"
#include "settings/settings.h"

int ferry_inspect_scan(const ferry_settings *settings);
int ferry_inspect_new(const ferry_settings *settings);
int ferry_inspect_build(const ferry_settings *settings);
int ferry_inspect_port(const ferry_settings *settings);
int ferry_inspect_link(const ferry_settings *settings);

/* Set for the build that ferry port starts, which then compiles only the ports that it may have to
 * warn about. */
#define FERRY_INSPECT_ONLY_WARNINGS "FERRY_INTERNAL_ONLY_WARNINGS"

/* `argv` is as program/inspection.h describes, from the object on. */
int ferry_inspect_layouts(char **argv);

/* Reads the kernel file, and drops the ports that are not selected. */
ferry_status ferry_inspect_read_ports(const ferry_settings *settings, ferry_kernel_file *file,
                                      char **entries);

/* Says why a program that has no kernel may have none. */
ferry_status ferry_inspect_need_kernels(const ferry_program *program, const char *name);

/* Adds the kernels that a target or a glob names, to an empty array that FERRY_APPEND grows. Fails
 * if there is none, or if a target is ambiguous. Free the array in any case. */
ferry_status ferry_inspect_find_kernels(const ferry_program *program, const char *name,
                                        ferry_program_kernel ***found, size_t *count);

bool ferry_inspect_fits_glob(const ferry_program_kernel *kernel, const char *glob);

/* What a profile has of the kernel, and which of its parameters were null there; or NULL. */
const ferry_record_kernel *ferry_inspect_launches(const ferry_usage *usage,
                                                  const ferry_program_kernel *kernel);
const char *ferry_inspect_nulls(const ferry_usage *usage, const ferry_program_kernel *kernel);

/* Whether all its launches had their blocks along x, and their threads along y. */
bool ferry_inspect_along_y(const ferry_usage *usage, const ferry_program_kernel *kernel);

#endif
