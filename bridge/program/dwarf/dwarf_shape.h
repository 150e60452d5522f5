/* From a DWARF type to its layout. */
#ifndef FERRY_PROGRAM_DWARF_DWARF_SHAPE_H
#define FERRY_PROGRAM_DWARF_DWARF_SHAPE_H

#include "base/hashmap.h"
#include "kernel/type.h"

#include <elfutils/libdw.h>

/* Starts as {0}. */
typedef struct {
    ferry_arena arena;
    ferry_hashmap known;
    unsigned nesting;
} ferry_dwarf_shapes;

const ferry_type *ferry_dwarf_shape(ferry_dwarf_shapes *shapes, Dwarf_Die *type);
void ferry_dwarf_shapes_free(ferry_dwarf_shapes *shapes);

/* The type of an entry, in `type`, which may be the entry itself; NULL for void. */
Dwarf_Die *ferry_dwarf_type_of(Dwarf_Die *entry, Dwarf_Die *type);

#define FERRY_DWARF_EACH_CHILD(child, parent)                                                      \
    for (int more_##child = dwarf_child(parent, &(child)); more_##child == 0;                      \
         more_##child = dwarf_siblingof(&(child), &(child)))

#endif
