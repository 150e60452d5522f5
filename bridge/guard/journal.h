/* The journal: what a verify has claimed, and which of the user's files it has to put back.
 *
 * It is the file `journal` in a folder .ferry-verify-ID, beside the files that it lists, and is
 * locked while the verify lives. A line is on disk before its file is touched, and no line is ever
 * changed: how far the work got is seen from the files. See docs/reference/formats.md. */
#ifndef FERRY_GUARD_JOURNAL_H
#define FERRY_GUARD_JOURNAL_H

#include "base/path.h"

#define FERRY_JOURNAL_VERSION 2
#define FERRY_JOURNAL_PREFIX FERRY_PATH_OWN_PREFIX "verify-"
#define FERRY_JOURNAL_FILE "journal"
#define FERRY_JOURNAL_JOB_FILE "job"

typedef enum {
    FERRY_JOURNAL_HOST,
    FERRY_JOURNAL_PID,
    FERRY_JOURNAL_RESULTS,
    FERRY_JOURNAL_OUTPUT,   /* a claim, as pattern.h has them */
    FERRY_JOURNAL_INPUT,    /* likewise; other verifies may have the same input */
    FERRY_JOURNAL_LINK,     /* a link to the journal's folder, by which others find it */
    FERRY_JOURNAL_MOVED,    /* a file that is moved aside */
    FERRY_JOURNAL_COPIED,   /* a file that stays, and of which a copy is held */
    FERRY_JOURNAL_INODE,    /* for each COPIED file, its number on its file system */
    FERRY_JOURNAL_HOME,     /* where the journal's folder was made */
    FERRY_JOURNAL_FOLDER,   /* that folder's inode number */
    FERRY_JOURNAL_RELEASED, /* a MOVED or COPIED file that is not to be put back */
    FERRY_JOURNAL_KEYS
} ferry_journal_key;

typedef struct {
    char *folder;
    char *home;     /* the folder that holds that one */
    const char *id; /* points into `folder` */
    int descriptor;
    int heartbeat; /* in the verify's own: the descriptor that keeps it going; or else 0 */
    int version;
    int64_t last_beat_ns; /* in another verify's: when it was last touched; or else 0 */
    bool is_copy; /* it came with a copy of a working folder, and its paths are all in that copy */
    bool locked;  /* by this process; otherwise, it belongs to a living verify or to another user */
    bool alive;   /* another process has it locked */
    ferry_strings lines[FERRY_JOURNAL_KEYS]; /* paths are canonical */
    ferry_text unwritten;
} ferry_journal;

/* Makes an empty, locked journal in the canonical folder `home`. */
ferry_status ferry_journal_create(const char *home, ferry_journal *journal);

/* Reads another verify's journal, and locks it if that verify is dead and was this user's. Returns
 * FERRY_NOT_FOUND, and logs nothing, if there is none or another user keeps it private. */
ferry_status ferry_journal_open(const char *folder, ferry_journal *journal);

void ferry_journal_add(ferry_journal *journal, ferry_journal_key key, const char *value);

/* Puts what was added on disk. */
ferry_status ferry_journal_commit(ferry_journal *journal);

/* The value of a key that has one; "?" if it was never written. */
const char *ferry_journal_value(const ferry_journal *journal, ferry_journal_key key);

/* Whether its verify ran on this node. */
bool ferry_journal_is_local(const ferry_journal *journal);

/* Where the file is now that its verify knew by the canonical `path`; NULL if that is not this
 * journal's to touch. Free it. */
char *ferry_journal_locate(const ferry_journal *journal, const char *path);

/* The MOVED and COPIED files, sorted. Free them. */
ferry_strings ferry_journal_files(const ferry_journal *journal);

/* Where the `index`th MOVED or COPIED file is held. Place 0 is in the journal's folder. Places 1
 * and 2, for a moved file on another file system, are above its own folder, where a job that clears
 * that folder spares it, and in it. Free the result. */
enum {
    FERRY_JOURNAL_PLACES = 3
};
char *ferry_journal_place(const ferry_journal *journal, ferry_journal_key key, size_t index,
                          int place);

/* Opens and locks the file that the processes of a job inherit, so that it stays locked while any
 * of them lives. Returns its descriptor, or -1 with errno. */
int ferry_journal_lock_job(const ferry_journal *journal);

/* Has the processes that will write to `records` show their presence there, and makes that lock
 * wait for them too. They may be on other nodes, where they inherit nothing. */
void ferry_journal_follow_job(const ferry_journal *journal, const char *records);

/* Deletes a locked journal whose files are all back. It must still be closed. */
void ferry_journal_delete(const ferry_journal *journal);
void ferry_journal_close(ferry_journal *journal);

#endif
