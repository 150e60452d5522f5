/* From HDF5's datatypes to ferry's. */
#include "diff/readers/hdf5/handle.h"

#include <stdlib.h>

/* Takes over a string that HDF5 allocated. */
static char *adopt(char *text)
{
    char *copy = text ? ferry_strdup(text) : NULL;
    H5free_memory(text);
    return copy;
}

static void read_bits(hid_t id, ferry_diff_type *type)
{
    H5T_order_t order = H5Tget_order(id);
    type->big_endian = order == H5T_ORDER_BE;
    type->first_bit = (size_t)H5Tget_offset(id);
    type->bits = H5Tget_precision(id);
    if ((order != H5T_ORDER_LE && order != H5T_ORDER_BE) || !type->bits ||
        type->first_bit >= 8 * type->size || type->bits > 8 * type->size - type->first_bit) {
        type->flaw = "in an unknown byte order";
    }
}

static void read_integer(hid_t id, ferry_diff_type *type)
{
    read_bits(id, type);
    type->is_signed = H5Tget_sign(id) != H5T_SGN_NONE;
    if (!type->flaw && type->size <= 16) {
        type->number =
            ferry_diff_type_integer(type->size, type->is_signed, type->big_endian).number;
        type->number.digits_at = (uint8_t)type->first_bit;
        type->number.digits = (uint8_t)type->bits;
    }
}

/* HDF5's description of the Open Compute Project's small floats does not say that they have no
 * infinity. */
static void mark_small_float(ferry_number_format *format, size_t bits)
{
    if (format->bias != (1 << (format->exponent_digits - 1)) - 1 || format->explicit_one) {
        return;
    }
    if (bits == 8 && format->exponent_digits == 4 && format->digits == 3) {
        format->top = FERRY_TOP_ONE_NAN;
    } else if (bits == 6 || bits == 4) {
        format->top = FERRY_TOP_FINITE;
    }
}

static void read_float(hid_t id, ferry_diff_type *type)
{
    read_bits(id, type);
    size_t sign, exponent, exponent_digits, mantissa, digits, bits = 8 * type->size;
    H5T_norm_t norm = H5Tget_norm(id);
    size_t bias = H5Tget_ebias(id);
    if (H5Tget_fields(id, &sign, &exponent, &exponent_digits, &mantissa, &digits) < 0) {
        type->flaw = "a number of an unusual format";
    } else if (type->flaw || type->size > 16 || sign >= bits || exponent + exponent_digits > bits ||
               mantissa + digits > bits || !exponent_digits || exponent_digits > 15 ||
               digits < 1u + (norm != H5T_NORM_IMPLIED) || digits > 112 || bias > 16383 ||
               (1u << exponent_digits) > bias + 16385) {
        type->tag = ferry_format("%zu %zu %zu %zu %zu %zu %zu %d", type->first_bit, sign, exponent,
                                 exponent_digits, mantissa, digits, bias, (int)norm);
    } else {
        type->number = (ferry_number_format){.kind = FERRY_NUMBER_FLOAT,
                                             .size = (uint8_t)type->size,
                                             .big_endian = type->big_endian,
                                             .digits_at = (uint8_t)mantissa,
                                             .digits = (uint8_t)digits,
                                             .sign_at = (uint8_t)sign,
                                             .exponent_at = (uint8_t)exponent,
                                             .exponent_digits = (uint8_t)exponent_digits,
                                             .explicit_one = norm != H5T_NORM_IMPLIED,
                                             .bias = (int32_t)bias};
        mark_small_float(&type->number, 1 + exponent_digits + digits);
    }
}

static void read_opaque(hid_t id, ferry_diff_type *type)
{
    type->tag = adopt(H5Tget_tag(id));
    type->big_endian = true; /* so that it is shown in the order stored */
    type->bits = 8 * type->size;
}

static void read_string(hid_t id, ferry_diff_type *type)
{
    H5T_str_t padding = H5Tget_strpad(id);
    type->variable = H5Tis_variable_str(id) > 0;
    type->padding = padding == H5T_STR_NULLTERM   ? FERRY_DIFF_NUL_TERMINATED
                    : padding == H5T_STR_SPACEPAD ? FERRY_DIFF_SPACE_PADDED
                                                  : FERRY_DIFF_NUL_PADDED;
}

static void read_enum(hid_t id, ferry_diff_type *type)
{
    FERRY_SCOPED hid_t base = H5Tget_super(id);
    int count = H5Tget_nmembers(id);
    read_integer(base, type);
    if (count < 0 || H5Tget_size(base) != type->size || !type->number.size) {
        type->flaw = "an enum of an unusual format";
        return;
    }
    for (unsigned i = 0; i < (unsigned)count; i++) {
        ferry_diff_label *label = FERRY_APPEND(type->labels, type->label_count);
        label->name = adopt(H5Tget_member_name(id, i));
        if (!label->name || H5Tget_member_value(id, i, label->value) < 0) {
            type->flaw = "an enum of an unusual format";
        }
    }
    ferry_diff_type_sort_labels(type);
}

static void read_reference(hid_t id, ferry_diff_type *type)
{
    if (H5Tequal(id, H5T_STD_REF_DSETREG) > 0) {
        type->class = FERRY_DIFF_CLASS_REGION_REFERENCE;
    } else if (H5Tequal(id, H5T_STD_REF_OBJ) <= 0) {
        type->flaw = "a reference of a newer kind";
    }
}

static void read_items(hid_t id, ferry_diff_type *type)
{
    FERRY_SCOPED hid_t base = H5Tget_super(id);
    *FERRY_APPEND(type->children, type->child_count) = ferry_hdf5_type_read(base);
}

static void read_array(hid_t id, ferry_diff_type *type)
{
    hsize_t lengths[H5S_MAX_RANK];
    for (int d = 0, rank = H5Tget_array_dims2(id, lengths); d < rank; d++) {
        *FERRY_APPEND(type->lengths, type->rank) = lengths[d];
    }
    read_items(id, type);
}

static void read_compound(hid_t id, ferry_diff_type *type)
{
    for (int i = 0, count = H5Tget_nmembers(id); i < count; i++) {
        FERRY_SCOPED hid_t own = H5Tget_member_type(id, (unsigned)i);
        ferry_diff_type *member = FERRY_APPEND(type->children, type->child_count);
        *member = ferry_hdf5_type_read(own);
        member->name = adopt(H5Tget_member_name(id, (unsigned)i));
        member->offset = H5Tget_member_offset(id, (unsigned)i);
        if (!member->name) {
            type->flaw = "a compound whose members have no distinct names";
        }
    }
}

#if H5_VERSION_GE(2, 0, 0)
static void read_complex(hid_t id, ferry_diff_type *type)
{
    FERRY_SCOPED hid_t base = H5Tget_super(id);
    ferry_diff_type part = ferry_hdf5_type_read(base);
    if (part.class == FERRY_DIFF_CLASS_FLOAT && 2 * part.size == type->size) {
        *type = ferry_diff_type_complex(&part);
    } else {
        type->flaw = "a complex number of an unusual format";
    }
    ferry_diff_type_free(&part);
}
#endif

ferry_diff_type ferry_hdf5_type_read(hid_t id)
{
    static const struct {
        int class;
        void (*read)(hid_t, ferry_diff_type *);
    } classes[H5T_NCLASSES] = {
        [H5T_INTEGER] = {FERRY_DIFF_CLASS_INTEGER, read_integer},
        [H5T_FLOAT] = {FERRY_DIFF_CLASS_FLOAT, read_float},
        [H5T_TIME] = {FERRY_DIFF_CLASS_TIME, read_bits},
        [H5T_STRING] = {FERRY_DIFF_CLASS_STRING, read_string},
        [H5T_BITFIELD] = {FERRY_DIFF_CLASS_BITFIELD, read_bits},
        [H5T_OPAQUE] = {FERRY_DIFF_CLASS_OPAQUE, read_opaque},
        [H5T_COMPOUND] = {FERRY_DIFF_CLASS_COMPOUND, read_compound},
        [H5T_REFERENCE] = {FERRY_DIFF_CLASS_OBJECT_REFERENCE, read_reference},
        [H5T_ENUM] = {FERRY_DIFF_CLASS_ENUM, read_enum},
        [H5T_VLEN] = {FERRY_DIFF_CLASS_SEQUENCE, read_items},
        [H5T_ARRAY] = {FERRY_DIFF_CLASS_ARRAY, read_array},
#if H5_VERSION_GE(2, 0, 0)
        [H5T_COMPLEX] = {FERRY_DIFF_CLASS_COMPOUND, read_complex},
#endif
    };
    H5T_class_t class = H5Tget_class(id);
    ferry_diff_type type = {.size = H5Tget_size(id)};
    if (class >= 0 && class < H5T_NCLASSES && classes[class].read && type.size) {
        type.class = classes[class].class;
        classes[class].read(id, &type);
    }
    return type;
}
