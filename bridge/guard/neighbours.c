#include "guard/neighbours.h"

#include "guard/pattern.h"
#include "guard/transfer.h"
#include "job/clock.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void ferry_neighbours_find(const ferry_journal *journal, ferry_strings *logs)
{
    char *home = ferry_pattern_escape(journal->home);
    char *pattern = ferry_path_join(home, FERRY_JOURNAL_PREFIX "*/" FERRY_WRITES_PREFIX "*");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        /* Through a link, a copied working folder can lead to the original's neighbours. */
        if (!ferry_path_below(found.gl_pathv[i], journal->folder) && !journal->is_copy) {
            ferry_strings_add(logs, found.gl_pathv[i]);
        }
    }
    globfree(&found);
    free(pattern);
    free(home);
}

/* In one step, since the other verify may read it at any time. */
static void mirror(const char *own, const char *theirs, const char *suffix)
{
    char *from = ferry_format("%s%s", own, suffix);
    char *to = ferry_format("%s%s", theirs, suffix);
    char *next = ferry_format("%s.next", to);
    if (!ferry_path_taken(from)) {
        unlink(to);
    } else if (ferry_transfer_copy(from, next, false) == 0) {
        rename(next, to);
    }
    free(next);
    free(to);
    free(from);
}

void ferry_neighbours_correct(const ferry_strings *logs, const ferry_writes *own,
                              const ferry_write *write)
{
    for (size_t i = 0; i < logs->count; i++) {
        char *entry = ferry_path_join(own->folder, write->key.hex);
        char *theirs = ferry_path_join(logs->items[i], write->key.hex);
        struct stat first, second;
        if (lstat(entry, &first) == 0 && lstat(theirs, &second) == 0 &&
            ferry_clock_modified(&first) <= ferry_clock_modified(&second)) {
            mirror(entry, theirs, "");
            mirror(entry, theirs, FERRY_TRACKER_OLD);
            /* It is now as old as this one, for a third verify to compare with. */
            utimensat(AT_FDCWD, theirs, (struct timespec[]){first.st_atim, first.st_mtim},
                      AT_SYMLINK_NOFOLLOW);
        }
        free(theirs);
        free(entry);
    }
}
