/* The name and parameter types of a C++ kernel, from its symbol. */
#ifndef FERRY_KERNEL_SIGNATURE_H
#define FERRY_KERNEL_SIGNATURE_H

#include "base/text.h"

typedef struct {
    char *symbol;
    char *name;               /* "hydro::flux<double, 2>", "each<solve::{lambda(int)#2}>" */
    char *full_name;          /* with the parameters of each function that holds a lambda */
    char *unqualified;        /* "flux" */
    bool typed;               /* false where the symbol has no types, as for extern "C" */
    ferry_strings parameters; /* as the demangler spells them: "double const*", "int" */
} ferry_signature;

/* Never fails: a symbol that cannot be demangled is its own name, and is not typed. */
void ferry_signature_parse(const char *symbol, ferry_signature *signature);
void ferry_signature_free(ferry_signature *signature);

/* "hydro::flux<double, 2>(const double *, int)"; for a lambda's kernel, its full name. Free it. */
char *ferry_signature_spell(const ferry_signature *signature);

/* One of `parameters` as people write it: "const double *". Free it. */
char *ferry_signature_spell_type(const char *whole);

/* Any mangled name; NULL if it is none. Free it. */
char *ferry_signature_demangle(const char *symbol);

/* The symbol without what -rdc puts before that of a static kernel. */
const char *ferry_signature_inner_symbol(const char *symbol);

/* Takes out the inline namespaces in which Thrust, CUB and libcu++ name their release and nvcc's
 * targets, such as CUB_300001_SM_900. Names are compared without them. */
void ferry_signature_drop_releases(char *name);

/* Whether two spellings are of one type, be they a demangler's or a compiler's. */
bool ferry_signature_same_type(const char *a, const char *b);

/* Adds each lambda in its name, as "solve::{lambda(int)#2}". */
void ferry_signature_lambdas(const ferry_signature *signature, ferry_strings *lambdas);

/* Adds each of its template arguments. */
void ferry_signature_arguments(const ferry_signature *signature, ferry_strings *arguments);

/* Whether `target` names this kernel. A target gives as much as it needs to of the namespaces
 * (innermost first; a leading :: gives all), the template arguments and the parameter list.
 * Spacing and the place of const do not matter. The symbol itself is a target too, and so is a
 * lambda that the kernel was instantiated with, as in "solve::{lambda#2}". */
bool ferry_signature_matches(const ferry_signature *signature, const char *target);

#endif
