/* libferry-tracker.so stands in for libc's functions that change files, in each process of a job
 * that is being verified. Before a file first changes, it enters the file in the write log and
 * saves what it held.
 *
 * Programs call these functions in signal handlers and after vfork, so nothing here allocates, but
 * for the renaming of a folder. The tracker's own changes go straight to the kernel. */
#ifndef FERRY_GUARD_TRACKER_TRACKER_H
#define FERRY_GUARD_TRACKER_TRACKER_H

#include "protocol/tracker.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Defines a stand-in. It may have libc's name whatever the headers have made of that. */
#define FERRY_TRACKER_HOOK(type, name, parameters)                                                 \
    __attribute__((visibility("default"))) type hook_##name parameters __asm__(#name);             \
    type hook_##name parameters

/* The function that a stand-in stands in for. */
#define FERRY_TRACKER_NEXT(name)                                                                   \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        (__typeof__(hook_##name) *)ferry_tracker_next(&next, #name);                               \
    })
void *ferry_tracker_next(void *_Atomic *cache, const char *name);

/* Calls it. `arguments` has its parentheses already. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FERRY_TRACKER_CALL(name, arguments) (FERRY_TRACKER_NEXT(name) arguments)

typedef struct {
    char log[PATH_MAX];        /* "" outside a verify */
    char library[PATH_MAX];    /* the tracker's own file */
    char cuda_cache[PATH_MAX]; /* or "" */
    bool bare;                 /* libferry.so, or its plan, has not reached this process */
} ferry_tracker_process;

/* As the process was started. It may clear its environment later. */
const ferry_tracker_process *ferry_tracker_self(void);

/* Enters this program in the log if it is bare and has loaded the CUDA driver. */
void ferry_tracker_look_for_cuda(void);

/* Whether `path` is /dev/stdout, and leads to the file that a rank prints to. It must then be
 * opened for appending, or what was printed before would be lost. */
bool ferry_tracker_reopens_printed(const char *path);

/* What a call is about to do to a name. */
enum {
    FERRY_TRACKER_CREATES = 1,  /* if there is no such file */
    FERRY_TRACKER_MODIFIES = 2, /* writes into the file */
    FERRY_TRACKER_REMOVES = 4,  /* or replaces */
    FERRY_TRACKER_ALIASES = 8,  /* gives the file another name, through which it can be written */
    FERRY_TRACKER_FOLLOWS = 16, /* acts on the target of a link */
    FERRY_TRACKER_CREATED = 32  /* has just made it, under a name that nobody knew */
};

/* These take paths as openat does. They return false, with errno and a message, if the call must
 * not go on because it could not be undone. Otherwise they leave errno alone. */
bool ferry_tracker_announce(int folder, const char *path, unsigned action);
bool ferry_tracker_announce_rename(int from_folder, const char *from, int to_folder,
                                   const char *to);

/* Enters a file that is being opened for reading, if it can be one of the job's own inputs. */
void ferry_tracker_announce_read(int folder, const char *path);

/* The length of the working folder's path, with which that of the log begins. */
size_t ferry_tracker_home_length(void);

/* Enters a canonical path as read, unless the run has changed it. */
void ferry_tracker_enter_read(const char *path);

/* Enters a canonical path in the log. Returns 0 or an errno value, as does the next. */
int ferry_tracker_enter(const char *path, unsigned action);

/* Makes sure that KEY.old holds the file at `path`, which `about` describes. */
int ferry_tracker_save(const char *key, const char *path, const struct stat *about,
                       unsigned action);

/* Makes an entry of the log. */
int ferry_tracker_mark(const char *prefix, const char *suffix, const char *text);

/* The path of an entry. */
void ferry_tracker_entry(const char *prefix, const char *suffix, char path[PATH_MAX]);

#endif
