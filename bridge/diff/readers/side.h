/* One side of a comparison, and the files that it reaches.
 *
 * No library resolves a file name for ferry: it would look where files are now, and two copies that
 * were moved aside would then both read whatever the last run left behind. */
#ifndef FERRY_DIFF_READERS_SIDE_H
#define FERRY_DIFF_READERS_SIDE_H

#include "diff/readers/library.h"

#include <sys/types.h>

typedef struct {
    char *was; /* canonical */
    char *now;
    bool shared;  /* an input that is still in place */
    bool aliased; /* the other side has the same file */
} ferry_diff_move;

typedef struct ferry_diff_file {
    char *origin; /* where it was, from which its own links start */
    char *path;   /* where it is */
    struct ferry_diff_side *side;
    dev_t device;
    ino_t inode;
    off_t size;
    bool shared; /* both sides may reach it */
    bool raw;    /* external storage or a part, which means nothing alone */
    const struct ferry_diff_format *format;
    const struct ferry_raw_layout *layout; /* what ferry.yaml says of it; may be NULL */
    struct ferry_diff_file *head;          /* the file of which it is a part, or NULL */
    void *state;                           /* the format's, once it has opened the file */
} ferry_diff_file;

typedef struct ferry_diff_side {
    enum {
        FERRY_DIFF_IN_PLACE,
        FERRY_DIFF_RELOCATED, /* only the files in `moves` exist */
        FERRY_DIFF_SURVEY     /* in place, and what is missing is listed instead of failing */
    } mode;
    char *folder;           /* the working folder of whoever wrote the files */
    ferry_diff_move *moves; /* sorted by `was` */
    size_t move_count;
    const ferry_strings *shared; /* globs; may be NULL */
    bool needs_targets;          /* an external link to a missing file fails, and does not dangle */
    ferry_strings missing;
    ferry_diff_file **files; /* in the order found */
    size_t file_count;
    void *by_origin;
    ferry_diff_file *open[16]; /* those that a format keeps open, in turn */
    size_t open_count;
} ferry_diff_side;

typedef enum {
    FERRY_DIFF_EXTERNAL_LINK,
    FERRY_DIFF_VIRTUAL_SOURCE,
    FERRY_DIFF_RAW_STORAGE,
    FERRY_DIFF_PART_OF_FILE /* which lies beside it */
} ferry_diff_reason;

/* ferry_path_resolve, for a path that starts at `folder`. */
char *ferry_diff_path_canonical(const char *folder, const char *path);

/* Finds a file that the user or the map names. */
ferry_status ferry_diff_side_top(ferry_diff_side *side, const char *path, ferry_diff_file **file);

/* Finds the file that `from` calls `name`, looking where HDF5 would. Returns FERRY_NOT_FOUND, and
 * logs nothing, if there is none. */
ferry_status ferry_diff_side_find(const ferry_diff_file *from, ferry_diff_reason reason,
                                  const char *name, ferry_diff_file **file);

/* Logs that `name` is missing, and fails; in a survey, lists it and succeeds. */
ferry_status ferry_diff_side_miss(const ferry_diff_file *from, ferry_diff_reason reason,
                                  const char *name);

/* Forgets the files found so far. */
void ferry_diff_side_clear(ferry_diff_side *side);
void ferry_diff_side_free(ferry_diff_side *side);

bool ferry_diff_file_same(const ferry_diff_file *a, const ferry_diff_file *b);

#endif
