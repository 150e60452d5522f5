/* The code of a verdict's kernels as it is now, on this machine. */
#ifndef FERRY_REPORT_STALE_H
#define FERRY_REPORT_STALE_H

#include "evidence/ledger.h"
#include "protocol/document.h"

/* What has been read so far. Starts as {0}. */
typedef struct {
    struct ferry_stale_file *files;
    size_t count;
    ferry_arena arena;
} ferry_stale_cache;

void ferry_stale_cache_free(ferry_stale_cache *cache);

/* Gives the subject the code that its port has in the kernel file at `path`, if that is there.
 * Returns whether that is other code. */
bool ferry_stale_update_port(ferry_stale_cache *cache, const char *path,
                             ferry_evidence_subject *subject);

/* If the entry's program has been built again, makes the subject one of that build, and returns
 * true. Reading the original's code takes time, so that is done only if it is `wanted`. */
bool ferry_stale_update_original(ferry_stale_cache *cache, const ferry_evidence *entry, bool wanted,
                                 ferry_evidence_subject *subject);

/* What ferry port noted of the crate of the kernel file at `path`, or NULL. */
const json_t *ferry_stale_translation(ferry_stale_cache *cache, const char *path);

/* Says which source is the first to have changed since it was built, or gives NULL. `sources` has a
 * path and then a hash for each. Free it. */
char *ferry_stale_unbuilt(const ferry_strings *sources);

/* Likewise for the sources of the kernel file at `path`; or where that is NULL or gone, for those
 * that `build`, the part of a verdict, names. It lives as long as the cache. */
const char *ferry_stale_source(ferry_stale_cache *cache, const char *path, const json_t *build);

/* Whether its sources, or for want of any its kernel file, are on this machine. */
bool ferry_stale_can_tell(const json_t *build);

#endif
