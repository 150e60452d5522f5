#include "kernel/cpp_type.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST 8 /* levels of pointers */

/* `vector` is the stem of CUDA's vector types: float2, uint3, longlong4. */
static const struct {
    const char *name;
    const char *vector;
    ferry_type_kind kind;
    unsigned size;
} numbers[] = {
    {"bool", NULL, FERRY_TYPE_BOOL, 1},
    {"char", NULL, FERRY_TYPE_SIGNED, 1},
    {"signed char", "char", FERRY_TYPE_SIGNED, 1},
    {"unsigned char", "uchar", FERRY_TYPE_UNSIGNED, 1},
    {"short", "short", FERRY_TYPE_SIGNED, 2},
    {"unsigned short", "ushort", FERRY_TYPE_UNSIGNED, 2},
    {"int", "int", FERRY_TYPE_SIGNED, 4},
    {"unsigned int", "uint", FERRY_TYPE_UNSIGNED, 4},
    {"dim3", NULL, FERRY_TYPE_UNSIGNED, 4},
    {"long", "long", FERRY_TYPE_SIGNED, 8},
    {"unsigned long", "ulong", FERRY_TYPE_UNSIGNED, 8},
    {"long long", "longlong", FERRY_TYPE_SIGNED, 8},
    {"unsigned long long", "ulonglong", FERRY_TYPE_UNSIGNED, 8},
    {"__int128", NULL, FERRY_TYPE_SIGNED, 16},
    {"unsigned __int128", NULL, FERRY_TYPE_UNSIGNED, 16},
    {"float", "float", FERRY_TYPE_FLOAT, 4},
    {"double", "double", FERRY_TYPE_FLOAT, 8},
};

static bool strip(char *text, const char *suffix)
{
    bool found = ferry_ends_with(text, suffix);
    if (found) {
        text[strlen(text) - strlen(suffix)] = '\0';
    }
    return found;
}

/* Removes trailing qualifiers and array bounds, and returns whether const was among them.
 * Multiplies `extent` by the bounds. */
static bool strip_qualifiers(char *text, uint64_t *extent)
{
    bool constant = false;
    for (;;) {
        if (strip(text, " const")) {
            constant = true;
        } else if (ferry_ends_with(text, "]") && strrchr(text, '[')) {
            *extent *= strtoull(strrchr(text, '[') + 1, NULL, 10);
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

static const ferry_type *vector_of(ferry_arena *arena, const char *name, const ferry_type *scalar,
                                   unsigned lanes)
{
    uint64_t size = lanes * scalar->size;
    uint64_t align = ferry_ends_with(name, "_32a") ? 32
                     : lanes == 3                  ? scalar->size
                     : size < 16                   ? size
                                                   : 16;
    ferry_type *vector =
        ferry_type_new(arena, (ferry_type){FERRY_TYPE_STRUCT, size, align, .name = name});
    static const char *const names[] = {"x", "y", "z", "w"};
    for (unsigned i = 0; i < lanes; i++) {
        ferry_type_add_field(arena, vector, (ferry_field){names[i], i * scalar->size, scalar});
    }
    return vector;
}

static const struct {
    const char *name, *pair, *rust_pair;
    bool is_bfloat;
} halves[] = {{"__half", "__half2", "Half2", false},
              {"__nv_bfloat16", "__nv_bfloat162", "BFloat162", true}};

static ferry_type *pair_of(ferry_arena *arena, const char *name, const ferry_type *part,
                           const char *first, const char *second)
{
    ferry_type *pair = ferry_type_new(
        arena, (ferry_type){FERRY_TYPE_STRUCT, 2 * part->size, 2 * part->size, .name = name});
    ferry_type_add_field(arena, pair, (ferry_field){first, 0, part});
    ferry_type_add_field(arena, pair, (ferry_field){second, part->size, part});
    return pair;
}

/* Both libraries have inline namespaces. */
unsigned ferry_cpp_type_complex_part(const char *name)
{
    bool is_theirs = ferry_starts_with(name, "cuda::std::") || ferry_starts_with(name, "thrust::");
    const char *end = is_theirs ? strstr(name, "::complex<") : NULL;
    return !end || end + strlen("::complex") != strchr(name, '<') ? 0
           : strcmp(end, "::complex<float>") == 0                 ? 4
           : strcmp(end, "::complex<double>") == 0                ? 8
                                                                  : 0;
}

const ferry_type *ferry_cpp_type_of_library(ferry_arena *arena, const char *name)
{
    for (size_t i = 0; name && i < FERRY_COUNT_OF(halves); i++) {
        bool is_pair = strcmp(name, halves[i].pair) == 0;
        if (is_pair || strcmp(name, halves[i].name) == 0) {
            const ferry_type *half = ferry_type_new(
                arena, (ferry_type){FERRY_TYPE_FLOAT, 2, 2, .is_bfloat = halves[i].is_bfloat});
            if (!is_pair) {
                return half;
            }
            ferry_type *pair = pair_of(arena, name, half, "x", "y");
            pair->by_reference = true;
            return pair;
        }
    }
    unsigned part = name ? ferry_cpp_type_complex_part(name) : 0;
    return part ? pair_of(arena, name, ferry_type_number(arena, FERRY_TYPE_FLOAT, part), "re", "im")
                : NULL;
}

bool ferry_cpp_type_spell_rust(const ferry_type *type, ferry_text *text)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(halves); i++) {
        if (ferry_same_text(type->name, halves[i].pair)) {
            ferry_text_add(text, halves[i].rust_pair);
            return true;
        }
    }
    unsigned part = type->name ? ferry_cpp_type_complex_part(type->name) : 0;
    if (part) {
        ferry_text_printf(text, "Complex%u", 8 * part);
    }
    return part != 0;
}

static const ferry_type *base_of(ferry_arena *arena, const char *name)
{
    const ferry_type *known = ferry_cpp_type_of_library(arena, name);
    if (known) {
        return known;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(numbers); i++) {
        bool is_vector = is_vector_of(name, numbers[i].vector);
        if (is_vector || strcmp(name, numbers[i].name) == 0) {
            unsigned size = numbers[i].size;
            const ferry_type *scalar =
                ferry_type_new(arena, (ferry_type){numbers[i].kind, size, size,
                                                   .any_sign = strcmp(name, "char") == 0});
            unsigned lanes = is_vector ? (unsigned)(name[strlen(numbers[i].vector)] - '0')
                             : strcmp(name, "dim3") == 0 ? 3
                                                         : 0;
            return lanes ? vector_of(arena, name, scalar, lanes) : scalar;
        }
    }
    return ferry_type_new(
        arena, (ferry_type){FERRY_TYPE_OPAQUE, .name = strcmp(name, "void") ? name : NULL});
}

const ferry_type *ferry_cpp_type_parse(ferry_arena *arena, const char *demangled)
{
    char *text = ferry_strdup(demangled);
    bool to_const[DEEPEST] = {false}; /* outermost first */
    unsigned levels = 0;
    uint64_t extent = 1;
    strip_qualifiers(text, &extent);
    while (levels < DEEPEST && (strip(text, "*") || strip(text, "&&") || strip(text, "&") ||
                                strip(text, "(*)") || strip(text, "(&)"))) {
        to_const[levels++] = strip_qualifiers(text, &extent);
    }
    bool is_function = ferry_ends_with(text, ")") && strstr(text, "(*)(") && levels < DEEPEST;
    const ferry_type *type = base_of(arena, is_function ? "void" : text);
    type = extent > 1 ? ferry_type_array(arena, type, extent) : type;
    for (levels += is_function; levels > 0; levels--) {
        type = ferry_type_pointer(arena, type, to_const[levels - 1]);
    }
    free(text);
    return type;
}

const ferry_type *ferry_cpp_type_scalar(const ferry_type *parsed)
{
    const ferry_type *base = ferry_type_base(parsed);
    return base->field_count ? base->fields[0].type : ferry_type_is_number(base) ? base : NULL;
}

bool ferry_cpp_is_reserved(const char *name)
{
    static const char words[] =
        " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class "
        "compl concept const const_cast consteval constexpr constinit continue decltype default "
        "delete do double dynamic_cast else enum errno explicit export extern false float for "
        "friend goto if inline int linux long memcpy mutable namespace new noexcept not not_eq "
        "NULL nullptr operator or or_eq private protected public register reinterpret_cast "
        "requires restrict return short signed sizeof static static_assert static_cast struct "
        "switch template this thread_local throw true try typedef typeid typename typeof union "
        "unix unsigned using virtual void volatile while xor xor_eq ";
    char *spaced = ferry_format(" %s ", name);
    bool found = strstr(words, spaced) || ferry_ends_with(name, "_t");
    free(spaced);
    return found;
}
