#include "diff/engine/plan.h"

#include "diff/engine/box.h"

#include <stdlib.h>
#include <string.h>

/* A pair of types, and where they stand in the element. */
typedef struct {
    hid_t types[2];
    const char *name;
    uint64_t per_element;
    const ferry_tolerance *tolerance;
    ferry_diff_plan *plan;
} place;

static ferry_status plan_node(const place *at, ferry_diff_node *node);

static void describe(hid_t type, ferry_text *text)
{
    static const char *const names[H5T_NCLASSES] = {[H5T_TIME] = "a time",
                                                    [H5T_COMPOUND] = "a compound",
                                                    [H5T_ENUM] = "an enum",
                                                    [H5T_VLEN] = "a variable-length sequence"};
    H5T_class_t class = H5Tget_class(type);
    hsize_t dimensions[H5S_MAX_RANK];
    if (class == H5T_INTEGER || class == H5T_FLOAT) {
        ferry_text_printf(text, "%c%zu",
                          class == H5T_FLOAT                  ? 'f'
                          : H5Tget_sign(type) == H5T_SGN_NONE ? 'u'
                                                              : 'i',
                          H5Tget_precision(type));
    } else if (class == H5T_BITFIELD) {
        ferry_text_printf(text, "a bitfield of %zu", H5Tget_precision(type));
    } else if (class == H5T_STRING) {
        ferry_text_add(text, H5Tis_variable_str(type) > 0 ? "a variable-length string"
                                                          : "a fixed-length string");
    } else if (class == H5T_OPAQUE) {
        char *tag = H5Tget_tag(type);
        ferry_text_printf(text, "%zu opaque bytes tagged '%s'", H5Tget_size(type), tag ? tag : "");
        H5free_memory(tag);
    } else if (class == H5T_REFERENCE) {
        ferry_text_add(text, H5Tequal(type, H5T_STD_REF_OBJ) > 0 ? "an object reference"
                                                                 : "a region reference");
    } else if (class == H5T_ARRAY) {
        ferry_text_add(text, "an array ");
        ferry_diff_point_describe(H5Tget_array_dims2(type, dimensions), dimensions, text);
    } else {
        ferry_text_add(text, names[class] ? names[class] : "an unknown type");
    }
}

static void describe_both(const place *at, ferry_text *text)
{
    if (text->length) {
        return;
    }
    describe(at->types[0], text);
    ferry_text_add(text, " against ");
    describe(at->types[1], text);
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

static bool read_float_format(hid_t type, ferry_number_format *format)
{
    size_t sign, exponent, exponent_digits, mantissa, digits, bits = 8 * (size_t)format->size;
    H5T_norm_t norm = H5Tget_norm(type);
    size_t bias = H5Tget_ebias(type);
    if (H5Tget_fields(type, &sign, &exponent, &exponent_digits, &mantissa, &digits) < 0 ||
        sign >= bits || exponent + exponent_digits > bits || mantissa + digits > bits ||
        !exponent_digits || exponent_digits > 15 || digits < 1u + (norm != H5T_NORM_IMPLIED) ||
        digits > 112 || bias > 16383 || (1u << exponent_digits) > bias + 16385) {
        return false;
    }
    format->kind = FERRY_NUMBER_FLOAT;
    format->sign_at = (uint8_t)sign;
    format->exponent_at = (uint8_t)exponent;
    format->exponent_digits = (uint8_t)exponent_digits;
    format->digits_at = (uint8_t)mantissa;
    format->digits = (uint8_t)digits;
    format->explicit_one = norm != H5T_NORM_IMPLIED;
    format->bias = (int32_t)bias;
    return true;
}

static bool read_bits(hid_t type, ferry_diff_slot *slot)
{
    H5T_order_t order = H5Tget_order(type);
    slot->big_endian = order == H5T_ORDER_BE;
    slot->first_bit = (size_t)H5Tget_offset(type);
    slot->bits = H5Tget_precision(type);
    return (order == H5T_ORDER_LE || order == H5T_ORDER_BE) && slot->bits &&
           slot->first_bit < 8 * slot->size && slot->bits <= 8 * slot->size - slot->first_bit;
}

static bool read_format(hid_t type, ferry_diff_slot *slot, ferry_number_format *format)
{
    if (!read_bits(type, slot) || slot->size > 16) {
        return false;
    }
    *format = (ferry_number_format){.size = (uint8_t)slot->size,
                                    .big_endian = slot->big_endian,
                                    .digits_at = (uint8_t)slot->first_bit,
                                    .digits = (uint8_t)slot->bits};
    if (H5Tget_class(type) == H5T_FLOAT) {
        return read_float_format(type, format);
    }
    format->kind = H5Tget_sign(type) == H5T_SGN_NONE ? FERRY_NUMBER_UNSIGNED : FERRY_NUMBER_SIGNED;
    return true;
}

static ferry_status plan_bits(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_BITS;
    add_field(at, node);
    if (!read_bits(at->types[0], &node->slots[0]) || !read_bits(at->types[1], &node->slots[1])) {
        return refuse(at, "in an unknown byte order");
    }
    return FERRY_OK;
}

static ferry_status plan_number(const place *at, ferry_diff_node *node)
{
    bool integer = H5Tget_class(at->types[0]) == H5T_INTEGER;
    if (integer && H5Tget_sign(at->types[0]) != H5Tget_sign(at->types[1])) {
        return mismatch(at);
    }
    ferry_number_format a, b;
    if (!read_format(at->types[0], &node->slots[0], &a) ||
        !read_format(at->types[1], &node->slots[1], &b)) {
        /* Past 128 bits there is no arithmetic, but the same bits are still the same number. */
        bool alike = integer ? H5Tget_precision(at->types[0]) == H5Tget_precision(at->types[1])
                             : H5Tequal(at->types[0], at->types[1]) > 0;
        return alike ? plan_bits(at, node) : refuse(at, "a number of an unusual format");
    }
    ferry_diff_field *field = add_field(at, node);
    node->kind = FERRY_DIFF_NUMBER;
    field->numeric = true;
    field->how.a = a;
    field->how.b = b;
    if (a.digits != b.digits) {
        describe_both(at, &at->plan->remark);
    }
    return FERRY_OK;
}

static ferry_status plan_opaque(const place *at, ferry_diff_node *node)
{
    char *tags[] = {H5Tget_tag(at->types[0]), H5Tget_tag(at->types[1])};
    bool alike = node->slots[0].size == node->slots[1].size &&
                 strcmp(tags[0] ? tags[0] : "", tags[1] ? tags[1] : "") == 0;
    for (int side = 0; side < 2; side++) {
        H5free_memory(tags[side]);
        node->slots[side].big_endian = true; /* so that it is shown in the order stored */
        node->slots[side].bits = 8 * node->slots[side].size;
    }
    node->kind = FERRY_DIFF_BITS;
    add_field(at, node);
    return alike ? FERRY_OK : mismatch(at);
}

static ferry_status plan_string(const place *at, ferry_diff_node *node)
{
    for (int side = 0; side < 2; side++) {
        node->slots[side].variable = H5Tis_variable_str(at->types[side]) > 0;
        node->slots[side].padding = H5Tget_strpad(at->types[side]);
    }
    node->kind = FERRY_DIFF_STRING;
    add_field(at, node);
    return node->slots[0].variable == node->slots[1].variable ? FERRY_OK : mismatch(at);
}

static int by_value(const void *a, const void *b)
{
    const ferry_diff_label *x = a, *y = b;
    return memcmp(x->value, y->value, sizeof x->value);
}

const char *ferry_diff_slot_label(const ferry_diff_slot *slot, const char *value)
{
    ferry_diff_label key = {0};
    memcpy(key.value, value, slot->size);
    const ferry_diff_label *label =
        bsearch(&key, slot->labels, slot->label_count, sizeof key, by_value);
    return label ? label->name : NULL;
}

static ferry_status plan_enum(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_ENUM;
    ferry_diff_field *field = add_field(at, node);
    for (int side = 0; side < 2; side++) {
        ferry_diff_slot *slot = &node->slots[side];
        FERRY_SCOPED hid_t base = H5Tget_super(at->types[side]);
        int count = H5Tget_nmembers(at->types[side]);
        if (count < 0 || H5Tget_size(base) != slot->size ||
            !read_format(base, slot, side ? &field->how.b : &field->how.a)) {
            return refuse(at, "an enum of an unusual format");
        }
        slot->labels = ferry_alloc((size_t)count + 1, sizeof *slot->labels);
        for (; slot->label_count < (size_t)count; slot->label_count++) {
            ferry_diff_label *label = &slot->labels[slot->label_count];
            label->name = H5Tget_member_name(at->types[side], (unsigned)slot->label_count);
            H5Tget_member_value(at->types[side], (unsigned)slot->label_count, label->value);
        }
        qsort(slot->labels, slot->label_count, sizeof *slot->labels, by_value);
    }
    return FERRY_OK;
}

static ferry_status plan_reference(const place *at, ferry_diff_node *node)
{
    if (H5Tequal(at->types[0], at->types[1]) <= 0) {
        return mismatch(at);
    }
    bool object = H5Tequal(at->types[0], H5T_STD_REF_OBJ) > 0;
    if (!object && H5Tequal(at->types[0], H5T_STD_REF_DSETREG) <= 0) {
        return refuse(at, "a reference of a newer kind");
    }
    node->kind = object ? FERRY_DIFF_OBJECT_REFERENCE : FERRY_DIFF_REGION_REFERENCE;
    at->plan->references = true;
    add_field(at, node);
    return FERRY_OK;
}

static ferry_status plan_base(const place *at, ferry_diff_node *node)
{
    FERRY_SCOPED hid_t a = H5Tget_super(at->types[0]);
    FERRY_SCOPED hid_t b = H5Tget_super(at->types[1]);
    place inner = {{a, b}, at->name, at->per_element * node->length, at->tolerance, at->plan};
    return plan_node(&inner, FERRY_APPEND(node->children, node->child_count));
}

static ferry_status plan_sequence(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_SEQUENCE;
    add_field(at, node);
    return plan_base(at, node);
}

static ferry_status plan_array(const place *at, ferry_diff_node *node)
{
    hsize_t sizes[2][H5S_MAX_RANK] = {{0}};
    int rank = H5Tget_array_dims2(at->types[0], sizes[0]);
    if (rank != H5Tget_array_dims2(at->types[1], sizes[1]) ||
        memcmp(sizes[0], sizes[1], sizeof sizes[0]) != 0) {
        return mismatch(at);
    }
    node->kind = FERRY_DIFF_ARRAY;
    node->length = 1;
    for (int d = 0; d < rank; d++) {
        node->length *= sizes[0][d];
    }
    ferry_status status = plan_base(at, node);
    for (int side = 0; side < 2 && status == FERRY_OK; side++) {
        if (node->slots[side].size / node->children->slots[side].size != node->length) {
            return refuse(at, "an array whose size is not that of its elements");
        }
    }
    return status;
}

static ferry_status plan_member(const place *at, const char *name, const unsigned *index,
                                ferry_diff_node *node)
{
    FERRY_SCOPED hid_t a = H5Tget_member_type(at->types[0], index[0]);
    FERRY_SCOPED hid_t b = H5Tget_member_type(at->types[1], index[1]);
    ferry_diff_node *child = FERRY_APPEND(node->children, node->child_count);
    char *full = ferry_format("%s.%s", at->name, name);
    place inner = {{a, b}, full, at->per_element, at->tolerance, at->plan};
    ferry_status status = plan_node(&inner, child);
    for (int side = 0; side < 2 && status == FERRY_OK; side++) {
        ferry_diff_slot *slot = &child->slots[side];
        slot->offset = H5Tget_member_offset(at->types[side], index[side]);
        if (slot->offset + slot->size > node->slots[side].size) {
            status = refuse(&inner, "outside its compound");
        }
    }
    free(full);
    return status;
}

static ferry_status plan_compound(const place *at, ferry_diff_node *node)
{
    node->kind = FERRY_DIFF_COMPOUND;
    ferry_status status = FERRY_OK;
    for (int side = 0; side < 2; side++) {
        int count = H5Tget_nmembers(at->types[side]);
        for (int i = 0; i < count && status == FERRY_OK; i++) {
            char *name = H5Tget_member_name(at->types[side], (unsigned)i);
            int other = name ? H5Tget_member_index(at->types[!side], name) : -1;
            if (!name || H5Tget_member_index(at->types[side], name) != i) {
                status = refuse(at, "a compound whose members have no distinct names");
            } else if (other < 0) {
                ferry_text_printf(&at->plan->mismatch, "member %s%s%s is only in the %s",
                                  at->name + (*at->name != '\0'), *at->name ? "." : "", name,
                                  side ? "second" : "first");
                status = FERRY_MISMATCH;
            } else if (side == 0) {
                status = plan_member(at, name, (unsigned[]){(unsigned)i, (unsigned)other}, node);
            }
            H5free_memory(name);
        }
    }
    return status;
}

static ferry_status plan_node(const place *at, ferry_diff_node *node)
{
    static ferry_status (*const planners[H5T_NCLASSES])(const place *, ferry_diff_node *) = {
        [H5T_INTEGER] = plan_number,    [H5T_FLOAT] = plan_number,
        [H5T_TIME] = plan_bits,         [H5T_STRING] = plan_string,
        [H5T_BITFIELD] = plan_bits,     [H5T_OPAQUE] = plan_opaque,
        [H5T_COMPOUND] = plan_compound, [H5T_REFERENCE] = plan_reference,
        [H5T_ENUM] = plan_enum,         [H5T_VLEN] = plan_sequence,
        [H5T_ARRAY] = plan_array,
    };
    H5T_class_t classes[2];
    for (int side = 0; side < 2; side++) {
        classes[side] = H5Tget_class(at->types[side]);
        node->slots[side].size = H5Tget_size(at->types[side]);
        if (classes[side] < 0 || classes[side] >= H5T_NCLASSES || !planners[classes[side]] ||
            !node->slots[side].size) {
            return refuse(at, "of an unknown class");
        }
    }
    ferry_status status = classes[0] == classes[1] ? planners[classes[0]](at, node) : mismatch(at);
    bool inert = node->kind == FERRY_DIFF_BITS || node->kind == FERRY_DIFF_ENUM ||
                 (node->kind == FERRY_DIFF_STRING && !node->slots[0].variable);
    node->alike = status == FERRY_OK && inert && H5Tequal(at->types[0], at->types[1]) > 0;
    return status;
}

ferry_status ferry_diff_plan_make(hid_t a, hid_t b, const ferry_tolerance *tolerance,
                                  ferry_diff_plan *plan)
{
    return plan_node(&(place){{a, b}, "", 1, tolerance, plan}, &plan->root);
}

static void free_node(ferry_diff_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        free_node(&node->children[i]);
    }
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < node->slots[side].label_count; i++) {
            H5free_memory(node->slots[side].labels[i].name);
        }
        free(node->slots[side].labels);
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
