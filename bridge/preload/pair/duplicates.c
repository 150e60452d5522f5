#include "preload/pair/duplicates.h"

#include "base/file.h"
#include "preload/hook/objects.h"
#include "preload/pair/linked.h"
#include "preload/pair/origin.h"
#include "program/binary/code_hash.h"
#include "program/binary/fatbin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool differs(const ferry_original *original, const void *image, size_t length,
                    const void *const *units)
{
    ferry_hash code = ferry_code_hash_linked(image, length, units, original->signature.symbol);
    return *code.hex && strcmp(code.hex, original->code.hex) != 0;
}

static bool is_wrapper(const ferry_fatbin_wrapper *known, const ferry_fatbin_wrapper *candidate)
{
    return ferry_objects_same_segment(known, candidate) &&
           ferry_objects_same_segment(known, (const char *)(candidate + 1) - 1) &&
           ferry_fatbin_wrapper_of(candidate);
}

/* The runtime may load a source file only when it is first needed. But the linker has put the
 * wrappers of all an object's files side by side, in .nvFatBinSegment. */
static bool differs_beside(const ferry_original *original, const ferry_fatbin_wrapper *known,
                           ferry_range *searched)
{
    const ferry_fatbin_wrapper *at = known;
    while (is_wrapper(known, at - 1)) {
        at--;
    }
    *searched = (ferry_range){(uintptr_t)at, 0};
    for (; is_wrapper(known, at); at++) {
        searched->size += sizeof *at;
        if (differs(original, at->fatbin, ferry_fatbin_length(at->fatbin),
                    at->version == 2 ? at->units : NULL)) {
            return true;
        }
    }
    return false;
}

static bool is_among(const ferry_range *ranges, size_t count, const void *address)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= (uintptr_t)address - ranges[i].start < ranges[i].size;
    }
    return found;
}

static bool is_in_modules(const ferry_original *original)
{
    ferry_range *searched = NULL;
    size_t count = 0;
    bool found = false;
    for (const ferry_origin *origin = ferry_origin_newest(); origin && !found;
         origin = origin->next) {
        Dl_info where;
        bool in_object = origin->loaded_from && dladdr(origin->loaded_from, &where);
        if (is_among(searched, count, origin->loaded_from) ||
            (in_object ? ferry_fatbin_is_nvidias(ferry_path_name(where.dli_fname))
                       : origin->borrowed)) {
            continue;
        }
        found = origin->borrowed
                    ? differs_beside(original, origin->loaded_from, FERRY_APPEND(searched, count))
                    : differs(original, origin->image, origin->length, NULL);
    }
    free(searched);
    return found;
}

bool ferry_twins_exist(const ferry_session *session, const ferry_original *original)
{
    for (size_t i = 0; i < session->original_count; i++) {
        const ferry_original *earlier = session->originals[i];
        if (earlier != original && earlier->port == original->port &&
            (!*original->code.hex || strcmp(earlier->code.hex, original->code.hex) != 0)) {
            return true;
        }
    }
    /* `ferry link` has looked already. Of a template's copies, the linker keeps one. */
    return *original->code.hex && !ferry_linked_kernels_present() &&
           !strchr(original->signature.name, '<') && is_in_modules(original);
}
