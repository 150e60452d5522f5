/* Running ferry-clang on one file. */
#ifndef FERRY_PROGRAM_SOURCE_PARSE_H
#define FERRY_PROGRAM_SOURCE_PARSE_H

#include "program/source/source_list.h"
#include "program/source/tree.h"

/* Starts as {0}, but for the last three. */
typedef struct {
    char *tool, *prelude, *cuda;
    ferry_strings names;       /* of the kernels to export, unqualified; none for all */
    unsigned architecture;     /* or 0 */
    const char *architectures; /* __CUDA_ARCH_LIST__, or NULL */
} ferry_cxx_parser;

typedef struct {
    ferry_cxx_decl **roots; /* free it */
    size_t root_count;
    /* Clang's first error with the fix, or NULL; and the first that may bear on any kernel. */
    const char *error, *doubt;
} ferry_cxx_parsed;

/* Finds the tool and the toolkit. Close it in any case. */
ferry_status ferry_cxx_parser_open(ferry_cxx_parser *parser);
void ferry_cxx_parser_close(ferry_cxx_parser *parser);

/* Errors in the source are no failure. */
ferry_status ferry_cxx_parse(const ferry_cxx_parser *parser, const ferry_source_file *file,
                             ferry_cxx_tree *tree, ferry_cxx_parsed *parsed);

#endif
