/* The kernels in an executable, its libraries, or object files, read without running any. */
#ifndef FERRY_PROGRAM_PROGRAM_H
#define FERRY_PROGRAM_PROGRAM_H

#include "kernel/type_check.h"
#include "ptx/module.h"

/* One file. An archive's members count as one. */
typedef struct {
    const char *path;
    ferry_strings undefined;   /* of an object file or an archive: the symbols that it needs */
    ferry_strings defined;     /* and those that it has */
    struct ferry_dwarf *dwarf; /* NULL until it is asked for */
    bool dynamic;              /* it names libraries that it needs */
    void *mapping;
    size_t length;
} ferry_object;

/* The device code of one source file. */
typedef struct ferry_code ferry_code;

typedef struct {
    unsigned architecture; /* 90 for sm_90 */
    bool is_ptx;
    unsigned registers; /* of machine code */
    unsigned stack;     /* likewise: bytes for each thread */
} ferry_compilation;

typedef struct {
    ferry_signature signature;
    ferry_object *object;
    ferry_layout layout;
    size_t parameter_base; /* where the cubin that gave the layout has them; else 0 */
    ferry_compilation *compilations;
    size_t compilation_count;
    bool nested;         /* device code can launch it */
    ferry_code *code;    /* that has its PTX; or NULL */
    ferry_code **copies; /* of each source file that has a kernel of this symbol */
    size_t copy_count;
} ferry_program_kernel;

typedef struct {
    ferry_signature name; /* without parameters */
    ferry_object *object;
    uint64_t size;
    bool constant;
} ferry_program_variable;

/* Starts as {0}. */
typedef struct {
    ferry_object **objects;
    size_t object_count;
    ferry_program_kernel **kernels; /* by name */
    size_t kernel_count;
    ferry_program_variable *variables;
    size_t variable_count;
    ferry_strings passed_over; /* NVIDIA's libraries */
    ferry_strings missing;     /* libraries that the loader does not find here */
    ferry_code *codes;
    void *index;
} ferry_program;

/* Adds one file. */
ferry_status ferry_program_add(ferry_program *program, const char *path);

/* Adds a file, which may be a program on the PATH, and the libraries that it is linked against. */
ferry_status ferry_program_add_linked(ferry_program *program, const char *name);

/* Adds a kernel that `object` only declares. It has no layout and no compilations. */
void ferry_program_declare(ferry_program *program, ferry_object *object, const char *symbol);

void ferry_program_free(ferry_program *program);

/* Where ptxas puts its parameters, if they begin at `base` in constant memory: it aligns each one's
 * address, and not its offset. Free the slots. */
ferry_layout ferry_program_ptx_layout(const ferry_ptx_function *kernel, size_t base);

/* The module that holds a kernel's PTX; NULL if it has none that ferry can read. */
const ferry_ptx_module *ferry_program_ptx(const ferry_program_kernel *kernel);

/* The text of that PTX. Free it. `relocatable` is set if it was compiled with -rdc. */
char *ferry_program_ptx_text(const ferry_program_kernel *kernel, bool *relocatable);

/* Adds the PTX of each source file that was compiled with -rdc. */
void ferry_program_relocatable_ptx(const ferry_program *program, ferry_strings *texts);

/* Adds each ferry_code_hash that the kernel has. It has none if it is only declared. */
void ferry_program_code_hashes(const ferry_program_kernel *kernel, ferry_strings *hashes);

/* All of those in order, with spaces between; NULL if there is none. Free it. */
char *ferry_program_code_list(const ferry_program_kernel *kernel);

/* Adds the kernels that `target` names, to an empty array that FERRY_APPEND grows. Returns false if
 * they have more than one symbol. */
bool ferry_program_match(const ferry_program *program, const char *target,
                         ferry_program_kernel ***kernels, size_t *count);

/* The shortest target that names this kernel alone. Free it. */
char *ferry_program_target(const ferry_program *program, const ferry_program_kernel *kernel);

/* Whether source files have different kernels with its symbol, as static ones can be. The copies of
 * a template do not count, since the linker keeps one. */
bool ferry_program_has_twins(const ferry_program_kernel *kernel);

/* Adds a line with the target of each, for the message about an ambiguous name. */
void ferry_program_list_targets(const ferry_program *program, ferry_program_kernel *const *kernels,
                                size_t count, ferry_text *text);

/* Adds the names by which a user may know the kernel. */
void ferry_program_add_names(const ferry_program_kernel *kernel, ferry_strings *names);

/* The name in the program that is nearest to `target`; NULL if it has no kernel. Free it. */
char *ferry_program_nearest(const ferry_program *program, const char *target);

#endif
