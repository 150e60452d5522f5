/* The allocation table, as the rest of the machine sees it. */
#ifndef FERRY_CPU_MACHINE_MEMORY_H
#define FERRY_CPU_MACHINE_MEMORY_H

#include "cpu/machine/machine.h"

/* Under --check, this much before and after an allocation belongs to nothing else. */
enum {
    FERRY_MEMORY_GUARD = 4096
};

typedef struct {
    ferry_allocation allocation;
    const char *name; /* of a variable */
    uint8_t *written; /* under --check, a flag for each byte of device memory */
    bool freed;       /* --check keeps the address from being used again for a while */
    void *block;      /* what the host gave */
    size_t block_size;
} ferry_cpu_memory_entry;

/* In order of address. */
typedef struct {
    ferry_cpu_memory_entry *entries;
    size_t count;
} ferry_cpu_memory_table;

/* Held for a whole launch, and by whatever could pull something from under one. */
void ferry_machine_lock(void);
void ferry_machine_unlock(void);

/* A copy of the table that needs no further locking. It lasts while the machine's lock is held. */
const ferry_cpu_memory_table *ferry_cpu_memory_snapshot(void);

/* What the process has mapped now, or nothing unless the machine is coherent. It lasts likewise. */
const ferry_cpu_memory_table *ferry_cpu_memory_pageable(void);

/* The entry, freed or not, that holds `address` or is within `margin` of it; or NULL. */
ferry_cpu_memory_entry *ferry_cpu_memory_lookup(const ferry_cpu_memory_table *table,
                                                uint64_t address, uint64_t margin);

/* Zeroed memory for a variable, or NULL. `name` must outlive it. */
void *ferry_cpu_memory_add_variable(const char *name, size_t size, size_t alignment, int device);

/* The most bytes that were allocated at once. */
size_t ferry_cpu_memory_peak(void);

/* Needs the machine's lock. */
void ferry_cpu_memory_remove_variable(void *base);

#endif
