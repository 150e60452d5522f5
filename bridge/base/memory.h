/* Allocation of small things. These never return NULL: without memory for a name or a list entry
 * the process ends with a message and FERRY_EXIT_TROUBLE. Buffers whose size comes from input use
 * malloc, and report the failure. Everything is released with free(). */
#ifndef FERRY_BASE_MEMORY_H
#define FERRY_BASE_MEMORY_H

#include <stddef.h>

#define FERRY_NEVER_NULL __attribute__((returns_nonnull))

/* A zeroed array. */
void *ferry_alloc(size_t count, size_t size) FERRY_NEVER_NULL;
void *ferry_resize(void *array, size_t count, size_t size) FERRY_NEVER_NULL;

/* Makes room for one zeroed element after the first `count`, in amortised constant time. The array
 * must be NULL or have been grown only by this function. */
void *ferry_grow(void *array, size_t count, size_t size) FERRY_NEVER_NULL;

/* Appends a zeroed element to `array`, increments `count`, and gives the element's address. */
#define FERRY_APPEND(array, count)                                                                 \
    ((array) = ferry_grow((array), (count), sizeof *(array)), &(array)[(count)++])

/* qsort, for an array that may be NULL while it is empty. */
void ferry_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

char *ferry_strdup(const char *string) FERRY_NEVER_NULL;
char *ferry_strndup(const char *string, size_t length) FERRY_NEVER_NULL;

/* Memory that is released all at once. Starts as {0}. */
typedef struct {
    struct ferry_arena_block *blocks;
} ferry_arena;

void *ferry_arena_alloc(ferry_arena *arena, size_t count, size_t size) FERRY_NEVER_NULL;
char *ferry_arena_strndup(ferry_arena *arena, const char *string, size_t length) FERRY_NEVER_NULL;
void ferry_arena_free(ferry_arena *arena);

#endif
