#include "diff/engine/plan.h"

#include <stdlib.h>
#include <string.h>

/* A pair of types, and where they stand in the element. */
typedef struct {
    const ferry_diff_type *types[2];
    const char *name;
    uint64_t per_element;
    const ferry_tolerance *tolerance;
    ferry_diff_plan *plan;
} place;

static ferry_status plan_node(const place *at, ferry_diff_node *node);

static void describe_both(const place *at, ferry_text *text)
{
    if (text->length) {
        return;
    }
    ferry_diff_type_describe(at->types[0], text);
    ferry_text_add(text, " against ");
    ferry_diff_type_describe(at->types[1], text);
    if (*at->name) {
        ferry_text_printf(text, " in member %s", at->name + 1);
    }
}

static ferry_status mismatch(const place *at)
{
    describe_both(at, &at->plan->mismatch);
    return FERRY_MISMATCH;
}

static ferry_status refuse(const place *at, const char *what)
{
    return ferry_fail(FERRY_UNSUPPORTED,
                      "its type%s%s is %s, which ferry cannot compare\n"
                      "  If the file is sound, leave it out with --exclude-path.",
                      *at->name ? "'s member " : "", at->name + (*at->name != '\0'), what);
}

static ferry_diff_field *add_field(const place *at, ferry_diff_node *node)
{
    node->field = at->plan->field_count;
    ferry_diff_field *field = FERRY_APPEND(at->plan->fields, at->plan->field_count);
    field->name = ferry_strdup(at->name);
    field->per_element = at->per_element;
    field->how.tolerance = *at->tolerance;
    return field;
}

static bool same_tag(const ferry_diff_type *a, const ferry_diff_type *b)
{
    return strcmp(a->tag ? a->tag : "", b->tag ? b->tag : "") == 0;
}

/* For types that have no members or items. */
static bool same_type(const ferry_diff_type *a, const ferry_diff_type *b)
{
    bool same = a->size == b->size && a->is_signed == b->is_signed &&
                a->big_endian == b->big_endian && a->first_bit == b->first_bit &&
                a->bits == b->bits && a->padding == b->padding && same_tag(a, b) &&
                a->label_count == b->label_count;
    for (size_t i = 0; i < a->label_count && same; i++) {
        same = strcmp(a->labels[i].name, b->labels[i].name) == 0 &&
               memcmp(a->labels[i].value, b->labels[i].value, a->size) == 0;
    }
    return same;
}

static ferry_status plan_bits(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_BITS;
    add_field(at, node);
    return FERRY_OK;
}

static ferry_status plan_number(const place *at, ferry_diff_node *node)
{
    const ferry_diff_type *a = at->types[0], *b = at->types[1];
    if (a->is_signed != b->is_signed) {
        return mismatch(at);
    }
    if (!a->number.size || !b->number.size) {
        /* Past 128 bits there is no arithmetic, but the same bits are still the same number. */
        bool alike = a->class == FERRY_DIFF_CLASS_INTEGER ? a->bits == b->bits : same_type(a, b);
        return alike ? plan_bits(at, node) : refuse(at, "a number of an unusual format");
    }
    ferry_diff_field *field = add_field(at, node);
    node->kind = FERRY_DIFF_NUMBER;
    field->numeric = true;
    field->how.a = a->number;
    field->how.b = b->number;
    if (a->number.digits != b->number.digits) {
        describe_both(at, &at->plan->remark);
    }
    return FERRY_OK;
}

/* For bits that mean what their tag says. */
static ferry_status plan_tagged(const place *at, ferry_diff_node *node)
{
    const ferry_diff_type *a = at->types[0], *b = at->types[1];
    bool fits = a->class != FERRY_DIFF_CLASS_OPAQUE || a->size == b->size;
    return fits && same_tag(a, b) ? plan_bits(at, node) : mismatch(at);
}

static ferry_status plan_string(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_STRING;
    add_field(at, node);
    return at->types[0]->variable == at->types[1]->variable ? FERRY_OK : mismatch(at);
}

static ferry_status plan_enum(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_ENUM;
    ferry_diff_field *field = add_field(at, node);
    field->how.a = at->types[0]->number;
    field->how.b = at->types[1]->number;
    return FERRY_OK;
}

static ferry_status plan_reference(const place *at, ferry_diff_node *node)
{
    bool object = at->types[0]->class == FERRY_DIFF_CLASS_OBJECT_REFERENCE;
    node->kind = object ? FERRY_DIFF_OBJECT_REFERENCE : FERRY_DIFF_REGION_REFERENCE;
    at->plan->references = true;
    add_field(at, node);
    return FERRY_OK;
}

static ferry_status plan_items(const place *at, ferry_diff_node *node)
{
    place inner = {{at->types[0]->children, at->types[1]->children},
                   at->name,
                   at->per_element * node->length,
                   at->tolerance,
                   at->plan};
    return plan_node(&inner, FERRY_APPEND(node->children, node->child_count));
}

static ferry_status plan_sequence(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_SEQUENCE;
    add_field(at, node);
    return plan_items(at, node);
}

static ferry_status plan_array(const place *at, ferry_diff_node *node)
{
    const ferry_diff_type *a = at->types[0], *b = at->types[1];
    if (a->rank != b->rank) {
        return mismatch(at);
    }
    node->kind = FERRY_DIFF_ARRAY;
    node->length = 1;
    for (size_t d = 0; d < a->rank; d++) {
        if (a->lengths[d] != b->lengths[d]) {
            return mismatch(at);
        }
        node->length *= a->lengths[d];
    }
    ferry_status status = plan_items(at, node);
    if (status == FERRY_OK && (a->size / a->children->size != node->length ||
                               b->size / b->children->size != node->length)) {
        return refuse(at, "an array whose size is not that of its elements");
    }
    return status;
}

static ferry_status plan_member(const place *at, const ferry_diff_type *a, const ferry_diff_type *b,
                                ferry_diff_node *node)
{
    char *full = ferry_format("%s.%s", at->name, a->name);
    place inner = {{a, b}, full, at->per_element, at->tolerance, at->plan};
    ferry_status status = plan_node(&inner, FERRY_APPEND(node->children, node->child_count));
    if (status == FERRY_OK &&
        (a->offset + a->size > at->types[0]->size || b->offset + b->size > at->types[1]->size)) {
        status = refuse(&inner, "outside its compound");
    }
    free(full);
    return status;
}

static const ferry_diff_type *member_named(const ferry_diff_type *compound, const char *name)
{
    for (size_t i = 0; i < compound->child_count; i++) {
        if (strcmp(compound->children[i].name, name) == 0) {
            return &compound->children[i];
        }
    }
    return NULL;
}

static ferry_status plan_compound(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_COMPOUND;
    ferry_status status = FERRY_OK;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < at->types[side]->child_count && status == FERRY_OK; i++) {
            const ferry_diff_type *member = &at->types[side]->children[i];
            const ferry_diff_type *other = member_named(at->types[!side], member->name);
            if (member_named(at->types[side], member->name) != member) {
                status = refuse(at, "a compound whose members have no distinct names");
            } else if (!other) {
                ferry_text_printf(&at->plan->mismatch, "member %s%s%s is only in the %s",
                                  at->name + (*at->name != '\0'), *at->name ? "." : "",
                                  member->name, side ? "second" : "first");
                status = FERRY_MISMATCH;
            } else if (side == 0) {
                status = plan_member(at, member, other, node);
            }
        }
    }
    return status;
}

static ferry_status plan_node(const place *at, ferry_diff_node *node)
{
    static ferry_status (*const planners[])(const place *, ferry_diff_node *) = {
        [FERRY_DIFF_CLASS_INTEGER] = plan_number,
        [FERRY_DIFF_CLASS_FLOAT] = plan_number,
        [FERRY_DIFF_CLASS_TIME] = plan_tagged,
        [FERRY_DIFF_CLASS_BITFIELD] = plan_bits,
        [FERRY_DIFF_CLASS_OPAQUE] = plan_tagged,
        [FERRY_DIFF_CLASS_STRING] = plan_string,
        [FERRY_DIFF_CLASS_ENUM] = plan_enum,
        [FERRY_DIFF_CLASS_OBJECT_REFERENCE] = plan_reference,
        [FERRY_DIFF_CLASS_REGION_REFERENCE] = plan_reference,
        [FERRY_DIFF_CLASS_SEQUENCE] = plan_sequence,
        [FERRY_DIFF_CLASS_ARRAY] = plan_array,
        [FERRY_DIFF_CLASS_COMPOUND] = plan_compound,
    };
    const ferry_diff_type *a = node->types[0] = at->types[0], *b = node->types[1] = at->types[1];
    if (a->class == FERRY_DIFF_CLASS_UNKNOWN || b->class == FERRY_DIFF_CLASS_UNKNOWN) {
        return refuse(at, "of an unknown class");
    }
    ferry_status status = a->class != b->class ? mismatch(at)
                          : a->flaw || b->flaw ? refuse(at, a->flaw ? a->flaw : b->flaw)
                                               : planners[a->class](at, node);
    bool inert = node->kind == FERRY_DIFF_BITS || node->kind == FERRY_DIFF_ENUM ||
                 (node->kind == FERRY_DIFF_STRING && !a->variable);
    node->alike = status == FERRY_OK && inert && same_type(a, b);
    return status;
}

ferry_status ferry_diff_plan_make(const ferry_diff_type *a, const ferry_diff_type *b,
                                  const ferry_tolerance *tolerance, ferry_diff_plan *plan)
{
    return plan_node(&(place){{a, b}, "", 1, tolerance, plan}, &plan->root);
}

static void free_node(ferry_diff_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        free_node(&node->children[i]);
    }
    free(node->children);
}

void ferry_diff_plan_free(ferry_diff_plan *plan)
{
    free_node(&plan->root);
    for (size_t i = 0; i < plan->field_count; i++) {
        free(plan->fields[i].name);
    }
    free(plan->fields);
    free(plan->mismatch.data);
    free(plan->remark.data);
    *plan = (ferry_diff_plan){0};
}
