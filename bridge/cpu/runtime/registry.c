/* What nvcc's host code registers before main: fatbins, and the host addresses that stand for
 * their kernels and variables. The driver is not touched until one of them is used, so a program
 * can still fork. */
#include "cpu/runtime/runtime.h"

#include "base/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef struct unit unit;

typedef struct {
    const void *host; /* for a managed variable, of the pointer through which the host reaches it */
    const char *name;
    enum {
        KERNEL,
        VARIABLE,
        MANAGED
    } kind;
    unit *unit;
    CUkernel kernel;
} entry;

struct unit {
    void *fatbin; /* first, because host code holds the address of this member */
    unit *next;
    CUlibrary library;
    entry **entries;
    size_t entry_count;
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static unit *units;
static void *by_host;

static int compare_hosts(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const entry *)left)->host;
    uintptr_t b = (uintptr_t)((const entry *)right)->host;
    return (a > b) - (a < b);
}

static entry *find(const void *host)
{
    entry **found = tfind(&(entry){.host = host}, &by_host, compare_hosts);
    return found ? *found : NULL;
}

/* The first entry for which `matches` holds. */
static entry *search(bool (*matches)(const entry *, const void *), const void *wanted)
{
    for (const unit *owner = units; owner; owner = owner->next) {
        for (size_t i = 0; i < owner->entry_count; i++) {
            if (matches(owner->entries[i], wanted)) {
                return owner->entries[i];
            }
        }
    }
    return NULL;
}

/* A template that several source files instantiate is registered by each. The first one counts. */
static void add(void **handle, entry added)
{
    pthread_mutex_lock(&lock);
    added.unit = (unit *)handle;
    entry *kept = ferry_alloc(1, sizeof *kept);
    *kept = added;
    *FERRY_APPEND(added.unit->entries, added.unit->entry_count) = kept;
    if (!tsearch(kept, &by_host, compare_hosts)) {
        ferry_cpu_stop("out of memory");
    }
    pthread_mutex_unlock(&lock);
}

FERRY_CUDA_API void **__cudaRegisterFatBinary(void *fatbin)
{
    unit *added = ferry_alloc(1, sizeof *added);
    pthread_mutex_lock(&lock);
    *added = (unit){.fatbin = fatbin, .next = units};
    units = added;
    pthread_mutex_unlock(&lock);
    return &added->fatbin;
}

FERRY_CUDA_API void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

/* These three are passed further arguments, all of which the PTX also gives. */

FERRY_CUDA_API void __cudaRegisterFunction(void **handle, const char *host, const char *name)
{
    add(handle, (entry){host, name, .kind = KERNEL});
}

FERRY_CUDA_API void __cudaRegisterVar(void **handle, char *host, char *address, const char *name)
{
    (void)address;
    add(handle, (entry){host, name, .kind = VARIABLE});
}

FERRY_CUDA_API void __cudaRegisterManagedVar(void **handle, void **host, char *address,
                                             const char *name)
{
    (void)address;
    add(handle, (entry){host, name, .kind = MANAGED});
}

static bool has_host(const entry *candidate, const void *host)
{
    return candidate->host == host;
}

FERRY_CUDA_API void __cudaUnregisterFatBinary(void **handle)
{
    unit *removed = (unit *)handle, **link = &units;
    pthread_mutex_lock(&lock);
    while (*link != removed) {
        link = &(*link)->next;
    }
    *link = removed->next;
    for (size_t i = 0; i < removed->entry_count; i++) {
        entry *gone = removed->entries[i];
        if (find(gone->host) == gone) {
            tdelete(gone, &by_host, compare_hosts);
            entry *twin = search(has_host, gone->host);
            if (twin) {
                tsearch(twin, &by_host, compare_hosts);
            }
        }
        free(gone);
    }
    pthread_mutex_unlock(&lock);
    if (removed->library) {
        DRIVER(cuLibraryUnload)(removed->library);
    }
    free(removed->entries);
    free(removed);
}

static ferry_cuda_error load(unit *owner)
{
    if (owner->library) {
        return cudaSuccess;
    }
    TRY(DRIVER(cuLibraryLoadData)(&owner->library, owner->fatbin, NULL, NULL, 0, NULL, NULL, 0));
    for (size_t i = 0; i < owner->entry_count; i++) {
        const entry *variable = owner->entries[i];
        if (variable->kind == MANAGED) {
            TRY(DRIVER(cuLibraryGetManaged)((CUdeviceptr *)variable->host, NULL, owner->library,
                                            variable->name));
        }
    }
    return cudaSuccess;
}

/* Host code calls this before it first touches a managed variable. */
FERRY_CUDA_API char __cudaInitModule(void **handle)
{
    pthread_mutex_lock(&lock);
    ferry_cuda_error error = STARTED(load((unit *)handle));
    pthread_mutex_unlock(&lock);
    return error == cudaSuccess;
}

static ferry_cuda_error find_kernel(const void *function, CUkernel *kernel)
{
    entry *found = find(function);
    if (!found || found->kind != KERNEL) {
        const char *name;
        *kernel = (CUkernel)function;
        return DRIVER(cuKernelGetName)(&name, *kernel) ? cudaErrorInvalidDeviceFunction
                                                       : cudaSuccess;
    }
    if (!found->kernel) {
        TRY(load(found->unit));
        TRY(DRIVER(cuLibraryGetKernel)(&found->kernel, found->unit->library, found->name));
    }
    *kernel = found->kernel;
    return cudaSuccess;
}

ferry_cuda_error ferry_runtime_find_kernel(const void *function, CUkernel *kernel)
{
    pthread_mutex_lock(&lock);
    ferry_cuda_error error = kernel ? find_kernel(function, kernel) : cudaErrorInvalidValue;
    pthread_mutex_unlock(&lock);
    return error;
}

static bool has_kernel(const entry *candidate, const void *kernel)
{
    return kernel && candidate->kernel == kernel;
}

const void *ferry_runtime_find_function(CUkernel kernel)
{
    pthread_mutex_lock(&lock);
    const entry *found = search(has_kernel, kernel);
    const void *function = found ? found->host : kernel;
    pthread_mutex_unlock(&lock);
    return function;
}

static bool is_managed_at(const entry *candidate, const void *address)
{
    return address && candidate->kind == MANAGED && *(void *const *)candidate->host == address;
}

static ferry_cuda_error find_variable(const void *symbol, CUdeviceptr *address, size_t *size)
{
    const entry *found = find(symbol);
    found = found ? found : search(is_managed_at, symbol);
    if (!found || found->kind == KERNEL) {
        return cudaErrorInvalidSymbol;
    }
    TRY(load(found->unit));
    return DRIVER(cuLibraryGetGlobal)(address, size, found->unit->library, found->name);
}

ferry_cuda_error ferry_runtime_find_symbol(const void *symbol, size_t offset, size_t size,
                                           CUdeviceptr *address, size_t *whole_size)
{
    CUdeviceptr base;
    size_t whole;
    pthread_mutex_lock(&lock);
    ferry_cuda_error error = find_variable(symbol, &base, &whole);
    pthread_mutex_unlock(&lock);
    TRY(error);
    if (!address || offset > whole || size > whole - offset) {
        return cudaErrorInvalidValue;
    }
    *address = base + offset;
    if (whole_size) {
        *whole_size = whole;
    }
    return cudaSuccess;
}
