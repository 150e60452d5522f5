/* Files and paths. Returned strings are the caller's to free. */
#ifndef FERRY_BASE_FILE_H
#define FERRY_BASE_FILE_H

#include "base/text.h"

/* Files with this prefix are ferry's own, and never a job's. */
#define FERRY_PATH_OWN_PREFIX ".ferry-"

/* Writes all of `bytes`. Logs nothing: on failure, errno has the cause. */
bool ferry_file_write_all(int descriptor, const void *bytes, size_t length);

/* Reads a whole file of at most `limit` bytes. `what` names it in errors, as in "kernel file".
 * contents->data is never NULL on success. */
ferry_status ferry_file_read(const char *path, const char *what, size_t limit,
                             ferry_text *contents);

/* Whether `path` names a descriptor, a pipe or a device, which is written to and never replaced. */
bool ferry_path_is_stream(const char *path);

/* Writes through a temporary name in the same folder, so a reader sees the old contents or the new
 * and never a part. A link stays, and its target is written. A stream is written directly.
 * Where the user has named the file, ask ferry_file_is_foreign first. */
ferry_status ferry_file_write(const char *path, const void *bytes, size_t length);

/* The rule for all that ferry writes: a file is the user's, and must stay as it is, unless it is
 * empty or has `mark` at `offset`, as ferry's own files of that kind have. */
bool ferry_file_is_foreign(const char *path, size_t offset, const char *mark);

/* Refuses to let `command` write over a foreign file, given the mark that its own begin with. */
ferry_status ferry_file_check_ours(const char *path, const char *command, const char *mark);

/* Removes the plain file that `path` leads to, if there is one. */
ferry_status ferry_file_remove_regular(const char *path);

/* Like mkdir -p. */
ferry_status ferry_folder_make(const char *path);

/* Adds the names in a folder, but for . and .., in no order. Returns 0 or an errno value. */
int ferry_folder_list(const char *folder, ferry_strings *names);

/* `path` from the root. Links are not resolved, and the file need not exist. */
char *ferry_path_absolute(const char *path);

/* The folder part of `path`; "." if it has none. */
char *ferry_path_parent(const char *path);

/* The last part of `path`, pointing into it. */
const char *ferry_path_name(const char *path);

char *ferry_path_join(const char *folder, const char *name);

/* Likewise, but a `path` from the root stays as it is. */
char *ferry_path_from(const char *folder, const char *path);

/* `path` from the root, with the links among its folders resolved, but not its last part. Neither
 * the file nor its folders need exist. */
char *ferry_path_canonical(const char *path);

/* Likewise, but a last part that is a link is followed, also to a file that does not exist. The
 * links on the way are added to `links`, if given. */
char *ferry_path_resolve(const char *path, ferry_strings *links);

/* Locates a part of ferry, such as "lib/libferry.so", in the build tree or installation that the
 * running executable belongs to. */
ferry_status ferry_part_find(const char *relative, char **path);

/* Every executable called `name` on the PATH, in order. A name with a slash is only checked. */
void ferry_path_search(const char *name, ferry_strings *paths);

#endif
