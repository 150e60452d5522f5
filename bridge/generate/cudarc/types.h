/* A manifest's types and names, as a Rust host spells them. */
#ifndef FERRY_GENERATE_CUDARC_TYPES_H
#define FERRY_GENERATE_CUDARC_TYPES_H

#include "kernel/manifest.h"

/* The structs that launchers have needed so far. Starts as {0}. */
typedef struct {
    ferry_strings keys;
    ferry_strings names; /* one for each key */
    ferry_text definitions;
} ferry_cudarc_types;

/* `name`, changed if it is no identifier, is one of the words in `reserved`, or is among `taken`. A
 * keyword becomes a raw identifier. It is added to `taken`, and lives as long. */
const char *ferry_cudarc_name(const char *name, const char *reserved, ferry_strings *taken);

/* Adds the type to `out`, with `scope` before a struct's name, and defines what it needs. A kernel
 * can leave any byte in a bool that is `in_memory`, so that is a u8. A struct has one definition,
 * so ask first for those that are in memory. */
void ferry_cudarc_type(ferry_cudarc_types *types, const ferry_type *type, bool in_memory,
                       const char *scope, ferry_text *out);

void ferry_cudarc_types_free(ferry_cudarc_types *types);

#endif
