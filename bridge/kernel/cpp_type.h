/* What a demangled C++ type says about the bytes behind it. */
#ifndef FERRY_KERNEL_CPP_TYPE_H
#define FERRY_KERNEL_CPP_TYPE_H

#include "kernel/manifest.h"

#define FERRY_CPP_DEEPEST 8

typedef enum {
    FERRY_CPP_NUMBER, /* a built-in type, or an array or CUDA vector of one */
    FERRY_CPP_VOID,   /* also a function */
    FERRY_CPP_NAMED   /* a struct, class, union or enum: a symbol does not say which */
} ferry_cpp_base;

/* A base type behind some levels of pointers. References count as pointers. */
typedef struct {
    unsigned levels;
    bool to_const[FERRY_CPP_DEEPEST]; /* whether each level points to const, outermost first */
    ferry_cpp_base base;
    ferry_type_kind kind; /* NUMBER */
    unsigned size;        /* NUMBER: of one scalar */
    bool any_sign;        /* NUMBER: plain char */
    const char *rust;     /* NUMBER: the scalar's Rust name */
    unsigned lanes;       /* NUMBER: of a CUDA vector; else 0 */
    uint64_t extent;      /* the product of all array bounds; 1 if there are none */
    size_t base_length;   /* of the base type's name, with which the demangled type begins */
} ferry_cpp_type;

ferry_cpp_type ferry_cpp_type_parse(const char *demangled);

#endif
