#include "kernel/cpp_type.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* `vector` is the stem of CUDA's vector types: float2, uint3, longlong4. */
static const struct {
    const char *name;
    const char *vector;
    ferry_type_kind kind;
    unsigned size;
    const char *rust;
} numbers[] = {
    {"bool", NULL, FERRY_TYPE_BOOL, 1, "bool"},
    {"char", NULL, FERRY_TYPE_SIGNED, 1, "i8"},
    {"signed char", "char", FERRY_TYPE_SIGNED, 1, "i8"},
    {"unsigned char", "uchar", FERRY_TYPE_UNSIGNED, 1, "u8"},
    {"short", "short", FERRY_TYPE_SIGNED, 2, "i16"},
    {"unsigned short", "ushort", FERRY_TYPE_UNSIGNED, 2, "u16"},
    {"int", "int", FERRY_TYPE_SIGNED, 4, "i32"},
    {"unsigned int", "uint", FERRY_TYPE_UNSIGNED, 4, "u32"},
    {"dim3", NULL, FERRY_TYPE_UNSIGNED, 4, "u32"},
    {"long", "long", FERRY_TYPE_SIGNED, 8, "i64"},
    {"unsigned long", "ulong", FERRY_TYPE_UNSIGNED, 8, "u64"},
    {"long long", "longlong", FERRY_TYPE_SIGNED, 8, "i64"},
    {"unsigned long long", "ulonglong", FERRY_TYPE_UNSIGNED, 8, "u64"},
    {"__int128", NULL, FERRY_TYPE_SIGNED, 16, "i128"},
    {"unsigned __int128", NULL, FERRY_TYPE_UNSIGNED, 16, "u128"},
    {"float", "float", FERRY_TYPE_FLOAT, 4, "f32"},
    {"double", "double", FERRY_TYPE_FLOAT, 8, "f64"},
};

static bool strip(char *text, const char *suffix)
{
    bool found = ferry_ends_with(text, suffix);
    if (found) {
        text[strlen(text) - strlen(suffix)] = '\0';
    }
    return found;
}

/* Removes trailing qualifiers and array bounds, and returns whether const was among them. */
static bool strip_qualifiers(char *text, ferry_cpp_type *type)
{
    bool constant = false;
    for (;;) {
        if (strip(text, " const")) {
            constant = true;
        } else if (ferry_ends_with(text, "]") && strrchr(text, '[')) {
            type->extent *= strtoull(strrchr(text, '[') + 1, NULL, 10);
            *strrchr(text, '[') = '\0';
        } else if (!strip(text, " volatile") && !strip(text, " restrict") && !strip(text, " ")) {
            return constant;
        }
    }
}

static bool is_vector_of(const char *name, const char *stem)
{
    if (!stem || !ferry_starts_with(name, stem)) {
        return false;
    }
    const char *width = name + strlen(stem);
    return *width >= '1' && *width <= '4' &&
           (!width[1] || strcmp(width + 1, "_16a") == 0 || strcmp(width + 1, "_32a") == 0);
}

ferry_cpp_type ferry_cpp_type_parse(const char *demangled)
{
    ferry_cpp_type type = {.base = FERRY_CPP_NAMED, .extent = 1};
    char *text = ferry_strdup(demangled);
    strip_qualifiers(text, &type);
    while (type.levels < FERRY_CPP_DEEPEST &&
           (strip(text, "*") || strip(text, "&&") || strip(text, "&") || strip(text, "(*)") ||
            strip(text, "(&)"))) {
        type.to_const[type.levels] = strip_qualifiers(text, &type);
        type.levels++;
    }
    if (ferry_ends_with(text, ")") && strstr(text, "(*)(") && type.levels < FERRY_CPP_DEEPEST) {
        type.levels++;
        type.base = FERRY_CPP_VOID;
    } else if (strcmp(text, "void") == 0) {
        type.base = FERRY_CPP_VOID;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(numbers); i++) {
        if (strcmp(text, numbers[i].name) == 0 || is_vector_of(text, numbers[i].vector)) {
            type.base = FERRY_CPP_NUMBER;
            type.kind = numbers[i].kind;
            type.size = numbers[i].size;
            type.rust = numbers[i].rust;
            type.any_sign = strcmp(text, "char") == 0;
            type.lanes = is_vector_of(text, numbers[i].vector)
                             ? (unsigned)(text[strlen(numbers[i].vector)] - '0')
                         : strcmp(text, "dim3") == 0 ? 3
                                                     : 0;
        }
    }
    type.base_length = strlen(text);
    free(text);
    return type;
}
