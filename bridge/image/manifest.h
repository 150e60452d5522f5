/* The manifest of a kernel file: what `ferry build` knows about each kernel, and the bridge needs
 * in order to check it. It stands in comments, so the file stays ordinary PTX. */
#ifndef FERRY_IMAGE_MANIFEST_H
#define FERRY_IMAGE_MANIFEST_H

#include "core/text.h"

typedef enum {
    FERRY_TYPE_BOOL,
    FERRY_TYPE_SIGNED,
    FERRY_TYPE_UNSIGNED,
    FERRY_TYPE_FLOAT,
    FERRY_TYPE_POINTER,
    FERRY_TYPE_ARRAY,
    FERRY_TYPE_STRUCT,
    FERRY_TYPE_OPAQUE /* c_void, or a pointee whose layout is not recorded */
} ferry_type_kind;

typedef struct ferry_type ferry_type;

typedef struct {
    const char *name;
    uint64_t offset;
    const ferry_type *type;
} ferry_field;

struct ferry_type {
    ferry_type_kind kind;
    uint64_t size;
    uint64_t align;            /* a power of two */
    const ferry_type *element; /* POINTER, ARRAY */
    bool writable;             /* POINTER: *mut rather than *const */
    uint64_t count;            /* ARRAY */
    const char *name;          /* STRUCT */
    const ferry_field *fields; /* STRUCT */
    size_t field_count;
};

/* An integer expression over a launch's parameters, in postfix order. The reader guarantees that
 * it leaves one value, that the stack stays within FERRY_EXPRESSION_DEPTH, and that each operand
 * is an integer inside a parameter that is passed by value. The bridge evaluates it in checked,
 * signed 64-bit arithmetic. */
#define FERRY_EXPRESSION_DEPTH 16

typedef enum {
    FERRY_TERM_CONSTANT,
    FERRY_TERM_PARAMETER,
    FERRY_TERM_ADD,
    FERRY_TERM_SUBTRACT,
    FERRY_TERM_MULTIPLY,
    FERRY_TERM_DIVIDE
} ferry_term_kind;

typedef struct {
    ferry_term_kind kind;
    int64_t constant;   /* CONSTANT */
    uint32_t parameter; /* PARAMETER: which one, and where the integer lies inside it */
    uint32_t offset;
    uint8_t size; /* 1, 2, 4 or 8 */
    bool is_signed;
} ferry_term;

typedef struct {
    const char *text; /* as written in the source */
    const ferry_term *terms;
    size_t term_count;
} ferry_expression;

typedef enum {
    FERRY_PASS_VALUE,  /* scalars, structs and raw pointers */
    FERRY_PASS_BUFFER, /* a slice with #[len]: a bare pointer */
    FERRY_PASS_SLICE   /* a slice without: one 16-byte parameter, the pointer and then the length */
} ferry_passing;

typedef struct {
    const char *name;
    const char *spelling; /* the Rust type as written: "&mut [f64]" */
    ferry_passing passing;
    const ferry_type *type;  /* of the value; for a BUFFER or SLICE, of one element */
    bool written;            /* BUFFER, SLICE */
    ferry_expression length; /* BUFFER: in elements */
} ferry_parameter;

/* Something that the kernel's safety rests on: a launch must keep `value` within the bounds. */
typedef struct {
    ferry_expression value;
    int64_t minimum;
    int64_t maximum;
} ferry_condition;

typedef enum {
    FERRY_TRACK_SAFE,
    FERRY_TRACK_MIXED,
    FERRY_TRACK_RAW
} ferry_track;

typedef struct {
    const char *name;     /* the Rust function, which is also the PTX entry */
    const char *replaces; /* the C++ kernel, where the name alone does not say; else NULL */
    ferry_track track;
    const char *float_policy; /* "contract", "strict" or "fast" */
    const char *file;
    uint32_t line;
    const ferry_parameter *parameters;
    size_t parameter_count;
    const ferry_condition *conditions;
    size_t condition_count;
    /* The most threads (grid times block) along x, y and z that keep indices unique: 1 for an axis
     * that the kernel's index ignores, and 0 for no limit. */
    uint64_t max_threads[3];
} ferry_kernel;

typedef struct {
    unsigned version;
    const char *source_hash;
    const ferry_kernel *kernels;
    size_t kernel_count;
    ferry_arena arena; /* holds all of the above */
} ferry_manifest;

/* Reads the manifest of the kernel file `text`, which `path` names in errors, and checks that the
 * file is whole and unchanged. Returns FERRY_NOT_FOUND, and logs nothing, for PTX that has none.
 * Needs only libc. */
ferry_status ferry_manifest_read(const char *path, const char *text, size_t length,
                                 ferry_manifest *manifest);
void ferry_manifest_free(ferry_manifest *manifest);

#endif
