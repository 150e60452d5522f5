/* The name and parameter types of a C++ kernel, from its symbol. */
#ifndef FERRY_IMAGE_SIGNATURE_H
#define FERRY_IMAGE_SIGNATURE_H

#include "core/text.h"

typedef struct {
    char *symbol;
    char *name;               /* "hydro::flux<double, 2>" */
    char *unqualified;        /* "flux" */
    bool typed;               /* false where the symbol has no types, as for extern "C" */
    ferry_strings parameters; /* as the demangler spells them: "double const*", "int" */
} ferry_signature;

/* Never fails: a symbol that cannot be demangled is its own name, and is not typed. */
void ferry_signature_parse(const char *symbol, ferry_signature *signature);
void ferry_signature_free(ferry_signature *signature);

/* "hydro::flux<double, 2>(const double *, int)". Free it. */
char *ferry_signature_spell(const ferry_signature *signature);

/* One of `parameters` as people write it: "const double *". Free it. */
char *ferry_signature_spell_type(const char *type);

/* Whether `target` names this kernel. A target gives as much as it needs to of the namespaces
 * (innermost first; a leading :: gives all), the template arguments and the parameter list.
 * Spacing and the place of const do not matter. The symbol itself is a target too. */
bool ferry_signature_matches(const ferry_signature *signature, const char *target);

#endif
