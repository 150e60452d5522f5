/* What the parts of the manifest reader share. docs/reference/kernel-files.md has the format. */
#ifndef FERRY_KERNEL_MANIFEST_PARSER_H
#define FERRY_KERNEL_MANIFEST_PARSER_H

#include "kernel/manifest.h"

/* A cursor in one record. The first problem sticks, and from then on every function here returns a
 * harmless value, so that callers check once for each record. */
typedef struct {
    const char *at;
    const char *end;
    ferry_arena *arena;
    const char *problem;
} ferry_manifest_cursor;

/* Notes `problem` unless `condition` holds. Returns whether all is still well. */
bool ferry_manifest_expect(ferry_manifest_cursor *cursor, bool condition, const char *problem);

bool ferry_manifest_more(const ferry_manifest_cursor *cursor);

/* Passes the next word if it is `keyword`. */
bool ferry_manifest_accept(ferry_manifest_cursor *cursor, const char *keyword);

const char *ferry_manifest_word(ferry_manifest_cursor *cursor) FERRY_NEVER_NULL;
int64_t ferry_manifest_integer(ferry_manifest_cursor *cursor, int64_t minimum, int64_t maximum);

/* Likewise, where the range is a limit that `problem` names. */
int64_t ferry_manifest_limited(ferry_manifest_cursor *cursor, int64_t minimum, int64_t maximum,
                               const char *problem);

const ferry_type *ferry_manifest_type(ferry_manifest_cursor *cursor) FERRY_NEVER_NULL;

/* Reads a path such as grid.size.0 into a parameter of `kernel` that is passed by value. Sets
 * place->parameter and place->offset, and returns the type that is there. */
const ferry_type *ferry_manifest_place(ferry_manifest_cursor *cursor, const ferry_kernel *kernel,
                                       ferry_term *place) FERRY_NEVER_NULL;

/* Reads the rest of the record: the source text, then the terms. */
ferry_expression ferry_manifest_expression(ferry_manifest_cursor *cursor,
                                           const ferry_kernel *kernel);

/* A copy in the arena. */
void *ferry_manifest_keep(ferry_manifest_cursor *cursor, const void *array, size_t count,
                          size_t size) FERRY_NEVER_NULL;

typedef struct {
    const char *problem;
    size_t line;         /* of the kernel file */
    ferry_kernel kernel; /* the name and place of the one that was being read, or zeros */
} ferry_manifest_fault;

/* Reads the records that begin at `text`, the second line of the file, up to the end record.
 * Returns false, and fills `fault`, if they are not valid. */
bool ferry_manifest_parse(const char *text, size_t length, ferry_manifest *manifest,
                          ferry_manifest_fault *fault);

#define FERRY_MANIFEST_MARK "// ferry: "

#endif
