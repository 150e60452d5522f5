/* A Rust kernel with a C++ kernel's signature, and a body that panics. */
#ifndef FERRY_GENERATE_STUB_H
#define FERRY_GENERATE_STUB_H

#include "generate/rust_types.h"
#include "program/declaration.h"

typedef struct {
    const ferry_program *program;
    const ferry_declaration *declaration;
    const char *name;
    const char *target; /* for `replaces` */
    const char *nulls;  /* as a profile's record has them; may be NULL */
    bool raw;
    bool along_y; /* its threads run along y, as those of Kokkos do */
} ferry_stub;

/* Adds a whole module to `text`, and to `lacks` what the stub had to do without, with the cure. */
void ferry_stub_write(const ferry_stub *stub, ferry_rust_types *types, ferry_text *text,
                      ferry_strings *lacks);

#endif
