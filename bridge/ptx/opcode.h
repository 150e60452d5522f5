/* What an opcode says, and what ferry knows of its instruction. The parser decodes each spelling
 * once, and all else reads the result. */
#ifndef FERRY_PTX_OPCODE_H
#define FERRY_PTX_OPCODE_H

#include "base/text.h"

typedef enum {
    FERRY_PTX_GENERIC,
    FERRY_PTX_GLOBAL,
    FERRY_PTX_CONST,
    FERRY_PTX_SHARED,
    FERRY_PTX_LOCAL,
    FERRY_PTX_PARAM
} ferry_ptx_space;

typedef enum {
    FERRY_PTX_ROUND_NEAREST,
    FERRY_PTX_ROUND_ZERO,
    FERRY_PTX_ROUND_DOWN,
    FERRY_PTX_ROUND_UP
} ferry_ptx_rounding;

/* `kind` is b, u, s, f, h (bfloat), x (a pair of floats) or p. */
typedef struct {
    char kind;
    uint8_t bits;
} ferry_ptx_type;

typedef struct {
    const char *text;          /* "ld.global.v2.f32" */
    const char **modifiers;    /* ".global", ".v2", ".f32", and then NULL */
    ferry_ptx_space space;     /* the first that it names, which a copy writes to */
    ferry_ptx_type first_type; /* both have 0 bits if it names none */
    ferry_ptx_type type;       /* the last */
    uint8_t vector;            /* 2 for .v2; else 1 */
    ferry_ptx_rounding rounding;
    bool rounds; /* it names its rounding */
    bool flushes;
    bool approximate;
    bool is_float; /* its last type is one */

    /* An instruction that ferry does not know has none of these, which is the safe reading. */
    bool jumps;
    bool ends;      /* the function or the thread */
    bool no_result; /* its first operand is no destination, even outside brackets */
    bool stores;    /* its type, at its address */
    bool atomic;
    bool leaves_global; /* it takes an address, and yet cannot write to global memory */
    bool copies;        /* from global memory at its second address, to shared at its first */
    bool reads_opaque;  /* through a texture, a surface or a tensor map */
    bool writes_opaque;
    bool keeps_address;   /* given an address, its result may be one into the same allocation */
    bool exact;           /* its result follows from its operands, however ptxas compiles it */
    bool sees_timing;     /* its result depends on the order in which threads run */
    bool waits;           /* for other threads */
    bool fusable_product; /* ptxas may fuse such a product into such a sum */
    bool fusable_sum;
} ferry_ptx_opcode;

/* `text` must last as long as the arena. */
const ferry_ptx_opcode *ferry_ptx_opcode_decode(const char *text, ferry_arena *arena);

/* What a modifier such as ".f32" or ".shared::cta" names; else a type of 0 bits, or GENERIC. */
ferry_ptx_type ferry_ptx_type_named(const char *modifier);
ferry_ptx_space ferry_ptx_space_named(const char *modifier);

/* Whether `text` is one of the names, alone or with more dotted parts: "ld.param" for ld.param.u32.
 */
#define FERRY_PTX_NAMED(text, ...) ferry_ptx_named(text, (const char *const[]){__VA_ARGS__, NULL})
#define FERRY_PTX_IS(opcode, ...) FERRY_PTX_NAMED((opcode)->text, __VA_ARGS__)
bool ferry_ptx_named(const char *text, const char *const *names);

/* Whether the opcode has one of the modifiers. */
#define FERRY_PTX_HAS(opcode, ...)                                                                 \
    ferry_ptx_opcode_has(opcode, (const char *const[]){__VA_ARGS__, NULL})
bool ferry_ptx_opcode_has(const ferry_ptx_opcode *opcode, const char *const *modifiers);

#endif
