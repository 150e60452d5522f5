/* The parts of a stub that are for its porter, and no part of its signature. */
#ifndef FERRY_GENERATE_STUB_NOTES_H
#define FERRY_GENERATE_STUB_NOTES_H

#include "generate/stub.h"

/* The module's comment. */
void ferry_stub_add_head(const ferry_stub *stub, const ferry_strings *lacks, ferry_text *text);

void ferry_stub_add_constants(const ferry_declaration *declaration, const ferry_strings *scope,
                              ferry_text *text);

/* The C++ in a comment, and a panic. */
void ferry_stub_add_body(const ferry_stub *stub, ferry_text *text);

#endif
