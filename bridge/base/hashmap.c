#include "base/hashmap.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_hashmap_slot {
    void *value;     /* NULL in a free slot */
    const char *key; /* behind the value, in its allocation */
    size_t length;
} slot;

/* The slot that has the key, or else the free one where it belongs. */
static slot *probe(const ferry_hashmap *map, const void *key, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ ((const unsigned char *)key)[i]) * 0x9e3779b97f4a7c15;
    }
    for (size_t at = hash >> 32;; at++) {
        slot *found = &map->slots[at & (map->capacity - 1)];
        if (!found->value || (found->length == length && memcmp(found->key, key, length) == 0)) {
            return found;
        }
    }
}

static void grow(ferry_hashmap *map)
{
    ferry_hashmap larger = {.capacity = map->capacity ? 2 * map->capacity : 64,
                            .count = map->count};
    larger.slots = ferry_alloc(larger.capacity, sizeof(slot));
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value) {
            *probe(&larger, map->slots[i].key, map->slots[i].length) = map->slots[i];
        }
    }
    free(map->slots);
    *map = larger;
}

void *ferry_hashmap_find(const ferry_hashmap *map, const void *key, size_t length)
{
    return map->count ? probe(map, key, length)->value : NULL;
}

void *ferry_hashmap_enter(ferry_hashmap *map, const void *key, size_t length, size_t size)
{
    if (2 * map->count >= map->capacity) {
        grow(map);
    }
    slot *found = probe(map, key, length);
    if (!found->value) {
        char *value = ferry_alloc(1, size + length);
        *found = (slot){value, memcpy(value + size, key, length), length};
        map->count++;
    }
    return found->value;
}

void ferry_hashmap_free(ferry_hashmap *map)
{
    for (size_t i = 0; i < map->capacity; i++) {
        free(map->slots[i].value);
    }
    free(map->slots);
    *map = (ferry_hashmap){0};
}
