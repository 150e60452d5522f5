/* From what --source names to a typed tree. */
#ifndef FERRY_PROGRAM_SOURCE_SOURCES_H
#define FERRY_PROGRAM_SOURCE_SOURCES_H

#include "program/program.h"
#include "program/source/tree.h"

typedef struct {
    const char *symbol;    /* as the program has it */
    unsigned architecture; /* 90 for sm_90, which sets __CUDA_ARCH__; 0 for sm_80 */
    bool is_declared_only; /* the program has no body for it, so none is looked for */
    ferry_layout layout;   /* of its parameters in the program; may be empty */
    /* NULL if no source has it. It has no body if the sources only declare it. */
    ferry_cxx_decl *function;
    /* NULL, or why `function` is missing or in doubt, and what to do: lines for a message, of which
     * all but the first are indented. It is in doubt if its file has an error outside functions'
     * bodies, or lacks a header. A body with an error is one UNSUPPORTED node. */
    const char *problem;
    bool has_flags;      /* its file was read with the flags of a compile_commands.json */
    const char *file;    /* that was parsed for it */
    ferry_strings flags; /* Clang's, for that file; they live in the tree */
} ferry_cxx_kernel;

/* Asks for a program's kernel, as it was compiled for its latest architecture. */
ferry_cxx_kernel ferry_cxx_kernel_of(const ferry_program_kernel *kernel);

/* Finds the kernels, and adds them and all that they reach to the tree. `sources` has files,
 * folders and compile_commands.json, and -DNAME and -IFOLDER for all of them. No file is parsed
 * twice. Fails only if the sources cannot be listed, or Clang cannot be run. */
ferry_status ferry_cxx_read(const ferry_strings *sources, ferry_cxx_kernel *kernels, size_t count,
                            ferry_cxx_tree *tree);

/* Likewise for every kernel that the sources define, which are then among the tree's decls. Warns
 * of problems. */
ferry_status ferry_cxx_read_all(const ferry_strings *sources, ferry_cxx_tree *tree);

#endif
