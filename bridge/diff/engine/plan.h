/* How the elements of two types line up. Compounds pair by member name, and each value at the
 * bottom of the tree belongs to a field, which gets a verdict of its own. */
#ifndef FERRY_DIFF_ENGINE_PLAN_H
#define FERRY_DIFF_ENGINE_PLAN_H

#include "base/log.h"
#include "diff/readers/type.h"

typedef struct ferry_diff_node {
    enum {
        FERRY_DIFF_NUMBER,
        FERRY_DIFF_BITS,
        FERRY_DIFF_STRING,
        FERRY_DIFF_ENUM,
        FERRY_DIFF_OBJECT_REFERENCE,
        FERRY_DIFF_REGION_REFERENCE,
        FERRY_DIFF_SEQUENCE, /* its field is its length */
        FERRY_DIFF_ARRAY,
        FERRY_DIFF_COMPOUND
    } kind;
    const ferry_diff_type *types[2];
    bool alike; /* equal bytes are equal values, and there is nothing in them to count */
    size_t field;
    size_t length; /* of an array */
    struct ferry_diff_node *children;
    size_t child_count;
} ferry_diff_node;

typedef struct {
    char *name; /* "" or ".member.inner" */
    bool numeric;
    uint64_t per_element; /* 0 where it varies */
    ferry_comparison how; /* an enum has its formats here too */
    ferry_marks marks;
} ferry_diff_field;

typedef struct {
    ferry_diff_node root;
    ferry_diff_field *fields;
    size_t field_count;
    bool references;
    ferry_text mismatch; /* why the types cannot be compared, as "f64 against i32" */
    ferry_text remark;   /* likewise, where they differ but their values can be compared */
} ferry_diff_plan;

/* `plan` must start as {0}, and be freed even if this fails. Returns FERRY_MISMATCH, and logs
 * nothing, for types that differ in kind. The types must outlive it. */
ferry_status ferry_diff_plan_make(const ferry_diff_type *a, const ferry_diff_type *b,
                                  const ferry_tolerance *tolerance, ferry_diff_plan *plan);
void ferry_diff_plan_free(ferry_diff_plan *plan);

#endif
