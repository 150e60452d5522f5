#include "base/hash.h"

#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#ifndef __clang_analyzer__ /* which would otherwise analyse all of xxHash as if it were ours */
#define XXH_INLINE_ALL
#endif
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

static ferry_hash spell(XXH128_hash_t value)
{
    ferry_hash hash;
    snprintf(hash.hex, sizeof hash.hex, "%016llx%016llx", (unsigned long long)value.high64,
             (unsigned long long)value.low64);
    return hash;
}

ferry_hash ferry_hash_bytes(const void *bytes, size_t length)
{
    return spell(XXH3_128bits(bytes, length));
}

uint64_t ferry_hash_mix(uint64_t number)
{
    return XXH3_64bits(&number, sizeof number);
}

ferry_status ferry_hash_file(const char *path, ferry_hash *hash)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    }
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    char piece[1 << 16];
    size_t length;
    do {
        length = fread(piece, 1, sizeof piece, file);
        XXH3_128bits_update(&state, piece, length);
    } while (length == sizeof piece);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error) {
        return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", path, strerror(error));
    }
    *hash = spell(XXH3_128bits_digest(&state));
    return FERRY_OK;
}
