/* What a kernel asks of a launch, as a table for checks.h. C11 or C++11. Nothing here is for using
 * by hand. */
#ifndef FERRY_CONTRACT_H
#define FERRY_CONTRACT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define FERRY_EXPRESSION_DEPTH 16
#define FERRY_CONTRACT_BUFFERS 1024

typedef enum {
    FERRY_TERM_CONSTANT,
    FERRY_TERM_PARAMETER,
    FERRY_TERM_ADD,
    FERRY_TERM_SUBTRACT,
    FERRY_TERM_MULTIPLY,
    FERRY_TERM_DIVIDE
} ferry_term_kind;

typedef struct {
    ferry_term_kind kind;
    int64_t constant;   /* CONSTANT */
    uint32_t parameter; /* PARAMETER: which one, and where the integer lies inside it */
    uint32_t offset;
    uint8_t size; /* 1, 2, 4 or 8 */
    bool is_signed;
} ferry_term;

/* An integer expression over a launch's arguments, in postfix order. The manifest's reader
 * guarantees that it leaves one value, that the stack stays within FERRY_EXPRESSION_DEPTH, and that
 * each operand is an integer inside a parameter. */
typedef struct {
    const char *text; /* as written in the source */
    const ferry_term *terms;
    size_t term_count;
} ferry_expression;

/* Something that the kernel's safety rests on: a launch must keep `value` within the bounds. */
typedef struct {
    ferry_expression value;
    int64_t minimum;
    int64_t maximum;
} ferry_condition;

typedef struct {
    const char *name;
    uint32_t parameter; /* its number in the manifest */
    uint32_t argument;  /* the argument of the PTX entry that holds its pointer, and where */
    uint32_t offset;
    ferry_expression length; /* in elements */
    uint64_t size;           /* of one element */
    uint64_t align;
    uint32_t in_place; /* the `parameter` of a buffer that may have its address, or UINT32_MAX */
    bool written;
    bool nullable;
    bool hidden;    /* its pointer or length is an argument that the C++ kernel does not have */
    bool unordered; /* every access to it is a relaxed one */
} ferry_contract_buffer;

/* What a kernel asks of a launch. A limit of 0 is none. */
typedef struct {
    uint64_t max_threads[3]; /* grid times block */
    uint32_t block[3];
    uint32_t max_block_threads;
    const ferry_contract_buffer *buffers;
    size_t buffer_count;
    const ferry_condition *conditions;
    size_t condition_count;
} ferry_contract;

typedef struct {
    uint64_t start;
    uint64_t size;
} ferry_range;

/* Finds the allocation that holds `address`. */
typedef bool ferry_allocation_finder(void *context, uint64_t address, ferry_range *allocation);

typedef struct {
    unsigned grid[3];
    unsigned block[3];
    void *const *arguments;
    ferry_allocation_finder *find;
    void *context;
    bool (*alias)(ferry_range a, ferry_range b); /* whether they map one memory; may be NULL */
} ferry_checked_launch;

/* The bytes that both have. Its size is 0 if there are none. */
static inline ferry_range ferry_range_intersect(ferry_range a, ferry_range b)
{
    uint64_t start = a.start > b.start ? a.start : b.start;
    uint64_t end = a.start + a.size < b.start + b.size ? a.start + a.size : b.start + b.size;
    ferry_range both = {start, end > start ? end - start : 0};
    return both;
}

static inline bool ferry_term_read(const ferry_term *term, void *const *arguments, int64_t *value)
{
    uint64_t bits = 0;
    const char *at = (const char *)arguments[term->parameter] + term->offset;
    if (term->size == 4) {
        memcpy(&bits, at, 4); /* the usual case, without a call */
    } else {
        memcpy(&bits, at, term->size);
    }
    unsigned unused = 64 - 8u * term->size;
    *value = term->is_signed ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
    return term->is_signed || *value >= 0;
}

static inline bool ferry_term_apply(ferry_term_kind kind, int64_t right, int64_t *left)
{
    if (kind == FERRY_TERM_DIVIDE) {
        bool defined = right != 0 && (right != -1 || *left != INT64_MIN);
        *left = defined ? *left / right : 0;
        return defined;
    }
    return !(kind == FERRY_TERM_ADD        ? __builtin_add_overflow(*left, right, left)
             : kind == FERRY_TERM_SUBTRACT ? __builtin_sub_overflow(*left, right, left)
                                           : __builtin_mul_overflow(*left, right, left));
}

/* Fails if any step leaves signed 64 bits or divides by zero. Division rounds towards zero. */
static inline bool ferry_expression_evaluate(const ferry_expression *expression,
                                             void *const *arguments, int64_t *value)
{
    int64_t stack[FERRY_EXPRESSION_DEPTH] = {0};
    size_t depth = 0;
    bool defined = true;
    for (size_t i = 0; i < expression->term_count && defined; i++) {
        const ferry_term *term = &expression->terms[i];
        if (term->kind == FERRY_TERM_CONSTANT) {
            stack[depth++] = term->constant;
        } else if (term->kind == FERRY_TERM_PARAMETER) {
            defined = ferry_term_read(term, arguments, &stack[depth++]);
        } else {
            defined =
                depth >= 2 && ferry_term_apply(term->kind, stack[depth - 1], &stack[depth - 2]);
            depth--;
        }
    }
    *value = stack[0];
    return defined;
}

#endif
