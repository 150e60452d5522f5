/* From a DWARF type to its layout. */
#ifndef FERRY_PROGRAM_DWARF_DWARF_TYPE_H
#define FERRY_PROGRAM_DWARF_DWARF_TYPE_H

#include "base/hashmap.h"
#include "kernel/type.h"

#include <elfutils/libdw.h>

/* Starts as {0}. */
typedef struct {
    ferry_arena arena;
    ferry_hashmap known;
    unsigned nesting;
} ferry_dwarf_types;

const ferry_type *ferry_dwarf_convert(ferry_dwarf_types *shapes, Dwarf_Die *type);
void ferry_dwarf_types_free(ferry_dwarf_types *shapes);

/* The type of an entry, in `type`, which may be the entry itself; NULL for void. */
Dwarf_Die *ferry_dwarf_type_of(Dwarf_Die *entry, Dwarf_Die *type);

#define FERRY_DWARF_EACH_CHILD(child, parent)                                                      \
    for (int more_##child = dwarf_child(parent, &(child)); more_##child == 0;                      \
         more_##child = dwarf_siblingof(&(child), &(child)))

#endif
