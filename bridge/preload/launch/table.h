/* The variables that a copy of a port reads from constant memory of its own (ptx/rewrite/table.h).
 * They lie together in the program, so that one transfer before each launch brings them all. */
#ifndef FERRY_PRELOAD_LAUNCH_TABLE_H
#define FERRY_PRELOAD_LAUNCH_TABLE_H

#include "preload/launch/route.h"
#include "ptx/rewrite/table.h"

typedef struct {
    ferry_ptx_table_part *parts;
    size_t part_count;
    uint64_t size;
    CUdeviceptr address; /* 0 unless the copy has the table */
} ferry_preload_table;

/* Chooses among the variables of the launch's port. There may be no parts. */
ferry_preload_table ferry_preload_table_choose(const ferry_site *site);

/* Sets the address, given a function whose PTX has the table. Its context is the current one. */
bool ferry_preload_table_find(ferry_preload_table *table, CUfunction function);

/* Before a launch of the copy in the place of `port`. True if there is no table. */
bool ferry_preload_table_fill(const ferry_preload_table *table, const ferry_site *site,
                              const ferry_call *port);

#endif
