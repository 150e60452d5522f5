#include "diff/typed_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hid_t must(hid_t result, const char *call)
{
    if (result < 0) {
        fprintf(stderr, "failed: %s\n", call);
        exit(EXIT_FAILURE);
    }
    return result;
}

static bool take(const char **at, const char *word)
{
    bool found = ferry_starts_with(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

static long take_number(const char **at)
{
    char *end;
    long number = strtol(*at, &end, 10);
    *at = end;
    return number;
}

typedef struct {
    char text[32];
} name;

static name take_name(const char **at)
{
    name taken;
    int length = (int)strcspn(*at, ":,})>");
    snprintf(taken.text, sizeof taken.text, "%.*s", length, *at);
    *at += length;
    take(at, ":");
    return taken;
}

static hid_t make_float(size_t bits, size_t exponent)
{
    size_t digits = bits - 1 - exponent;
    hid_t type = H5Tcopy(H5T_IEEE_F64LE);
    MUST(H5Tset_size(type, 16));
    MUST(H5Tset_precision(type, 128));
    MUST(H5Tset_fields(type, bits - 1, digits, exponent, 0, digits));
    MUST(H5Tset_precision(type, bits));
    MUST(H5Tset_size(type, bits == 80 ? 16 : (bits + 7) / 8));
    MUST(H5Tset_ebias(type, ((size_t)1 << (exponent - 1)) - 1));
    MUST(H5Tset_norm(type, bits == 80 ? H5T_NORM_NONE : H5T_NORM_IMPLIED));
    return type;
}

static hid_t take_atomic(const char **at)
{
    char kind = *(*at)++;
    size_t width = (size_t)take_number(at);
    if (kind == 'm') {
        return make_float(1 + width / 10 + width % 10, width / 10);
    }
    if (kind == 'o') {
        hid_t type = H5Tcreate(H5T_OPAQUE, width);
        MUST(take(at, ":") ? H5Tset_tag(type, take_name(at).text) : -1);
        return type;
    }
    if (kind == 's') {
        hid_t type = H5Tcopy(H5T_C_S1);
        MUST(H5Tset_size(type, take(at, "tr") ? H5T_VARIABLE : width));
        MUST(H5Tset_strpad(type, take(at, "pad")     ? H5T_STR_NULLPAD
                                 : take(at, "space") ? H5T_STR_SPACEPAD
                                                     : H5T_STR_NULLTERM));
        return type;
    }
    hid_t type = kind == 'f' ? make_float(width, width == 16   ? 5
                                                 : width == 32 ? 8
                                                 : width == 64 ? 11
                                                               : 15)
                             : H5Tcopy(kind == 'i'   ? H5T_STD_I8LE
                                       : kind == 'u' ? H5T_STD_U8LE
                                                     : H5T_STD_B8LE);
    if (kind != 'f') {
        MUST(H5Tset_size(type, (width + 7) / 8));
        MUST(H5Tset_precision(type, width));
    }
    MUST(H5Tset_order(type, take(at, "be") ? H5T_ORDER_BE : H5T_ORDER_LE));
    return type;
}

static hid_t take_type(const char **at)
{
    hid_t type, inner = -1;
    if (take(at, "{")) {
        type = H5Tcreate(H5T_COMPOUND, 4096);
        for (size_t offset = 0; !take(at, "}"); take(at, ",")) {
            name member = take_name(at);
            hid_t part = take_type(at);
            MUST(H5Tinsert(type, member.text, offset, part));
            offset += H5Tget_size(part);
            H5Tclose(part);
        }
        MUST(H5Tpack(type));
    } else if (take(at, "enum(")) {
        type = H5Tenum_create(H5T_NATIVE_INT);
        for (; !take(at, ")"); take(at, ",")) {
            name label = take_name(at);
            MUST(H5Tenum_insert(type, label.text, &(int){(int)take_number(at)}));
        }
    } else if (take(at, "[")) {
        hsize_t length = (hsize_t)take_number(at);
        take(at, "]");
        type = H5Tarray_create2(inner = take_type(at), 1, &length);
    } else if (take(at, "<")) {
        type = H5Tvlen_create(inner = take_type(at));
        take(at, ">");
    } else {
        type = take(at, "ref")      ? H5Tcopy(H5T_STD_REF_OBJ)
               : take(at, "region") ? H5Tcopy(H5T_STD_REF_DSETREG)
                                    : take_atomic(at);
    }
    if (inner >= 0) {
        H5Tclose(inner);
    }
    return MUST(type);
}

hid_t type_from_text(const char *text)
{
    hid_t type = take_type(&text);
    return must(*text ? -1 : type, text);
}

int sizes_from_text(const char *text, hsize_t *sizes)
{
    int rank = 0;
    do {
        sizes[rank++] = take(&text, "*") ? H5S_UNLIMITED : (hsize_t)take_number(&text);
    } while (take(&text, "x"));
    return rank;
}

static void bits_from_word(hid_t type, const char *digits, char *value)
{
    size_t size = H5Tget_size(type), length = strlen(digits);
    bool big = H5Tget_order(type) != H5T_ORDER_LE;
    for (size_t i = 0; i < length && i < 2 * size; i++) {
        long digit = strtol((char[]){digits[length - 1 - i], '\0'}, NULL, 16);
        value[big ? size - 1 - i / 2 : i / 2] |= (char)(digit << i % 2 * 4);
    }
}

static void number_from_word(hid_t type, const char *word, char *value)
{
    union {
        long double wide;
        double real;
        long long whole;
        unsigned long long natural;
        char bytes[32];
    } number = {.bytes = {0}};
    hid_t from;
    if (H5Tget_class(type) != H5T_FLOAT) {
        number.natural = strtoull(word, NULL, 10);
        from = *word == '-' ? H5T_NATIVE_LLONG : H5T_NATIVE_ULLONG;
    } else if (H5Tget_size(type) > 8) {
        number.wide = strtold(word, NULL);
        from = H5T_NATIVE_LDOUBLE;
    } else {
        number.real = strtod(word, NULL);
        from = H5T_NATIVE_DOUBLE;
    }
    MUST(H5Tconvert(from, type, 1, &number, NULL, H5P_DEFAULT));
    memcpy(value, &number, H5Tget_size(type));
}

static void reference_from_word(hid_t file, const char *word, char *value)
{
    name path = take_name(&word);
    hid_t space = -1;
    if (*word) {
        hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
        sizes_from_text(take_name(&word).text, start);
        sizes_from_text(word, count);
        space = H5Dget_space(H5Dopen2(file, path.text, H5P_DEFAULT));
        MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    }
    if (strcmp(path.text, "null") != 0) {
        MUST(H5Rcreate(value, file, path.text, *word ? H5R_DATASET_REGION : H5R_OBJECT, space));
    }
}

static void string_from_word(hid_t type, const char *word, ferry_arena *heap, char *value)
{
    size_t size = H5Tget_size(type), length = strlen(word);
    char *text = ferry_arena_strndup(heap, word, length);
    for (size_t i = 0; i < length; i++) {
        text[i] = word[i] == '_' ? ' ' : word[i] == '~' ? '\0' : word[i];
    }
    if (H5Tis_variable_str(type) > 0) {
        memcpy(value, &text, sizeof text);
    } else {
        memset(value, H5Tget_strpad(type) == H5T_STR_SPACEPAD ? ' ' : 0, size);
        memcpy(value, text, length < size ? length : size);
    }
}

static void items_from_words(hid_t type, size_t count, value_words *words, char *items)
{
    hid_t base = H5Tget_super(type);
    for (size_t i = 0; i < count; i++) {
        value_from_words(base, words, items + i * H5Tget_size(base));
    }
    H5Tclose(base);
}

void value_from_words(hid_t type, value_words *words, char *value)
{
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_COMPOUND) {
        for (unsigned i = 0; i < (unsigned)H5Tget_nmembers(type); i++) {
            hid_t member = H5Tget_member_type(type, i);
            value_from_words(member, words, value + H5Tget_member_offset(type, i));
            H5Tclose(member);
        }
        return;
    }
    if (class == H5T_ARRAY) {
        hsize_t length;
        H5Tget_array_dims2(type, &length);
        items_from_words(type, length, words, value);
        return;
    }
    const char *word = words->words[words->next++ % words->count];
    if (class == H5T_VLEN) {
        hvl_t sequence = {.len = (size_t)take_number(&word)};
        sequence.p = ferry_arena_alloc(words->heap, sequence.len + 1, 64);
        items_from_words(type, sequence.len, words, sequence.p);
        memcpy(value, &sequence, sizeof sequence);
    } else if (class == H5T_STRING) {
        string_from_word(type, word, words->heap, value);
    } else if (*word == '#') {
        bits_from_word(type, word + 1, value);
    } else if (class == H5T_REFERENCE) {
        reference_from_word(words->file, word, value);
    } else if (class == H5T_ENUM) {
        MUST(H5Tenum_valueof(type, word, value));
    } else {
        number_from_word(type, word, value);
    }
}
