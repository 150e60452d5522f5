/* The typed tree of the C++ that kernels reach, as the device compiler sees it.
 *
 * One tree holds all the sources of a program. What several files take from one header is one
 * declaration, so declarations and types are compared by their addresses. Templates appear only as
 * their instances. Everything lives in the tree's arena, and nodes may be made and rewritten.
 *
 * The tree has fewer forms than C++:
 *   (a)                 a, with is_parenthesised
 *   p->x, p->f()        (*p).x, (*p).f(), and a bare member x is (*this).x
 *   i[p]                p[i]
 *   int a, b;           two statements
 *   if (c) s;           if (c) { s; }, and so for else and for loops
 *   if (init; c) ...    { init; if (c) ... }, and so for switch
 *   case 1: s;          two statements, and so for default and for labels
 *   a trivial copy      a LOAD cast, or an ASSIGN, of the whole record
 *   a base class        a field with is_base
 *   for (x : range)     over anything but an array, the FOR that C++ defines it as
 * Strings are NULL, not empty, where they do not apply. */
#ifndef FERRY_PROGRAM_SOURCE_TREE_H
#define FERRY_PROGRAM_SOURCE_TREE_H

#include "base/hashmap.h"
#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct ferry_cxx_type ferry_cxx_type;
typedef struct ferry_cxx_decl ferry_cxx_decl;
typedef struct ferry_cxx_node ferry_cxx_node;

/* Inside a macro's expansion, the place where the macro is used. */
typedef struct {
    const char *file; /* absolute */
    unsigned line, column;
    unsigned begin, end; /* in bytes */
} ferry_cxx_place;

/* Comments come without their delimiters, and their lines are joined by '\n'. */
typedef struct {
    const char *before;  /* all since the previous statement; an empty line parts paragraphs */
    const char *after;   /* on the same line; for a BLOCK, on the line of its '{' */
    const char *closing; /* of a BLOCK: after its last statement */
    bool blank_line;     /* one precedes the statement and its comments */
} ferry_cxx_comments;

/* Types */

typedef enum {
    FERRY_CXX_TYPE_UNSUPPORTED, /* `spelling` says which: a member pointer, _Complex, ... */
    FERRY_CXX_TYPE_VOID,
    FERRY_CXX_TYPE_BOOL,
    FERRY_CXX_TYPE_INTEGER, /* characters too */
    FERRY_CXX_TYPE_FLOAT,
    FERRY_CXX_TYPE_NULLPTR,
    FERRY_CXX_TYPE_POINTER,
    FERRY_CXX_TYPE_REFERENCE, /* of either kind. Only declarations have it, never nodes. */
    FERRY_CXX_TYPE_ARRAY,
    FERRY_CXX_TYPE_RECORD, /* struct, class, union or closure; float3 and __half too */
    FERRY_CXX_TYPE_ENUM,
    FERRY_CXX_TYPE_FUNCTION
} ferry_cxx_type_kind;

typedef enum {
    FERRY_CXX_SUGAR_NONE,
    FERRY_CXX_SUGAR_ALIAS,    /* a typedef or a using: size_t, real_t */
    FERRY_CXX_SUGAR_PARAMETER /* a template's parameter: T */
} ferry_cxx_sugar;

/* Interned. Sugar hides nothing: `real_t` has the kind and the size of `double`. */
struct ferry_cxx_type {
    ferry_cxx_type_kind kind;
    size_t size, align; /* in bytes; 0 if incomplete */
    bool is_signed;     /* INTEGER, ENUM */
    bool is_char;       /* plain `char`, which is sugar for `signed char` or `unsigned char` */
    bool is_const, is_volatile, is_restrict;
    /* What a pointer or a reference refers to, an array's element, an enum's integer type, or a
     * function's result. It keeps its sugar. */
    const ferry_cxx_type *target;
    size_t length;        /* ARRAY; 0 for `[]` */
    ferry_cxx_decl *decl; /* RECORD, ENUM */
    const char *spelling; /* in C++, for messages */

    ferry_cxx_sugar sugar;
    const char *name;              /* of the alias or the template's parameter */
    ferry_cxx_decl *alias;         /* SUGAR_ALIAS */
    const ferry_cxx_type *meaning; /* what the name stands for, which may be sugar again */

    const ferry_cxx_type *canonical; /* with no sugar at any depth */
    const ferry_cxx_type *plain;     /* canonical, and with no qualifier on itself */
};

/* Constants */

typedef enum {
    FERRY_CXX_VALUE_NONE,
    FERRY_CXX_VALUE_INTEGER, /* bools and enums too */
    FERRY_CXX_VALUE_FLOAT,
    FERRY_CXX_VALUE_NULL,
    FERRY_CXX_VALUE_LIST /* every element of an array, or every field of a record */
} ferry_cxx_value_kind;

typedef struct ferry_cxx_value {
    ferry_cxx_value_kind kind;
    int64_t integer; /* extended by its type's sign; cast it if that is unsigned */
    double real;     /* exact for a float too */
    struct ferry_cxx_value *items;
    size_t count;
} ferry_cxx_value;

/* Operators */

typedef enum {
    FERRY_CXX_OP_NONE,
    /* BINARY, and ASSIGN for the first ten */
    FERRY_CXX_OP_ADD,
    FERRY_CXX_OP_SUB,
    FERRY_CXX_OP_MUL,
    FERRY_CXX_OP_DIV,
    FERRY_CXX_OP_REM,
    FERRY_CXX_OP_SHL,
    FERRY_CXX_OP_SHR,
    FERRY_CXX_OP_BIT_AND,
    FERRY_CXX_OP_BIT_OR,
    FERRY_CXX_OP_BIT_XOR,
    FERRY_CXX_OP_LT,
    FERRY_CXX_OP_GT,
    FERRY_CXX_OP_LE,
    FERRY_CXX_OP_GE,
    FERRY_CXX_OP_EQ,
    FERRY_CXX_OP_NE,
    FERRY_CXX_OP_AND,
    FERRY_CXX_OP_OR,
    FERRY_CXX_OP_COMMA,
    /* UNARY */
    FERRY_CXX_OP_PLUS,
    FERRY_CXX_OP_NEGATE,
    FERRY_CXX_OP_BIT_NOT,
    FERRY_CXX_OP_NOT,
    FERRY_CXX_OP_DEREFERENCE,
    FERRY_CXX_OP_ADDRESS,
    FERRY_CXX_OP_PRE_INCREMENT,
    FERRY_CXX_OP_PRE_DECREMENT,
    FERRY_CXX_OP_POST_INCREMENT,
    FERRY_CXX_OP_POST_DECREMENT
} ferry_cxx_operator;

typedef enum {
    FERRY_CXX_CAST_NONE,
    FERRY_CXX_CAST_LOAD,    /* reads an lvalue */
    FERRY_CXX_CAST_NO_OP,   /* changes qualifiers or sugar at most; of an lvalue, it is an lvalue */
    FERRY_CXX_CAST_INTEGER, /* between integers, enums, and from bool */
    FERRY_CXX_CAST_FLOAT,
    FERRY_CXX_CAST_INTEGER_TO_FLOAT,
    FERRY_CXX_CAST_FLOAT_TO_INTEGER,
    FERRY_CXX_CAST_TO_BOOL, /* from an integer, a float or a pointer */
    FERRY_CXX_CAST_TO_VOID,
    FERRY_CXX_CAST_ARRAY_TO_POINTER,
    FERRY_CXX_CAST_FUNCTION_TO_POINTER, /* never for the callee of a CALL */
    FERRY_CXX_CAST_NULL_TO_POINTER,
    FERRY_CXX_CAST_POINTER, /* to a pointer to another type */
    FERRY_CXX_CAST_POINTER_TO_INTEGER,
    FERRY_CXX_CAST_INTEGER_TO_POINTER,
    FERRY_CXX_CAST_LVALUE_BITS, /* reinterpret_cast<T &> */
    FERRY_CXX_CAST_BITS,        /* __builtin_bit_cast, of an lvalue */
    FERRY_CXX_CAST_TO_DERIVED   /* of a pointer or an lvalue. The way back is a MEMBER. */
} ferry_cxx_cast;

typedef enum {
    FERRY_CXX_THREAD_IDX,
    FERRY_CXX_BLOCK_IDX,
    FERRY_CXX_BLOCK_DIM,
    FERRY_CXX_GRID_DIM,
    FERRY_CXX_WARP_SIZE
} ferry_cxx_builtin;

/* Statements and expressions. The comments list the children; one with a ? may be NULL. */

typedef enum {
    FERRY_CXX_UNSUPPORTED, /* `text` names Clang's construct. No children. */

    FERRY_CXX_LITERAL, /* `value`, and `text` as spelt: 1e-3f, 0xffu, 'a', true, nullptr */
    FERRY_CXX_STRING,  /* `text` has its bytes, and the type their number */
    FERRY_CXX_NAME,    /* `decl`: a variable, an enumerator or a function */
    FERRY_CXX_BUILTIN, /* `builtin` and `axis`: threadIdx.x is one node, and not an lvalue */
    FERRY_CXX_THIS,    /* a pointer */
    FERRY_CXX_MEMBER,  /* record. `decl` is the field. */
    FERRY_CXX_INDEX,   /* pointer, index. An array comes under an ARRAY_TO_POINTER cast. */
    FERRY_CXX_UNARY,   /* operand */
    FERRY_CXX_BINARY,  /* left, right */
    /* target, value. `op` is NONE for `=`. Otherwise the target is converted to `operand_type`,
     * the operation is done in that type, and the result is converted back. */
    FERRY_CXX_ASSIGN,
    FERRY_CXX_CONDITIONAL, /* condition, then, else. It may be an lvalue. */
    FERRY_CXX_CAST,        /* operand */
    /* arguments..., after the object (not its address) if `decl` is a method with a `this`.
     * Overloaded operators and conversions are calls too. An argument for a reference is an
     * lvalue. If `decl` is NULL, the first child is a pointer to the function. */
    FERRY_CXX_CALL,
    /* arguments... of the constructor `decl`. With an array's type, it makes each element.
     * A trivial default constructor is never called: there is no initialiser, or a ZERO. */
    FERRY_CXX_CONSTRUCT,
    /* A value for each field; for a union, for the field `decl`. For an array, the first elements,
     * and the rest are zero. */
    FERRY_CXX_LIST,
    FERRY_CXX_ZERO,        /* of any type: T(), {} */
    FERRY_CXX_TEMPORARY,   /* value. An lvalue that holds it, for a reference to bind to. */
    FERRY_CXX_LAMBDA,      /* a value or an lvalue for each field of the closure `decl` */
    FERRY_CXX_SIZEOF,      /* `value`, of `operand_type`. `text` is "sizeof" or "alignof". */
    FERRY_CXX_BLOCK_VALUE, /* block. GNU's ({ ...; value; }) */

    /* An expression may stand wherever a statement may. */
    FERRY_CXX_BLOCK,   /* statements... */
    FERRY_CXX_DECLARE, /* initialiser?. `decl` is the variable. */
    FERRY_CXX_IF,      /* condition, BLOCK, (BLOCK or IF)? */
    /* start?, condition?, step?, BLOCK. The start is an expression, a DECLARE, or a BLOCK of
     * several DECLAREs that is no scope. */
    FERRY_CXX_FOR,
    FERRY_CXX_FOR_EACH, /* array, BLOCK. `decl` is the variable: an element, or a reference to it */
    FERRY_CXX_WHILE,    /* condition, BLOCK */
    FERRY_CXX_DO,       /* BLOCK, condition */
    FERRY_CXX_SWITCH,   /* value, BLOCK */
    FERRY_CXX_CASE,     /* constant */
    FERRY_CXX_DEFAULT,
    FERRY_CXX_BREAK,
    FERRY_CXX_CONTINUE,
    FERRY_CXX_RETURN, /* value? */
    FERRY_CXX_LABEL,  /* `text` */
    FERRY_CXX_GOTO,   /* `text` */
    FERRY_CXX_EMPTY,  /* `;`, or a local typedef, struct or static_assert: it may have comments */
    /* value. Sets the field `decl` of *this; these open a constructor's body, in the order in which
     * they run. With no `decl`, another constructor makes the whole object. */
    FERRY_CXX_INITIALISE,
    FERRY_CXX_ASM /* outputs..., inputs... `text` is the template; see `assembly`. */
} ferry_cxx_kind;

typedef struct {
    const char **constraints; /* one for each child: "=r", "f" */
    size_t output_count;
    bool is_volatile, clobbers_memory;
} ferry_cxx_assembly;

typedef struct {
    const char *text;      /* as written where the macro is used */
    ferry_cxx_node **uses; /* each node that is the whole argument, below its implicit casts */
    size_t use_count;
    bool is_whole; /* `uses` has every use: none is pasted, a type, or split up by precedence */
} ferry_cxx_macro_argument;

/* One use of a macro, whose whole expansion is one node. */
typedef struct ferry_cxx_expansion {
    ferry_cxx_decl *macro;
    ferry_cxx_macro_argument *arguments; /* one for each of the macro's parameters */
    size_t argument_count;
    struct ferry_cxx_expansion *inner; /* the macro that this one expands to, if it is just that */
} ferry_cxx_expansion;

enum {
    FERRY_CXX_UNROLL_FULLY = -1
};

struct ferry_cxx_node {
    ferry_cxx_kind kind;
    size_t id;                  /* below the tree's node_count, for a pass's own tables */
    const ferry_cxx_type *type; /* NULL for a statement */
    ferry_cxx_node **children;
    size_t count;

    ferry_cxx_operator op;
    ferry_cxx_cast cast;
    const ferry_cxx_type *operand_type;
    ferry_cxx_decl *decl;
    ferry_cxx_decl *capture; /* NAME, THIS: the closure's field, if a lambda captured it */
    const char *text;
    ferry_cxx_builtin builtin;
    unsigned axis; /* 0 for x */
    int unroll;    /* a loop's #pragma unroll: 0 for none, the count, or FERRY_CXX_UNROLL_FULLY */
    ferry_cxx_assembly *assembly;

    /* Of any scalar that is a constant with no side effects, and not an lvalue. */
    ferry_cxx_value value;

    bool is_lvalue;   /* it names an object; xvalues too */
    bool is_implicit; /* not written: a conversion, braces, `this`, the `*` of `->` */
    bool is_parenthesised;
    bool is_default_argument;
    bool is_constexpr; /* `if constexpr`: the branch that is not taken may be empty */

    /* Neither is put on an implicit cast, but on what it converts. */
    ferry_cxx_expansion *expansion;
    const char *template_parameter; /* the name of the parameter whose value this is */

    ferry_cxx_place place;
    ferry_cxx_comments comments; /* of a statement */
};

/* Declarations */

typedef enum {
    FERRY_CXX_DECL_FUNCTION,
    FERRY_CXX_DECL_VARIABLE,
    FERRY_CXX_DECL_RECORD,
    FERRY_CXX_DECL_FIELD,
    FERRY_CXX_DECL_ENUM,
    FERRY_CXX_DECL_ENUMERATOR,
    FERRY_CXX_DECL_ALIAS,
    FERRY_CXX_DECL_MACRO
} ferry_cxx_decl_kind;

typedef enum {
    FERRY_CXX_FUNCTION_FREE, /* static methods too */
    FERRY_CXX_FUNCTION_KERNEL,
    FERRY_CXX_FUNCTION_METHOD, /* conversions, and a lambda's operator(), too */
    FERRY_CXX_FUNCTION_CONSTRUCTOR,
    FERRY_CXX_FUNCTION_DESTRUCTOR
} ferry_cxx_role;

typedef enum {
    FERRY_CXX_SPACE_LOCAL,
    FERRY_CXX_SPACE_PARAMETER,
    FERRY_CXX_SPACE_SHARED,
    FERRY_CXX_SPACE_EXTERN_SHARED,
    FERRY_CXX_SPACE_CONSTANT, /* __constant__: the host may change it, unless it is const */
    FERRY_CXX_SPACE_DEVICE,   /* __device__, __managed__, or a function's mutable static */
    FERRY_CXX_SPACE_GLOBAL    /* any other global or static: a const or a constexpr */
} ferry_cxx_space;

/* A pack gives one for each of its elements, under the same name. */
typedef struct {
    const char *name;           /* of the parameter */
    const ferry_cxx_type *type; /* the argument, or the type of `value` */
    ferry_cxx_value value;      /* NONE for a type */
    const char *spelling;
} ferry_cxx_template_argument;

struct ferry_cxx_decl {
    ferry_cxx_decl_kind kind;
    size_t id;             /* below the tree's decl_count */
    const char *name;      /* "flux", "operator+="; NULL if it has none */
    const char *qualified; /* "hydro::Cell::flux", with no template arguments; NULL for a local */
    const char *symbol;    /* mangled: of a function, or a variable that is not a local */
    /* A variable's, field's or enumerator's type, a function's result, what an alias stands for,
     * or the record or the enum itself. */
    const ferry_cxx_type *type;
    ferry_cxx_decl *parent; /* the record, enum or device function that it is declared in */
    bool is_system;         /* from Clang, CUDA or the C++ library */
    bool is_implicit;       /* made by the compiler */
    bool is_defined;        /* of a function or a global: some source has its definition */
    ferry_cxx_place place;
    ferry_cxx_comments comments;

    /* A function's or a macro's parameters, a record's bases and fields in the order of their
     * declaration, or an enum's enumerators. */
    ferry_cxx_decl **members;
    size_t member_count;

    /* Of a template's instance; a method's are its own, and its class's are in `parent`. Instances
     * of one definition have equal `pattern` strings, and an explicit specialisation has none. */
    ferry_cxx_template_argument *template_arguments;
    size_t template_argument_count;
    const char *pattern;

    /* FUNCTION */
    ferry_cxx_role role;
    /* A BLOCK. NULL if no source defines it, and for the maths and intrinsics that Clang defines in
     * its own way. Know a system function by `qualified` and its parameters' types first: some
     * bodies, such as atomicAdd's, only lead to one of those. */
    ferry_cxx_node *body;
    bool is_const_method, is_variadic, is_virtual, is_extern_c, is_noinline;
    unsigned max_threads, min_blocks; /* __launch_bounds__, or 0 */

    /* VARIABLE, FIELD, ENUMERATOR */
    ferry_cxx_space space;
    bool is_constexpr;           /* functions too */
    ferry_cxx_node *initialiser; /* but a local's is the child of its DECLARE */
    ferry_cxx_value value;       /* of a constant, or what a global starts as */
    size_t align;                /* if it asks for one */
    /* What is written in each [] of its declarator, from the left; NULL for an empty one. */
    ferry_cxx_node **lengths;
    size_t length_count;

    /* FIELD. A closure's fields are named after what they capture. */
    size_t offset;                  /* in bytes */
    unsigned bit_offset, bit_width; /* of a bit-field, from `offset` */
    bool is_base;
    ferry_cxx_decl *captured; /* the variable; NULL for `this`. By reference, `type` says so. */

    /* RECORD, ENUM */
    bool is_union, is_closure, is_scoped;
    bool has_vtable;
    /* nvcc ends a kernel's __host__ __device__ lambda with a pointer. `type` leaves it out. */
    bool has_host_copy;
    bool captures_by_default;      /* [=] or [&] */
    bool is_passed_by_address;     /* it has a copy constructor or a destructor */
    ferry_cxx_decl *destructor;    /* unless it is trivial. No node calls it. */
    ferry_cxx_decl *call_operator; /* of a closure that is not generic */

    /* MACRO */
    bool is_function_like;

    /* What a macro expands to, or a record's or an enum's whole name, with template arguments. For
     * a function with a body, its source as written, unless it is a system's. */
    const char *text;
};

/* Starts as {0}. */
typedef struct {
    ferry_arena arena;
    ferry_cxx_decl **decls; /* by id */
    size_t decl_count;
    size_t node_count;
    ferry_hashmap types, shared_decls, paths; /* private */
} ferry_cxx_tree;

void ferry_cxx_tree_free(ferry_cxx_tree *tree);

/* A node with `count` children, which are NULL. */
ferry_cxx_node *ferry_cxx_node_new(ferry_cxx_tree *tree, ferry_cxx_kind kind,
                                   const ferry_cxx_type *type, size_t count);

/* Copies all below it too, with new ids and no expansions. Declarations are not copied. */
ferry_cxx_node *ferry_cxx_node_copy(ferry_cxx_tree *tree, const ferry_cxx_node *node);

/* Puts `child` before the one at `index`, which may be the count. */
void ferry_cxx_node_insert(ferry_cxx_tree *tree, ferry_cxx_node *parent, size_t index,
                           ferry_cxx_node *child);

/* Copies the name. */
ferry_cxx_decl *ferry_cxx_decl_new(ferry_cxx_tree *tree, ferry_cxx_decl_kind kind, const char *name,
                                   const ferry_cxx_type *type);

/* Visits parents first, and skips NULLs. The visitor says whether to go on to the children. */
typedef bool ferry_cxx_visitor(ferry_cxx_node *node, void *context);
void ferry_cxx_walk(ferry_cxx_node *node, ferry_cxx_visitor *visit, void *context);

/* What lies below any LOAD and NO_OP casts. */
ferry_cxx_node *ferry_cxx_skip_loads(const ferry_cxx_node *node);

/* VOID, BOOL, INTEGER or FLOAT. `long` and `long long` are one type, as are `char` and
 * `signed char`. */
const ferry_cxx_type *ferry_cxx_type_scalar(ferry_cxx_tree *tree, ferry_cxx_type_kind kind,
                                            size_t size, bool is_signed);
const ferry_cxx_type *ferry_cxx_type_pointer(ferry_cxx_tree *tree, const ferry_cxx_type *target);

/* The type that equals `model`, whose `canonical`, `plain` and `spelling` are worked out. */
const ferry_cxx_type *ferry_cxx_type_intern(ferry_cxx_tree *tree, const ferry_cxx_type *model);

/* "for", "+", "-x", "integer_to_float" */
const char *ferry_cxx_kind_name(ferry_cxx_kind kind);
const char *ferry_cxx_operator_name(ferry_cxx_operator op);
const char *ferry_cxx_cast_name(ferry_cxx_cast cast);

/* For people: a node on each line, indented. */
void ferry_cxx_dump_decl(FILE *out, const ferry_cxx_decl *decl);

#endif
