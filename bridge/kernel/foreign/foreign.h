/* PTX from another Rust compiler, whose kernels have other parameters than the C++ ones. The PTX
 * and its mappings in ferry.yaml are made into an ordinary kernel file: each entry is rewritten to
 * take the C++ kernel's parameters, and a manifest has the lengths. Its ports are raw. */
#ifndef FERRY_KERNEL_FOREIGN_FOREIGN_H
#define FERRY_KERNEL_FOREIGN_FOREIGN_H

#include "kernel/kernel_file.h"
#include "kernel/signature.h"
#include "settings/settings.h"

/* For ferry build: adds the kernel file of the PTX at `path` to the empty `adapted`. Other commands
 * get it through ferry_selection_read. */
ferry_status ferry_foreign_build(const ferry_settings *settings, const char *path,
                                 ferry_text *adapted);

/* Replaces an adapted file, in memory, with what its PTX and its mappings give now. Any other file
 * stays, and so does one whose sources are not here. Gives NULL, or why they give none; free it. */
char *ferry_foreign_update(ferry_kernel_file *file);

/* Adds a guess at a mapping, as indented lines of ferry.yaml, if `port` seems to take slices. Needs
 * only libc. */
bool ferry_foreign_suggest(const ferry_signature *original, const ferry_kernel_port *port,
                           ferry_text *text);

/* Of an entry's name, the length without the hash that marks an instance of a generic kernel. */
size_t ferry_foreign_stem_length(const char *name);

#endif
