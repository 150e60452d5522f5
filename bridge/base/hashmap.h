/* A hash map from strings of bytes to values of a size that the caller chooses. It has no lock. */
#ifndef FERRY_BASE_HASHMAP_H
#define FERRY_BASE_HASHMAP_H

#include "base/memory.h"

/* Starts as {0}. It owns its values, which never move, and copies of its keys. */
typedef struct {
    struct ferry_hashmap_slot *slots;
    size_t capacity;
    size_t count;
} ferry_hashmap;

/* NULL if the key was never entered. */
void *ferry_hashmap_find(const ferry_hashmap *map, const void *key, size_t length);

/* The key's value, which is `size` zeroed bytes if the key is new. */
void *ferry_hashmap_enter(ferry_hashmap *map, const void *key, size_t length,
                          size_t size) FERRY_NEVER_NULL;

void ferry_hashmap_free(ferry_hashmap *map);

#endif
