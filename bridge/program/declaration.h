/* All that is known of a C++ kernel's parameters: from its symbol, then DWARF, then the source. */
#ifndef FERRY_PROGRAM_DECLARATION_H
#define FERRY_PROGRAM_DECLARATION_H

#include "kernel/manifest.h"
#include "program/program.h"

typedef struct {
    const char *name; /* NULL without the source */
    const ferry_type *type;
} ferry_declared;

/* A constant, a macro or a template argument that the body uses. */
typedef struct {
    const char *name;
    const ferry_type *type; /* a number */
    int64_t integer;
    double real;
} ferry_constant;

typedef struct {
    const ferry_program_kernel *kernel; /* its layout is empty if its body is gone */
    ferry_declared *parameters;
    size_t parameter_count;
    ferry_declared *variables; /* those that the body names */
    size_t variable_count;
    bool contested; /* kernels of several source files have this symbol, and other structs */
    /* The rest needs the source. */
    bool was_sought;  /* --source was given */
    bool assumed;     /* it was needed for a layout, and was read without the macros of the build */
    const char *body; /* the kernel's definition, and then its lambda's */
    const char *file;
    unsigned line;
    ferry_constant *constants;
    size_t constant_count;
    ferry_arena arena;
} ferry_declaration;

/* `sources` are as --source takes them, and may be empty. Fails only if they cannot be read. Free
 * the declarations in any case. */
ferry_status ferry_declarations_read(const ferry_program *program,
                                     ferry_program_kernel *const *kernels, size_t count,
                                     const ferry_strings *sources,
                                     ferry_declaration **declarations);
void ferry_declarations_free(ferry_declaration *declarations, size_t count);

/* The type of a variable that the kernel can reach; NULL if it is not known. */
const ferry_type *ferry_declaration_variable(const ferry_declaration *declaration,
                                             const char *name);

/* For readers: takes a parameter's type, if it says more than the present one and has its size. */
void ferry_declaration_offer(ferry_declaration *declaration, size_t index, const ferry_type *type);

/* The first closure in a parameter that has a capture with no name, or NULL. */
const ferry_type *ferry_declaration_unnamed(const ferry_type *type);

#endif
