#include "diff/readers/type.h"

#include "diff/engine/box.h"

#include <stdlib.h>
#include <string.h>

ferry_diff_type ferry_diff_type_integer(size_t size, bool is_signed, bool big_endian)
{
    return (ferry_diff_type){
        .class = FERRY_DIFF_CLASS_INTEGER,
        .size = size,
        .is_signed = is_signed,
        .big_endian = big_endian,
        .bits = 8 * size,
        .number = {.kind = is_signed ? FERRY_NUMBER_SIGNED : FERRY_NUMBER_UNSIGNED,
                   .size = (uint8_t)size,
                   .big_endian = big_endian,
                   .digits = (uint8_t)(8 * size)}};
}

ferry_diff_type ferry_diff_type_float(size_t size, bool big_endian)
{
    ferry_diff_type type = {.class = FERRY_DIFF_CLASS_FLOAT,
                            .size = size,
                            .big_endian = big_endian,
                            .bits = 8 * size,
                            .number = ferry_number_ieee(size)};
    type.number.big_endian = big_endian;
    return type;
}

void ferry_diff_type_add_member(ferry_diff_type *compound, const char *name, ferry_diff_type member)
{
    member.name = ferry_strdup(name);
    member.offset = compound->size;
    compound->size += member.size;
    *FERRY_APPEND(compound->children, compound->child_count) = member;
}

ferry_diff_type ferry_diff_type_complex(const ferry_diff_type *part)
{
    ferry_diff_type pair = {.class = FERRY_DIFF_CLASS_COMPOUND};
    for (int i = 0; i < 2; i++) {
        ferry_diff_type copy = *part;
        copy.tag = part->tag ? ferry_strdup(part->tag) : NULL;
        ferry_diff_type_add_member(&pair, i ? "i" : "r", copy);
    }
    return pair;
}

static int by_value(const void *a, const void *b)
{
    const ferry_diff_label *x = a, *y = b;
    return memcmp(x->value, y->value, sizeof x->value);
}

void ferry_diff_type_sort_labels(ferry_diff_type *type)
{
    ferry_sort(type->labels, type->label_count, sizeof *type->labels, by_value);
}

const char *ferry_diff_type_label(const ferry_diff_type *type, const char *value)
{
    ferry_diff_label key = {0};
    memcpy(key.value, value, type->size);
    const ferry_diff_label *label =
        type->labels ? bsearch(&key, type->labels, type->label_count, sizeof key, by_value) : NULL;
    return label ? label->name : NULL;
}

bool ferry_diff_type_is_plain(const ferry_diff_type *type)
{
    bool plain = type->class != FERRY_DIFF_CLASS_UNKNOWN && !type->variable &&
                 type->class != FERRY_DIFF_CLASS_SEQUENCE &&
                 type->class != FERRY_DIFF_CLASS_OBJECT_REFERENCE &&
                 type->class != FERRY_DIFF_CLASS_REGION_REFERENCE;
    for (size_t i = 0; i < type->child_count && plain; i++) {
        plain = ferry_diff_type_is_plain(&type->children[i]);
    }
    return plain;
}

void ferry_diff_type_describe(const ferry_diff_type *type, ferry_text *text)
{
    static const char *const nouns[] = {
        [FERRY_DIFF_CLASS_UNKNOWN] = "an unknown type",
        [FERRY_DIFF_CLASS_ENUM] = "an enum",
        [FERRY_DIFF_CLASS_OBJECT_REFERENCE] = "an object reference",
        [FERRY_DIFF_CLASS_REGION_REFERENCE] = "a region reference",
        [FERRY_DIFF_CLASS_SEQUENCE] = "a variable-length sequence",
        [FERRY_DIFF_CLASS_COMPOUND] = "a compound",
    };
    switch (type->class) {
    case FERRY_DIFF_CLASS_INTEGER:
        ferry_text_printf(text, "%c%zu", type->is_signed ? 'i' : 'u', type->bits);
        break;
    case FERRY_DIFF_CLASS_FLOAT:
        ferry_text_printf(text, "f%zu", type->bits);
        if (type->number.size && type->bits <= 16 && type->number.digits != 10) {
            ferry_text_printf(text, " (E%dM%d)", type->number.exponent_digits, type->number.digits);
        }
        break;
    case FERRY_DIFF_CLASS_TIME:
        ferry_text_printf(text, "a time%s%s", type->tag ? " in " : "", type->tag ? type->tag : "");
        break;
    case FERRY_DIFF_CLASS_BITFIELD:
        ferry_text_printf(text, "a bitfield of %zu", type->bits);
        break;
    case FERRY_DIFF_CLASS_STRING:
        ferry_text_add(text, type->variable ? "a variable-length string" : "a fixed-length string");
        break;
    case FERRY_DIFF_CLASS_OPAQUE:
        ferry_text_printf(text, "%zu opaque bytes tagged '%s'", type->size,
                          type->tag ? type->tag : "");
        break;
    case FERRY_DIFF_CLASS_ARRAY:
        ferry_text_add(text, "an array ");
        ferry_diff_point_describe((int)type->rank, type->lengths, text);
        break;
    default:
        ferry_text_add(text, nouns[type->class]);
    }
}

void ferry_diff_type_free(ferry_diff_type *type)
{
    for (size_t i = 0; i < type->child_count; i++) {
        ferry_diff_type_free(&type->children[i]);
    }
    for (size_t i = 0; i < type->label_count; i++) {
        free(type->labels[i].name);
    }
    free(type->children);
    free(type->labels);
    free(type->lengths);
    free(type->name);
    free(type->tag);
    *type = (ferry_diff_type){0};
}
