/* Files and paths. Returned strings are the caller's to free. */
#ifndef FERRY_CORE_FILE_H
#define FERRY_CORE_FILE_H

#include "core/text.h"

/* Writes all of `bytes`. Logs nothing: on failure, errno has the cause. */
bool ferry_write_all(int descriptor, const void *bytes, size_t length);

/* Reads a whole file of at most `limit` bytes. `what` names it in errors, as in "kernel file".
 * contents->data is never NULL on success. */
ferry_status ferry_file_read(const char *path, const char *what, size_t limit,
                             ferry_text *contents);

/* Writes through a temporary name in the same folder, so a reader sees the old contents or the new
 * and never a part. A path that is not a regular file (/dev/stdout, a pipe) is written directly. */
ferry_status ferry_file_write(const char *path, const void *bytes, size_t length);

/* Refuses to let `command` write over a file, unless that is empty or begins with `mark`. */
ferry_status ferry_file_check_ours(const char *path, const char *command, const char *mark);

/* Removes the file, if there is one and it is a plain one. */
ferry_status ferry_file_remove_regular(const char *path);

/* Like mkdir -p. */
ferry_status ferry_folder_make(const char *path);

/* `path` from the root. Links are not resolved, and the file need not exist. */
char *ferry_path_absolute(const char *path);

/* The folder part of `path`; "." if it has none. */
char *ferry_path_parent(const char *path);

/* The last part of `path`, pointing into it. */
const char *ferry_path_name(const char *path);

/* Locates a part of ferry, such as "lib/libferry.so", in the build tree or installation that the
 * running executable belongs to. */
ferry_status ferry_part_find(const char *relative, char **path);

/* Every executable called `name` on the PATH, in order. A name with a slash is only checked. */
void ferry_program_search(const char *name, ferry_strings *paths);

#endif
