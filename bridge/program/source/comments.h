/* Gives each comment of a source file to the statement or the declaration that it is about. */
#ifndef FERRY_PROGRAM_SOURCE_COMMENTS_H
#define FERRY_PROGRAM_SOURCE_COMMENTS_H

#include "base/text.h"
#include "program/source/tree.h"

typedef struct {
    size_t begin, end;
} ferry_cxx_span;

typedef struct {
    const char *path; /* the very string that places have */
    ferry_text text;
    ferry_cxx_span *comments; /* in order, and inside the text; none that #if leaves out */
    size_t count;
} ferry_cxx_file;

/* Fills in those of `comments` that are NULL: what stands right above the place, and after it. */
void ferry_cxx_comment_place(ferry_arena *arena, const ferry_cxx_file *file, ferry_cxx_place place,
                             ferry_cxx_comments *comments);

/* Gives every comment in a function's body to one of its statements. */
void ferry_cxx_comment_body(ferry_arena *arena, const ferry_cxx_file *file, ferry_cxx_node *body);

/* The source at a place, without the indentation of its last line. Like comments, it comes as
 * UTF-8, with '\n' between lines. */
const char *ferry_cxx_source_text(ferry_arena *arena, const ferry_cxx_file *file,
                                  ferry_cxx_place place);

#endif
