/* The manifest of a kernel file: what `ferry build` knows about each kernel, and the bridge needs
 * in order to check it. It stands in comments, so the file stays ordinary PTX. */
#ifndef FERRY_KERNEL_MANIFEST_H
#define FERRY_KERNEL_MANIFEST_H

#include "ferry/contract.h"
#include "kernel/type.h"
#include "ptx/symbols.h"

typedef enum {
    FERRY_PASS_VALUE,  /* scalars, structs and raw pointers */
    FERRY_PASS_BUFFER, /* a slice with #[len]: a bare pointer */
    FERRY_PASS_SLICE   /* a slice without: one 16-byte parameter, the pointer and then the length */
} ferry_passing;

/* How threads reach a buffer's elements. What the last two leave there may depend on scheduling. */
typedef enum {
    FERRY_ACCESS_READ,
    FERRY_ACCESS_OWNED,
    FERRY_ACCESS_ATOMIC,
    FERRY_ACCESS_UNORDERED
} ferry_buffer_access;

typedef struct ferry_parameter ferry_parameter;

struct ferry_parameter {
    const char *name;
    const char *spelling; /* the Rust type as written: "&mut [f64]" */
    ferry_passing passing;
    const ferry_type *type;          /* of the value; for a BUFFER or SLICE, of one element */
    bool written;                    /* BUFFER, SLICE */
    ferry_buffer_access access;      /* BUFFER, SLICE */
    ferry_expression length;         /* BUFFER: in elements; it has no terms if `rest` is set */
    const ferry_expression *extents; /* BUFFER with several axes: of each, the fastest first */
    size_t extent_count;
    bool has_components; /* its last axis is that of a view's components */
    bool nullable;       /* BUFFER: null is passed on as it is, whatever the length */
    /* BUFFER: #[len(rest)]. The entry takes the length, in elements, as a further 64-bit parameter.
     * These follow the declared ones, in the order of ferry_kernel_parameter. */
    bool rest;
    /* BUFFER: a written buffer, with elements of the same size, that may have this one's address.
     * Any other overlap of the two is still a fault. Usually NULL. */
    const ferry_parameter *in_place;
    bool restricted; /* VALUE: a raw pointer with the promise of __restrict__ */
    uint32_t owner;  /* an inner buffer: the parameter that holds its pointer, and where */
    uint32_t offset;
    const char *variable; /* the name of the original's variable that this BUFFER is, or NULL */
    bool whole;           /* a variable: the buffer must have exactly its size */
};

/* Whether C++ must not have it const. A buffer is also unordered where it may overlap one that is
 * written, as a const pointer may. */
static inline bool ferry_parameter_needs_writable(const ferry_parameter *buffer)
{
    return buffer->written && (buffer->access != FERRY_ACCESS_UNORDERED || buffer->variable);
}

/* One axis of a written buffer that has a thread for each element. A kernel lists these for all its
 * written views or for none, and the greatest along each axis give its natural grid. */
typedef struct {
    uint32_t buffer; /* as ferry_kernel_parameter counts */
    uint32_t axis;
    ferry_expression extent; /* with no terms, the buffer's length */
} ferry_cover;

typedef enum {
    FERRY_TRACK_SAFE,
    FERRY_TRACK_MIXED,
    FERRY_TRACK_RAW
} ferry_track;

typedef struct {
    const char *name;     /* the Rust function, which is also the PTX entry */
    const char *replaces; /* the C++ kernel, where the name alone does not say; else NULL */
    ferry_track track;
    bool unordered_shared; /* it has shared memory that any of a block's threads may write */
    /* What may depend on scheduling, as reports list it: "sums, shared memory". NULL for nothing.
     */
    const char *atomic;
    const char *unordered;
    const char *calls;        /* the C++ that it has, as reports list it; NULL for none */
    const char *foreign;      /* the other compiler and the mapped call, in words; else NULL */
    const char *float_policy; /* "contract", "strict" or "fast" */
    const char *file;
    uint32_t line;
    const ferry_parameter *parameters;
    size_t parameter_count;
    /* BUFFERs whose pointers lie inside parameters that are passed by value. */
    const ferry_parameter *inner_buffers;
    size_t inner_buffer_count;
    /* BUFFERs that are the original's __constant__ or __device__ variables. The entry takes the
     * address of each as a further parameter, after the lengths of all #[len(rest)] buffers. */
    const ferry_parameter *variables;
    size_t variable_count;
    const ferry_condition *conditions;
    size_t condition_count;
    const ferry_cover *covers;
    size_t cover_count;
    /* The most threads (grid times block) along x, y and z that keep indices unique: 1 for an axis
     * that the kernel's index ignores, and 0 for no limit. */
    uint64_t max_threads[3];
    uint32_t block[3];          /* the one block shape that it runs with; zeros for any */
    uint32_t max_block_threads; /* its launch bounds; 0 where there is none */
    uint32_t min_blocks;
    uint32_t architecture; /* the one that it asks for, as 80 for sm_80; or 0 */
    uint32_t cluster[3];   /* the one cluster shape that it runs with; zeros for any */
    bool cooperative;      /* it has a barrier for the grid */
    bool dependent;        /* it waits for the kernels before it, which may then still be writing */
    ferry_contract contract; /* all that a launch must keep of the above, as the checks read it */
} ferry_kernel;

/* Parameter `index`, counting on into the inner buffers and then the variables; NULL past them. */
static inline const ferry_parameter *ferry_kernel_parameter(const ferry_kernel *kernel,
                                                            size_t index)
{
    size_t inner = index - kernel->parameter_count;
    size_t variable = inner - kernel->inner_buffer_count;
    return index < kernel->parameter_count      ? &kernel->parameters[index]
           : inner < kernel->inner_buffer_count ? &kernel->inner_buffers[inner]
           : variable < kernel->variable_count  ? &kernel->variables[variable]
                                                : NULL;
}

/* How many parameters its PTX entry has: its own, and those that the bridge supplies. */
static inline size_t ferry_kernel_entry_parameters(const ferry_kernel *kernel)
{
    size_t count = kernel->parameter_count + kernel->variable_count;
    const ferry_parameter *parameter;
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        count += parameter->rest;
    }
    return count;
}

/* Derives `contract` from the rest of the kernel. */
void ferry_kernel_make_contract(ferry_kernel *kernel, ferry_arena *arena);

/* A place where a kernel can panic. */
typedef struct {
    const char *file;
    uint32_t line;
    const char *message;
    bool has_index; /* a bounds check, whose report holds the index and the length */
} ferry_panic_site;

typedef struct {
    uint64_t report;  /* the device address of a zeroed ferry_panic_report in mapped host memory */
    uint32_t claimed; /* set by the first thread to panic, which reports; later ones just exit */
    uint32_t survive; /* if set, the first thread also exits rather than traps */
} ferry_panic_control;

typedef struct {
    uint32_t site;   /* 1 + an index into panic_sites; written last, after a system-wide fence */
    uint32_t kernel; /* an index into kernels, or UINT32_MAX in a function that was not inlined */
    uint32_t block[3];
    uint32_t thread[3];
    int64_t index;
    int64_t length;
} ferry_panic_report;

typedef struct {
    unsigned version;
    const char *source_hash;
    const ferry_kernel *kernels;
    size_t kernel_count;
    const ferry_panic_site *panic_sites;
    size_t panic_site_count;
    ferry_arena arena; /* holds all of the above */
} ferry_manifest;

enum {
    FERRY_MANIFEST_VERSION = 1,
    /* The reader's limits. */
    FERRY_MANIFEST_BYTES = 16 << 20,
    FERRY_MANIFEST_PARAMETERS = FERRY_CONTRACT_BUFFERS, /* with inner buffers and variables */
    FERRY_MANIFEST_VARIABLE_NAME = 1024,
    FERRY_MANIFEST_FIELDS = 1024, /* of one struct */
    FERRY_MANIFEST_TYPE_DEPTH = 32,
    FERRY_MANIFEST_TYPE_BYTES = 1 << 30,
    FERRY_MANIFEST_AXES = 4,   /* of one buffer */
    FERRY_MANIFEST_TERMS = 256 /* of one expression */
};

/* Reads the manifest of the kernel file `text`, which `path` names in errors, and checks that the
 * file is whole and unchanged. Returns FERRY_NOT_FOUND, and logs nothing, for PTX that has none.
 * Needs only libc. */
ferry_status ferry_manifest_read(const char *path, const char *text, size_t length,
                                 ferry_manifest *manifest);
void ferry_manifest_free(ferry_manifest *manifest);

/* Reads the `records` that #[kernel] made of `source`, one to a line and without their comment
 * marks. An error names the kernel, and its place in the source. */
ferry_status ferry_manifest_from_records(const char *source, const char *records,
                                         ferry_manifest *manifest);

/* Adds a kernel file to the empty `file`: the first line, the manifest's `records`, and then
 * `ptx`. */
void ferry_manifest_seal(const char *records, const char *ptx, ferry_text *file);

/* Adds `string` to a record as one quoted word. */
void ferry_manifest_quote(const char *string, ferry_text *record);

#define FERRY_MANIFEST_START "// ferry: kernel-file "

/* Whether `text` begins as a kernel file does, be it whole or not. */
bool ferry_manifest_present(const char *text, size_t length);

#endif
