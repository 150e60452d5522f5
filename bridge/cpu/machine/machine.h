/* The machine inside the CPU device: memory, modules, launches and --check. It knows nothing of the
 * CUDA APIs, which are built on it.
 *
 * There is one machine in a process. Every function may be called from any thread, and in the child
 * of a fork. Failures are logged with ferry_log, so ferry_log_redirect collects a JIT error log. */
#ifndef FERRY_CPU_MACHINE_MACHINE_H
#define FERRY_CPU_MACHINE_MACHINE_H

#include "base/text.h"
#include "protocol/cpu_report.h"

/* The device that the machine models. */
enum {
    FERRY_MACHINE_WARP = 32,
    FERRY_MACHINE_BLOCK_THREADS = 1024,
    FERRY_MACHINE_CLUSTER_BLOCKS = 16,
    FERRY_MACHINE_SHARED_BYTES = 227 * 1024, /* static and dynamic, in one block */
    FERRY_MACHINE_PARAMETER_BYTES = 32764,
    FERRY_MACHINE_RESIDENT_THREADS = 1 << 17 /* of blocks that wait for one another */
};

/* Set-up. Call these before the first allocation. */

/* How many host threads run a launch. 0, the default, means one for each core that the process may
 * use. */
void ferry_machine_set_threads(unsigned count);
unsigned ferry_machine_threads(void);

/* Whether each launch starts its blocks in an order of its own, as on a GPU, so that what depends
 * on the order of atomics differs from run to run. */
void ferry_machine_set_shuffled(bool shuffled);

/* Whether kernels can also reach all of the process's own memory, as on a GH200. */
void ferry_machine_set_coherent(bool on);
bool ferry_machine_is_coherent(void);

/* Turns on --check. Either list may be NULL; both are copied.
 *
 * `kernels` limits checking to kernels that one of them names; an empty list means all. A kernel is
 * named by its symbol, or as ferry_signature_matches allows, or by a shell pattern of either.
 *
 * A suppression is KIND:KERNEL or KIND:FILE:LINE, where KIND is out-of-bounds, misaligned, freed,
 * unwritten, race, barrier or *. A malformed one is FERRY_INVALID. */
ferry_status ferry_machine_check_enable(const ferry_strings *kernels,
                                        const ferry_strings *suppressions);

/* Only validates a suppression, for a command that has yet to start the program. */
ferry_status ferry_machine_suppression_validate(const char *suppression);

/* Adds those of the `kernels` given above that have named no kernel launched so far. Like the
 * report, it may be asked for in an exit handler. */
void ferry_machine_check_unmatched(ferry_strings *patterns);

void ferry_machine_get_report(ferry_protocol_cpu_report *report);

/* Memory. A device address is a host address, so the host copies with memcpy. Unless the machine
 * is coherent, kernels can reach only what is in the table, and any other address is a fault. */

typedef enum {
    FERRY_MEMORY_DEVICE,
    FERRY_MEMORY_PINNED,
    FERRY_MEMORY_MANAGED,
    FERRY_MEMORY_REGISTERED, /* the program's own memory */
    FERRY_MEMORY_VARIABLE,   /* a module's .global or .const variable */
    FERRY_MEMORY_MAPPED,     /* one mapping of virtual memory */
    FERRY_MEMORY_HEAP        /* a device heap, which only kernels know of */
} ferry_cpu_memory_kind;

typedef struct {
    void *base;
    size_t size;
    ferry_cpu_memory_kind kind;
    int device;     /* as given when it was made; the machine only keeps it */
    unsigned flags; /* likewise */
    uint64_t id;    /* never used twice in a process */
    bool read_only;
} ferry_allocation;

/* Gives `size` (not 0) bytes of device, pinned or managed memory, aligned to 512. Returns false,
 * and logs nothing, if the host has no memory for it. */
bool ferry_machine_allocate(size_t size, ferry_cpu_memory_kind kind, int device, unsigned flags,
                            void **base);

/* Lets kernels reach the program's own memory. False if it overlaps an allocation. */
bool ferry_machine_register(void *base, size_t size, int device, unsigned flags);

/* Likewise for a mapping, which ferry_machine_free ends. */
bool ferry_machine_map(void *base, size_t size, int device, bool read_only);

/* Frees or unregisters, once no launch is running. False if no allocation begins at `base`, or if
 * it is a module's variable. */
bool ferry_machine_free(void *base);

/* Frees all that was allocated or registered for `device`, but for variables and mappings. */
void ferry_machine_free_device(int device);

/* Finds the allocation that holds the byte at `address`. It does not find a heap. */
bool ferry_machine_find(const void *address, ferry_allocation *allocation);

/* The bytes allocated for `device` as device or managed memory. */
size_t ferry_machine_allocated(int device);

/* Tell --check what the host did, after doing it: a memset, or a copy. A copy carries along which
 * bytes were never written. Either address may be ordinary host memory. Free without --check. */
void ferry_machine_note_write(const void *address, size_t size);
void ferry_machine_note_copy(const void *to, const void *from, size_t size);

/* What malloc in a kernel draws on. Set `size` and `device`, and leave the rest as zeros. The first
 * launch of a kernel that calls malloc allocates it, and ferry_machine_free_device frees it. */
typedef struct {
    size_t size;
    int device;
    void *base;
    struct ferry_heap_block *blocks; /* in order of address */
    size_t block_count;
    size_t next; /* where the search for a gap begins */
} ferry_machine_heap;

/* Makes it all zeros again, once its memory has been freed. */
void ferry_machine_heap_forget(ferry_machine_heap *heap);

/* Texture objects, over linear or pitched memory or an array, with point sampling. */

/* In the order of CUaddress_mode. */
typedef enum {
    FERRY_TEXTURE_WRAP,
    FERRY_TEXTURE_CLAMP,
    FERRY_TEXTURE_MIRROR,
    FERRY_TEXTURE_BORDER
} ferry_texture_edge;

typedef struct {
    uint64_t base;
    uint32_t size[3]; /* in texels; 0 for an axis that it lacks */
    size_t pitch;     /* 0 for linear memory */
    bool layered;     /* the third axis counts layers */
    char kind;        /* u, s or f */
    uint8_t channel_bytes;
    uint8_t channels;
    bool scaled_values; /* integers are read as floats of at most 1 */
    bool scaled_coordinates;
    ferry_texture_edge edges[3];
    uint32_t border[4];
} ferry_machine_texture;

/* Gives the handle that kernels use, which is never 0 and never used twice. */
uint64_t ferry_machine_texture_create(const ferry_machine_texture *texture);

/* False if there is no such texture. */
bool ferry_machine_texture_destroy(uint64_t handle);

/* Modules. */

typedef struct ferry_machine_module ferry_machine_module;

typedef struct {
    uint32_t offset;
    uint32_t size;
} ferry_machine_parameter;

/* Lives as long as its module. */
typedef struct {
    const char *name; /* the symbol */
    ferry_machine_module *module;
    const ferry_machine_parameter *parameters;
    uint32_t parameter_count;
    uint32_t parameter_bytes;
    uint32_t shared_bytes;        /* static */
    uint32_t local_bytes;         /* of the kernel's own frame */
    uint32_t max_threads;         /* from .maxntid or .reqntid, else FERRY_MACHINE_BLOCK_THREADS */
    uint32_t required_threads[3]; /* from .reqntid, else zeros */
    uint32_t cluster[3];   /* from .reqnctapercluster, else zeros; the machine only keeps it */
    bool grid_of_clusters; /* likewise, from .blocksareclusters */
    uint32_t ptx_version;  /* 85 for .version 8.5 */
    uint32_t target;       /* 75 for .target sm_75 */
} ferry_machine_kernel;

typedef struct {
    const char *name;
    void *address;
    size_t size;
    bool constant;
    bool managed;
} ferry_machine_variable;

/* Reads PTX, and allocates and initialises its variables for `device`. The text is not kept, and
 * need not be terminated. Gives FERRY_INVALID or FERRY_TOO_LARGE, after logging the line. An
 * instruction that the machine lacks is no error here: it stops the launches that could run it. */
ferry_status ferry_machine_module_load(const char *ptx, size_t length, int device,
                                       ferry_machine_module **module);

/* Likewise for several texts that refer to one another's .visible symbols, as with -rdc. */
ferry_status ferry_machine_module_link(const char *const *texts, const size_t *lengths,
                                       size_t count, int device, ferry_machine_module **module);

/* None of its kernels may be running. */
void ferry_machine_module_unload(ferry_machine_module *module);

size_t ferry_machine_kernel_count(const ferry_machine_module *module);
const ferry_machine_kernel *ferry_machine_kernel_at(const ferry_machine_module *module,
                                                    size_t index);

/* Gives NULL, and logs nothing, for a name that the module lacks. */
const ferry_machine_variable *ferry_machine_variable_find(const ferry_machine_module *module,
                                                          const char *name);

/* Decodes a kernel and what it calls, as its first launch would. Gives FERRY_UNSUPPORTED after
 * logging, by name, an instruction that the machine lacks, or FERRY_INVALID for a malformed one. */
ferry_status ferry_machine_kernel_prepare(const ferry_machine_kernel *kernel);

/* Launches. */

/* Beside each is the CUDA_ERROR_ that a GPU gives. From FERRY_FAULT_ADDRESS on, they are sticky. */
typedef enum {
    FERRY_FAULT_NONE,
    FERRY_FAULT_CONFIGURATION, /* INVALID_VALUE: the shape or shared size; the only one not logged
                                */
    FERRY_FAULT_UNSUPPORTED,   /* NOT_SUPPORTED: ferry_machine_kernel_prepare failed; nothing ran */
    FERRY_FAULT_RESOURCES,     /* LAUNCH_OUT_OF_RESOURCES: the host has no memory for a block */
    FERRY_FAULT_ADDRESS,       /* ILLEGAL_ADDRESS, also for a stack overflow */
    FERRY_FAULT_MISALIGNED,    /* MISALIGNED_ADDRESS */
    FERRY_FAULT_PC,            /* INVALID_PC: a call through a bad pointer */
    FERRY_FAULT_ASSERT,        /* ASSERT */
    FERRY_FAULT_TRAP,          /* LAUNCH_FAILED: trap, or threads that can never go on */
    FERRY_FAULT_TIMEOUT        /* LAUNCH_TIMEOUT: the launch's instruction_limit was reached */
} ferry_machine_fault;

typedef struct {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t dynamic_shared_bytes;
    const void *parameters;     /* parameter_bytes of them, laid out as the kernel says */
    bool cooperative;           /* the kernel may use cooperative_groups' grid.sync() */
    uint64_t instruction_limit; /* roughly, in thread-instructions; 0 for none. For fuzzing. */
    ferry_machine_heap *heap;   /* NULL for none: malloc then gives null */
    uint32_t cluster[3];        /* in blocks; zeros for none */
} ferry_machine_launch;

/* Runs a kernel to its end on all of the machine's threads. Launches from several host threads
 * take turns. Device printf goes to stdout before this returns.
 *
 * Findings of --check are logged, and counted in the report. A launch with findings still gives
 * FERRY_FAULT_NONE unless a GPU would have faulted. */
ferry_machine_fault ferry_machine_run(const ferry_machine_kernel *kernel,
                                      const ferry_machine_launch *launch);

/* Thread-instructions that this process has run. */
uint64_t ferry_machine_instructions(void);

#endif
