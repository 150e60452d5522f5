/* One mapping, as the steps of adapt.c fill it in. */
#ifndef FERRY_KERNEL_FOREIGN_MAPPING_H
#define FERRY_KERNEL_FOREIGN_MAPPING_H

#include "kernel/entries.h"
#include "kernel/foreign/usage.h"

/* A parameter of the C++ kernel. */
typedef struct {
    const char *name;
    const char *spelling; /* its type, as C++ writes it */
    const ferry_type *type;
} ferry_foreign_parameter;

/* A parameter, or a field or element inside one. */
typedef struct {
    const char *path; /* as a manifest has it: grid.size.0 */
    uint32_t parameter;
    uint32_t offset;
    const ferry_type *type;
} ferry_foreign_place;

/* An integer expression. An absent one has no terms. */
typedef struct {
    ferry_expression value;
    const char *postfix; /* its terms as a manifest has them, each after a space */
} ferry_foreign_expression;

/* Elements of a buffer that the Rust kernel is given. */
typedef struct {
    const char *text;
    ferry_foreign_place pointer;
    ferry_foreign_expression start;
    ferry_foreign_expression end; /* absent for the rest of the allocation */
    ferry_foreign_expression extents[FERRY_MANIFEST_AXES]; /* if `end` is the product of several */
    size_t extent_count;
    bool written;
    bool nullable;
} ferry_foreign_range;

typedef enum {
    FERRY_FOREIGN_COPY,       /* the bytes of `place` */
    FERRY_FOREIGN_CONVERSION, /* the float at `place`, as one of the other width */
    FERRY_FOREIGN_FLOAT,      /* `number` */
    FERRY_FOREIGN_INTEGER,    /* `expression` */
    FERRY_FOREIGN_ADDRESS,    /* of the start of `range` */
    FERRY_FOREIGN_LENGTH      /* of `range` */
} ferry_foreign_source;

/* Some bytes of the Rust kernel's parameters. */
typedef struct {
    ferry_foreign_source source;
    const char *text;
    ferry_type_kind kind;
    uint32_t size;   /* of a literal with no cast, 0 until it is fitted */
    uint32_t offset; /* in its argument; once fitted, among the entry's parameters */
    ferry_foreign_place place;
    double number;
    ferry_foreign_expression expression;
    size_t range;
} ferry_foreign_piece;

/* An argument of the call: `count` of the mapping's pieces, from `first`. */
typedef struct {
    const char *text;
    size_t first;
    size_t count;
    uint32_t size;
    uint32_t align;
    bool is_slice; /* it may be passed as two parameters */
} ferry_foreign_argument;

typedef struct {
    ferry_arena arena;
    ferry_text problem; /* the first one, with its fix */

    const char *target; /* the C++ kernel */
    ferry_foreign_parameter *parameters;
    size_t parameter_count;

    const char *callee; /* the Rust kernel */
    const char *call;   /* with its spacing made regular */
    ferry_foreign_argument *arguments;
    size_t argument_count;
    ferry_foreign_piece *pieces;
    size_t piece_count;
    ferry_foreign_range *ranges;
    size_t range_count;

    const ferry_ptx_function *entry;
    const char *function; /* its name in Rust */
    const char *name;     /* of the port */
} ferry_foreign_mapping;

/* Keeps the problem, unless there is one already. Gives false. */
bool ferry_foreign_refuse(ferry_foreign_mapping *mapping, const char *format, ...)
    FERRY_PRINTF(2, 3);

/* A string in the mapping's arena. */
const char *ferry_foreign_format(ferry_foreign_mapping *mapping, const char *format, ...)
    FERRY_PRINTF(2, 3) FERRY_NEVER_NULL;

void ferry_foreign_mapping_free(ferry_foreign_mapping *mapping);

/* The steps, in order. Each gives false if it has refused the mapping. */

/* Reads the C++ kernel's declaration, and any types before it. */
bool ferry_foreign_read_declaration(ferry_foreign_mapping *mapping, const char *text);

/* Reads the call of the Rust kernel. */
bool ferry_foreign_read_call(ferry_foreign_mapping *mapping, const char *text);

/* Finds the entry that is called, and lays the arguments over its parameters. */
bool ferry_foreign_fit(ferry_foreign_mapping *mapping, const ferry_kernel_file *bare,
                       const ferry_ptx_module *module);

/* Adds the manifest's records of the parameters, and of what a launch must meet. */
bool ferry_foreign_add_records(ferry_foreign_mapping *mapping, ferry_text *records);

/* Adds the edits that give the entry the C++ kernel's parameters. */
void ferry_foreign_edit_entry(const ferry_foreign_mapping *mapping, const char *text,
                              const ferry_ptx_module *module, ferry_ptx_edits *edits);

/* Which hidden length the kernel gets for a range that has no end. For NULL, their number. */
size_t ferry_foreign_rest_number(const ferry_foreign_mapping *mapping,
                                 const ferry_foreign_range *range);

/* Adds a guess at the arguments. Gives whether it has a slice. Needs only libc. */
bool ferry_foreign_guess_call(const ferry_foreign_parameter *parameters, size_t count,
                              const ferry_kernel_port *port, ferry_text *call);

/* Whether these pieces are one C++ value, which can be the parameter `slot` where it lies. */
static inline bool ferry_foreign_is_unchanged(const ferry_foreign_piece *pieces, size_t count,
                                              const ferry_ptx_slot *slot)
{
    return count == 1 && pieces->source == FERRY_FOREIGN_COPY && pieces->size == slot->size &&
           pieces->place.type->align >= slot->alignment;
}

static inline bool ferry_foreign_same_place(ferry_foreign_place a, ferry_foreign_place b)
{
    return a.parameter == b.parameter && a.offset == b.offset;
}

#endif
