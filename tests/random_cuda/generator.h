/* A generator of random CUDA C++ kernels.
 *
 * Each integer expression has a bound, and operands are narrowed where a signed result could
 * overflow. Indices, divisors and shifts are masked. The kernels go beyond what C++ defines in two
 * ways that programs rely on: nvcc's order of evaluation, and the GPU's casts of large floats. */
#ifndef FERRY_TESTS_RANDOM_CUDA_GENERATOR_H
#define FERRY_TESTS_RANDOM_CUDA_GENERATOR_H

#include "base/text.h"

typedef enum {
    BOOL,
    CHAR,
    SIGNED_CHAR,
    UNSIGNED_CHAR,
    SHORT,
    UNSIGNED_SHORT,
    INT,
    UNSIGNED,
    LONG,
    UNSIGNED_LONG,
    LONG_LONG,
    UNSIGNED_LONG_LONG,
    FLOAT,
    DOUBLE,
    TYPE_COUNT
} type;

typedef struct {
    const char *name, *alias;
    const char *suffix; /* of a literal */
    unsigned bits;      /* without the sign */
    bool is_signed;
    unsigned weight;
} type_traits;
extern const type_traits types[TYPE_COUNT];

/* From the loosest to the tightest. */
typedef enum {
    COMMA,
    ASSIGNMENT,
    LOGICAL_OR,
    LOGICAL_AND,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUALITY,
    RELATION,
    SHIFT,
    SUM,
    PRODUCT,
    PREFIX,
    PRIMARY
} precedence;

typedef struct {
    const char *text;
    type type;
    precedence precedence;
    unsigned bits; /* an integer's magnitude is at most 2 to this power */
    bool is_input; /* a float that no compiler can know, so any cast of it is the GPU's own */
} expression;

typedef struct {
    const char *text; /* of an array, what comes before an index: "a[", "floats[i + " */
    type type;
    unsigned length; /* 0 for a scalar */
    unsigned bits;
    bool is_const; /* here */
    bool is_fixed; /* nothing changes it */
    bool is_tally; /* an int that only small numbers are added to */
    bool is_input;
} variable;

typedef enum {
    BY_VALUE,
    BY_CONST_REFERENCE,
    BY_REFERENCE,
    BY_POINTER,
    AS_ARRAY, /* a pointer to two elements */
    AS_RECORD
} passing;

enum {
    MOST_PARAMETERS = 3,
    MOST_FIELDS = 4,
    TALLY_BITS = 29,
    ADDEND_BITS = 12
};

/* A function, a method or a lambda. */
typedef struct {
    const char *name;
    type result;
    bool is_void, is_method;
    bool changes_record; /* its object, or its parameter that is AS_RECORD */
    bool has_default;    /* for its last parameter */
    unsigned count;
    type parameters[MOST_PARAMETERS];
    passing passings[MOST_PARAMETERS];
} callee;

/* What a name can refer to here. A block saves a copy of the counts, and puts it back. */
typedef struct {
    size_t variables, records, callees;
} scope;

typedef struct {
    uint64_t random;
    uint64_t left_out; /* a hash that says which forms this kernel lacks */
    const char *name;
    ferry_arena arena;
    ferry_text code;
    unsigned indent, names;

    scope scope;
    variable variables[512];
    variable records[64]; /* of the kernel's struct, whose fields are among the variables too */
    callee callees[32];
    variable fields[MOST_FIELDS];
    unsigned field_count;

    const callee *function; /* NULL in the kernel itself */
    const char *label;      /* that a goto may jump forward to, or NULL */
    bool can_break, can_continue;
} generator;
extern generator self;

/* generator.c */

unsigned pick(unsigned choices);
bool one_in(unsigned choices);
type pick_type(void);
type pick_integer_type(void);

/* Whether this kernel has the form with that number. Each lacks a random third of them. */
bool has_form(unsigned number);

const char *text(const char *format, ...) FERRY_PRINTF(1, 2);
void line(const char *format, ...) FERRY_PRINTF(1, 2);
const char *new_name(const char *stem);
const char *spell(type of);
bool is_real(type of);
type common_type(type a, type b);
variable *declare(const char *name, type of);

/* NULL if none in scope passes the test. */
typedef bool variable_test(const variable *candidate, type wanted);
const variable *pick_variable(variable_test *test, type wanted, bool to_write);
variable_test is_plain; /* it has that type, and may be given any value of it */
variable_test is_array; /* of that type */
const variable *pick_record(bool to_write);

/* operators.c */

expression primary(const char *spelling, type of);
const char *operand(expression of, precedence least);
const char *whole(expression of); /* as an argument or a statement has it */
expression binary(expression left, const char *symbol, expression right);
expression cast(expression of, type to);
expression narrow(expression of, unsigned bits);

/* It, or what it is clamped to, so that it can be converted to that type. */
expression fit(expression of, type to);
expression literal(type of);

/* expressions.c */

expression any(unsigned depth);
expression integer(unsigned depth);
expression condition(unsigned depth);
expression place(const variable *of, unsigned depth);

/* These have no text if nothing in scope will do. */
expression assignment(unsigned depth);
expression step(unsigned depth);

/* calls.c */

expression library_call(unsigned depth);
expression shared_call(unsigned depth);
expression own_call(unsigned depth, bool needs_value);

/* statements.c */

void write_statements(unsigned count, unsigned depth);
void write_block(unsigned depth);
void write_return(void);

/* loops.c */

void write_loop(unsigned depth);

/* declarations.c */

void write_scalar(void);
void write_declaration(unsigned depth);
void write_kernel(void);

/* templates.c: writes a kernel template, and gives the lines that launch its instances. */
const char *write_template(const char *name);

#endif
