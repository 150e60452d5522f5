/* The device code that the program's kernels come from. */
#ifndef FERRY_PRELOAD_PAIR_ORIGIN_H
#define FERRY_PRELOAD_PAIR_ORIGIN_H

#include "kernel/checks.h"
#include "preload/pair/handle.h"
#include "program/binary/cubin.h"
#include "ptx/analysis/effects.h"

/* One library or module, until the program unloads it. */
typedef struct ferry_origin {
    uint64_t serial; /* from 1; no other ever has it */
    void *owner;     /* a CUlibrary or a CUmodule */
    bool is_library;
    const void *image; /* a fatbin, a cubin or PTX, as cuModuleLoadData takes them */
    size_t length;
    const void *loaded_from;  /* its address in an executable or a library, or NULL */
    ferry_hash hash;          /* of an image that is no part of an executable or library; else "" */
    bool relocatable;         /* it was linked with -rdc */
    const void *const *units; /* then: the fatbins that were linked, and NULL */
    ferry_text ptx;           /* empty if it has none that ferry can read */
    ferry_ptx_module module;
    ferry_strings variables; /* the symbols of its __device__ and __constant__ variables */
    bool borrowed; /* it was loaded through a ferry_fatbin_wrapper, and `image` is no copy */
    struct ferry_origin *next; /* the one that was loaded before it */

    ferry_text cubin; /* the rest is private. This is read only if there is no PTX. */
    ferry_cubin machine_code;
    bool opened;
    bool readable;
    struct ferry_analysed *analysed;
    struct ferry_origin *linked; /* one for each unit that has been asked for, through `next` */
} ferry_origin;

/* NULL if the kernel was loaded in a way that ferry did not see, or cannot be read. The caller
 * holds the session's lock for as long as it uses the result. */
ferry_origin *ferry_origin_find(ferry_handle kernel);

/* Likewise, but without reading it. Its image may be NULL. */
const ferry_origin *ferry_origin_locate(ferry_handle kernel);

/* For a kernel that was linked with -rdc: an origin with only a `ptx` and a `module`, which hold
 * the kernel and what it calls. Else NULL, as it is if there is no PTX. It lives as long as
 * `origin`. */
const ferry_origin *ferry_origin_linked(ferry_origin *origin, const char *symbol);

/* The last that was loaded, unread; or NULL. */
const ferry_origin *ferry_origin_newest(void);

/* Finds a variable in whichever of the executable's own source files has it. Gives
 * CUDA_ERROR_INVALID_VALUE if several do. */
CUresult ferry_origin_search(const char *symbol, ferry_range *range);

/* What a kernel can read and write; `lost` is set where there is no PTX to tell. */
const ferry_ptx_effects *ferry_origin_effects(ferry_origin *origin, const char *symbol);

/* Whether a kernel may call printf. It errs towards yes. */
bool ferry_origin_may_print(ferry_origin *origin, const char *symbol);

/* Whether any kernel in `origin` or in the executable may call malloc. */
bool ferry_origin_heap_in_use(ferry_origin *origin);

/* Where a variable lies in the current context. */
bool ferry_origin_variable(const ferry_origin *origin, const char *symbol, ferry_range *range);

/* That of the current device: 90 for sm_90. */
unsigned ferry_origin_architecture(void);

void ferry_origin_forget(const void *owner);

#endif
