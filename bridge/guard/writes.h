/* Reading the write log of a run, which protocol/tracker.h describes. */
#ifndef FERRY_GUARD_WRITES_H
#define FERRY_GUARD_WRITES_H

#include "base/hash.h"
#include "guard/journal.h"
#include "protocol/tracker.h"

#define FERRY_WRITES_PREFIX "writes-" /* of a log's folder, in the journal's */

/* A name that a process of the run has made, removed or opened for writing. */
typedef struct {
    char *path;
    ferry_hash key; /* the name of its entry */
    ferry_protocol_tracker_kind was;
    uintmax_t number; /* a file's inode, or a folder's mode */
    char *old;        /* where that file is saved, or NULL */
    bool removed;
    char *bare; /* a program without libferry.so that did it, or NULL */
} ferry_write;

typedef struct {
    char *folder;
    bool plain;         /* the run is the one whose files stay */
    ferry_write *items; /* by path, so a folder precedes what lies in it */
    size_t count;
    ferry_strings read; /* the files that it read as it found them; sorted */
    ferry_strings lost; /* how kernels may have run without libferry.so */
} ferry_writes;

/* Makes the empty log of the journal's `number`th run. Free the log in any case. */
ferry_status ferry_writes_begin(const ferry_journal *journal, unsigned number, bool plain,
                                ferry_writes *log);

/* Gives the journal's logs, unread. There is more than one only after a failure. */
void ferry_writes_find_all(const ferry_journal *journal, ferry_writes **logs, size_t *count);

/* Notes that the run's command has exited 0. */
void ferry_writes_end(const ferry_writes *log);

/* Whether a rank on another node may still have a file open. Where flock is local to a node, ferry
 * cannot wait for those of a run that was cut off. */
bool ferry_writes_may_go_on(const ferry_journal *journal);

/* Leaves out the files that are out of reach from this node, or from a copied working folder. */
ferry_status ferry_writes_read(const ferry_journal *journal, ferry_writes *log);

/* The entry of a canonical path, or else of another name of its file; or NULL. */
const ferry_write *ferry_writes_find(const ferry_writes *log, const char *path);

/* Whether a file has come, gone or changed. To open one for writing need not change it. */
bool ferry_write_took_effect(const ferry_write *write);

/* Also deletes the saved files that are still in it. */
void ferry_writes_delete(const ferry_writes *log);
void ferry_writes_free(ferry_writes *log);

#endif
