/* What the general rules of lowering share among themselves. */
#ifndef FERRY_PORT_LOWER_RULES_H
#define FERRY_PORT_LOWER_RULES_H

#include "port/analysis/effects.h"
#include "port/items/items.h"

/* What a variable stands for. */
typedef struct {
    const ferry_cxx_decl *variable; /* NULL for *this */
    const char *name;
    ferry_port_place place;
    ferry_cxx_node *expression;        /* is lowered in its place */
    const ferry_cxx_node *initialiser; /* if it never changes */
    struct ferry_port_lambda *lambda;
} ferry_port_binding;

/* A statement that `break`, `continue`, `goto` or an inlined `return` can leave. */
typedef struct ferry_port_target {
    const ferry_cxx_node *source;
    ferry_rs *lowered;    /* a loop, or a BLOCK that gets a label if a jump needs one */
    const char *hint;     /* for that label */
    ferry_cxx_node *step; /* a `continue` must first do this, */
    ferry_cxx_node *test; /* and leave the loop unless this holds */
    bool is_labelled;     /* a BLOCK that may get a label, so that jumps across it need one too */
    struct ferry_port_target *outer;
} ferry_port_target;

/* A node that is lowered as a name: an argument, in the function that is made of a macro. */
typedef struct {
    const ferry_cxx_node *node;
    const char *name;
} ferry_port_stand_in;

/* A closure that is made of a macro, or a constant of a template's value. */
typedef struct {
    const char *key;
    ferry_rs *let;
} ferry_port_formula;

typedef struct ferry_port_locals {
    ferry_port_binding *bindings;
    size_t binding_count;
    const char **names; /* in scope */
    size_t name_count;
    const char **all_names, **lasting_names;
    size_t all_name_count, lasting_name_count;
    ferry_port_target *target;
    const char **labels;
    size_t label_count;

    /* The statement in hand, if its x++ can wait until after it, and where those wait. */
    const ferry_cxx_node *full_expression;
    ferry_rs *full_block, *postponed;

    ferry_port_stand_in *stand_ins;
    size_t stand_in_count;
    ferry_port_formula *formulas, *template_values;
    size_t formula_count, template_value_count;
    bool is_constant; /* the text must be a Rust constant */
    bool is_plain;    /* the parts are not asked */
    bool recurses;
    bool is_generic;   /* the template's values are const generics */
    bool drops_result; /* the function gives back an argument, which its callers have anyway */
    const ferry_cxx_node *inlined_body; /* of the innermost call that is being inlined */
} ferry_port_locals;

#define FERRY_PORT_PART_COUNT 3
extern const ferry_port_part *const ferry_port_parts[FERRY_PORT_PART_COUNT];

/* context.c */

/* A context in which nothing is declared. `like` gives the tree, the kernel and the unit. */
ferry_port_function *ferry_port_function_new(const ferry_port_function *like,
                                             ferry_cxx_decl *source);
ferry_port_binding *ferry_port_binding_new(ferry_port_function *function,
                                           const ferry_cxx_decl *variable);
ferry_port_binding *ferry_port_binding_of(const ferry_port_function *function,
                                          const ferry_cxx_decl *variable);

/* What a NAME or a THIS is bound as. That is NULL for the function's own `this`, and the method for
 * that of one which is being inlined. */
const ferry_cxx_decl *ferry_port_variable_of(const ferry_port_function *function,
                                             const ferry_cxx_node *node);

/* An item's name, as a path if a local or a generic parameter hides it. */
const char *ferry_port_item_path(const ferry_port_function *function, const ferry_port_item *item);

/* types.c */

#define FERRY_PORT_GENERIC_FLOAT "T"

/* As ferry_port_declared_type, with the lengths of an array as the declaration names them. */
const char *ferry_port_variable_type(ferry_port_function *function, const ferry_cxx_decl *variable,
                                     bool in_memory);

/* Whether a field has a place in the Rust struct. An empty base has none. */
bool ferry_port_is_stored(const ferry_cxx_decl *field);

/* Whether the record is one of CUDA's vectors, which the prelude has. */
bool ferry_port_is_vector(const ferry_cxx_decl *record);

/* A value for a field or an element in memory, where a bool is a Bool. */
ferry_rs *ferry_port_stored(ferry_rs *value, const ferry_cxx_type *type);

/* constants.c */

ferry_rs *ferry_port_literal(ferry_port_function *function, const ferry_cxx_node *node);
ferry_rs *ferry_port_constant(ferry_port_function *function, const ferry_cxx_value *value,
                              const ferry_cxx_type *type);

/* `spelling` is used if it gives that value; it may be NULL. */
ferry_rs *ferry_port_float(double value, const char *type, const char *spelling);

/* For an enumerator, or a global that is const. */
ferry_rs *ferry_port_named_constant(ferry_port_function *function, const ferry_cxx_node *name);

/* For a node that is a template's parameter, or a macro that is a constant; or NULL. */
ferry_rs *ferry_port_symbolic_constant(ferry_port_function *function, ferry_cxx_node *node);

/* The length of `type`, which is `depth` levels into the variable's, as its declaration names it.
 */
ferry_rs *ferry_port_length(ferry_port_function *function, const ferry_cxx_decl *variable,
                            const ferry_cxx_type *type, size_t depth);

/* templates.c */

bool ferry_port_can_be_generic(const ferry_port_function *function);

/* The template's parameter that an array's length is, or NULL. */
ferry_cxx_node *ferry_port_length_parameter(ferry_cxx_node *length);

/* For a node that is a template's parameter. */
ferry_rs *ferry_port_template_value(ferry_port_function *function, const ferry_cxx_node *node);

/* Declares the constants that it has made. */
void ferry_port_place_template_values(ferry_port_function *function);

/* macros.c: a call of the function that is made of the node's macro, or NULL. */
ferry_rs *ferry_port_macro_call(ferry_port_function *function, ferry_cxx_node *node);

/* Likewise for the subscript of an INDEX. */
ferry_rs *ferry_port_subscript(ferry_port_function *function, ferry_cxx_node *element,
                               bool as_usize);

/* Declares the closures that those two have made, each as early as it can be. */
void ferry_port_place_formulas(ferry_port_function *function);

/* convert.c */

ferry_rs *ferry_port_cast(ferry_port_function *function, ferry_cxx_node *node);

/* The bool from which an integer was converted, or NULL. */
ferry_rs *ferry_port_as_bool(ferry_rs *value);

/* expression.c */

/* The value, without a look at the node's macro, and without asking the parts. */
ferry_rs *ferry_port_general_value(ferry_port_function *function, ferry_cxx_node *node);

/* `left op right`, in that type. */
ferry_rs *ferry_port_operate(ferry_rs *left, ferry_cxx_operator op, ferry_rs *right);

/* nvcc reads operands and arguments from left to right, even where C++ leaves the order open. A
 * later one has emitted the statements from `mark` on. This moves before those each `earlier` one
 * that has effects, or that they may change. */
void ferry_port_keep_order(ferry_port_function *function, ferry_rs **earlier, size_t count,
                           size_t mark);

/* Likewise for a place or a reference, of which only the indices move. */
void ferry_port_keep_place(ferry_port_function *function, ferry_rs *place, size_t mark);

/* Does that for the parts of `list`, and adds the later `operand`. */
void ferry_port_add_operand(ferry_port_function *function, ferry_rs *list, size_t mark,
                            ferry_rs *operand);

/* A BLOCK that has the node's value. */
ferry_rs *ferry_port_value_block(ferry_port_function *function, ferry_cxx_node *node);

/* place.c */

ferry_port_place ferry_port_general_place(ferry_port_function *function, ferry_cxx_node *node,
                                          ferry_port_use use);
ferry_rs *ferry_port_load(ferry_port_place place);
void ferry_port_store(ferry_port_function *function, ferry_port_place place, ferry_rs *value);

/* Whether the x++ of a[x++] = y can be a statement after this one. */
bool ferry_port_can_postpone(const ferry_port_function *function, const ferry_cxx_node *target);

/* Emits an ASSIGN, ++ or --. Gives its value if that is `wanted`. */
ferry_rs *ferry_port_assign(ferry_port_function *function, ferry_cxx_node *node, bool wanted);

/* The lvalue, with each index that may change replaced by a variable that is declared now. */
ferry_cxx_node *ferry_port_pin(ferry_port_function *function, ferry_cxx_node *lvalue);

/* statement.c */

/* Declares a variable as C++ would, with an initialiser that may be NULL. */
void ferry_port_define(ferry_port_function *function, ferry_cxx_decl *variable,
                       ferry_cxx_node *initialiser);

/* Emits the children of a BLOCK from `first` to before `end`. */
void ferry_port_statements(ferry_port_function *function, ferry_cxx_node *block, size_t first,
                           size_t end);
void ferry_port_emit_comment(ferry_port_function *function, const char *comment);

/* loop.c, jump.c */

void ferry_port_loop(ferry_port_function *function, ferry_cxx_node *node);
void ferry_port_switch(ferry_port_function *function, ferry_cxx_node *node);
void ferry_port_jump(ferry_port_function *function, ferry_cxx_node *node);

/* Emits `if !test { break; }` for the innermost loop. */
void ferry_port_break_unless(ferry_port_function *function, ferry_cxx_node *test);

/* call.c, function.c, inline.c. A call with no value gives NULL, and has been emitted. */

ferry_rs *ferry_port_call(ferry_port_function *function, ferry_cxx_node *node);
ferry_port_place ferry_port_call_place(ferry_port_function *function, ferry_cxx_node *node,
                                       ferry_port_use use);

/* Whether a call may write through one argument what another refers to. */
bool ferry_port_arguments_conflict(const ferry_port_function *function, const ferry_cxx_node *call);

/* The callee's name, or a word for it if it is an operator or a constructor. */
const char *ferry_port_plain_name(const ferry_cxx_node *call);

/* Computes beforehand each argument that reads what an earlier one borrows. */
void ferry_port_end_conflicts(ferry_port_function *caller, ferry_rs *call);

/* Fills in `function->item`, which is then tidy, and has FERRY_PORT_OWN_NAME for its name. With
 * `is_operator`, its first parameter is `self`, as a trait wants it. */
void ferry_port_lower(ferry_port_function *function, bool is_operator);

/* The generic arguments that the lowered function needs, as `caller` would write them; or NULL.
 * For a kernel, `caller` is NULL. */
const char *ferry_port_generic_arguments(ferry_port_function *function,
                                         const ferry_port_function *caller);

/* The index of the argument that a function gives back by reference, as `a += b` does; or -1. */
int ferry_port_returned_argument(const ferry_cxx_decl *callee);

/* Whether a call must be replaced by the function's body, and that replacement. */
bool ferry_port_needs_inlining(ferry_port_function *function, ferry_cxx_node *call);
ferry_rs *ferry_port_inline(ferry_port_function *function, ferry_cxx_node *call);

/* The place that an accessor of one line gives. */
ferry_port_place ferry_port_inline_place(ferry_port_function *function, ferry_cxx_node *call,
                                         ferry_port_use use);

/* Declares a variable that holds a local lambda. False if the initialiser is none. */
bool ferry_port_define_lambda(ferry_port_function *function, ferry_cxx_decl *variable,
                              ferry_cxx_node *initialiser);

#endif
