/* What tells one build of an executable or library from another: the id that the linker gave it,
 * which survives stripping, or else a hash of the file. */
#ifndef FERRY_BASE_SYSTEM_BUILD_ID_H
#define FERRY_BASE_SYSTEM_BUILD_ID_H

#include <stddef.h>

/* From the contents of an ELF note segment; NULL if they hold no id. Free it. */
char *ferry_elf_id_of_notes(const void *notes, size_t length, size_t alignment);

/* NULL, with nothing logged, if the file cannot be read. Free it. */
char *ferry_elf_id_of_file(const char *path);

#endif
