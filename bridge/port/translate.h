/* The translator from CUDA C++ to Rust. It reads and writes no file, and the same input gives the
 * same text. */
#ifndef FERRY_PORT_TRANSLATE_H
#define FERRY_PORT_TRANSLATE_H

#include "base/text.h"
#include "program/source/tree.h"

/* How much the translator may assume. A kernel that does not build at one level may at the next. */
typedef enum {
    FERRY_PORT_INFERRED,  /* lengths and views from the index expressions */
    FERRY_PORT_UNORDERED, /* only #[len(rest)], and buffers that any thread may write */
    FERRY_PORT_ALIASED,   /* all buffers are such, so that one may be passed twice */
    FERRY_PORT_RAW,       /* pointers, in an `unsafe fn` */
    FERRY_PORT_STUB       /* no translation */
} ferry_port_caution;

/* From best to worst. */
typedef enum {
    FERRY_PORT_TRACK_OWNED,     /* safe, and a thread writes only what it owns, or atomically */
    FERRY_PORT_TRACK_UNORDERED, /* safe, with a buffer that any thread may write */
    FERRY_PORT_TRACK_CALLS,     /* as those, but for the C++ that it calls */
    FERRY_PORT_TRACK_UNSAFE,    /* has `unsafe` blocks */
    FERRY_PORT_TRACK_RAW,
    FERRY_PORT_TRACK_STUB
} ferry_port_track;

typedef enum {
    FERRY_PORT_NOTE_RACE,
    FERRY_PORT_NOTE_UNINITIALISED,
    FERRY_PORT_NOTE_UNSAFE, /* why a block, or the whole kernel, is */
    FERRY_PORT_NOTE_REMARK,
    FERRY_PORT_NOTE_STUB /* the construct that could not be translated */
} ferry_port_note_kind;

typedef struct {
    ferry_port_note_kind kind;
    ferry_cxx_place place;
    const char *text; /* a phrase with no full stop */
} ferry_port_note;

/* For the calls that stay C++. It may be all zeros. */
typedef struct {
    const char *file;    /* that has the kernel; paths are from the crate's src */
    ferry_strings flags; /* nvcc's, for that file */
    unsigned architecture;
    ferry_strings calls; /* the program's functions that are to stay C++ */
    const char *crate;   /* the name of the one that is written */
    ferry_strings dependencies;
} ferry_port_cxx;

typedef struct {
    /* Given */
    ferry_cxx_decl *function;
    const char *replaces;     /* for #[kernel]; it is left out if NULL, or the Rust name */
    const char *float_policy; /* "strict", "fast", or NULL for the default */
    ferry_port_caution caution;
    const char *caution_reason; /* why that is not the first level; may be NULL */
    const char *nulls; /* as a record has them: which words of the parameters were seen null */
    unsigned grid[3], block[3]; /* the greatest sizes of the launches that were seen, or zeros */
    ferry_port_cxx cxx;

    /* Found. `caution` becomes the level that was used. */
    unsigned cub_block[3]; /* the block that its collectives are written for, or zeros */
    const char *name;      /* of the kernel in the kernel file */
    const char *file;      /* the `path` of its module */
    ferry_strings items;   /* the names of the functions, types and constants that it uses */
    ferry_port_track track;
    ferry_port_note *notes; /* a stub has just one of FERRY_PORT_NOTE_STUB */
    size_t note_count;
} ferry_port_kernel;

/* The only block that the port takes, or NULL. */
static inline const unsigned *ferry_port_fixed_block(const ferry_port_kernel *kernel)
{
    return kernel->caution == FERRY_PORT_INFERRED && kernel->cub_block[0] ? kernel->cub_block
                                                                          : NULL;
}

typedef struct {
    const char *path;   /* "src/lib.rs", "src/kernels.rs" */
    const char *source; /* the C++ file; NULL for lib.rs */
    const char *text;   /* correct, but not yet through rustfmt */
} ferry_port_file;

typedef struct {
    ferry_port_file *files; /* lib.rs is first */
    size_t file_count;
    ferry_arena arena; /* also holds what was found of the kernels */
} ferry_port_crate;

/* Translates the kernels, and what they use, into a module for each C++ file. It cannot fail: a
 * kernel that it cannot translate gets a stub, which is a comment that has the reason and the C++,
 * and replaces nothing. It may rewrite the tree, but keeps its meaning, so it can be called again.
 */
void ferry_port_translate(ferry_cxx_tree *tree, ferry_port_kernel *kernels, size_t count,
                          ferry_port_crate *crate);
void ferry_port_crate_free(ferry_port_crate *crate);

#endif
