/* The stand-in for libcuda.so.1: CUDA's driver API on top of the machine.
 *
 * Work runs to its end in the call that submits it, which is one of the orders that CUDA allows.
 * One lock guards everything, and all functions declared here expect it to be held. */
#ifndef FERRY_CPU_DRIVER_DRIVER_H
#define FERRY_CPU_DRIVER_DRIVER_H

#include "cpu/api.h"
#include "cpu/machine/machine.h"
#include "protocol/cpu_environment.h"

/* Makes cuda.h declare each version of a call under the name that a driver exports it by. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <pthread.h>

enum {
    FERRY_DEVICE_ARCHITECTURE = 90, /* but see ferry_device_architecture */
    FERRY_DEVICE_PROCESSORS = 16,
    FERRY_DEVICE_PROCESSOR_THREADS = 2048,
    FERRY_DEVICE_PROCESSOR_BLOCKS = 32,
    FERRY_DEVICE_PROCESSOR_SHARED_BYTES = 228 * 1024,
    FERRY_DEVICE_RESERVED_SHARED_BYTES = 1024, /* for each block */
    FERRY_DEVICE_DEFAULT_SHARED_BYTES = 48 * 1024,
    FERRY_DEVICE_HIGHEST_PRIORITY = -5,
    FERRY_CONTEXT_LIMIT = 64
};

/* Entering the driver. */

typedef enum {
    NEEDS_INIT,   /* cuInit has been called in this process */
    NEEDS_CONTEXT /* and the thread has a context that no fault has ruined */
} ferry_cpu_driver_need;

CUresult ferry_cpu_driver_enter(ferry_cpu_driver_need need);
void ferry_cpu_driver_leave(const CUresult *entered);

/* Begins an entry point: holds the lock until it returns, and returns an error now if `need` is not
 * met or the arguments are not `valid`. */
#define ENTER(need, valid)                                                                         \
    __attribute__((cleanup(ferry_cpu_driver_leave))) const CUresult entered =                      \
        ferry_cpu_driver_enter(need);                                                              \
    if (entered || !(valid))                                                                       \
    return entered ? entered : CUDA_ERROR_INVALID_VALUE

/* Stores through a pointer that the caller may leave out. */
#define GIVE(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

/* Handles. Each is checked against those that exist, so a stale or foreign one is an error. */

typedef enum {
    FERRY_HANDLE_CONTEXT,
    FERRY_HANDLE_STREAM,
    FERRY_HANDLE_EVENT,
    FERRY_HANDLE_LIBRARY,
    FERRY_HANDLE_KERNEL,
    FERRY_HANDLE_MODULE,
    FERRY_HANDLE_FUNCTION,
    FERRY_HANDLE_GRAPH,
    FERRY_HANDLE_NODE,
    FERRY_HANDLE_EXECUTABLE,
    FERRY_HANDLE_LINK,
    FERRY_HANDLE_POOL,
    FERRY_HANDLE_PHYSICAL,
    FERRY_HANDLE_ARRAY
} ferry_cpu_handle_kind;

/* The first member of every object that a handle points to. */
typedef struct {
    ferry_cpu_handle_kind kind;
    uint64_t id;       /* never used twice */
    CUcontext context; /* the owner, which destroys it; NULL for none */
} ferry_cpu_handle;

void *ferry_cpu_handle_new(ferry_cpu_handle_kind kind, CUcontext context,
                           size_t size) FERRY_NEVER_NULL;
bool ferry_cpu_handle_is(const void *handle, ferry_cpu_handle_kind kind);
void ferry_cpu_handle_free(void *handle);

/* Calls `destroy` for each handle of `kind` that `context` owns. */
void ferry_cpu_handle_destroy_all(CUcontext context, ferry_cpu_handle_kind kind,
                                  void (*destroy)(void *));

static inline CUresult ferry_cpu_handle_check(const void *handle, ferry_cpu_handle_kind kind)
{
    return ferry_cpu_handle_is(handle, kind) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* Devices and contexts. */

struct CUctx_st {
    ferry_cpu_handle handle;
    CUdevice device;
    int slot; /* what the machine knows it by; a primary context's is its device */
    unsigned flags;
    unsigned retains; /* of a primary context */
    CUresult fault;   /* sticky */
    uint64_t peers;   /* a bit for each slot */
    size_t limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1];
    CUfunc_cache cache;
    CUstream legacy;
    ferry_machine_heap heap;
};

int ferry_device_count(void);
/* The one that it reports. Tests make it an older one with FERRY_INTERNAL_CPU_ARCHITECTURE. */
unsigned ferry_device_architecture(void);

CUresult ferry_device_check(CUdevice device);
size_t ferry_device_memory(void);

void ferry_context_create_primaries(void);
CUcontext ferry_context_at(int slot); /* NULL if there is none */
CUcontext ferry_context_current(void);
/* Whether work can run in it. */
CUresult ferry_context_check(CUcontext context);

/* Code. */

struct CUfunc_st {
    ferry_cpu_handle handle;
    CUmodule module;
    CUkernel kernel; /* NULL unless it comes from a library */
    const ferry_machine_kernel *code;
    int dynamic_shared_limit;
    int carveout;
    int cluster[3];
    bool large_clusters; /* of more than 8 blocks are allowed */
};

struct CUmod_st {
    ferry_cpu_handle handle;
    CUlibrary library; /* NULL unless it is one's instance in a context */
    ferry_machine_module *code;
    CUfunction *functions;
    unsigned function_count;
};

struct CUkern_st {
    ferry_cpu_handle handle;
    CUlibrary library;
    unsigned index;
    char *name;
};

/* The PTX of an image: one text, or with -rdc one for each source file. */
typedef struct {
    char **texts;
    size_t *lengths;
    size_t count;
    const char *origin; /* the program or library that it was compiled into; NULL for plain PTX */
} ferry_cpu_code;

typedef struct {
    unsigned count;
    const CUjit_option *names;
    void **values;
} ferry_jit_options;

/* Takes PTX, a fatbin, or nvcc's wrapper of one. */
CUresult ferry_cpu_code_read(const void *image, ferry_cpu_code *code);
/* Reads a file into an image for ferry_cpu_code_read. Free it. */
CUresult ferry_cpu_code_read_file(const char *path, char **image);
void ferry_cpu_code_free(ferry_cpu_code *code);
CUresult ferry_module_load(const ferry_cpu_code *code, CUcontext context, ferry_jit_options options,
                           CUmodule *module);
void ferry_module_destroy(void *module);
CUresult ferry_module_find_variable(CUmodule module, const char *name, CUdeviceptr *address,
                                    size_t *size);

/* Lets go of a library's instance in a context that is being cleared. Returns false, and keeps it,
 * if the host may hold addresses of its managed variables. */
bool ferry_cpu_library_release_module(CUmodule module);

/* Loads the kernel's library into `context` if need be; NULL takes any that has it. */
CUresult ferry_cpu_kernel_function(CUkernel kernel, CUcontext context, CUfunction *function);

/* What a launch accepts: a function of `context`, or a kernel cast to one. */
CUresult ferry_cpu_function_resolve(CUfunction handle, CUcontext context, CUfunction *function);
int ferry_cpu_function_resident_blocks(CUfunction function, uint64_t threads,
                                       size_t dynamic_shared);

static inline void *ferry_address(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

/* Memory that belongs to `context`. */
CUresult ferry_cpu_memory_allocate(CUcontext context, size_t size, ferry_cpu_memory_kind kind,
                                   unsigned flags, CUdeviceptr *address);
CUresult ferry_cpu_memory_free(CUdeviceptr address);

/* Whether the range lies in one managed allocation, as hints about placement require. */
CUresult ferry_cpu_memory_check_managed(CUdeviceptr address, size_t size);

/* The reservation of virtual memory that holds `address`. */
bool ferry_virtual_memory_find(CUdeviceptr address, CUdeviceptr *start, size_t *size);

/* Arrays and textures. */

/* The most texels along an axis. */
enum {
    FERRY_ARRAY_WIDTH = 131072,
    FERRY_ARRAY_HEIGHT = 65536,
    FERRY_ARRAY_3D_SIDE = 16384,
    FERRY_ARRAY_LAYER_SIDE = 32768,
    FERRY_ARRAY_LAYERS = 2048
};

struct CUarray_st {
    ferry_cpu_handle handle;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    ferry_machine_texture texels; /* without the ways of sampling */
};

/* Pools. */

CUmemoryPool ferry_pool_current(CUdevice device);
/* The primary context of its device; NULL for a handle that is not a pool's. */
CUcontext ferry_pool_context(CUmemoryPool pool);
/* NULL if it came from none that still exists. */
CUmemoryPool ferry_pool_of(const ferry_allocation *allocation);
CUresult ferry_pool_allocate(CUmemoryPool pool, CUcontext owner, size_t size, CUdeviceptr *address);
void ferry_pool_note_free(const ferry_allocation *allocation);

#endif
