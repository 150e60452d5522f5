/* What the files of port/generic share. A "row" is an array with an entry for each instance. */
#ifndef FERRY_PORT_GENERIC_UNIFIER_H
#define FERRY_PORT_GENERIC_UNIFIER_H

#include "port/generic/generic.h"

typedef struct {
    const char **arguments; /* a row */
    const char *type;       /* of a const generic; otherwise NULL */
    const char **bounds;
    size_t bound_count;
} ferry_generic_parameter;

/* One function that is being made. */
typedef struct {
    const ferry_cxx_decl *const *sources; /* a row */
    const ferry_rs *first;                /* the first instance's */
    struct ferry_generic_use {
        ferry_generic_parameter *parameter;
        const char *name;
    } * uses;
    size_t use_count;
    const char **varying; /* the variables whose types differ */
    size_t varying_count;
} ferry_generic_scope;

typedef struct {
    const ferry_port_item **items;
    size_t count;
} ferry_generic_items;

/* A first run finds whether it can be done, and the bounds. A second `commits`: it adds items. */
typedef struct {
    ferry_port_function *context;
    size_t count; /* of instances */
    bool commits, has_failed;
    ferry_generic_parameter **parameters;
    size_t parameter_count;
    ferry_generic_scope *scope;
    ferry_generic_items replaced, kept; /* of the functions that the instances call */
} ferry_generic_unifier;

/* parameters.c */

bool ferry_generic_agree(const ferry_generic_unifier *self, const char *const *texts);

/* The parameter for a row of types, or of values of that type. It fails, but gives one all the
 * same, if there can be none. */
ferry_generic_parameter *ferry_generic_parameter_of(ferry_generic_unifier *self,
                                                    const char *const *arguments, const char *type);
void ferry_generic_require(ferry_generic_parameter *parameter, const char *bound);

/* Its name in the function in hand, which then has it. */
const char *ferry_generic_name(ferry_generic_unifier *self, ferry_generic_parameter *parameter);

/* The one text for a row of texts that differ only in types, and in arrays' lengths or a view's
 * steps. */
const char *ferry_generic_text(ferry_generic_unifier *self, const char *const *texts);

/* The declarations of the scope's parameters, or NULL. */
const char *ferry_generic_declarations(const ferry_generic_scope *scope);

/* values.c */

/* The name of the template's parameter that has that row of values, or NULL. */
const char *ferry_generic_value_name(const ferry_generic_unifier *self, const char *const *words);

/* What stands for a row of whole numbers; NULL if they are none. An array's length cannot be a
 * cast.
 */
ferry_rs *ferry_generic_value(ferry_generic_unifier *self, const char *const *words,
                              const char *type, bool may_cast);

/* If the statements declare one constant with different values, it becomes a parameter. */
bool ferry_generic_take_constant(ferry_generic_unifier *self, const char *const *statements);

/* trees.c */

/* The one function for a row of them. `scope` has their sources, and gets the rest. */
ferry_rs *ferry_generic_function(ferry_generic_unifier *self, ferry_rs *const *functions,
                                 ferry_generic_scope *scope);

/* helpers.c */

/* The text of the one call for a row of calls of the program's functions. */
const char *ferry_generic_call(ferry_generic_unifier *self, ferry_rs *const *calls);

/* Adds the functions that the node calls, and those that they call. */
void ferry_generic_keep_callees(ferry_generic_items *kept, const ferry_rs *node);

bool ferry_generic_contains(const ferry_generic_items *list, const ferry_port_item *item);

/* Two lists of generic parameters or arguments, of which either may be NULL, as one. */
const char *ferry_generic_join(const char *first, const char *second);

#endif
