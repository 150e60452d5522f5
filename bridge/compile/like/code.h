/* A PTX module as pairing sees it: what each instruction does to floats, worked out once. */
#ifndef FERRY_COMPILE_LIKE_CODE_H
#define FERRY_COMPILE_LIKE_CODE_H

#include "compile/like/evaluate.h"
#include "ptx/flow.h"

typedef enum {
    FERRY_LIKE_OTHER,
    FERRY_LIKE_SUM, /* these three round to nearest */
    FERRY_LIKE_PRODUCT,
    FERRY_LIKE_FMA,
    FERRY_LIKE_QUOTIENT, /* div, rcp or rsqrt; this and the next are of f32 values */
    FERRY_LIKE_ROOT,
    FERRY_LIKE_MOVE, /* these three hand a product on */
    FERRY_LIKE_NEGATION,
    FERRY_LIKE_SELECTION,
    FERRY_LIKE_LOAD,
    FERRY_LIKE_STORE,
    FERRY_LIKE_CAST, /* of an address */
    FERRY_LIKE_CALL,
    FERRY_LIKE_JUMP,
    FERRY_LIKE_END
} ferry_like_role;

typedef struct {
    ferry_like_role role;
    ferry_like_evaluator *evaluate;
    bool subtracts;
    bool is_product; /* a sum can take it in: a product, x + x, or an f32 quotient */
} ferry_like_step;

typedef struct {
    const ferry_ptx_function *ptx;
    ferry_like_step *steps;
    ferry_ptx_flow flow; /* in which no check fails */
} ferry_like_function;

/* Starts as {module}. */
typedef struct {
    const ferry_ptx_module *module;
    ferry_like_function *functions;
} ferry_like_code;

const ferry_like_function *ferry_like_function_of(ferry_like_code *code,
                                                  const ferry_ptx_function *function);

/* A kernel, and then each defined function that it can call by name. Free the array. */
const ferry_ptx_function **ferry_like_reach(const ferry_ptx_module *module,
                                            const ferry_ptx_function *kernel, size_t *count);

void ferry_like_code_free(ferry_like_code *code);

#endif
