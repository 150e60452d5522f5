/* The prover: whether two kernels leave the same bits in memory, for all float data of one launch.
 * docs/internals/prover.md describes the method. It runs nothing on a device. */
#ifndef FERRY_PROVE_PROVER_H
#define FERRY_PROVE_PROVER_H

#include "cpu/machine/machine.h"
#include "protocol/variation.h"

/* What a byte of the launch is a part of. */
typedef enum {
    FERRY_PROVE_UNTYPED, /* it stands for any value, unless it is computed with as an integer */
    FERRY_PROVE_PADDING, /* likewise, and it is compared only if the original computes it */
    FERRY_PROVE_INTEGER, /* it keeps its value, unless it is loaded as a float */
    FERRY_PROVE_FIXED,   /* it keeps its value */
    FERRY_PROVE_HALF,    /* f16 or bf16. These three are aligned to their size. */
    FERRY_PROVE_F32,
    FERRY_PROVE_F64
} ferry_prove_content;

/* The bytes of a float; 0 for anything else. */
static inline unsigned ferry_prove_float_size(ferry_prove_content content)
{
    return content < FERRY_PROVE_HALF ? 0 : 2U << (content - FERRY_PROVE_HALF);
}

/* As the `region` of a change, the arguments. */
#define FERRY_PROVE_ARGUMENTS UINT32_MAX

/* Memory that both kernels can reach. Regions do not overlap, and have less than 4 GiB. */
typedef struct {
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;    /* as captured */
    const uint8_t *contents; /* a ferry_prove_content for each byte */
} ferry_prove_region;

typedef enum {
    FERRY_PROVE_ORIGINAL,
    FERRY_PROVE_PORT,
    FERRY_PROVE_SIDES
} ferry_prove_side;

typedef struct {
    /* A variable of their modules that lies in no region keeps its value, and may only be read. */
    const ferry_machine_kernel *kernels[FERRY_PROVE_SIDES];
    ferry_machine_launch launch; /* its shape */
    /* Where both have a float, or an untyped word, at one offset, it is the same value. */
    ferry_prove_region arguments[FERRY_PROVE_SIDES];
    const ferry_prove_region *regions;
    size_t region_count;
    double seconds; /* of processor time */
    uint64_t bytes;
    uint64_t trials; /* the most inputs that one search for a difference tries; may be 0 */
} ferry_prove_task;

typedef struct {
    ferry_variation_change *changes;
    size_t count;
} ferry_prove_candidate;

typedef struct {
    const char *obstacle; /* NULL for a proof; else a code of docs/reference/prove.md */
    char *reason;
    char *place;     /* "the port, at gas.rs:48"; may be NULL */
    bool port_races; /* the order of its accesses matters, and not that of the original's */

    /* The memory that the reason is about, if `in_memory`. */
    bool in_memory;
    uint32_t region;
    uint64_t offset;

    /* An untyped word that only the original's formula for that memory has, if `lopsided`. */
    bool lopsided;
    uint32_t input_region;
    uint64_t input_offset;

    uint64_t values;  /* that either kernel can write */
    uint64_t floats;  /* that either reads */
    uint64_t untyped; /* words that either reads */
    bool fusable;     /* it rests on which products ptxas fuses */
    bool approximate; /* the kernels use approximate instructions */

    /* Inputs on which the kernels appear to differ. They are to be run. */
    ferry_prove_candidate *candidates;
    size_t candidate_count;
} ferry_prove_result;

ferry_prove_result ferry_prove_kernels(const ferry_prove_task *task);
void ferry_prove_result_free(ferry_prove_result *result);

#endif
