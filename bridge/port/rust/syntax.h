/* A small syntax tree for Rust. Build the plain form of a thing: ferry_rs_tidy then decides on
 * `mut`, literals' suffixes, tail expressions and `unsafe` blocks, and the printer on brackets.
 *
 * Nodes and strings live in the calling thread's pool until ferry_rs_release. A node belongs to one
 * parent, so copy it to use it twice. Types and patterns are text. */
#ifndef FERRY_PORT_RUST_SYNTAX_H
#define FERRY_PORT_RUST_SYNTAX_H

#include "base/text.h"

typedef enum {
    /* Expressions. The comments show `text` and the parts by number. */
    FERRY_RS_LITERAL, /* text, with no sign or suffix */
    FERRY_RS_NAME,    /* text: a variable, or any path */
    FERRY_RS_UNARY,   /* text 0, for - ! * & and "&mut " */
    FERRY_RS_BINARY,  /* 0 text 1; also .. and ..= */
    FERRY_RS_ASSIGN,  /* 0 text 1, for = += and so on */
    FERRY_RS_CAST,    /* 0 as type */
    FERRY_RS_CALL,    /* text(0, ...); also a macro, if text ends in ! */
    FERRY_RS_METHOD,  /* 0.text(1, ...) */
    FERRY_RS_FIELD,   /* 0.text */
    FERRY_RS_INDEX,   /* 0[1] */
    FERRY_RS_ARRAY,   /* [0, ...] */
    FERRY_RS_REPEAT,  /* [0; 1] */
    FERRY_RS_TUPLE,   /* (0, ...) */
    FERRY_RS_STRUCT,  /* text { 0, ... }, whose parts are MEMBERs */
    FERRY_RS_MEMBER,  /* text: 0; or ..0 if text is NULL */
    FERRY_RS_CLOSURE, /* |text| 0; with a BLOCK and a type, |text| -> type 0 */
    FERRY_RS_FORM,    /* text, with the parts in the places of its $ and @ */
    FERRY_RS_HOLE,    /* stands for what ferry_rs_fill puts there */
    FERRY_RS_BLOCK,   /* label: { 0; ... } */
    FERRY_RS_UNSAFE,  /* unsafe 0, a BLOCK; only tidying makes it */
    FERRY_RS_IF,      /* if 0 1 else 2; with text, `if let text = 0`. 1 and 2 are BLOCKs. */
    FERRY_RS_MATCH,   /* match 0 { 1, ... }, whose further parts are ARMs */
    FERRY_RS_ARM,     /* text => 0, a BLOCK */
    /* Statements. Any expression is one too. */
    FERRY_RS_LET,      /* let text: type = 0; with no part, it is assigned later */
    FERRY_RS_FOR,      /* label: for text in 0 1 */
    FERRY_RS_WHILE,    /* label: while 0 1 */
    FERRY_RS_LOOP,     /* label: loop 0 */
    FERRY_RS_JUMP,     /* text label 0, for break, continue and return */
    FERRY_RS_VERBATIM, /* text, such as a local constant; NULL for a comment alone */
    /* Items */
    FERRY_RS_PARAMETER, /* attributes text: type */
    FERRY_RS_FUNCTION   /* attributes fn text<label>(1, ...) -> type 0 */
} ferry_rs_kind;

typedef struct ferry_rs ferry_rs;
struct ferry_rs {
    ferry_rs_kind kind;
    const char *text;
    const char *type; /* of an expression, if it is known; a literal's must be */
    ferry_rs **parts;
    size_t count;
    const char *label;         /* without its tick; of a FUNCTION, the generic parameters */
    const char *attributes;    /* whole, a line each */
    const char *comment;       /* lines above a statement or an item, without // */
    const char *trailing;      /* a comment after a statement, on its line */
    const char *unsafe_reason; /* why it needs `unsafe`; of a FUNCTION, makes it an `unsafe fn` */
    bool spaced;               /* a blank line comes first */
    bool mutates;              /* METHOD: it takes `&mut self` */
    bool yields;               /* BLOCK: its last part is its value */
    bool is_pure;              /* CALL, METHOD: it changes nothing. `*`: of a reference. */
    bool is_open;              /* LET, FOR: only literals give it its type; for tidying */
    bool is_temporary;         /* LET: it may lose its name */
    bool is_array_of_cells;    /* NAME: of an `&Unordered<[T; N]>` */
    bool is_constant;          /* IF: it is part of a constant, so can call no method */
    bool is_private;           /* FUNCTION: not `pub`, as in a trait */
    const void *unset;  /* LET: the variable, if C++ gives it no value and the part is a zero */
    const char *slice;  /* LET: the `&[T]` into which it is an offset */
    const void *callee; /* CALL, METHOD: the item of the program's own function */
    bool is_natural;    /* an i32 that is never negative */
    size_t field_count; /* of a struct, if this is its zero */
    bool has_effects;   /* CALL, METHOD: even if it has the name of one that has none */
    bool is_mutable;    /* LET, PARAMETER, FOR; tidying sets it */
    bool is_typed; /* LET: the type is written; LITERAL: the suffix is. Tidying adds to these. */
};

/* The pool. */
void *ferry_rs_alloc(size_t count, size_t size) FERRY_NEVER_NULL;
const char *ferry_rs_text(const char *format, ...) FERRY_PRINTF(1, 2) FERRY_NEVER_NULL;
const char *ferry_rs_keep(ferry_text *text) FERRY_NEVER_NULL; /* leaves `text` empty */
void ferry_rs_release(void);

/* As FERRY_APPEND, for an array in the pool. */
void *ferry_rs_grow(void *array, size_t count, size_t size) FERRY_NEVER_NULL;
#define FERRY_RS_APPEND(array, count)                                                              \
    ((array) = ferry_rs_grow((array), (count), sizeof *(array)), &(array)[(count)++])

/* A node with the given parts, which end at the first NULL: ferry_rs_node(FERRY_RS_TUPLE, NULL, a,
 * b). `text` is not copied. */
#define ferry_rs_node(kind, ...) ferry_rs_make(kind, __VA_ARGS__, (ferry_rs *)NULL)
ferry_rs *ferry_rs_make(ferry_rs_kind kind, const char *text, ...) FERRY_NEVER_NULL;

#define ferry_rs_name(text) ferry_rs_node(FERRY_RS_NAME, text)
#define ferry_rs_call(...) ferry_rs_node(FERRY_RS_CALL, __VA_ARGS__)
#define ferry_rs_method(receiver, ...) ferry_rs_on(receiver, __VA_ARGS__, (ferry_rs *)NULL)
#define ferry_rs_field(base, name) ferry_rs_node(FERRY_RS_FIELD, name, base)
#define ferry_rs_index(base, index) ferry_rs_node(FERRY_RS_INDEX, NULL, base, index)
#define ferry_rs_assign(place, value) ferry_rs_node(FERRY_RS_ASSIGN, "=", place, value)
#define ferry_rs_block() ferry_rs_node(FERRY_RS_BLOCK, NULL)
#define ferry_rs_hole() ferry_rs_node(FERRY_RS_HOLE, NULL)

/* For what has no kind. $ takes a part as it is, and @ in brackets unless it binds as tightly as a
 * call: ferry_rs_form("&@[$..]", row, first). The result is taken to bind that tightly too. */
#define ferry_rs_form(...) ferry_rs_node(FERRY_RS_FORM, __VA_ARGS__)

ferry_rs *ferry_rs_on(ferry_rs *receiver, const char *method, ...) FERRY_NEVER_NULL;
ferry_rs *ferry_rs_integer(int64_t value, const char *type);
ferry_rs *ferry_rs_literal(const char *digits, const char *type);

/* These work out the result's type. `*` undoes `&`, and `!` turns == round. */
ferry_rs *ferry_rs_unary(const char *symbol, ferry_rs *operand);
ferry_rs *ferry_rs_binary(ferry_rs *left, const char *symbol, ferry_rs *right);

/* `value as type`, unless it has that type. A literal that fits only changes its type. */
ferry_rs *ferry_rs_cast(ferry_rs *value, const char *type);

/* `type`, `value` and `otherwise` may be NULL. */
ferry_rs *ferry_rs_let(const char *pattern, const char *type, ferry_rs *value);
ferry_rs *ferry_rs_parameter(const char *attributes, const char *name, const char *type);
ferry_rs *ferry_rs_if(ferry_rs *condition, ferry_rs *then, ferry_rs *otherwise);

/* A block that has `value` as its value; `block` may be NULL, or have the statements before it. */
ferry_rs *ferry_rs_yield(ferry_rs *block, ferry_rs *value);

/* Each changes `node`, and gives it. */
ferry_rs *ferry_rs_add(ferry_rs *node, ferry_rs *part);
ferry_rs *ferry_rs_insert(ferry_rs *node, size_t index, ferry_rs *part);
ferry_rs *ferry_rs_remove(ferry_rs *node, size_t index);
ferry_rs *ferry_rs_typed(ferry_rs *node, const char *type);

/* Marks one operation, which may be a place, as needing `unsafe`. Tidying puts the smallest block
 * round it, and the reason in a comment. */
ferry_rs *ferry_rs_unsafe(ferry_rs *node, const char *reason);

ferry_rs *ferry_rs_copy(const ferry_rs *node);

/* A copy of `node` that has a copy of `value` for each HOLE. */
ferry_rs *ferry_rs_fill(const ferry_rs *node, const ferry_rs *value);

/* Whether it is a literal integer, with or without a minus. `value` may be NULL. */
bool ferry_rs_is_integer(const ferry_rs *node, int64_t *value);
bool ferry_rs_is(const ferry_rs *node, ferry_rs_kind kind, const char *text);
bool ferry_rs_is_comparison(const ferry_rs *node);
bool ferry_rs_same(const ferry_rs *a, const ferry_rs *b);

/* Whether it is a CLOSURE with that parameter. */
bool ferry_rs_hides(const ferry_rs *node, const char *name);
bool ferry_rs_mentions(const ferry_rs *node, const char *name);

/* Whether a statement, a parameter or a closure in it may declare that name. */
bool ferry_rs_declares(const ferry_rs *node, const char *name);

/* "f32" or "f64"; "i32", "usize" and so on. `type` may be NULL. */
bool ferry_rs_is_float_type(const char *type);
bool ferry_rs_is_integer_type(const char *type);
unsigned ferry_rs_bits(const char *type); /* of either */

/* Whether `word`, which may be NULL, is in a list that spaces part. */
bool ferry_rs_is_among(const char *word, const char *list);

/* Where an identifier stands whole in `text`, which may be NULL; or NULL. */
const char *ferry_rs_find_word(const char *text, const char *word);

/* The node as source text, in the pool. */
const char *ferry_rs_print(const ferry_rs *node);

/* Adds the lines of a comment, which may be NULL; as documentation, unless rustdoc would misread
 * it.
 */
void ferry_rs_print_comment(ferry_text *out, const char *comment, bool documents);

/* Rewrites a FUNCTION as a person would write it, with the same meaning. A LET that is still
 * `unset` afterwards may be read before it is assigned. */
void ferry_rs_tidy(ferry_rs *function);

/* A CLOSURE with the parameters, the result and the body of a FUNCTION. */
ferry_rs *ferry_rs_closure(ferry_rs *function);

/* Whether evaluating it changes nothing. It may still panic. */
bool ferry_rs_is_pure(const ferry_rs *node);

/* Whether running `code` may change what `value` gives. */
bool ferry_rs_disturbs(const ferry_rs *code, const ferry_rs *value);

/* The variable that a place is part of, or NULL. It does not look through `*`. */
const ferry_rs *ferry_rs_root(const ferry_rs *place);

/* Joins two comments, of which either may be NULL. */
const char *ferry_rs_join(const char *first, const char *second);

#endif
