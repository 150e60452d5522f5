#include "preload/map.h"

#include "base/memory.h"

static void put(ferry_map_table *table, const void *key, void *value)
{
    ferry_map_slot *slot = ferry_map_probe(table, key);
    table->used += !slot->key;
    slot->value = value;
    slot->key = key;
}

void ferry_map_set(ferry_map *map, const void *key, void *value)
{
    ferry_map_table *table = map->table;
    if (!table || 2 * table->used > table->mask) {
        size_t size = table ? 2 * (table->mask + 1) : 64;
        ferry_map_table *larger = ferry_alloc(1, sizeof *larger + size * sizeof *larger->slots);
        larger->mask = size - 1;
        for (size_t i = 0; table && i <= table->mask; i++) {
            if (table->slots[i].value) {
                put(larger, table->slots[i].key, table->slots[i].value);
            }
        }
        map->table = table = larger;
    }
    put(table, key, value);
}

void ferry_map_clear(ferry_map *map)
{
    ferry_map_table *table = map->table;
    for (size_t i = 0; table && i <= table->mask; i++) {
        atomic_store_explicit(&table->slots[i].value, NULL, memory_order_release);
    }
}
