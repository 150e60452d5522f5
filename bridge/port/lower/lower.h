/* Lowering: from the typed tree of one C++ function to a Rust function.
 *
 * Each construct is offered to the parts (see ferry_port_part) before the general rules take it.
 * Side effects become statements of their own, which go before the statement in hand.
 *
 * A helper is lowered afresh for each call, in a context that knows its caller, so a part can give
 * it whatever parameters that call needs. Translations with the same text become one function.
 *
 * All that is made here lives in the pool of port/rust/syntax.h. */
#ifndef FERRY_PORT_LOWER_LOWER_H
#define FERRY_PORT_LOWER_LOWER_H

#include "port/rust/syntax.h"
#include "port/translate.h"

typedef struct ferry_port_function ferry_port_function;
struct ferry_port_function {
    ferry_cxx_tree *tree;
    ferry_port_kernel *kernel; /* for whose sake it is lowered; obey its `caution` */
    ferry_cxx_decl *source;
    ferry_cxx_node *body; /* the source's. A rewrite in place must keep the meaning, and lasts. */

    ferry_port_function *caller; /* NULL for the kernel */
    ferry_cxx_node *call;        /* the CALL or CONSTRUCT in the caller */
    ferry_rs *lowered_call;      /* has the arguments so far; see ferry_port_pass */

    /* The FUNCTION: its part 0 is the body, and the others are the parameters. Set its
     * unsafe_reason for an `unsafe fn`. */
    ferry_rs *item;
    ferry_rs *block; /* where statements go now */
    unsigned axes;   /* of a kernel's launches */

    void *memory;  /* the state of ferry_port_memory_part */
    void *threads; /* and that of ferry_port_threads_part */
    struct ferry_port_locals *locals;
    struct ferry_port_unit *unit;
};

/* What is done with an lvalue. */
typedef enum {
    FERRY_PORT_READ,
    FERRY_PORT_WRITE,
    FERRY_PORT_UPDATE, /* both: `load` and `store` are each evaluated once */
    FERRY_PORT_BORROW  /* as &mut, so there can be no `store` */
} ferry_port_use;

typedef struct {
    ferry_rs *load;  /* its value; unless there is a `store`, a place that can be assigned to */
    ferry_rs *store; /* a statement with a HOLE for the value, such as a[i].set(HOLE) */
} ferry_port_place;

/* Any hook may be NULL. One that gives false or NULL has declined, and must have emitted nothing.
 */
typedef struct {
    /* Before the parameters. For a helper, the arguments may be lowered in `function->caller`. */
    void (*begin)(ferry_port_function *function);

    /* Adds none, one or more parameters in the place of a C++ one, with ferry_port_pass.
     * `parameter` is NULL for `this`, and `argument` is NULL in a kernel. */
    bool (*parameter)(ferry_port_function *function, ferry_cxx_decl *parameter,
                      ferry_cxx_node *argument);

    /* Each statement, DECLARE too, and each expression whose value is not used. Its comments go to
     * the first statement that is emitted. */
    bool (*statement)(ferry_port_function *function, ferry_cxx_node *node);

    /* Each expression that is not an lvalue: LOAD casts and calls too. */
    ferry_rs *(*value)(ferry_port_function *function, ferry_cxx_node *node);

    /* Each lvalue, from the outside in: a[i].x, and if that is declined, a[i]. */
    bool (*place)(ferry_port_function *function, ferry_cxx_node *node, ferry_port_use use,
                  ferry_port_place *place);

    /* After the body, and before tidying. Parameters and their attributes can still change.
     * After a failure it is called too, even if `begin` was not. */
    void (*end)(ferry_port_function *function);
} ferry_port_part;

/* They are asked in this order, but `end` in the other. */
extern const ferry_port_part ferry_port_tensor_part;  /* WMMA, mma.sync and ldmatrix */
extern const ferry_port_part ferry_port_threads_part; /* shared memory, barriers, warps, textures */
extern const ferry_port_part ferry_port_memory_part;  /* pointers, buffers, atomics, indices */

/* The general rules know no pointers, but they do know local arrays, `*this`, and references to
 * what has a Rust place: T & is &mut T, and const T & is T. */

/* Expressions. Each result has its `type`, which is what ferry_port_type gives for the node's. */

/* The value of any expression; an lvalue is read. */
ferry_rs *ferry_port_value(ferry_port_function *function, ferry_cxx_node *node);

/* Likewise, but it calls nothing that has effects, so it may be copied. */
ferry_rs *ferry_port_pure_value(ferry_port_function *function, ferry_cxx_node *node);

/* An integer as a usize, with no needless cast. A negative one wraps. */
ferry_rs *ferry_port_index(ferry_port_function *function, ferry_cxx_node *node);

ferry_port_place ferry_port_lvalue(ferry_port_function *function, ferry_cxx_node *node,
                                   ferry_port_use use);

/* C++'s conversion between two arithmetic types. */
ferry_rs *ferry_port_convert(ferry_port_function *function, ferry_rs *value,
                             const ferry_cxx_type *from, const ferry_cxx_type *to);

/* Whether evaluating it may write anything, or synchronise. */
bool ferry_port_has_effects(const ferry_cxx_node *node);

/* Whether anything in `within` may change the local variable: by assignment, through a reference,
 * or since its address is taken. For a pointer, that is the pointer itself. */
bool ferry_port_changes(const ferry_cxx_node *within, const ferry_cxx_decl *variable);

/* Statements */

/* Adds a statement to the current block: before the one that is being lowered. */
void ferry_port_emit(ferry_port_function *function, ferry_rs *statement);

/* Emits `let name = value`, with a fresh name like `hint`, and gives that name. */
ferry_rs *ferry_port_hoist(ferry_port_function *function, const char *hint, ferry_rs *value);

/* Emits a statement, or an expression whose value is not used. */
void ferry_port_statement(ferry_port_function *function, ferry_cxx_node *node);

/* A BLOCK with a scope of its own, for a C++ block or any one statement. */
ferry_rs *ferry_port_block(ferry_port_function *function, ferry_cxx_node *node);

/* What is emitted between these two goes to a new BLOCK with a scope of its own. */
typedef struct {
    ferry_rs *outer;
    size_t name_count;
} ferry_port_scope;
ferry_port_scope ferry_port_open(ferry_port_function *function);
ferry_rs *ferry_port_close(ferry_port_function *function, ferry_port_scope scope);

/* The body of a C++ loop for a Rust loop that a part makes: `loop` is the FOR, WHILE or LOOP, which
 * gets the body as its last part, and a label if it needs one. */
void ferry_port_loop_body(ferry_port_function *function, ferry_cxx_node *source, ferry_rs *loop);

/* Types */

/* The Rust type of a value, with no aliases; a struct is defined at its first use. A bool is a
 * `bool`, and a pointer a raw one. */
const char *ferry_port_type(ferry_port_function *function, const ferry_cxx_type *type);

/* The same, or NULL if that would define a struct. */
const char *ferry_port_known_type(ferry_port_function *function, const ferry_cxx_type *type);

/* The type as a declaration should spell it, with the program's aliases. `in_memory` is for the
 * elements of buffers and tiles, where a bool is a Bool. A struct's bool fields are always Bool.
 * The general rules convert on reading and writing a place whose `load` has the type "Bool". */
const char *ferry_port_declared_type(ferry_port_function *function, const ferry_cxx_type *type,
                                     bool in_memory);

const char *ferry_port_field_name(ferry_port_function *function, const ferry_cxx_decl *field);

/* The path of a type's function: Pairs::<Half, 2>::new. */
const char *ferry_port_associated(const char *type, const char *name);

/* The value of that type whose bits are all zero. */
ferry_rs *ferry_port_zero(ferry_port_function *function, const ferry_cxx_type *type);

/* Names. No local hides another, so a lowered expression means the same in any inner scope. */

/* Names a variable in the current scope. The general rules then lower it as that name. */
const char *ferry_port_declare(ferry_port_function *function, const ferry_cxx_decl *variable);

/* The name that it was declared with, or NULL. */
const char *ferry_port_name_of(const ferry_port_function *function, const ferry_cxx_decl *variable);

/* A name in snake case, like `hint`, that is free in the current scope. */
const char *ferry_port_fresh(ferry_port_function *function, const char *hint);

/* One that is free in the whole function, for a parameter that is added late. */
const char *ferry_port_fresh_everywhere(ferry_port_function *function, const char *hint);

/* From now on the general rules lower the variable, or `*this` for NULL, as a copy of `place`. */
void ferry_port_bind(ferry_port_function *function, const ferry_cxx_decl *variable,
                     ferry_port_place place);

/* Likewise, but by lowering `expression` again at each use. */
void ferry_port_substitute(ferry_port_function *function, const ferry_cxx_decl *variable,
                           ferry_cxx_node *expression);

/* Adds a PARAMETER, at any time until `end`. A helper's caller passes `argument` for it, which was
 * lowered in the caller. For a kernel it is NULL. */
void ferry_port_pass(ferry_port_function *function, ferry_rs *parameter, ferry_rs *argument);

/* Findings. `node` gives the place, and may be NULL for the function's. */

/* Makes the kernel a stub. The text names the construct: "a call through a function pointer".
 * Lowering goes on, with the placeholder that this gives, and the first reason stands. */
ferry_rs *ferry_port_refuse(ferry_port_function *function, const ferry_cxx_node *node,
                            const char *format, ...) FERRY_PRINTF(3, 4);

/* Likewise, but the kernel is translated again at `level`, which must be beyond the present one.
 * For FERRY_PORT_RAW the text becomes the reason for `unsafe`. */
ferry_rs *ferry_port_retry(ferry_port_function *function, ferry_port_caution level,
                           const ferry_cxx_node *node, const char *format, ...) FERRY_PRINTF(4, 5);

/* Whether either has been called, so that this attempt will be thrown away. */
bool ferry_port_has_failed(const ferry_port_function *function);

/* Tells the user, once for each place and text. */
void ferry_port_report(ferry_port_function *function, ferry_port_note_kind kind,
                       const ferry_cxx_node *node, const char *format, ...) FERRY_PRINTF(4, 5);

/* The kernel's track is no better than this. `unsafe` is noticed without it. */
void ferry_port_limit_track(ferry_port_function *function, ferry_port_track track);

#endif
