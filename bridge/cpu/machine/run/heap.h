/* The device heap, as a launch uses it. */
#ifndef FERRY_CPU_MACHINE_RUN_HEAP_H
#define FERRY_CPU_MACHINE_RUN_HEAP_H

#include "cpu/machine/machine.h"

/* Gives the heap its memory, unless it has it. Call it before the launch copies the table. */
void ferry_heap_open(ferry_machine_heap *heap);

/* Gives 0 if there is no room, or `heap` is NULL. */
uint64_t ferry_heap_take(ferry_machine_heap *heap, uint64_t bytes);

/* False if no block begins at `address`. */
bool ferry_heap_give_back(ferry_machine_heap *heap, uint64_t address);

#endif
