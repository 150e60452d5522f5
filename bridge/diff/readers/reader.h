/* What a format gives the engine. formats.c has the table of them.
 *
 * Most formats hold arrays. Such a reader shows its file as a tree of groups, datasets and
 * attributes. The engine pairs those by name, and reads them a box at a time, on threads and ranks.
 * flat/flat.h does most of that for a format that has no groups.
 *
 * Any other format has only `compare`. It pairs the values of two files itself, and hands them to
 * engine/series.h. Either way, tolerances, rules, norms, maps and reports are the engine's.
 *
 * A function that fails has logged why. */
#ifndef FERRY_DIFF_READERS_READER_H
#define FERRY_DIFF_READERS_READER_H

#include "diff/readers/source.h"

struct ferry_diff_flat;
struct ferry_diff_walk;

/* Each function does what its namesake in object.h or source.h says. */
typedef struct {
    ferry_status (*root)(ferry_diff_file *file, ferry_diff_object *root);
    /* Opens the object at `address`, in the file of `near`, which is open. */
    ferry_status (*open)(const ferry_diff_object *near, uint64_t address,
                         ferry_diff_object *object);
    /* In any order. */
    ferry_status (*links)(const ferry_diff_object *group, ferry_diff_links *links);
    ferry_status (*open_source)(const ferry_diff_object *object, ferry_diff_source **source);
    /* The reader has room for the box, which holds fill values if `partial` is set. */
    ferry_status (*read)(ferry_diff_source *source, const ferry_diff_box *box,
                         ferry_diff_reader *reader);
    void (*close_source)(ferry_diff_source *source);
    /* Releases file->state, which is not NULL. */
    void (*close_file)(ferry_diff_file *file);

    /* The rest are NULL where the format has no such thing. */
    void (*close)(ferry_diff_object *object);
    /* Finds one link faster than a list of all would. */
    ferry_status (*link)(const ferry_diff_object *group, const char *name, ferry_diff_link *link);
    ferry_status (*attributes)(const ferry_diff_object *object, ferry_strings *names);
    ferry_status (*attribute)(const ferry_diff_object *object, const char *name,
                              ferry_diff_attribute *attribute);
    ferry_status (*need_fill)(ferry_diff_source *source);
    ferry_status (*named_type)(const ferry_diff_object *object, ferry_diff_type *type);
    /* Gives the path of a reference's target, "" if it is null, and adds any region to `selection`.
     */
    ferry_status (*reference)(ferry_diff_file *file, bool region, const char *reference,
                              const char **path, ferry_text *selection);
    /* The bytes at the head of the file that other programs keep there. */
    uint64_t (*user_block)(const ferry_diff_object *root);
    bool (*alike)(const ferry_diff_source *a, const ferry_diff_source *b);
    /* Thread-safe. For sources that are alike: whether a chunk is compressed to the same bytes. */
    ferry_status (*same_chunk)(ferry_diff_source *const *sources, uint64_t index,
                               ferry_diff_reader *readers, bool *same);
    /* Looks up, through the file's side, every file that this one names. */
    ferry_status (*survey)(const ferry_diff_object *root, bool *stores_values);
} ferry_diff_tree;

typedef struct ferry_diff_format {
    const char *name;           /* in JSON */
    const char *noun;           /* "an HDF5 file" */
    const char *const *endings; /* of names that promise this format, up to a NULL; may be NULL */
    bool (*recognise)(int descriptor); /* by its signature; may be NULL */

    /* One of these two. `compare` is called on one rank only. */
    const ferry_diff_tree *tree;
    void (*compare)(struct ferry_diff_walk *walk, ferry_diff_file *const *files);

    /* For ferry_diff_flat_tree: lists the file's arrays. */
    ferry_status (*describe)(const ferry_diff_file *file, struct ferry_diff_flat *flat);

    /* For a format whose files may lie in several parts. Each gives the part that stands for the
     * whole, or NULL: from a name for the whole, as a path to free; and from another part. */
    char *(*head_named)(const char *name);
    ferry_diff_file *(*head_of)(ferry_diff_file *part);
} ferry_diff_format;

extern const ferry_diff_format ferry_diff_hdf5, ferry_diff_netcdf, ferry_diff_npy, ferry_diff_raw,
    ferry_diff_bytes;
/* These two have no signature. In the second, the lines of a job's ranks are mixed. */
extern const ferry_diff_format ferry_diff_text, ferry_diff_interleaved;

/* NULL if there is none. */
const ferry_diff_format *ferry_diff_format_named(const char *name);

/* The format that a file has, or that its name promises, so that one which is empty or damaged is
 * not passed over. NULL if there is none. */
const ferry_diff_format *ferry_diff_format_guess(const char *path);

/* The file that a user means by `name`: that file or, if there is none, the head of a file in
 * parts. Free it. */
char *ferry_diff_format_resolve(const char *name);

/* Sets file->format, if it is not set: by its signature; as a part of another file, and then sets
 * file->head; by its layout; or else to bytes. Fails for a file that is empty, or is not what its
 * name promises. */
ferry_status ferry_diff_format_choose(ferry_diff_file *file);

#endif
