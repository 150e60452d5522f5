/* The words of a manifest record: strings, numbers, types and expressions. */
#include "kernel/manifest_parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    ferry_type type;
} scalars[] = {
#define SCALAR(name, class, bytes)                                                                 \
    {                                                                                              \
        name,                                                                                      \
        {                                                                                          \
            .kind = FERRY_TYPE_##class, .size = (bytes), .align = (bytes)                          \
        }                                                                                          \
    }
    SCALAR("bool", BOOL, 1),
    SCALAR("i8", SIGNED, 1),
    SCALAR("i16", SIGNED, 2),
    SCALAR("i32", SIGNED, 4),
    SCALAR("i64", SIGNED, 8),
    SCALAR("u8", UNSIGNED, 1),
    SCALAR("u16", UNSIGNED, 2),
    SCALAR("u32", UNSIGNED, 4),
    SCALAR("u64", UNSIGNED, 8),
    SCALAR("f32", FLOAT, 4),
    SCALAR("f64", FLOAT, 8),
    SCALAR("i128", SIGNED, 16),
    SCALAR("u128", UNSIGNED, 16),
    SCALAR("f16", FLOAT, 2),
    {"bf16", {.kind = FERRY_TYPE_FLOAT, .size = 2, .align = 2, .is_bfloat = true}},
#undef SCALAR
};

static const ferry_type no_type = {.kind = FERRY_TYPE_OPAQUE, .align = 1, .name = ""};

bool ferry_manifest_expect(ferry_manifest_cursor *cursor, bool condition, const char *problem)
{
    if (!condition && !cursor->problem) {
        cursor->problem = problem;
    }
    return !cursor->problem;
}

bool ferry_manifest_more(const ferry_manifest_cursor *cursor)
{
    return !cursor->problem && cursor->at < cursor->end;
}

void *ferry_manifest_keep(ferry_manifest_cursor *cursor, const void *array, size_t count,
                          size_t size)
{
    void *copy = ferry_arena_alloc(cursor->arena, count ? count : 1, size);
    return count ? memcpy(copy, array, count * size) : copy;
}

/* Moves to the word after the one that ends at `after`, if one does end there. */
static bool pass(ferry_manifest_cursor *cursor, const char *after)
{
    if (after < cursor->end && *after != ' ') {
        return false;
    }
    cursor->at = after + (after < cursor->end);
    return true;
}

bool ferry_manifest_accept(ferry_manifest_cursor *cursor, const char *keyword)
{
    size_t length = strlen(keyword);
    return !cursor->problem && (size_t)(cursor->end - cursor->at) >= length &&
           memcmp(cursor->at, keyword, length) == 0 && pass(cursor, cursor->at + length);
}

static const char *unescape(ferry_manifest_cursor *cursor, const char *at, const char *end)
{
    char *word = ferry_arena_alloc(cursor->arena, (size_t)(end - at) + 1, 1);
    for (char *out = word; at < end && !cursor->problem; out++) {
        *out = *at++;
        ferry_manifest_expect(cursor, *out >= ' ' && *out <= '~', "a character is not escaped");
        if (*out == '%') {
            bool whole =
                end - at >= 2 && isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]);
            *out = whole ? (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16) : '\0';
            at += whole ? 2 : 0;
            ferry_manifest_expect(cursor, *out != '\0', "an escape is malformed");
        }
    }
    return word;
}

const char *ferry_manifest_word(ferry_manifest_cursor *cursor)
{
    if (!ferry_manifest_expect(cursor, ferry_manifest_more(cursor), "a word is missing")) {
        return "";
    }
    bool quoted = *cursor->at == '"';
    const char *start = cursor->at + quoted;
    const char *stop = memchr(start, quoted ? '"' : ' ', (size_t)(cursor->end - start));
    if (!stop && !quoted) {
        stop = cursor->end;
    }
    if (!stop || stop == cursor->at || !pass(cursor, stop + quoted)) {
        ferry_manifest_expect(cursor, false, "a word is malformed");
        return "";
    }
    return unescape(cursor, start, stop);
}

int64_t ferry_manifest_limited(ferry_manifest_cursor *cursor, int64_t minimum, int64_t maximum,
                               const char *problem)
{
    const char *word = ferry_manifest_word(cursor);
    char *end;
    errno = 0;
    long long value = strtoll(word, &end, 10);
    ferry_manifest_expect(cursor, isdigit((unsigned char)word[*word == '-']) && !*end,
                          "a number is malformed");
    return ferry_manifest_expect(cursor, !errno && value >= minimum && value <= maximum, problem)
               ? value
               : minimum;
}

int64_t ferry_manifest_integer(ferry_manifest_cursor *cursor, int64_t minimum, int64_t maximum)
{
    return ferry_manifest_limited(cursor, minimum, maximum, "a number is out of its range");
}

static uint64_t read_size(ferry_manifest_cursor *cursor)
{
    return (uint64_t)ferry_manifest_limited(cursor, 0, FERRY_MANIFEST_TYPE_BYTES,
                                            "a type is past the limit of 1 GiB");
}

static void read_name_and_layout(ferry_manifest_cursor *cursor, ferry_type *type)
{
    type->name = ferry_manifest_word(cursor);
    type->size = read_size(cursor);
    type->align = (uint64_t)ferry_manifest_integer(cursor, 1, FERRY_MANIFEST_TYPE_BYTES);
    ferry_manifest_expect(cursor,
                          !(type->align & (type->align - 1)) && !(type->size & (type->align - 1)),
                          "an alignment is not a power of two that divides the size");
}

static const ferry_type *read_type(ferry_manifest_cursor *cursor, int depth, bool pointee);

static void read_fields(ferry_manifest_cursor *cursor, int depth, ferry_type *type)
{
    int64_t count = ferry_manifest_limited(cursor, 0, FERRY_MANIFEST_FIELDS,
                                           "a struct is past the limit of 1,024 fields");
    ferry_field *fields = ferry_arena_alloc(cursor->arena, (size_t)count + 1, sizeof *fields);
    uint64_t used = 0;
    for (type->fields = fields; type->field_count < (size_t)count && !cursor->problem;) {
        ferry_field *field = &fields[type->field_count++];
        field->name = ferry_manifest_word(cursor);
        field->offset = read_size(cursor);
        field->type = read_type(cursor, depth + 1, false);
        ferry_manifest_expect(cursor, field->offset >= used, "fields overlap");
        used = field->offset + field->type->size;
        ferry_manifest_expect(cursor, used <= type->size, "a field lies outside its struct");
    }
}

static const ferry_type *read_type(ferry_manifest_cursor *cursor, int depth, bool pointee)
{
    if (!ferry_manifest_expect(cursor, depth < FERRY_MANIFEST_TYPE_DEPTH,
                               "types nest past the limit of 32 levels")) {
        return &no_type;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(scalars); i++) {
        if (ferry_manifest_accept(cursor, scalars[i].name)) {
            return &scalars[i].type;
        }
    }
    ferry_type *type = ferry_arena_alloc(cursor->arena, 1, sizeof *type);
    type->writable = ferry_manifest_accept(cursor, "*mut");
    if (type->writable || ferry_manifest_accept(cursor, "*const")) {
        type->kind = FERRY_TYPE_POINTER;
        type->size = type->align = sizeof(uint64_t);
        type->element = read_type(cursor, depth + 1, true);
    } else if (ferry_manifest_accept(cursor, "array")) {
        type->kind = FERRY_TYPE_ARRAY;
        type->count = read_size(cursor);
        type->element = read_type(cursor, depth + 1, pointee);
        type->size = type->count * type->element->size;
        type->align = type->element->align;
        ferry_manifest_expect(cursor, type->size <= FERRY_MANIFEST_TYPE_BYTES,
                              "an array is past the limit of 1 GiB");
    } else if (ferry_manifest_accept(cursor, "struct")) {
        type->kind = FERRY_TYPE_STRUCT;
        read_name_and_layout(cursor, type);
        read_fields(cursor, depth, type);
    } else {
        ferry_manifest_expect(cursor, pointee && ferry_manifest_accept(cursor, "opaque"),
                              "a type is unknown");
        type->kind = FERRY_TYPE_OPAQUE;
        read_name_and_layout(cursor, type);
    }
    return cursor->problem ? &no_type : type;
}

const ferry_type *ferry_manifest_type(ferry_manifest_cursor *cursor)
{
    return read_type(cursor, 0, false);
}

/* Whether `name` is the first step of `path`. */
static bool begins_path(const char *name, const char *path)
{
    size_t length = strcspn(path, ".");
    return strncmp(name, path, length) == 0 && !name[length];
}

/* The type of the field or element of `type` that `path` begins with, or NULL. */
static const ferry_type *step_into(const ferry_type *type, const char *path, uint32_t *offset)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (begins_path(type->fields[i].name, path)) {
            *offset += (uint32_t)type->fields[i].offset;
            return type->fields[i].type;
        }
    }
    char *end;
    uint64_t index = strtoull(path, &end, 10);
    if (type->kind != FERRY_TYPE_ARRAY || !isdigit((unsigned char)*path) || (*end && *end != '.') ||
        index >= type->count) {
        return NULL;
    }
    *offset += (uint32_t)(index * type->element->size);
    return type->element;
}

const ferry_type *ferry_manifest_place(ferry_manifest_cursor *cursor, const ferry_kernel *kernel,
                                       ferry_term *place)
{
    const char *path = ferry_manifest_word(cursor);
    const ferry_type *type = NULL;
    for (size_t i = 0; i < kernel->parameter_count && !type; i++) {
        const ferry_parameter *parameter = &kernel->parameters[i];
        if (parameter->passing == FERRY_PASS_VALUE && begins_path(parameter->name, path)) {
            *place = (ferry_term){.kind = FERRY_TERM_PARAMETER, .parameter = (uint32_t)i};
            type = parameter->type;
        }
    }
    while (type && (path = strchr(path, '.'))) {
        type = step_into(type, ++path, &place->offset);
    }
    ferry_manifest_expect(cursor, type, "an operand is not in a parameter that is passed by value");
    return type ? type : &no_type;
}

static ferry_term read_term(ferry_manifest_cursor *cursor, const ferry_kernel *kernel)
{
    static const char *const operators[] = {[FERRY_TERM_ADD] = "+",
                                            [FERRY_TERM_SUBTRACT] = "-",
                                            [FERRY_TERM_MULTIPLY] = "*",
                                            [FERRY_TERM_DIVIDE] = "/"};
    ferry_term term = {.kind = FERRY_TERM_CONSTANT};
    for (size_t kind = FERRY_TERM_ADD; kind < FERRY_COUNT_OF(operators); kind++) {
        if (ferry_manifest_accept(cursor, operators[kind])) {
            return (ferry_term){.kind = (ferry_term_kind)kind};
        }
    }
    if (*cursor->at == '-' || isdigit((unsigned char)*cursor->at)) {
        term.constant = ferry_manifest_integer(cursor, INT64_MIN, INT64_MAX);
        return term;
    }
    const ferry_type *type = ferry_manifest_place(cursor, kernel, &term);
    term.is_signed = type->kind == FERRY_TYPE_SIGNED;
    term.size = (uint8_t)type->size;
    ferry_manifest_expect(cursor, term.is_signed || type->kind == FERRY_TYPE_UNSIGNED,
                          "an operand is not an integer");
    ferry_manifest_expect(cursor, type->size <= 8, "an operand is past the limit of 64 bits");
    return term;
}

ferry_expression ferry_manifest_expression(ferry_manifest_cursor *cursor,
                                           const ferry_kernel *kernel)
{
    ferry_expression expression = {.text = ferry_manifest_word(cursor)};
    ferry_term terms[FERRY_MANIFEST_TERMS];
    int depth = 0;
    while (ferry_manifest_more(cursor) && expression.term_count < FERRY_COUNT_OF(terms)) {
        ferry_term term = terms[expression.term_count++] = read_term(cursor, kernel);
        depth += term.kind == FERRY_TERM_CONSTANT || term.kind == FERRY_TERM_PARAMETER ? 1 : -1;
        ferry_manifest_expect(cursor, depth > 0, "an operator lacks an operand");
        ferry_manifest_expect(cursor, depth <= FERRY_EXPRESSION_DEPTH,
                              "an expression nests past the limit of 16 levels");
    }
    ferry_manifest_expect(cursor, !ferry_manifest_more(cursor),
                          "an expression is past the limit of 256 terms");
    ferry_manifest_expect(cursor, depth == 1, "an expression does not give one value");
    expression.terms = ferry_manifest_keep(cursor, terms, expression.term_count, sizeof *terms);
    return expression;
}
