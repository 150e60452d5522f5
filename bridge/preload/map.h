/* A map between pointers that launches read without a lock. Writers must exclude each other.
 * Starts as {0}, and is never freed: a reader may still be in a table that has been outgrown. */
#ifndef FERRY_PRELOAD_MAP_H
#define FERRY_PRELOAD_MAP_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const void *_Atomic key;
    void *_Atomic value;
} ferry_map_slot;

typedef struct {
    size_t mask;
    size_t used;
    ferry_map_slot slots[];
} ferry_map_table;

typedef struct {
    ferry_map_table *_Atomic table;
} ferry_map;

/* The slot that has `key`, or else the free one where it belongs. */
static inline ferry_map_slot *ferry_map_probe(ferry_map_table *table, const void *key)
{
    for (size_t at = (uintptr_t)key * 0x9e3779b97f4a7c15u >> 32;; at++) {
        ferry_map_slot *slot = &table->slots[at & table->mask];
        const void *found = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (found == key || !found) {
            return slot;
        }
    }
}

/* NULL if the key has no value. */
static inline void *ferry_map_get(ferry_map *map, const void *key)
{
    ferry_map_table *table = atomic_load_explicit(&map->table, memory_order_acquire);
    ferry_map_slot *slot = table ? ferry_map_probe(table, key) : NULL;
    /* A free slot may have been given to another key since the probe. */
    return slot && slot->key == key ? slot->value : NULL;
}

/* `key` is not NULL. A NULL value removes it. */
void ferry_map_set(ferry_map *map, const void *key, void *value);
void ferry_map_clear(ferry_map *map);

#endif
