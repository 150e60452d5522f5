/* A quick look at sources' text, to tell which are worth parsing. It knows nothing of #if. */
#ifndef FERRY_PROGRAM_SOURCE_INCLUDES_H
#define FERRY_PROGRAM_SOURCE_INCLUDES_H

#include "base/hashmap.h"
#include "program/source/source_list.h"

/* Starts as {0}. */
typedef struct {
    ferry_hashmap by_path;
    struct ferry_source_text **texts;
    size_t count;
    unsigned search; /* the number of the latest */
    bool has_all;    /* the includes of every file of the list are known */
} ferry_source_index;

/* Whether the file has one of the words; if `is_deep`, or any file that it includes. */
bool ferry_source_mentions(ferry_source_index *index, const ferry_source_file *file,
                           const ferry_strings *words, bool is_deep);

/* Whether another file of the list includes it, so that it may not stand alone. */
bool ferry_source_is_included(ferry_source_index *index, const ferry_source_list *list,
                              const ferry_source_file *file);

void ferry_source_index_free(ferry_source_index *index);

#endif
