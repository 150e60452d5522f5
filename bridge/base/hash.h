/* Content hashes (XXH3, 128 bits): they detect change and damage, not forgery. */
#ifndef FERRY_BASE_HASH_H
#define FERRY_BASE_HASH_H

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char hex[33];
} ferry_hash;

ferry_hash ferry_hash_bytes(const void *bytes, size_t length);

/* Scrambles a number, so that a count gives numbers that look random. */
uint64_t ferry_hash_mix(uint64_t number);

/* Reads the file in pieces, so it may be of any size. */
ferry_status ferry_hash_file(const char *path, ferry_hash *hash);

#endif
