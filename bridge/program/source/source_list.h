/* The C++ files that --source names, each with the flags that bear on reading it. */
#ifndef FERRY_PROGRAM_SOURCE_SOURCE_LIST_H
#define FERRY_PROGRAM_SOURCE_SOURCE_LIST_H

#include "base/text.h"

typedef struct {
    char *path;          /* absolute */
    ferry_strings flags; /* Clang's, each as one word */
    bool has_flags;      /* they are the build's own */
    bool is_header;
    bool is_cuda; /* nvcc compiles it, as far as its name or its command shows */
} ferry_source_file;

/* Starts as {0}. Files that are compiled come before headers. */
typedef struct {
    ferry_source_file *files;
    size_t count;
} ferry_source_list;

/* `sources` may have -DNAME and -IFOLDER too. Free the list in any case. */
ferry_status ferry_source_list_read(const ferry_strings *sources, ferry_source_list *list);
void ferry_source_list_free(ferry_source_list *list);

#endif
