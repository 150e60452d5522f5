/* The process's own memory, which kernels can reach on a coherent system. */
#include "cpu/machine/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool coherent;

void ferry_machine_set_coherent(bool on)
{
    coherent = on;
}

bool ferry_machine_is_coherent(void)
{
    return coherent;
}

const ferry_cpu_memory_table *ferry_cpu_memory_pageable(void)
{
    static ferry_cpu_memory_table table;
    free(table.entries);
    table = (ferry_cpu_memory_table){0};
    FILE *maps = coherent ? fopen("/proc/self/maps", "re") : NULL;
    char *line = NULL;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        char *at; /* in "start-end rw-p ..." */
        uintptr_t start = strtoumax(line, &at, 16);
        uintptr_t end = strtoumax(at + 1, &at, 16);
        if (at[1] == 'r') {
            FERRY_APPEND(table.entries, table.count)->allocation = (ferry_allocation){
                .base = (void *)start, .size = end - start, .read_only = at[2] != 'w'};
        }
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
    return &table;
}
