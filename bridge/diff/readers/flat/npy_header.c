#include "diff/readers/flat/npy_header.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 16,
    MAX_MEMBERS = 4096,
    MAX_ITEM_BYTES = 16 << 20
};

#define DAMAGED "has a header that is not NumPy's\n  The file is damaged."
#define TOO_WIDE "has elements that are over the limit of 16 MiB"

/* After a problem, nothing more is accepted. */
typedef struct {
    const char *at;
    const char *problem;
    size_t members;
} parser;

static void refuse(parser *in, const char *problem)
{
    in->problem = in->problem ? in->problem : problem;
    in->at = "";
}

static bool accept(parser *in, const char *word)
{
    in->at += strspn(in->at, " \t\r\n");
    bool found = ferry_starts_with(in->at, word);
    in->at += found ? strlen(word) : 0;
    return found;
}

static void expect(parser *in, const char *word)
{
    if (!accept(in, word)) {
        refuse(in, DAMAGED);
    }
}

/* Whether a list that ends in `close` has an item after those that were read. */
static bool has_item(parser *in, const char *close, bool first)
{
    if (!first && !accept(in, ",")) {
        expect(in, close);
        return false;
    }
    return !in->problem && !accept(in, close);
}

/* Escapes are kept as they are spelled. Free it. */
static char *read_string(parser *in)
{
    accept(in, "u"); /* Python 2 */
    const char *start = in->at, *end = start;
    if (*start == '\'' || *start == '"') {
        for (end++; *end && *end != *start; end++) {
            end += *end == '\\' && end[1];
        }
    }
    if (end == start || !*end) {
        refuse(in, DAMAGED);
        return ferry_strdup("");
    }
    in->at = end + 1;
    return ferry_strndup(start + 1, (size_t)(end - start - 1));
}

/* Returns the rank. */
static int read_lengths(parser *in, uint64_t *lengths)
{
    int rank = 0;
    expect(in, "(");
    for (; has_item(in, ")", !rank); rank++) {
        if (rank == FERRY_DIFF_MAX_RANK || !isdigit((unsigned char)*in->at)) {
            refuse(in,
                   rank == FERRY_DIFF_MAX_RANK ? "is over the limit of 32 dimensions" : DAMAGED);
            break;
        }
        char *end;
        lengths[rank] = strtoull(in->at, &end, 10);
        in->at = end + (*end == 'L'); /* Python 2 */
    }
    return rank;
}

static ferry_diff_type array_of(parser *in, ferry_diff_type item, const uint64_t *lengths, int rank)
{
    ferry_diff_type array = {.class = FERRY_DIFF_CLASS_ARRAY, .size = item.size};
    for (int d = 0; d < rank; d++) {
        *FERRY_APPEND(array.lengths, array.rank) = lengths[d];
        if (lengths[d] > MAX_ITEM_BYTES || (array.size *= lengths[d]) > MAX_ITEM_BYTES) {
            refuse(in, TOO_WIDE);
            array.size = 0;
        }
    }
    *FERRY_APPEND(array.children, array.child_count) = item;
    return array;
}

/* As h5py stores one. */
static ferry_diff_type boolean(void)
{
    ferry_diff_type type = ferry_diff_type_integer(1, true, false);
    type.class = FERRY_DIFF_CLASS_ENUM;
    *FERRY_APPEND(type.labels, type.label_count) = (ferry_diff_label){ferry_strdup("FALSE"), {0}};
    *FERRY_APPEND(type.labels, type.label_count) = (ferry_diff_label){ferry_strdup("TRUE"), {1}};
    return type;
}

/* NumPy names a long double by its size alone, and reads it as this machine's. */
static ferry_diff_type real(size_t size, bool big_endian)
{
    ferry_diff_type type = ferry_diff_type_float(size == 12 ? 16 : size, big_endian);
    if (size == 12 || (size == 16 && LDBL_MANT_DIG == 64)) {
        type.size = type.number.size = (uint8_t)size;
        type.bits = 80;
        type.number.digits = type.number.exponent_at = 64;
        type.number.sign_at = 79;
        type.number.explicit_one = true;
    }
    return type;
}

static bool is_real_size(size_t size)
{
    return size == 2 || size == 4 || size == 8 || size == 12 || size == 16;
}

static ferry_diff_type bits_of(int class, size_t size, bool big_endian)
{
    return (ferry_diff_type){
        .class = class, .size = size, .big_endian = big_endian, .bits = 8 * size};
}

/* Of the class UNKNOWN if NumPy has no such type. */
static ferry_diff_type simple_type(parser *in, char kind, size_t size, bool big_endian)
{
    if (kind == 'b' && size == 1) {
        return boolean();
    }
    if ((kind == 'i' || kind == 'u') && size <= 8 && !(size & (size - 1))) {
        return ferry_diff_type_integer(size, kind == 'i', big_endian);
    }
    if (kind == 'f' && is_real_size(size)) {
        return real(size, big_endian);
    }
    if (kind == 'c' && size % 2 == 0 && is_real_size(size / 2)) {
        ferry_diff_type part = real(size / 2, big_endian);
        return ferry_diff_type_complex(&part);
    }
    if (kind == 'S' || kind == 'a') {
        return (ferry_diff_type){.class = FERRY_DIFF_CLASS_STRING, .size = size};
    }
    if (kind == 'U') {
        return array_of(in, bits_of(FERRY_DIFF_CLASS_BITFIELD, 4, big_endian), &(uint64_t){size},
                        1);
    }
    if ((kind == 'M' || kind == 'm') && size == 8) {
        return bits_of(FERRY_DIFF_CLASS_TIME, size, big_endian);
    }
    return bits_of(kind == 'V' ? FERRY_DIFF_CLASS_OPAQUE : FERRY_DIFF_CLASS_UNKNOWN, size, true);
}

/* Such as '<f8', '|S12' or '<M8[ns]'. */
static ferry_diff_type read_simple(parser *in)
{
    char *text = read_string(in), *end = text;
    const char *code = text + (*text && strchr("<>|=", *text));
    bool big_endian = *text == '>' || (*text != '<' && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    size_t size = *code && isdigit((unsigned char)code[1]) ? strtoul(code + 1, &end, 10) : 0;
    ferry_diff_type type = {0};
    if (*code == 'O') {
        refuse(in, "holds Python objects, which only Python can read\n"
                   "  Save an array of numbers: look for a ragged list, a dict or a None.");
    } else if (size > MAX_ITEM_BYTES) {
        refuse(in, TOO_WIDE);
    } else if (size) {
        type = simple_type(in, *code, size, big_endian);
    }
    if (type.class == FERRY_DIFF_CLASS_TIME) {
        type.tag = ferry_strdup(code);
    } else if (type.class == FERRY_DIFF_CLASS_UNKNOWN || *end) {
        refuse(in, "has a type that ferry does not know");
    }
    free(text);
    return type;
}

static ferry_diff_type read_type(parser *in, int depth);

/* (name, type) or (name, type, shape), where the name may be (title, name). */
static void read_member(parser *in, int depth, ferry_diff_type *compound)
{
    expect(in, "(");
    bool titled = accept(in, "(");
    if (titled) {
        free(read_string(in));
        expect(in, ",");
    }
    char *name = read_string(in);
    if (titled) {
        expect(in, ")");
    }
    expect(in, ",");
    ferry_diff_type type = read_type(in, depth + 1);
    if (has_item(in, ")", false)) {
        uint64_t lengths[FERRY_DIFF_MAX_RANK];
        int rank = read_lengths(in, lengths);
        type = rank ? array_of(in, type, lengths, rank) : type;
        accept(in, ",");
        expect(in, ")");
    }
    if (!type.size || (!*name && type.class == FERRY_DIFF_CLASS_OPAQUE)) { /* padding */
        compound->size += type.size;
        ferry_diff_type_free(&type);
    } else {
        ferry_diff_type_add_member(compound, name, type);
    }
    free(name);
}

static ferry_diff_type read_type(parser *in, int depth)
{
    if (!accept(in, "[")) {
        return read_simple(in);
    }
    ferry_diff_type compound = {.class = FERRY_DIFF_CLASS_COMPOUND};
    for (bool first = true; has_item(in, "]", first); first = false) {
        if (depth == MAX_DEPTH || ++in->members > MAX_MEMBERS) {
            refuse(in, "has a structured type that is over the limit of 4,096 fields or 16 levels");
        } else {
            read_member(in, depth, &compound);
        }
        if (compound.size > MAX_ITEM_BYTES) {
            refuse(in, TOO_WIDE);
        }
    }
    if (!compound.child_count) {
        refuse(in, "has a structured type with no fields");
    }
    return compound;
}

const char *ferry_npy_header_parse(const char *text, ferry_diff_array *array)
{
    parser in = {.at = text};
    bool typed = false, ordered = false, shaped = false;
    expect(&in, "{");
    for (bool first = true; has_item(&in, "}", first); first = false) {
        char *key = read_string(&in);
        expect(&in, ":");
        if (!typed && (typed = strcmp(key, "descr") == 0)) {
            array->type = read_type(&in, 0);
        } else if (!shaped && (shaped = strcmp(key, "shape") == 0)) {
            array->shape.rank = read_lengths(&in, array->shape.size);
        } else if (!ordered && (ordered = strcmp(key, "fortran_order") == 0)) {
            array->fortran = accept(&in, "True");
            expect(&in, array->fortran ? "" : "False");
        } else {
            refuse(&in, DAMAGED);
        }
        free(key);
    }
    accept(&in, "");
    if (!typed || !ordered || !shaped || *in.at) {
        refuse(&in, DAMAGED);
    }
    return in.problem;
}
