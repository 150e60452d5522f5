/* A kernel file: PTX from `ferry build`, with a manifest, or from any other compiler, without. */
#ifndef FERRY_KERNEL_KERNEL_FILE_H
#define FERRY_KERNEL_KERNEL_FILE_H

#include "base/hash.h"
#include "kernel/manifest.h"

#define FERRY_KERNEL_FILE_LIMIT ((size_t)256 << 20)

typedef struct {
    const char *declaration; /* ".f32", ".b8[24]" */
    bool is_float;
    bool is_pointer; /* it has .ptr, which not every compiler writes */
} ferry_entry_parameter;

/* One kernel of the file. */
typedef struct {
    const char *entry;          /* its PTX name */
    const char *name;           /* what users call it: the Rust function's name */
    const char *target;         /* the C++ kernel that it stands in for */
    const ferry_kernel *kernel; /* NULL without a manifest */
    const ferry_entry_parameter *parameters;
    size_t parameter_count;
    struct ferry_kernel_form *forms; /* see forms.h */
    size_t form_count;
    unsigned architecture; /* the oldest that can run it, as 80 for sm_80; 0 if it is not known */
    const char *feature;   /* the instruction or the like that needs that; or NULL */
} ferry_kernel_port;

typedef struct {
    char *path;
    ferry_text text;
    ferry_hash hash;
    ferry_manifest manifest; /* version 0 if there is none */
    ferry_kernel_port *ports;
    size_t port_count;
    ferry_arena arena;
} ferry_kernel_file;

/* Fails, with the cause, for a file that is missing, cut, changed, not PTX, or has no kernel. */
ferry_status ferry_kernel_file_read(const char *path, ferry_kernel_file *file);

/* Likewise from memory. `name` stands for its path. */
ferry_status ferry_kernel_file_parse(const char *name, const char *text, size_t length,
                                     ferry_kernel_file *file);
void ferry_kernel_file_free(ferry_kernel_file *file);

/* Whether a GPU of `architecture` can run the port. If not, adds the cause and the fix to `why`. */
bool ferry_kernel_port_runs_on(const ferry_kernel_port *port, unsigned architecture,
                               ferry_text *why);

/* The name of the port that is nearest to `name`. */
const char *ferry_kernel_file_nearest(const ferry_kernel_file *file, const char *name);

#endif
