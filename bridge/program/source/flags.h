/* From a compiler's command line to the flags that make Clang read the file as nvcc did. */
#ifndef FERRY_PROGRAM_SOURCE_FLAGS_H
#define FERRY_PROGRAM_SOURCE_FLAGS_H

#include "base/text.h"

/* Adds Clang's flags for `words`, each as one word, with paths taken from `folder`. nvcc takes
 * lists with commas. Fails if a file of options cannot be read. */
ferry_status ferry_source_flags_add(const ferry_strings *words, bool is_nvcc, const char *folder,
                                    ferry_strings *flags);

/* `path` from `folder`, unless they have only the root in common. Free it. */
char *ferry_source_path_near(const char *path, const char *folder);

/* The other way: adds nvcc's flags for Clang's, with paths that are near `folder` in that sense. */
void ferry_source_flags_for_nvcc(const ferry_strings *flags, const char *folder,
                                 ferry_strings *words);

#endif
