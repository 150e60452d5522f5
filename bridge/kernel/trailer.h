/* What a kernel file holds in comments after its PTX. The file's hash covers these, and a reader
 * that does not know them loses nothing that it needs. */
#ifndef FERRY_KERNEL_TRAILER_H
#define FERRY_KERNEL_TRAILER_H

#include "kernel/kernel_file.h"

#define FERRY_TRAILER_SOURCE_MARK "// ferry-source:"

/* A source file, and the hash that it had. */
void ferry_trailer_add_source(const char *path, ferry_hash hash, ferry_text *ptx);

/* Adds each source's path and then its hash. */
void ferry_trailer_sources(const ferry_kernel_file *file, ferry_strings *sources);

/* A kernel that was built with the float choices of its original. */
void ferry_trailer_add_choices(const char *kernel, ferry_text *ptx);
bool ferry_trailer_has_choices(const ferry_kernel_file *file, const char *kernel);

/* Where the forms that ferry tune chooses are stored. The second gives NULL if the file does not
 * say. */
void ferry_trailer_add_tuning(const char *path, ferry_text *ptx);
const char *ferry_trailer_tuning(const ferry_kernel_file *file, ferry_arena *arena);

/* The ferry.yaml whose mappings an adapted file was made from, likewise. */
void ferry_trailer_add_mappings(const char *path, ferry_text *ptx);
const char *ferry_trailer_mappings(const ferry_kernel_file *file, ferry_arena *arena);

/* A fatbin with the same kernels, compiled for `architectures` ("sm_80"). */
void ferry_trailer_add_code(const ferry_strings *architectures, const ferry_text *fatbin,
                            ferry_text *ptx);

/* Whether a line is one of those. */
bool ferry_trailer_is_code(const char *line);

/* Each adds nothing for a file that has no machine code. */
void ferry_trailer_architectures(const ferry_kernel_file *file, ferry_strings *architectures);
void ferry_trailer_code(const ferry_kernel_file *file, ferry_text *fatbin);

/* The bytes that program/probed_ports.h packs. The second adds nothing if the file has none. */
void ferry_trailer_add_probed(const ferry_text *packed, ferry_text *ptx);
void ferry_trailer_probed(const ferry_kernel_file *file, ferry_text *packed);

#endif
