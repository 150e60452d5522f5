#include "base/memory.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ferry_arena_block {
    struct ferry_arena_block *next;
    max_align_t data[];
};

static void *checked(void *memory)
{
    static const char message[] = "ferry: out of memory\n";
    if (!memory) {
        ferry_file_write_all(STDERR_FILENO, message, sizeof message - 1);
        /* libferry.so would take an _exit for the program's own, and finish its record. */
        syscall(SYS_exit_group, FERRY_EXIT_TROUBLE);
        __builtin_unreachable();
    }
    return memory;
}

void *ferry_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *ferry_resize(void *array, size_t count, size_t size)
{
    return checked(reallocarray(array, count ? count : 1, size ? size : 1));
}

void *ferry_grow(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (!array || (count & (count - 1)) == 0) {
        array = ferry_resize(array, count ? 2 * count : 1, size);
    }
    memset((char *)array + count * size, 0, size);
    return array;
}

void ferry_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count) {
        qsort(array, count, size, compare);
    }
}

char *ferry_strdup(const char *string)
{
    return checked(strdup(string));
}

char *ferry_strndup(const char *string, size_t length)
{
    return checked(strndup(string, length));
}

void *ferry_arena_alloc(ferry_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    bool overflow = __builtin_mul_overflow(count, size, &bytes) ||
                    __builtin_add_overflow(bytes, sizeof(struct ferry_arena_block), &bytes);
    struct ferry_arena_block *block = checked(overflow ? NULL : calloc(1, bytes));
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

char *ferry_arena_strndup(ferry_arena *arena, const char *string, size_t length)
{
    length = strnlen(string, length);
    return memcpy(ferry_arena_alloc(arena, length + 1, 1), string, length);
}

void ferry_arena_free(ferry_arena *arena)
{
    while (arena->blocks) {
        struct ferry_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
