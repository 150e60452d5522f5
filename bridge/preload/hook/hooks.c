#include "preload/hook/hooks.h"

#include "preload/faults.h"
#include "preload/hook/loader.h"
#include "preload/session.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

typedef enum {
    LINKED,
    BY_DLSYM,
    BY_DRIVER,
    WAYS
} way;

enum {
    LEGACY = false,
    PER_THREAD = true
};

typedef enum {
#define HOOK(symbol, ...) HOOK_##symbol,
#include "preload/hook/hooks.def"
#undef HOOK
    HOOKS,
    FIRST_OPTIONAL = HOOK_cuCtxSynchronize
} hook_id;

typedef struct {
    const char *symbol;
    const char *name;
    int version;
    bool per_thread;
    void *stand_in[WAYS];
} hook;

static const hook hooks[HOOKS];
static void *_Atomic nexts[HOOKS][WAYS];

/* Set while a handler runs. A call that comes back in, through another interposer or a tool's
 * callback, goes straight on, so nothing is counted or swapped twice. */
static _Thread_local bool inside;

static void *find_linked(hook_id id)
{
    void *next = ferry_loader_next(hooks[id].symbol);
    if (!next) {
        /* A plugin that was opened with RTLD_LOCAL has the driver out of RTLD_NEXT's sight. */
        next = ferry_loader_driver_symbol(hooks[id].symbol);
    }
    atomic_store(&nexts[id][LINKED], next);
    return next;
}

#define STAND_IN(stand_in, id, way, stream, handler, parameters, arguments)                        \
    CUresult stand_in parameters                                                                   \
    {                                                                                              \
        __typeof__(stand_in) *next = atomic_load_explicit(&nexts[id][way], memory_order_acquire);  \
        if (!next && !(next = find_linked(id))) {                                                  \
            return CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;                                      \
        }                                                                                          \
        if (inside) {                                                                              \
            return next arguments;                                                                 \
        }                                                                                          \
        inside = true;                                                                             \
        CUresult result = handler((ferry_next){next, stream}, FERRY_UNWRAP arguments);             \
        ferry_faults_notice(result);                                                               \
        inside = false;                                                                            \
        return result;                                                                             \
    }

/* The exported one is named by a label, since cuda.h has macros of these names. */
#define HOOK(symbol, name, version, stream, handler, parameters, arguments)                        \
    FERRY_API CUresult linked_##symbol parameters __asm__(#symbol);                                \
    STAND_IN(linked_##symbol, HOOK_##symbol, LINKED, stream, handler, parameters, arguments)       \
    static STAND_IN(by_dlsym_##symbol, HOOK_##symbol, BY_DLSYM, stream, handler, parameters,       \
                    arguments) static STAND_IN(by_driver_##symbol, HOOK_##symbol, BY_DRIVER,       \
                                               stream, handler, parameters, arguments)
#include "preload/hook/hooks.def"
#undef HOOK

static const hook hooks[HOOKS] = {
#define HOOK(symbol, name, version, stream, handler, ...)                                          \
    {#symbol, name, version, stream, {linked_##symbol, by_dlsym_##symbol, by_driver_##symbol}},
#include "preload/hook/hooks.def"
#undef HOOK
};

static hook_id find_symbol(const char *symbol)
{
    hook_id id = symbol[0] == 'c' && symbol[1] == 'u' ? 0 : HOOKS;
    while (id < HOOKS && strcmp(hooks[id].symbol, symbol) != 0) {
        id++;
    }
    return id;
}

bool ferry_hooks_cover(const char *symbol)
{
    return find_symbol(symbol) < HOOKS;
}

static void *stand_in_for(hook_id id, way by, void *function)
{
    for (way other = 0; other < WAYS; other++) {
        if (function == hooks[id].stand_in[other]) {
            return function;
        }
    }
    atomic_store(&nexts[id][by], function);
    return hooks[id].stand_in[by];
}

void *ferry_hooks_wrap(const char *symbol, void *function)
{
    /* Some libraries have functions of the driver's names that only forward to it, or that are
     * their own business. Only the driver's are wrapped, so the driver must be there. */
    if (!function || inside || !ferry_loader_driver_symbol(symbol)) {
        return function;
    }
    return stand_in_for(find_symbol(symbol), BY_DLSYM, function);
}

typedef CUresult lookup_function(const char *name, void **function, int version, cuuint64_t flags,
                                 CUdriverProcAddressQueryResult *found);
typedef CUresult lookup_function_v1(const char *name, void **function, int version,
                                    cuuint64_t flags);

typedef struct {
    lookup_function *current;
    lookup_function_v1 *first;
} lookup;

/* Whether `function` is the one that this hook was written for. The driver is asked, since the
 * version that a caller names does not tell whether the interface has changed by then. */
static bool is_variant(lookup with, const hook *known, void *function)
{
    cuuint64_t flags = known->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                         : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    void *own = NULL;
    CUresult result = with.current ? with.current(known->name, &own, known->version, flags, NULL)
                                   : with.first(known->name, &own, known->version, flags);
    return result == CUDA_SUCCESS && own == function;
}

static void wrap_lookup(lookup with, const char *name, int version, cuuint64_t flags,
                        void **function)
{
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    bool watched = false;
    hook_id best = HOOKS;
    for (hook_id id = 0; id < HOOKS; id++) {
        if (strcmp(hooks[id].name, name) == 0) {
            watched = id < FIRST_OPTIONAL;
            /* One function must always get one stand-in, or an interposer above this could not
             * recognise it. */
            if ((best == HOOKS ||
                 (hooks[id].per_thread == per_thread && hooks[best].per_thread != per_thread)) &&
                is_variant(with, &hooks[id], *function)) {
                best = id;
            }
        }
    }
    if (best < HOOKS) {
        *function = stand_in_for(best, BY_DRIVER, *function);
    } else if (watched) {
        ferry_session_note_unknown_hook(name, version);
    }
}

CUresult ferry_on_get_proc_address(ferry_next next, const char *name, void **function, int version,
                                   cuuint64_t flags, CUdriverProcAddressQueryResult *found)
{
    lookup with = {.current = next.function};
    CUresult result = with.current(name, function, version, flags, found);
    if (result == CUDA_SUCCESS && *function) {
        wrap_lookup(with, name, version, flags, function);
    }
    return result;
}

CUresult ferry_on_get_proc_address_v1(ferry_next next, const char *name, void **function,
                                      int version, cuuint64_t flags)
{
    lookup with = {.first = next.function};
    CUresult result = with.first(name, function, version, flags);
    if (result == CUDA_SUCCESS && *function) {
        wrap_lookup(with, name, version, flags, function);
    }
    return result;
}
