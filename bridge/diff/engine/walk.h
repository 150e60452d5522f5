/* Going through a pair of files. walk.c follows the links, contents.c compares what it finds,
 * bytes.c compares a folder's other files, and finding.c puts that into words.
 *
 * All ranks of a team take the same steps. Each step has an owner, who reads its attributes and
 * small datasets and reports on it; large datasets are read by all. */
#ifndef FERRY_DIFF_ENGINE_WALK_H
#define FERRY_DIFF_ENGINE_WALK_H

#include "base/hashmap.h"
#include "diff/engine/result.h"
#include "diff/engine/values.h"
#include "diff/out/progress.h"

/* Compares every pair of the job, and adds to its findings. */
void ferry_diff_job_run(ferry_diff_job *job, ferry_diff_team team);

typedef struct ferry_diff_walk {
    ferry_diff_job *job;
    ferry_diff_pair *pair;
    ferry_diff_team team;
    uint64_t step;
    bool owner;
    char *label;        /* both files' names */
    bool one_file;      /* the user named the same file twice */
    char *roots[2];     /* the objects that are compared; "" for the root group */
    ferry_text message; /* what was logged */
    ferry_hashmap seen; /* pairs of objects */
    ferry_hashmap done; /* pairs of groups, with the progress of the rules */
    int depth;
    size_t cycles;              /* links back to a group that the walk was in */
    ferry_diff_targets targets; /* of references, to be compared last */
} ferry_diff_walk;

/* Where the walk is. */
typedef struct {
    const char *path; /* in the first file */
    ferry_diff_object objects[2];
    const ferry_tolerance *tolerance;
} ferry_diff_place;

/* The name that patterns for files are held against. */
const char *ferry_diff_walk_file_name(const ferry_diff_walk *walk, int side);

/* Finds the pair's two files and their formats. Returns whether they are to be compared; if not,
 * says why. */
bool ferry_diff_walk_find_files(ferry_diff_walk *walk, ferry_diff_file **files);

/* Whether only a part of the file that holds these objects is compared: what the user chose, or
 * what a link leads to. Their references and soft links may then lead to what the walk would miss.
 */
bool ferry_diff_walk_is_partial(const ferry_diff_walk *walk, const ferry_diff_object *objects);

/* The rules for a path, also as h5diff takes them: from the root of what is compared. NULL, and
 * counted, if it is excluded. */
const ferry_tolerance *ferry_diff_walk_rules(ferry_diff_walk *walk, const char *path,
                                             const char *attribute);

/* From here on, what is logged is kept for ferry_diff_walk_check. */
void ferry_diff_walk_listen(ferry_diff_walk *walk);

/* Returns whether `status` is FERRY_OK. If not, what was logged becomes trouble at `path`. */
bool ferry_diff_walk_check(ferry_diff_walk *walk, const char *path, ferry_status status);

/* Adds a finding if this rank owns the step; trouble is added by whoever meets it. `what` is its
 * kind in JSON. Lines of the text after the first become its details. */
ferry_diff_finding *ferry_diff_walk_say(ferry_diff_walk *walk, ferry_diff_kind kind,
                                        const char *what, const char *path, const char *format, ...)
    FERRY_PRINTF(5, 6);

/* Adds the findings and the counts of an outcome. */
void ferry_diff_walk_judge(ferry_diff_walk *walk, const char *path, bool dataset,
                           const ferry_diff_task *task, ferry_diff_outcome *outcome);

void ferry_diff_compare_attributes(ferry_diff_walk *walk, const ferry_diff_place *at);
void ferry_diff_compare_datasets(ferry_diff_walk *walk, const ferry_diff_place *at);
void ferry_diff_compare_types(ferry_diff_walk *walk, const ferry_diff_place *at);

/* Compares a pair that is plain. Only one rank takes such a pair. */
void ferry_diff_compare_plain(ferry_diff_walk *walk);

void ferry_diff_compare_user_blocks(ferry_diff_walk *walk, const ferry_diff_object *roots);

/* Trouble: both sides lead to the same storage in `file`. */
void ferry_diff_walk_refuse_alias(ferry_diff_walk *walk, const char *path,
                                  const ferry_diff_file *file);

#endif
