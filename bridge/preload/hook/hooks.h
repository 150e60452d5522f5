/* Standing between a program and the driver. hooks.def lists where.
 *
 * A program reaches a driver function in three ways: linked against it, by dlsym, or by
 * cuGetProcAddress. Each way has its own stand-in, which passes the call on to what that way would
 * have given without ferry, so other interposers keep their place. */
#ifndef FERRY_PRELOAD_HOOK_HOOKS_H
#define FERRY_PRELOAD_HOOK_HOOKS_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/* The function that a handler passes its call on to. */
typedef struct {
    void *function;
    bool per_thread; /* whether stream 0 means the thread's own stream in it */
} ferry_next;

#define FERRY_UNWRAP(...) __VA_ARGS__
#define FERRY_WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

#define HOOK(symbol, name, version, stream, handler, parameters, arguments)                        \
    CUresult handler(ferry_next next, FERRY_UNWRAP parameters);
#include "preload/hook/hooks.def"
#undef HOOK

/* Passes on a call whose handler does not know its parameters. */
static inline CUresult ferry_preload_pass_on(ferry_next next, FERRY_WORDS)
{
    return ((CUresult(*)(FERRY_WORDS))next.function)(a, b, c, d, e, f);
}

bool ferry_hooks_cover(const char *symbol);

/* What dlsym should give for `symbol`, when it found `function`. */
void *ferry_hooks_wrap(const char *symbol, void *function);

#endif
