#include "guard/put_back.h"

#include "base/log.h"
#include "base/path.h"
#include "guard/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *ferry_put_back_inode(const char *path)
{
    struct stat about;
    bool regular = lstat(path, &about) == 0 && S_ISREG(about.st_mode);
    return regular ? ferry_format("%ju", (uintmax_t)about.st_ino) : ferry_strdup("");
}

char *ferry_put_back_untaken(const char *wanted)
{
    char *name = ferry_strdup(wanted);
    for (unsigned number = 2; ferry_path_taken(name); number++) {
        free(name);
        name = ferry_format("%s.%u", wanted, number);
    }
    return name;
}

static bool make_folder_for(const char *path)
{
    char *folder = ferry_path_parent(path);
    bool made = ferry_folder_make(folder) == FERRY_OK;
    free(folder);
    return made;
}

/* Frees the name `path`: by moving its file to `keep`, or else, as on a full disk, by renaming it
 * where it is. Returns where the file went, or NULL. */
static char *make_way(const char *path, const char *keep)
{
    if (make_folder_for(keep) && ferry_transfer_move(path, keep) == 0) {
        return ferry_strdup(keep);
    }
    char *folder = ferry_path_parent(path);
    char *wanted = ferry_format("%s/%.200s.displaced", folder, ferry_path_name(path));
    char *beside = ferry_put_back_untaken(wanted);
    free(wanted);
    free(folder);
    if (ferry_transfer_rename(path, beside) != 0) {
        free(beside);
        return NULL;
    }
    return beside;
}

/* Writing into the file that is there keeps what a copy lacks: its other names, ACLs and striping.
 * It must not be done to a file that the job has put there, whose other names are not this one's.
 */
static bool restore_in_place(ferry_put_back *file)
{
    char *inode = ferry_put_back_inode(file->path);
    bool same_file = *inode && strcmp(inode, file->inode) == 0;
    free(inode);
    struct stat about;
    bool unsafe = file->may_be_open && lstat(file->path, &about) == 0 && about.st_nlink == 1;
    if (!same_file || unsafe || !make_folder_for(file->keep) ||
        ferry_transfer_copy(file->path, file->keep, false) != 0) {
        return false;
    }
    file->kept_at = ferry_strdup(file->keep);
    return ferry_transfer_overwrite(file->held, file->path) == 0;
}

static int replace(ferry_put_back *file)
{
    if (file->kept_at) {
        unlink(file->path);
    } else if (ferry_path_taken(file->path)) {
        file->kept_at = make_way(file->path, file->keep);
    }
    make_folder_for(file->path);
    if (!file->last) {
        return ferry_transfer_copy(file->held, file->path, false);
    }
    int error = ferry_transfer_rename(file->held, file->path);
    return error == EXDEV ? ferry_transfer_move(file->held, file->path) : error;
}

ferry_status ferry_put_back_file(ferry_put_back *file)
{
    int error = file->inode && restore_in_place(file) ? 0 : replace(file);
    if (error) {
        return ferry_fail(FERRY_SYSTEM,
                          "cannot put %s back: %s\n"
                          "  It is safe as %s, and the next ferry verify will try again.",
                          ferry_path_shown(file->path), strerror(error), file->held);
    }
    return FERRY_OK;
}

ferry_status ferry_put_back_check_kept(const ferry_put_back *file, const char *folder)
{
    return file->kept_at && strcmp(file->kept_at, file->keep) != 0
               ? ferry_fail(FERRY_SYSTEM, "cannot keep the job's %s in %s\n  It is now %s.",
                            ferry_path_shown(file->path), folder, file->kept_at)
               : FERRY_OK;
}

void ferry_put_back_free(ferry_put_back *file)
{
    free(file->kept_at);
    free(file->keep);
}

ferry_status ferry_put_back_move_aside(const char *file, const char *place, const char *path)
{
    int error = make_folder_for(place) ? ferry_transfer_move(file, place) : ENOTDIR;
    return error ? ferry_fail(FERRY_SYSTEM,
                              "cannot keep %s as %s: %s\n"
                              "  Choose a --results folder with room for the files of every run.",
                              ferry_path_shown(path), place, strerror(error))
                 : FERRY_OK;
}
