/* Polynomials with integer coefficients, in which indices and guards are written.
 *
 * They never change, and live in the pool of port/rust/syntax.h. NULL stands for one that is not
 * known or is too large, and any operation on it gives NULL or false. */
#ifndef FERRY_PORT_FLOW_POLY_H
#define FERRY_PORT_FLOW_POLY_H

#include "program/source/tree.h"

typedef struct ferry_poly ferry_poly;

/* Each kind is a bit, so that a set of kinds is a mask. */
typedef enum {
    FERRY_ATOM_THREAD = 1,     /* threadIdx */
    FERRY_ATOM_BLOCK = 2,      /* blockIdx */
    FERRY_ATOM_GLOBAL = 4,     /* blockIdx * blockDim + threadIdx */
    FERRY_ATOM_BLOCK_SIZE = 8, /* blockDim */
    FERRY_ATOM_GRID_SIZE = 16, /* gridDim */
    FERRY_ATOM_PARAMETER = 32, /* an integer among the kernel's parameters */
    FERRY_ATOM_FRACTION = 64,  /* dividend / divisor, of parameters and constants */
    FERRY_ATOM_QUOTIENT = 128, /* dividend / divisor, of a thread's coordinate */
    FERRY_ATOM_COUNTER = 256,  /* the number of a loop's iteration, from 0 */
    FERRY_ATOM_UNKNOWN = 512,
    FERRY_ATOM_COORDINATES = FERRY_ATOM_THREAD | FERRY_ATOM_BLOCK | FERRY_ATOM_GLOBAL,
    FERRY_ATOM_SIZES = FERRY_ATOM_BLOCK_SIZE | FERRY_ATOM_GRID_SIZE,
    FERRY_ATOM_ARGUMENTS = FERRY_ATOM_PARAMETER | FERRY_ATOM_FRACTION,
    FERRY_ATOM_UNIFORM = FERRY_ATOM_SIZES | FERRY_ATOM_ARGUMENTS
} ferry_atom_kind;

/* A kernel's parameter, or a field of one at any depth. */
typedef struct ferry_flow_path {
    const struct ferry_flow_path *outer;
    const ferry_cxx_decl *decl;
    bool is_element; /* of the array `outer`, which has the same `decl` */
    size_t index;
} ferry_flow_path;

typedef struct {
    ferry_atom_kind kind;
    size_t id; /* orders them; a later one has a greater id */
    unsigned axis;
    bool is_cyclic; /* a coordinate plus any multiple of its extent, as in a grid-stride loop */
    bool is_shift;  /* a FRACTION by a power of two that rounds down, as >> and & do */
    const ferry_flow_path *path;
    const ferry_poly *dividend, *divisor;
} ferry_atom;

enum {
    FERRY_POLY_MAX_DEGREE = 6
};

typedef struct {
    int64_t coefficient;
    size_t degree;
    const ferry_atom *factors[FERRY_POLY_MAX_DEGREE]; /* by id */
} ferry_poly_term;

/* The terms of the highest degree come first. Zero has none. */
struct ferry_poly {
    size_t count;
    ferry_poly_term terms[];
};

const ferry_poly *ferry_poly_constant(int64_t value);
const ferry_poly *ferry_poly_atom(const ferry_atom *atom);
const ferry_poly *ferry_poly_of_term(ferry_poly_term term);
const ferry_poly *ferry_poly_add(const ferry_poly *a, const ferry_poly *b);
const ferry_poly *ferry_poly_subtract(const ferry_poly *a, const ferry_poly *b);
const ferry_poly *ferry_poly_multiply(const ferry_poly *a, const ferry_poly *b);
const ferry_poly *ferry_poly_offset(const ferry_poly *a, int64_t by);

/* The q with a = q * b + rest, in which no term of `rest` is a multiple of b's first. `rest` may be
 * NULL: the division must then be exact. */
const ferry_poly *ferry_poly_divide(const ferry_poly *a, const ferry_poly *b,
                                    const ferry_poly **rest);

/* What multiplies `atom` in the terms that have it. */
const ferry_poly *ferry_poly_coefficient(const ferry_poly *a, const ferry_atom *atom);

/* The terms that have no atoms but of these kinds. */
const ferry_poly *ferry_poly_only(const ferry_poly *a, unsigned kinds);

/* Term by term, the lesser coefficient. */
const ferry_poly *ferry_poly_least(const ferry_poly *a, const ferry_poly *b);

/* The greatest product of a number and atoms that divides each term of both. */
const ferry_poly *ferry_poly_common_factor(const ferry_poly *a, const ferry_poly *b);

/* The first atom of one of these kinds, or NULL. */
const ferry_atom *ferry_poly_find(const ferry_poly *a, unsigned kinds);

bool ferry_poly_equal(const ferry_poly *a, const ferry_poly *b);
bool ferry_poly_is(const ferry_poly *a, int64_t value);
bool ferry_poly_has_only(const ferry_poly *a, unsigned kinds);

/* `value` may be NULL. */
bool ferry_poly_is_constant(const ferry_poly *a, int64_t *value);

/* Whether no coefficient is negative. */
bool ferry_poly_is_natural(const ferry_poly *a);

#endif
